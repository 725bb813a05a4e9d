import pytest
import torch

import gagan
from gagan.networks.prior import Prior
from gagan.training.creation import create_run
from gagan.training.loop import train
from gagan.training.muon import orthogonalised
from gagan.training.plan import Budget, Plan
from tests.toy import NOSE, red_centre, toy_settings


def nose_error(model):
    """How far the drawn nose is from its landmark, over how far the landmark wanders."""
    faces = [model.sample(7, index, variety=1) for index in range(40)]
    asked = torch.stack([model.landmarks(face)[NOSE] for face in faces])
    drawn = torch.stack([red_centre(model.render(face)) for face in faces])
    return float((drawn - asked).norm(dim=1).median() / (asked - asked.mean(0)).norm(dim=1).median())


def test_the_default_loss_falls_and_the_generator_follows_the_shape(toy_run, kites):
    first, *_, last = toy_run.metrics()
    assert last["pixels"] < 0.8 * first["pixels"]
    assert {"lap", "adversarial", "discriminator"} <= set(last)
    assert nose_error(kites) < 0.3
    assert toy_run.losses_file.exists()
    assert list(toy_run.samples_folder.glob("*.jpg"))


def test_the_papers_generator_learns_the_shape_from_the_warp_alone(toy_photos, tmp_path):
    settings = toy_settings("paper", width=0.25, batch=4)
    run = create_run(tmp_path, [toy_photos], Plan(settings, Budget(steps=1)))
    train(run, "cpu")
    assert nose_error(gagan.load(run.folder, "cpu")) > 0.9
    # When a GAN gets there differs from one processor to the next.
    checkpoints = (train(run, "cpu", Budget(steps=steps)).finished_model() for steps in range(300, 1600, 100))
    assert any(nose_error(model) < 0.5 for model in checkpoints)


def test_the_prior_learns_to_keep_two_states_apart():
    vectors = torch.randn(4000, 2)
    vectors[:, 0] = vectors[:, 0].sign() + 0.1 * torch.randn(4000)
    prior = Prior.gaussian(vectors)

    def in_between(guidance=1):
        return float((prior(torch.randn(4000, 2), guidance)[:, 0].abs() < 0.5).float().mean())

    assert in_between() > 0.3
    optimiser = torch.optim.Adam(prior.parameters(), 5e-3)
    for _ in range(500):
        optimiser.zero_grad()
        prior.loss(vectors[torch.randint(4000, (256,))]).backward()
        optimiser.step()
    assert in_between() < 0.1
    prior.leave.weight.data /= 2  # As if it had stopped halfway.
    assert in_between(guidance=2) < in_between() / 2


@pytest.mark.parametrize("shape", [(16, 90), (90, 16)])
@pytest.mark.parametrize("rounds", [False, True])
def test_muon_evens_out_singular_values(shape, rounds, monkeypatch):
    monkeypatch.setattr("gagan.training.muon.has_native_bfloat16", lambda _: rounds)
    values = torch.linalg.svdvals(orthogonalised(torch.randn(2, *shape) * torch.logspace(0, -1, shape[1])))
    assert 0.6 < values.min() <= values.max() < 1.25
