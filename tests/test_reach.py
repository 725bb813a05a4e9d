from dataclasses import replace

import pytest
import torch

from gagan.networks.prior import DRAWS, NOISE_POWER, Prior
from gagan.training.blending import blend
from gagan.training.starting import grown
from tests.toy import toy_settings


def draws_of_size(*rows):
    return torch.tensor(rows)[..., None] * torch.tensor([1.0, -1.0, 1.0])


@pytest.fixture
def prior():
    return Prior(torch.full([3], 5.0), torch.tensor([[2.0, 0, 0], [1, 3, 0], [0, 1, 0.5]]), 8)


def test_the_first_draw_within_reach_is_chosen_or_else_the_nearest(prior):
    draws = draws_of_size([0.9, 0.1, 2], [3, 0.8, 0.2], [3, 1.5, 2])
    assert prior.chosen_noise(draws, 1, 1)[:, 0].tolist() == pytest.approx([0.9, 0.8, 1.5])


def test_without_a_reach_the_first_draw_is_taken_as_it_is(prior):
    draws = draws_of_size([3, 0.8, 0.2])
    assert prior.chosen_noise(draws, 2, 0).equal(draws[:, 0])


def test_with_a_reach_guidance_does_not_narrow_the_noise(prior):
    draws = draws_of_size([0.9, 0.1])
    assert torch.allclose(2**NOISE_POWER * prior.chosen_noise(draws, 2, 1), draws[:, 0])


@pytest.mark.parametrize(("guidance", "reach", "limit"), [(1.6, 1.05, 1.15), (1.9, 1.02, 1.3)])
def test_a_reach_removes_the_caricatures_of_the_faces_prior(faces, guidance, reach, limit):
    prior = faces.prior
    draws = torch.randn(200, DRAWS, len(prior.mean))

    def furthest(reach):
        vectors = prior(prior.chosen_noise(draws, guidance, reach), guidance)
        return prior.whitened(vectors).square().mean(1).sqrt().max()

    assert furthest(reach) < limit and furthest(0) > 1.4


def test_variety_does_not_jump_to_another_draw(kites):
    model = grown(kites, toy_settings("polish", reach=0.8), "warped")
    codes = torch.stack([model.sample(3, variety=step / 20).appearance for step in range(41)])
    steps = codes.diff(dim=0).norm(dim=1)
    assert steps.max() < 2 * steps.median()


def test_a_blend_has_the_reach_of_its_first_model(kites):
    near, unlimited = (grown(kites, toy_settings("polish", reach=reach), "warped") for reach in (0.8, 0))
    assert [blend(pair).architecture.reach for pair in ([near, unlimited], [unlimited, near])] == [0.8, 0]


@pytest.mark.parametrize("reach", [-1, 11, float("nan")])
def test_an_impossible_reach_is_refused(kites, reach):
    with pytest.raises(ValueError, match="outside the limits"):
        replace(kites.architecture, reach=reach)
