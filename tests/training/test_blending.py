import copy
import math

import pytest
import torch

from gagan.errors import InputError
from gagan.training.blending import blend
from gagan.training.starting import choose_settings, grown, with_inlay


def moved(model, by, **about):
    other = copy.deepcopy(model).requires_grad_(False)
    for weight in other.parameters():
        weight.add_(by)
    other.about |= about
    return other


@pytest.mark.parametrize(("shares", "rise"), [((), 0.2), ((3, 1), 0.1)])
def test_the_generator_is_the_weighted_mean_and_the_prior_is_the_first(kites, shares, rise):
    blended = blend([kites, moved(kites, 0.4)], shares)
    pairs = zip(blended.generator.parameters(), kites.generator.parameters(), strict=True)
    assert all(torch.allclose(ours, first + rise, atol=1e-5) for ours, first in pairs)
    assert torch.equal(blended.sample(3).appearance, kites.sample(3).appearance)


def test_every_models_terms_carry_over(kites):
    models = [moved(kites, 0, credits=credits) for credits in ("Mine.", "Research only.", "Mine.")]
    assert blend(models).about["credits"] == "Mine. Research only."
    assert models[0].about["credits"] == "Mine."


def test_strangers_and_other_depths_are_refused(kites):
    deeper = grown(kites, choose_settings("polish", {"depth": "2"}, kites), "warped")
    deeper.about = kites.about
    for other in (moved(kites, 0, lineage="another"), deeper):
        with pytest.raises(InputError, match="Model 2 must be trained from the same model"):
            blend([kites, other])


@pytest.mark.parametrize("shares", [(1,), (1, 0), (1, -1), (1, math.nan), (1, math.inf)])
def test_bad_shares_are_refused(kites, shares):
    with pytest.raises(InputError, match="share"):
        blend([kites, kites], shares)


def test_a_model_with_an_inlay_blends_with_its_start_which_has_none(kites):
    inlaid = with_inlay(kites)
    blended = blend([kites, moved(inlaid, 0.4)])
    pairs = zip(blended.generator.parameters(), inlaid.generator.parameters(), strict=True)
    assert all(torch.allclose(ours, first + 0.2, atol=1e-5) for ours, first in pairs)
    assert blended.architecture.inlay
