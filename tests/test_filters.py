import numpy as np
import torch
from scipy.ndimage import convolve

from gagan.networks.filters import smooth


def test_smoothing_is_the_binomial_filter_with_mirrored_edges():
    picture, taps = np.random.default_rng(0).random((5, 7)), np.array([1, 2, 1]) / 4
    expected = convolve(picture, np.outer(taps, taps), mode="mirror")
    assert np.allclose(smooth(torch.from_numpy(picture)[None, None])[0, 0], expected)


def test_its_gradient_holds_at_the_edges():
    assert torch.autograd.gradcheck(smooth, torch.rand(1, 2, 4, 5).double().requires_grad_())
