import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage import transform

from gagan import Mesh, Warp
from gagan.geometry.warp import pixel_centres, sample
from tests.toy import MEAN, NOSE, toy_shapes

CANONICAL = toy_shapes(1, seed=9)[0].double()  # Not symmetric, so that its triangulation is unique.


def waves(size, count=1):
    x, y = pixel_centres(size).double().unbind(-1)
    return torch.stack([(5 * x).sin(), (4 * y).cos(), x * y]).expand(count, -1, -1, -1)


@pytest.mark.parametrize("whole_frame", [False, True])
def test_the_warp_agrees_with_scikit_image(whole_frame):
    size, shape = 48, toy_shapes(1)[0].double()
    mesh, picture = Mesh.build(CANONICAL, whole_frame=whole_frame), torch.rand(3, size, size).double()
    source, target = (mesh.vertices(points).numpy() * size - 0.5 for points in (CANONICAL, shape))
    mapping = transform.PiecewiseAffineTransform.from_estimate(source, target)
    expected = transform.warp(picture.movedim(0, -1).numpy(), mapping, order=1, mode="edge")
    warp = Warp(mesh, size)
    inside = warp.covered.bool().numpy()
    ours = warp.to_canonical(picture[None], shape[None])[0].movedim(0, -1).numpy()
    assert inside.mean() > (0.999 if whole_frame else 0.15)
    assert np.allclose(ours[inside], expected[inside], atol=1e-4)
    assert not ours[~inside].any()


@pytest.mark.parametrize("direction", ["to_canonical", "from_canonical"])
def test_gradients_in_picture_and_shape(direction):
    warp = getattr(Warp(Mesh.build(CANONICAL), 8), direction)
    inputs = torch.rand(2, 1, 8, 8).double().requires_grad_(), toy_shapes(2).double().requires_grad_()
    assert torch.autograd.gradcheck(warp, inputs, atol=1e-4)


def test_nothing_past_the_bounds_is_read():
    warp, picture = Warp(Mesh.build(CANONICAL), 16), torch.zeros(1, 1, 16, 16).double()
    picture[..., 12:] = 1
    shapes, bounds = toy_shapes(1).double(), torch.tensor([[[0, 0], [0.7, 1]]]).double()
    assert warp.to_canonical(picture, shapes).any()
    assert not warp.to_canonical(picture, shapes, bounds).any()


def test_the_canonical_shape_changes_nothing():
    warp, picture = Warp(Mesh.build(torch.tensor(MEAN)), 32), torch.rand(1, 3, 32, 32).double()
    for direction in (warp.to_canonical, warp.from_canonical):
        assert torch.allclose(direction(picture, torch.tensor(MEAN)[None]), picture, atol=1e-5)


@given(st.integers(0, 10_000))
def test_there_and_back_returns_the_picture(seed):
    shapes = CANONICAL + 0.4 * (toy_shapes(2, seed) - CANONICAL)
    warp, pictures = Warp(Mesh.build(CANONICAL), 64), waves(64, 2)
    assert (warp.from_canonical(warp.to_canonical(pictures, shapes), shapes) - pictures).abs().max() < 0.04


@given(st.lists(st.sampled_from([-3.0, 0.0, 0.25, 0.5, 0.51, 1.0, 40.0]), min_size=14, max_size=14))
def test_collapsed_and_folded_triangles_leave_no_nan_and_no_hole(coordinates):
    warp = Warp(Mesh.build(CANONICAL.float()), 16)
    shapes = torch.tensor(coordinates).view(1, 7, 2).requires_grad_()
    white = torch.ones(1, 3, 16, 16, requires_grad=True)
    for direction in (warp.to_canonical, warp.from_canonical):
        warped = direction(white, shapes)
        assert torch.allclose(warped, white)
        assert all(
            gradient.isfinite().all() for gradient in torch.autograd.grad(warped.sum(), [white, shapes])
        )


def test_the_object_hides_the_background_that_it_folds_over():
    warp, shape = Warp(Mesh.build(CANONICAL), 64), CANONICAL.clone()
    shape[NOSE] = torch.tensor([0.8, 0.8])
    grid, _ = warp.inverse_grid(shape[None])
    assert sample(warp.object_mask[None, None], grid)[0, 0, 48, 48] == pytest.approx(1)


def test_a_batch_is_its_pictures_one_by_one():
    warp, shapes, pictures = (
        Warp(Mesh.build(CANONICAL), 16),
        toy_shapes(3).double(),
        torch.rand(3, 2, 16, 16).double(),
    )
    for direction in (warp.to_canonical, warp.from_canonical):
        alone = [
            direction(picture[None], shape[None]) for picture, shape in zip(pictures, shapes, strict=True)
        ]
        assert torch.allclose(direction(pictures, shapes), torch.cat(alone))


def test_the_warp_makes_no_tensor_on_another_device():
    warp = Warp(Mesh.build(CANONICAL.float()), 16).to("meta")
    pictures, shapes = torch.empty(2, 3, 16, 16, device="meta"), toy_shapes(2).to("meta")
    assert warp.from_canonical(warp.to_canonical(pictures, shapes), shapes).is_meta
