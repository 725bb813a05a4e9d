import pytest
import scipy.linalg
import torch

from gagan.training.moments import FRECHET_RIDGE, LEAST_ROOT, FrechetLoss, MomentLoss, iterated_roots


@pytest.mark.parametrize("kind", [MomentLoss, FrechetLoss])
def test_its_gradient_brings_mean_and_covariance_to_the_real_ones(kind):
    true_mix, true_shift = torch.tensor([[2.0, 1.0], [0.0, 0.5]]), torch.tensor([1.0, -2.0])
    mix, shift = torch.eye(2, requires_grad=True), torch.zeros(2, requires_grad=True)
    loss, optimiser = kind(1, 2, horizon=2), torch.optim.SGD([mix, shift], 0.05)
    for _ in range(400):
        optimiser.zero_grad()
        real, fake = torch.randn(2, 1, 1024, 2)
        distance = loss(real @ true_mix + true_shift, fake @ mix + shift)
        distance.backward()
        optimiser.step()
    assert distance < 0.2
    assert torch.allclose(shift, true_shift, atol=0.15)
    assert torch.allclose(mix.T @ mix, true_mix.T @ true_mix, atol=0.35)


@pytest.mark.parametrize(("kind", "rounding"), [(MomentLoss, 0), (FrechetLoss, 0.05)])
def test_features_that_match_or_never_vary_give_no_loss_and_no_gradient(kind, rounding):
    for real in (torch.randn(2, 4, 16), torch.ones(2, 4, 16)):
        fake = real.clone().requires_grad_()
        distance = kind(2, 16, horizon=5)(real, fake)
        distance.backward()
        assert distance <= rounding
        assert fake.grad.abs().max() <= rounding / 100


@pytest.mark.parametrize("kind", [MomentLoss, FrechetLoss])
def test_between_refreshes_it_pulls_nearly_as_it_would_have(kind):
    batches, gradients = torch.randn(9, 2, 1, 512, 4), []
    for interval in (1, 5):
        loss = kind(1, 4, horizon=20)
        for number, (real, fake) in enumerate(batches):
            fake = (2 * fake + 1).requires_grad_()
            loss(real, fake, refresh=number % interval == 0).backward()
        gradients.append(fake.grad)
    assert 0 < (gradients[0] - gradients[1]).norm() < 0.05 * gradients[0].norm()


@pytest.mark.parametrize("count", [2, 8, 1000])
def test_the_frechet_loss_agrees_with_scipy_even_on_a_first_small_batch(count):
    real, fake = torch.randn(2, count, 384) / torch.arange(1, 385) ** 0.5
    fake = 0.7 * fake + 0.05
    covariances = torch.stack([each.T.double().cov(correction=0) for each in (real, fake)])
    variance = covariances.diagonal(dim1=1, dim2=2).mean() + 1e-4
    first, second = covariances / variance + FRECHET_RIDGE * torch.eye(384)
    square = (real - fake).mean(0).square().sum() / variance + (first + second).trace()
    square -= 2 * (scipy.linalg.eigvals(first @ second).real ** 0.5).sum()
    distance = FrechetLoss(1, 384, horizon=5)(real[None], fake[None])
    assert float(distance) == pytest.approx(float(square.sqrt()), rel=0.02)


def test_the_roots_that_a_gpu_takes_are_right_down_to_the_faintest_direction():
    axes, roots = torch.linalg.qr(torch.randn(1, 64, 64)).Q, 7 * (4 * LEAST_ROOT) ** torch.linspace(0, 1, 64)
    found = iterated_roots(axes * roots**2 @ axes.mT)
    assert torch.allclose((axes.mT @ found @ axes).diagonal(dim1=1, dim2=2), roots, rtol=0.05)
