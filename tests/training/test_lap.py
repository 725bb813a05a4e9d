import pytest
import torch

from gagan import Mesh, ShapeModel, Warp
from gagan.geometry.warp import pixel_centres
from gagan.training.lap import draw_variants, lap_loss, perturb, shift_loss, shifted
from tests.toy import MEAN, MIRROR_ORDER, NOSE, toy_shapes

WARP = Warp(Mesh.build(torch.tensor(MEAN).float(), whole_frame=False), 96)
X, Y = pixel_centres(96).unbind(-1)


def lap_of(paint, mirror_order=MIRROR_ORDER):
    """The loss of a generator that paints `paint(shapes)` in the canonical frame."""
    whole = Warp(Mesh.build(WARP.mesh.landmarks), 96)
    shapes = perturb(toy_shapes(2), ShapeModel.fit(toy_shapes(100)), count=3, deviation=0.3)

    def generate(_appearance, shapes):
        return whole.from_canonical(paint(shapes).expand(len(shapes), 3, -1, -1), shapes)

    order = mirror_order and torch.tensor(mirror_order)
    return float(lap_loss(draw_variants(generate, WARP, torch.zeros(2, 1), shapes, order), WARP.object_mask))


def test_one_symmetric_texture_costs_nothing():
    assert lap_of(lambda _: (X - 0.5) ** 2 + Y) == pytest.approx(0, abs=2e-3)


def test_an_asymmetric_texture_costs_its_asymmetry_unless_mirroring_is_off():
    asymmetry = float(((2 * X - 1).abs() * WARP.object_mask).sum() / WARP.object_mask.sum())
    assert lap_of(lambda _: X) == pytest.approx(asymmetry, rel=0.03)
    assert lap_of(lambda _: X, mirror_order=None) == pytest.approx(0, abs=2e-3)


def test_a_texture_that_changes_with_the_shape_costs():
    assert lap_of(lambda shapes: Y + 30 * shapes[:, NOSE, 1, None, None, None]) > 0.03


def test_a_shift_costs_only_what_sticks_to_the_pixels():
    shapes = toy_shapes(1).expand(64, -1, -1)
    both, whole = (shapes, shifted(shapes, 96)), Warp(Mesh.build(WARP.mesh.landmarks), 96)
    assert len(((both[1] - shapes)[:, 0] * 96).round().unique(dim=0)) == 8

    def cost(grid):
        drawn = [whole.from_canonical((20 * X * Y).sin().expand(64, 3, -1, -1), each) for each in both]
        views = [WARP.to_canonical(picture + grid, each) for picture, each in zip(drawn, both, strict=True)]
        return shift_loss(*views, WARP.object_mask)

    assert cost(0) < 0.002 < 0.05 < cost(torch.arange(96) % 2 / 4)
