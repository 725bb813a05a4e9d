import pytest
import torch

from gagan.data.prepared import PreparedSet
from gagan.training import patches
from gagan.training.examples import Examples
from gagan.training.patches import PatchLoss


@pytest.fixture
def examples(toy_run):
    return Examples(PreparedSet(toy_run.data_folder), torch.device("cpu"))


def test_strokes_that_no_photo_has_are_removed_and_the_contrast_stays(examples, kites):
    loss, batch = PatchLoss(examples, kites.mesh.landmarks, torch.float32), examples.load(torch.arange(4))
    strokes, strength = 0.1 * (torch.arange(32) % 2 - 0.5), torch.ones((), requires_grad=True)
    contrast = torch.ones((), requires_grad=True)
    stroked = loss(contrast * (batch.pictures + strength * strokes), batch.shapes)
    stroked.backward()
    assert stroked > loss(batch.pictures, batch.shapes)
    assert strength.grad > 100 * contrast.grad.abs()


def test_a_photo_is_its_own_nearest_patch_in_any_light(examples, kites, monkeypatch):
    monkeypatch.setattr(patches, "NEIGHBOURS", 1)
    loss, batch = PatchLoss(examples, kites.mesh.landmarks, torch.float32), examples.load(torch.arange(4))
    assert loss(batch.pictures + 0.3, batch.shapes) < 1e-8


def test_memory_is_bounded_and_nothing_is_stored(examples, kites, monkeypatch):
    monkeypatch.setattr("gagan.training.examples.SURVEYED", 10)
    loss = PatchLoss(examples, kites.mesh.landmarks, torch.bfloat16)
    assert (loss.landmarks.tolist(), loss.known.shape[1], loss.state_dict()) == ([4, 5, 6], 10, {})


def test_a_markup_with_no_inner_landmark_uses_its_outline(examples, kites):
    assert PatchLoss(examples, kites.mesh.landmarks[:4], torch.float32).landmarks.tolist() == [0, 1, 2, 3]
