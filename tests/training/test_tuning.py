import copy
import shutil

import numpy as np
import pytest
import torch

import gagan
from gagan import InputError
from gagan.data.photos import open_photo
from gagan.networks.prior import Prior
from gagan.training.creation import create_run
from gagan.training.examples import MIN_PHOTOS
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from gagan.training.starting import choose_settings
from tests.toy import toy_settings


def test_a_polished_model_is_tuned_unless_a_preset_is_named(faces, kites):
    assert choose_settings("auto", {}, faces).method == "tune"
    assert choose_settings("default", {}, faces).method == "guided"
    assert choose_settings("auto", {}, kites) == choose_settings("default", {}, kites)
    assert choose_settings("auto", {}) == choose_settings("default", {})


@pytest.mark.parametrize("settings", [None, "polish", {"method": []}])
def test_a_model_that_does_not_say_how_it_was_trained_counts_as_unpolished(kites, settings):
    model = copy.deepcopy(kites)
    model.about["settings"] = settings
    assert choose_settings("auto", {}, model).method == "guided"


def test_tuning_samples_as_its_start_does(faces):
    of_faces, of_cats = (choose_settings("tune", {}, model) for model in (faces, gagan.load("cats", "cpu")))
    assert (of_faces.guidance, of_faces.switch, of_faces.reach) == (1.9, True, 1.02)
    assert (of_cats.guidance, of_cats.switch, of_cats.reach) == (1, False, 0)


def test_tuning_needs_a_model(toy_photos, tmp_path):
    with pytest.raises(InputError, match="--from"):
        create_run(tmp_path, [toy_photos], Plan(toy_settings("tune"), Budget(steps=1)))


def test_a_moved_prior_has_the_new_moments_and_the_old_clusters():
    def clusters(count):
        return torch.stack([torch.randn(count).sign() + 0.1 * torch.randn(count), torch.randn(count)], 1)

    prior = Prior.gaussian(clusters(4000))
    optimiser = torch.optim.Adam(prior.parameters(), 5e-3)
    for _ in range(300):
        optimiser.zero_grad()
        prior.loss(clusters(256)).backward()
        optimiser.step()
    stretch, shift = torch.tensor([[2.0, 1.5], [1.5, 2.0]]), torch.tensor([5.0, -3.0])
    wanted = clusters(4000) @ stretch + shift
    prior.move_to(wanted)

    drawn = prior(torch.randn(4000, 2))
    assert torch.allclose(drawn.mean(0), shift, atol=0.4)
    assert torch.allclose(drawn.T.cov(), wanted.T.cov(), rtol=0.25)
    across = ((drawn - shift) @ stretch.inverse())[:, 0]
    assert (across.abs() < 0.5).float().mean() < 0.12  # A Gaussian has 0.38 there.


def test_the_fewest_photos_move_the_samples_to_their_kind_within_a_step(kites, toy_photos, tmp_path):
    def blueness(images):
        return np.mean([np.asarray(image)[:4, :4, 2] for image in images])

    def samples(model):
        return [model.render(model.sample(1, index)) for index in range(40)]

    bluest = sorted(toy_photos.glob("*.png"), key=lambda file: blueness([open_photo(file)]))[-MIN_PHOTOS:]
    for file in bluest:
        shutil.copy(file, tmp_path)
        shutil.copy(file.with_suffix(".pts"), tmp_path)
    plan = Plan(toy_settings("tune", kites, warm_up_steps=0), Budget(steps=1))
    run = create_run(tmp_path / "run", [tmp_path], plan, start=kites)
    train(run, "cpu")

    tuned = gagan.load(run.folder, "cpu")
    assert blueness(samples(kites)) < 75
    assert blueness(samples(tuned)) == pytest.approx(blueness(map(open_photo, bluest)), abs=20)
    assert tuned.lineage == kites.lineage
    assert tuned.prior.enter.weight.shape == kites.prior.enter.weight.shape
    assert choose_settings("auto", {}, tuned).method == "tune"
