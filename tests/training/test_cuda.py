"""These run only where there is a CUDA device."""

import numpy as np
import pytest
import torch

import gagan
from gagan.training.creation import create_run
from gagan.training.landmarks import train_landmarks
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from gagan.training.settings import POLISHING, PRESETS
from tests.toy import red_centre, toy_settings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device.")


@pytest.mark.parametrize("preset", PRESETS)
def test_recorded_steps_give_the_losses_of_plain_ones_also_after_resuming(
    preset, toy_photos, kites, tmp_path
):
    start, losses = kites if PRESETS[preset].method in POLISHING else None, []
    for recorded in (False, True):
        settings = toy_settings(
            preset,
            start,
            cuda_graphs=recorded,
            warm_up_steps=4,
            decay_share=0,
            generator_rate=1e-4,
            discriminator_rate=1e-4,
        )
        run = create_run(
            tmp_path / str(recorded), [toy_photos], Plan(settings, Budget(steps=12)), start=start
        )
        train(run, "cuda")
        train(run, "cuda", Budget(steps=25))
        losses.append({name: value for name, value in run.metrics()[-1].items() if name != "seconds"})
    assert losses[1] == pytest.approx(losses[0], rel=0.05, abs=0.01)


def test_a_run_from_the_gpu_has_learned_and_goes_on_on_the_cpu(toy_photos, tmp_path):
    plan = Plan(toy_settings(warm_up_steps=100, generator_rate=3e-3, pixel_weight=1), Budget(steps=150))
    run = create_run(tmp_path, [toy_photos], plan)
    train(run, "cuda")
    assert train(run, "cpu", Budget(steps=152)).step == 152
    model = gagan.load(run.folder, "cuda")
    face = model.sample(1)
    assert (red_centre(model.render(face)) - model.landmarks(face)[-1]).norm() < 1


def test_the_gpu_draws_the_picture_that_the_cpu_does(faces):
    pictures = [
        np.asarray(model.render(model.sample(3)), int) for model in (faces, gagan.load(device="cuda"))
    ]
    assert np.abs(pictures[0] - pictures[1]).max() <= 2


def test_a_landmark_network_trains(toy_photos):
    network, about = train_landmarks([toy_photos], Budget(steps=5), torch.device("cuda"))
    assert about["steps"] == 5
    assert all(weight.isfinite().all() for weight in network.parameters())
