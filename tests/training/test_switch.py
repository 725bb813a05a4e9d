import pytest
import torch

from gagan import Warp, model_file
from gagan.networks.prior import SWITCH_EDGE, SWITCH_OFF, SWITCH_ON, Prior
from gagan.training.starting import grown
from gagan.training.switch import MINOR_SPREAD, find_switch, splitting_directions, switched_spread
from tests.toy import toy_settings


def test_the_direction_that_splits_the_vectors_is_found_and_no_other():
    vectors, hidden = torch.randn(4096, 12), torch.linalg.qr(torch.randn(12, 12)).Q
    vectors[:, 0] = 0.3 * vectors[:, 0] + 3 * (torch.rand(4096) < 0.12)
    [found] = splitting_directions((vectors - vectors.mean(0)) / vectors.std(0) @ hidden)
    assert found @ hidden[0] > 0.98


def test_a_gaussian_has_no_such_direction():
    assert len(splitting_directions(torch.randn(8192, 32))) == 0


def test_settling_leaves_nothing_half_on_and_moves_nothing_else():
    prior, vectors = Prior(torch.ones(3), torch.eye(3), 8), 1 + 2 * torch.randn(500, 3)
    assert torch.equal(prior.settled(vectors), vectors)
    prior.switch[:, 2] = 1
    settled = prior.settled(vectors)
    on, off = settled[:, 2] - 1 > SWITCH_ON - 1e-4, settled[:, 2] - 1 < SWITCH_OFF + 1e-4
    assert torch.equal(on, vectors[:, 2] - 1 > SWITCH_EDGE) and torch.equal(off, ~on)
    assert torch.equal(settled[:, :2], vectors[:, :2])


def test_only_vectors_that_are_on_are_drawn_together():
    prior, vectors = Prior(torch.ones(3), torch.eye(3), 8), 1 + 2 * torch.randn(500, 3)
    prior.spread[1:] = 0.5
    assert torch.equal(prior.settled(vectors), vectors)
    prior.switch[:, 2] = 1
    settled, on = prior.settled(vectors), vectors[:, 2] - 1 > SWITCH_EDGE
    assert torch.equal(settled[:, 0], vectors[:, 0]) and torch.equal(settled[~on, 1], vectors[~on, 1])
    assert torch.allclose(settled[on, 1] - 1, (vectors[on, 1] - 1) / 2, atol=1e-6)
    assert settled[on, 2].min() - 1 > SWITCH_ON


def test_a_face_with_glasses_keeps_its_shape_and_its_leading_components(faces):
    kept, narrowed = switched_spread(faces).split([50 + 12, 116])
    assert (kept == 1).all() and (narrowed == MINOR_SPREAD).all()


@pytest.mark.parametrize("on_object", [True, False])
def test_a_split_is_a_switch_only_if_it_draws_on_the_object(kites, on_object, monkeypatch):
    model = grown(kites, toy_settings("polish"), "warped")
    lines = (Warp(model.mesh, 32).object_mask == on_object) * torch.randn(3, 32, 32)
    vectors = torch.randn(8192, len(model.prior.mean))
    vectors[:1000, -1] += 8
    monkeypatch.setattr(model.prior, "forward", lambda *_: vectors)
    monkeypatch.setattr(model, "forward", lambda codes, _: codes[:, -1, None, None, None] * lines)
    gauge, motion = find_switch(model)
    assert (float(gauge @ motion), float(motion[:-1].norm())) == pytest.approx((int(on_object), 0), abs=0.2)


def test_a_saved_model_keeps_its_switch(kites, tmp_path):
    model = grown(kites, toy_settings("polish"), "warped")
    plain = model.sample(1)
    model.prior.switch[:, -1] = 1
    model_file.save(model, tmp_path / "model.safetensors")
    settled = model_file.load(tmp_path, "cpu").sample(1)
    assert torch.allclose(settled.shape, plain.shape, atol=1e-4)
    assert torch.allclose(settled.appearance, model.sample(1).appearance, atol=1e-3)
    assert abs(settled.appearance[-1] - plain.appearance[-1]) > 0.1


@pytest.mark.parametrize("seed", [2, 3])
def test_the_faces_glasses_are_found_again_and_not_mixed_with_hats(faces, seed):
    torch.manual_seed(seed)
    (_, motion), (_, bundled) = find_switch(faces), faces.prior.switch
    assert torch.cosine_similarity(motion, bundled, 0) > 0.9
