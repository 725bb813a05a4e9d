import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import gagan
from gagan import InputError
from gagan.preparing.practice import practice_photos
from gagan.training.creation import create_run
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from gagan.training.starting import choose_settings, grown, with_inlay
from tests.toy import toy_settings, write_toy_photos


def redness(model):
    return np.mean([np.asarray(model.render(model.sample(0, index)))[:4, :4, 0] for index in range(20)])


def test_fine_tuning_learns_the_new_photos_and_keeps_the_sliders(kites, tmp_path):
    photos = write_toy_photos(tmp_path / "photos", 20)
    for file in photos.glob("*.png"):
        Image.fromarray(np.maximum(Image.open(file), np.uint8([140, 0, 0]))).save(file)
    plan = Plan(
        toy_settings(start=kites, generator_rate=5e-3, pixel_weight=1), Budget(steps=120), credits="Mine."
    )
    run = create_run(tmp_path / "run", [photos], plan, start=kites)
    train(run, "cpu")
    tuned = gagan.load(run.folder, "cpu")
    assert redness(kites) < 30
    assert redness(tuned) == pytest.approx(140, abs=30)
    assert plan.settings.augment > 0
    assert tuned.lineage == kites.lineage
    assert torch.equal(tuned.shapes.basis, kites.shapes.basis)


def test_a_generator_that_grows_draws_what_it_drew(faces):
    deeper = grown(faces, choose_settings("polish", {"depth": "2"}, faces), "warped")
    assert len(list(deeper.parameters())) > len(list(faces.parameters()))
    assert torch.allclose(deeper.picture(faces.sample(4)), faces.picture(faces.sample(4)), atol=1e-4)


def test_guidance_changes_the_seeds_of_a_polished_model_but_not_its_edits(kites):
    polished = grown(kites, toy_settings("polish", kites), "warped")
    assert not torch.equal(polished.sample(4).shape, kites.sample(4).shape)
    assert polished.controls(kites.sample(4)) == kites.controls(kites.sample(4))
    assert grown(polished, toy_settings("default", polished), "warped").architecture.guidance == 1


def test_what_does_not_fit_the_model_is_refused(kites, toy_photos, tmp_path):
    def create(data, preset="default", start=kites, **changes):
        create_run(tmp_path, data, Plan(toy_settings(preset, start, **changes), Budget(steps=1)), start=start)

    with pytest.raises(InputError, match="has size 32"):
        create([toy_photos], size=64)
    with pytest.raises(InputError, match="has inlay=true, which it must keep"):
        create([toy_photos], start=with_inlay(kites), inlay=False)
    with pytest.raises(InputError, match="cannot continue"):
        create([toy_photos], "paper")
    with pytest.raises(InputError, match="--from"):
        create([toy_photos], "polish", start=None)
    with (
        practice_photos(16) as drawn,
        pytest.raises(InputError, match="has 7 landmarks, and the data has 68"),
    ):
        create(drawn)


def test_tensorboard_gets_the_same_losses_as_the_json_lines(toy_run):
    events = EventAccumulator(str(toy_run.board_folder)).Reload().Scalars("pixels")
    assert [event.step for event in events] == [row["step"] for row in toy_run.metrics()]
    assert [event.value for event in events] == pytest.approx([row["pixels"] for row in toy_run.metrics()])
