import torch

from gagan.training.moments import MomentLoss


def test_its_gradient_brings_mean_and_covariance_to_the_real_ones():
    true_mix, true_shift = torch.tensor([[2.0, 1.0], [0.0, 0.5]]), torch.tensor([1.0, -2.0])
    mix, shift = torch.eye(2, requires_grad=True), torch.zeros(2, requires_grad=True)
    loss, optimiser = MomentLoss(1, 2, horizon=2), torch.optim.SGD([mix, shift], 0.05)
    for _ in range(400):
        optimiser.zero_grad()
        real, fake = torch.randn(2, 1, 1024, 2)
        distance = loss(real @ true_mix + true_shift, fake @ mix + shift)
        distance.backward()
        optimiser.step()
    assert distance < 0.2
    assert torch.allclose(shift, true_shift, atol=0.15)
    assert torch.allclose(mix.T @ mix, true_mix.T @ true_mix, atol=0.35)


def test_features_that_match_or_never_vary_give_no_loss_and_no_gradient():
    for real in (torch.randn(2, 4, 16), torch.ones(2, 4, 16)):
        fake = real.clone().requires_grad_()
        distance = MomentLoss(2, 16, horizon=5)(real, fake)
        distance.backward()
        assert distance == 0
        assert not fake.grad.any()
