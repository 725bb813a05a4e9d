import pytest
import torch

import gagan
from gagan.geometry.mesh import Mesh
from gagan.geometry.warp import Warp, pixel_centres, sample
from gagan.networks.inlay import Inlay
from gagan.networks.layers import Canvas, Finisher
from gagan.training.starting import with_inlay
from tests.toy import toy_shapes

SIZE = 64


def inlay_on(landmarks):
    warp = Warp(Mesh.build(landmarks), SIZE)
    return Inlay(warp.mesh, SIZE, Canvas(8, 8, SIZE // 2, 4, shuffle=True), Finisher(8, 8, 4)), warp


@pytest.fixture(scope="module")
def plain():
    """The bundled faces, as they would be drawn without their inlay."""
    model = gagan.load("faces", "cpu")
    model.generator.inlay = None
    return model


@pytest.mark.parametrize(("scale", "corner"), [(1, (0, 0)), (0.6, (0.5, 0.05)), (0.6, (-0.1, 0.48))])
def test_each_pixel_gets_the_colour_of_its_canonical_place(scale, corner):
    shapes = scale * toy_shapes(2) + torch.tensor(corner)
    inlay, warp = inlay_on(shapes[0])
    places = warp.inverse_grid(shapes[1:])[0].movedim(-1, 1)
    ramps = torch.cat([pixel_centres(SIZE).movedim(-1, 0), torch.ones(1, SIZE, SIZE)])[None]
    laid = inlay.laid(inlay._cut(ramps), torch.zeros_like(ramps), places)[0]
    solid = laid[2] > 0.99
    assert solid.sum() > 50
    assert (laid[:2] - places[0])[:, solid].abs().mean() < 0.1 / SIZE
    assert laid[2, 0, 0] == laid[2, -1, -1] == 0


def test_an_object_too_thin_for_an_inlay_is_left_as_it_was():
    inlay, _ = inlay_on(torch.tensor([[0.2, 0.2], [0.21, 0.2], [0.2, 0.8]]))
    pictures, places = torch.rand(1, 3, SIZE, SIZE), pixel_centres(SIZE).movedim(-1, 0)[None]
    assert torch.equal(inlay.laid(inlay._cut(pictures) + 1, pictures, places), pictures)


def test_a_new_inlay_draws_nearly_the_same_and_leaves_its_model_alone(kites):
    inlaid, face = with_inlay(kites), kites.sample(2)
    assert 0 < (inlaid.picture(face) - kites.picture(face)).abs().mean() < 0.02
    assert (inlaid.architecture.inlay, kites.architecture.inlay) == (True, False)


def test_a_face_that_moves_by_a_pixel_keeps_its_eyes(faces, plain):
    def change(model):
        face, step = model.sample(5), torch.tensor([1 / model.size, 0])
        eyes = face.shape[36:48, None] + (torch.arange(-3, 4)[:, None] * step)
        first, second = (
            sample(model(face.appearance[None], face.shape[None] + move), eyes[None] + move)
            for move in (0, step)
        )
        return (first - second).square().mean().sqrt()

    assert change(faces) < change(plain) / 5


def test_a_fold_gives_a_soft_line_and_the_rest_stays_sharp():
    inlay, _ = inlay_on(toy_shapes(1)[0])
    places = pixel_centres(SIZE).movedim(-1, 0)[None].clone()
    places[:, 0, :, SIZE // 2 :] += 0.2
    stripes = (torch.arange(SIZE) % 2.0).expand(1, 3, SIZE, SIZE)
    top = inlay.laid(inlay._cut(stripes), stripes, places)[0, 0, 0]
    assert torch.equal(top[:20], stripes[0, 0, 0, :20])
    assert torch.allclose(top[SIZE // 2 - 1 : SIZE // 2 + 1], torch.tensor(0.5), atol=0.1)
