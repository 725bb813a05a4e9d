from itertools import count

import pytest
import torch
from safetensors.torch import load_file

import gagan
from gagan import InputError
from gagan.training.creation import create_run
from gagan.training.guided import GuidedMethod
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from gagan.training.settings import POLISHING, PRESETS
from tests.toy import toy_settings, write_toy_photos


def short_plan(preset="default", **changes):
    return Plan(toy_settings(preset, warm_up_steps=2, **changes), Budget(steps=8), seed=5)


def after(steps):
    calls = count()
    return lambda: next(calls) >= steps


@pytest.mark.parametrize("preset", PRESETS)
def test_a_stopped_and_resumed_run_equals_an_unbroken_one(toy_photos, tmp_path, preset, kites):
    start = kites if PRESETS[preset].method in POLISHING else None
    plan = short_plan(preset, width=0.125 if start else 0.25, batch=8)
    whole, broken = (create_run(tmp_path / name, [toy_photos], plan, start=start) for name in "ab")
    train(whole, "cpu")
    assert train(broken, "cpu", should_stop=after(5)).step == 5
    assert train(broken, "cpu").step == 8
    first, second = load_file(whole.state_file), load_file(broken.state_file)
    assert first.keys() == second.keys()
    assert [name for name in first if not torch.equal(first[name], second[name])] == []


def test_examples_beyond_those_that_fit_the_appearance_model_get_codes_too(toy_photos, tmp_path, monkeypatch):
    monkeypatch.setattr("gagan.training.guided_setup.FITTING_EXAMPLES", 100)
    codes = train(create_run(tmp_path, [toy_photos], short_plan()), "cpu", should_stop=after(0)).method.codes
    assert len(codes) == 192
    assert (codes.std(0) - 1).abs().max() < 0.3


def test_a_nan_never_replaces_good_weights(toy_photos, tmp_path, monkeypatch):
    run = create_run(tmp_path, [toy_photos], short_plan())
    train(run, "cpu", should_stop=after(3))
    good = run.state_file.read_bytes(), run.model_file.read_bytes()
    monkeypatch.setattr(GuidedMethod, "_lap", lambda self, *inputs: torch.nan * self.generate(*inputs).mean())
    with pytest.raises(InputError, match="diverged"):
        train(run, "cpu")
    assert (run.state_file.read_bytes(), run.model_file.read_bytes()) == good


def test_two_trainers_cannot_share_a_run(toy_run):
    with toy_run.lock(), pytest.raises(InputError, match="Another process"):
        train(toy_run, "cpu")


def test_a_run_is_replaced_only_by_force_and_only_with_usable_data(toy_photos, tmp_path):
    run = create_run(tmp_path / "run", [toy_photos], short_plan())
    train(run, "cpu", should_stop=after(1))
    with pytest.raises(InputError, match="--force"):
        create_run(run.folder, [toy_photos], short_plan())
    with pytest.raises(InputError, match="at least 16"):
        create_run(run.folder, [write_toy_photos(tmp_path / "few", 3)], short_plan(), force=True)
    assert gagan.load(run.folder).about["steps"] == 1
    create_run(run.folder, [toy_photos], short_plan(), force=True)
    assert not run.state_file.exists()


def test_force_spares_the_input_and_other_files(toy_photos, tmp_path):
    with pytest.raises(InputError, match="inside"):
        create_run(toy_photos, [toy_photos], short_plan(), force=True)
    (tmp_path / "data").mkdir()
    with pytest.raises(InputError, match="not a run's"):
        create_run(tmp_path, [toy_photos], short_plan(), force=True)


def test_a_model_past_the_file_limit_is_refused_before_training(toy_photos, tmp_path):
    with pytest.raises(InputError, match="limit is 16"):
        train(create_run(tmp_path, [toy_photos], short_plan(width=3)), "cpu")


@pytest.mark.parametrize(
    "change",
    [
        {"size": "100"},
        {"depth": "9"},
        {"batch": "0"},
        {"batch": "2.5"},
        {"lap_weight": "nan"},
        {"pretrained": "maybe"},
        {"speed": "1"},
    ],
)
def test_a_bad_setting_is_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        PRESETS["default"].overridden(change)


def test_runs_that_start_from_the_same_weights_do_not_share_edits(toy_photos, tmp_path):
    runs = [create_run(tmp_path / name, [toy_photos], short_plan(name)) for name in ("paper", "p-cgan")]
    first, second = (train(run, "cpu", should_stop=after(0)).average for run in runs)
    assert torch.equal(first.generator.layers[0].weight, second.generator.layers[0].weight)
    assert first.lineage != second.lineage
