import pytest
import torch

from gagan.geometry.mesh import Mesh
from gagan.geometry.mouth import LOWER_LIP, UPPER_LIP, shadow, with_teeth
from gagan.geometry.warp import Warp, pixel_centres, rasterise
from gagan.model import Face

SIZE = 256


@pytest.fixture(scope="module")
def plain(faces):
    return Mesh.build(faces.mesh.landmarks)


@pytest.fixture(scope="module")
def mesh(plain):
    return with_teeth(plain)


def opened(faces, amount):
    face = faces.edit(Face(faces.mesh.landmarks, torch.zeros(128)), mouth=amount)
    return faces.drawn_shape(face)[None]


def teeth_shown(mesh, shapes):
    """In pixels down the middle: those that show the upper half of the canonical opening."""
    top, bottom = mesh.landmarks[[UPPER_LIP[1], LOWER_LIP[1]], 1]
    heights = Warp(mesh, SIZE).inverse_grid(shapes)[0][0, :, SIZE // 2, 1]
    return int(((heights > top) & (heights < (top + bottom) / 2)).sum())


def test_teeth_keep_their_length_as_the_mouth_opens_and_go_as_it_shuts(faces, plain, mesh):
    usual = teeth_shown(mesh, opened(faces, 0))
    assert teeth_shown(plain, opened(faces, 3)) > 1.7 * usual
    assert teeth_shown(mesh, opened(faces, 3)) == pytest.approx(usual, abs=1)
    assert teeth_shown(mesh, opened(faces, -4)) <= 1


def test_the_mesh_still_tiles_the_frame_and_the_mouth_belongs_to_the_face(plain, mesh):
    warp = Warp(mesh, SIZE)
    assert (mesh.areas(mesh.landmarks) > 0).all()
    assert torch.allclose(warp.grid(mesh.landmarks[None])[0], pixel_centres(SIZE), atol=1e-5)
    assert torch.equal(warp.object_mask, Warp(plain, SIZE).object_mask)


def test_only_a_wide_mouth_has_a_shadow_and_it_has_no_hard_edge(faces, mesh):
    shapes = torch.cat([opened(faces, amount) for amount in (-4, -1, 0, 3)])
    found, barycentric = rasterise(mesh, shapes, 2 * SIZE)
    shade = shadow(mesh, shapes, found, barycentric)
    assert shade[:3].max() < 1e-3
    assert shade[3].max() > 0.9
    assert not shade[~mesh.inside_mouth[found]].any()
    assert shade[3, :, SIZE].diff().abs().max() < 0.25


def test_lips_that_are_crossed_in_the_canonical_shape_get_no_teeth(faces):
    landmarks = faces.mesh.landmarks.clone()
    landmarks[LOWER_LIP, 1] = landmarks[UPPER_LIP, 1] - 0.002
    mesh = Mesh.build(landmarks)
    assert with_teeth(mesh) is mesh
