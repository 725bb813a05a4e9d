"""A run outlives a kill, a full disk and a lack of memory."""

import errno
import multiprocessing
import random
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import gagan
from gagan import InputError
from gagan.training import background, loop
from gagan.training.creation import create_run
from gagan.training.guided import GuidedMethod
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from gagan.training.run import KEPT_CHECKPOINTS
from gagan.training.state import STATE_FORMAT
from tests.toy import toy_settings

KILLS, STEPS = 20, 150


def saved_step(run):
    return STATE_FORMAT.read_header(run.state_file)["step"] if run.state_file.exists() else -1


def train_and_keep_saving(run):
    """Runs in another process. Without drawing, a kill is far more likely to land in a write that matters."""
    loop.draw_samples = loop.draw_losses = lambda *_: None
    train(run, "cpu", changes={"checkpoint_seconds": "0"})


def test_twenty_kills_lose_nothing(toy_photos, tmp_path):
    """With a checkpoint after every step, most kills land in the middle of one."""
    plan = Plan(toy_settings(warm_up_steps=5, batch=2), Budget(steps=STEPS))
    whole, killed = (create_run(tmp_path / name, [toy_photos], plan) for name in "ab")
    # A fork server imports torch once, not once for each life.
    context = multiprocessing.get_context(
        "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else None
    )
    context.set_forkserver_preload(["gagan.training.loop", "torch._dynamo", "pytest"])
    dice = random.Random(0)
    for _ in range(KILLS):
        before = saved_step(killed)
        trainer = context.Process(target=train_and_keep_saving, args=(killed,))
        trainer.start()
        while not killed.model_file.exists() or (seen := saved_step(killed)) <= before:
            assert trainer.is_alive()
            time.sleep(0.005)
        time.sleep(0.2 * dice.random() ** 2)
        trainer.kill()
        trainer.join()
        assert trainer.exitcode != 0
        assert saved_step(killed) >= seen
        assert gagan.load(killed.folder, "cpu").about["steps"] >= 0
        assert background.status(killed).phase == "stopped"

    train(whole, "cpu")
    train(killed, "cpu", changes={"checkpoint_seconds": "100"})
    first, second = load_file(whole.state_file), load_file(killed.state_file)
    assert [name for name in first if not torch.equal(first[name], second[name])] == []
    assert [row["step"] for row in killed.metrics()] == list(range(25, STEPS + 1, 25))
    assert not list(killed.folder.rglob(".partial-*"))
    assert len(killed.checkpoints()) <= KEPT_CHECKPOINTS


@pytest.fixture
def run(toy_photos, tmp_path):
    run = create_run(tmp_path, [toy_photos], Plan(toy_settings(), Budget(steps=2)))
    train(run, "cpu")
    return run


def test_a_full_disk_keeps_the_last_checkpoint(run, monkeypatch):
    write = Path.write_bytes

    def half_written(path, content):
        write(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", half_written)
        with pytest.raises(OSError, match="No space"):
            train(run, "cpu", Budget(steps=4))
    assert saved_step(run) == gagan.load(run.folder, "cpu").about["steps"] == 2
    assert train(run, "cpu").step == 4


def test_a_lack_of_memory_gives_advice_that_works(run, monkeypatch):
    step = GuidedMethod.step

    def hungry(self, batch, terms):
        torch.empty(2**60 if len(batch.shapes) > 4 else 1, dtype=torch.uint8)
        return step(self, batch, terms)

    monkeypatch.setattr(GuidedMethod, "step", hungry)
    with pytest.raises(InputError, match="--set batch=4"):
        train(run, "cpu", Budget(steps=4))
    assert train(run, "cpu", changes={"batch": "4"}).step == 4
    with pytest.raises(InputError, match="only these settings"):
        train(run, "cpu", changes={"size": "64"})


def test_checkpoints_are_thinned_evenly(run):
    for step in range(3, 201):
        run.checkpoint_file(step).touch()
        run.thin_checkpoints()
    steps = torch.tensor(run.checkpoints())
    assert (len(steps), steps[0], steps[-1]) == (KEPT_CHECKPOINTS, 0, 200)
    assert steps.diff().max() <= 2 * 200 / (KEPT_CHECKPOINTS - 1)
