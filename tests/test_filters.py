import numpy as np
import torch
from scipy.ndimage import convolve

from gagan.networks.filters import smooth, without_grid


def test_smoothing_is_the_binomial_filter_with_mirrored_edges():
    picture, taps = np.random.default_rng(0).random((5, 7)), np.array([1, 2, 1]) / 4
    expected = convolve(picture, np.outer(taps, taps), mode="mirror")
    assert np.allclose(smooth(torch.from_numpy(picture)[None, None])[0, 0], expected)


def test_its_gradient_holds_at_the_edges():
    assert torch.autograd.gradcheck(smooth, torch.rand(1, 2, 4, 5).double().requires_grad_())


def test_a_pixel_grid_is_removed_and_most_coarser_detail_stays():
    grid, wave = (
        torch.cos(torch.arange(17) * 2 * torch.pi / period).expand(1, 1, 17, 17) for period in (2, 8)
    )
    assert without_grid(grid + grid.mT + grid * grid.mT).abs().max() < 1e-5
    assert torch.allclose(without_grid(wave), wave, atol=0.03)
