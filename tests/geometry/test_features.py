import pytest
import torch

from gagan.geometry.features import sample_features
from gagan.geometry.warp import sample


@pytest.mark.parametrize(("kind", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.06)])
def test_values_and_gradients_are_those_of_torch_even_past_the_frame(kind, tolerance):
    torch.manual_seed(0)
    features, grid = torch.randn(3, 8, 9, 9).requires_grad_(), 1.4 * torch.rand(3, 5, 7, 2) - 0.2
    ours, expected, slopes = (
        sample_features(features.to(kind), grid),
        sample(features, grid),
        torch.randn(3, 8, 5, 7),
    )
    assert ours.dtype == kind and ours.is_contiguous(memory_format=torch.channels_last)
    assert torch.allclose(ours.float(), expected, atol=tolerance)
    gradients = (torch.autograd.grad((each * slopes).sum(), features)[0] for each in (ours, expected))
    assert torch.allclose(*gradients, atol=tolerance)


def test_the_grid_gets_a_gradient_if_it_asks():
    inputs = (
        torch.rand(1, 2, 4, 4).double().requires_grad_(),
        torch.rand(1, 3, 3, 2).double().requires_grad_(),
    )
    assert torch.autograd.gradcheck(sample_features, inputs)
