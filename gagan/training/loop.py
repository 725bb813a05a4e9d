"""The training loop."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from gagan import model_file
from gagan.data.prepared import PreparedSet
from gagan.hardware import choose_device
from gagan.networks.backbone import Backbone
from gagan.training.examples import Examples
from gagan.training.progress import draw_losses, draw_samples
from gagan.training.run import Budget, Plan, Run
from gagan.training.state import METHODS, State

LOG_STEPS = 25
CHECKPOINT_SECONDS = 180
FIRST_CHECKPOINT_SECONDS = 30
RAMP_STEPS = 20
FINAL_RATE = 0.05
BAR = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left{postfix}"


def create_run(
    folder: Path, sources: Sequence[Path], plan: Plan, *, exclude: Sequence[str] = (), force: bool = False
) -> Run:
    if plan.settings.pretrained:
        Backbone.pretrained()  # If it cannot be had, say so before there is a run to replace.
    run = Run(folder)
    run.create(plan, METHODS[plan.settings.method].framing, sources, exclude, force=force)
    return run


def train(
    run: Run,
    device: str | torch.device = "auto",
    budget: Budget | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> State:
    """Train until the budget is spent or `should_stop`, from the last checkpoint if there is one."""
    plan, place = run.read_plan(), choose_device(device)
    with run.lock(), torch.random.fork_rng(devices=[]):
        if budget:
            plan = replace(plan, budget=budget)
            run.write_plan(plan)
        examples = Examples(PreparedSet(run.data_folder))
        _seed(plan.seed, 0)
        if run.state_file.exists():
            state = State.restore(run.state_file, plan, examples, place)
        else:
            state = State.begin(plan, examples, place)
        run.forget_after(state.step)

        losses: dict[str, list[Tensor]] = defaultdict(list)
        next_checkpoint = state.seconds + FIRST_CHECKPOINT_SECONDS
        spent = plan.budget.spent(state.step, state.seconds)
        with tqdm(
            desc=f"Training on {place}", total=1, initial=min(spent, 1), bar_format=BAR, mininterval=2
        ) as bar:
            while spent < 1 and not should_stop():
                for name, loss in _take_step(state, plan, spent).items():
                    losses[name].append(loss.detach())
                spent = plan.budget.spent(state.step, state.seconds)
                bar.update(min(spent, 1) - bar.n)
                if state.step % LOG_STEPS == 0 or spent >= 1:
                    means = {name: float(torch.stack(values).mean()) for name, values in losses.items()}
                    losses.clear()
                    if not np.isfinite(list(means.values())).all():
                        break  # The checkpoint below refuses such weights, and says so.
                    run.log({"step": state.step, "seconds": round(state.seconds, 1), **means})
                    bar.set_postfix(step=state.step, refresh=False)
                if state.seconds >= next_checkpoint:
                    _checkpoint(run, state)
                    next_checkpoint = state.seconds + CHECKPOINT_SECONDS
        _checkpoint(run, state)
    return state


def _take_step(state: State, plan: Plan, spent: float) -> dict[str, Tensor]:
    started, method, settings = time.perf_counter(), state.method, plan.settings
    _seed(plan.seed, 1 + state.step)
    if settings.decay_share:
        scale = min((state.step + 1) / RAMP_STEPS, 1, FINAL_RATE + (1 - spent) / settings.decay_share)
        for optimiser in method.optimisers:
            optimiser.param_groups[0]["lr"] = scale * optimiser.defaults["lr"]
    method.zero_grad()
    losses = method.step(method.examples.batch(state.step, settings.batch, plan.seed), state.step)
    state.update_average()
    state.step += 1
    state.seconds += time.perf_counter() - started
    return losses


def _seed(seed: int, stream: int) -> None:
    """Each step has its own stream, drawn on the CPU, so a checkpoint needs no random state."""
    torch.default_generator.manual_seed(int(np.random.SeedSequence([seed, stream]).generate_state(1)[0]))


def _checkpoint(run: Run, state: State) -> None:
    state.save(run.state_file)
    model = state.finished_model()
    model_file.save(model, run.model_file)
    draw_samples(run, model, state.step)
    draw_losses(run)
