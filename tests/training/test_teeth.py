import copy

import pytest
import torch

from gagan.geometry.warp import Warp
from gagan.preparing.practice import practice_photos
from gagan.preparing.prepare import prepare
from gagan.training.examples import Examples
from gagan.training.teeth import TeethLoss
from tests.training.test_steps import HostTraffic


@pytest.fixture(scope="module")
def examples(faces, tmp_path_factory):
    with practice_photos(16) as sources:
        photos = prepare(sources, tmp_path_factory.mktemp("set"), faces.framing, faces.size)
    return Examples(photos, torch.device("cpu"))


def painted(faces, mouth, inside):
    """A grey face whose mouth has the level `inside`, its shape, and the mask of that mouth."""
    shapes = faces.drawn_shape(faces.edit(faces.sample(variety=0), mouth=mouth))[None]
    mask = faces.mesh.inside_mouth[Warp(faces.mesh, faces.size).locate(shapes)[0]][:, None]
    return (inside * mask.float()).repeat(1, 3, 1, 1).requires_grad_(), shapes, mask


def test_dim_teeth_are_brightened_and_nothing_else_is_touched(faces, examples):
    pictures, shapes, mask = painted(faces, 2, -0.6)
    TeethLoss(examples, faces.mesh)(pictures, shapes).backward()
    assert pictures.grad.max() == 0 > pictures.grad.min()
    assert not (pictures.grad * ~mask).any()


@pytest.mark.parametrize(("mouth", "inside"), [(2, 1), (-4, -0.6)], ids=["bright", "closed"])
def test_bright_teeth_and_closed_mouths_are_left_alone(faces, examples, mouth, inside):
    assert TeethLoss(examples, faces.mesh)(*painted(faces, mouth, inside)[:2]) == 0


def test_it_stores_nothing_and_never_leaves_its_device(faces, examples):
    meta, batch = torch.device("meta"), examples.load(torch.arange(2))
    loss = TeethLoss(examples, mesh := copy.deepcopy(faces.mesh)).to(meta)
    mesh.to(meta)
    inputs = batch.pictures.to(meta), batch.shapes.to(meta)
    with HostTraffic() as traffic:
        loss(*inputs)
    assert (traffic.operations, loss.state_dict()) == (set(), {})
