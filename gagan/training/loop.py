"""The training loop."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager

import numpy as np
import torch
from torch import Tensor

from gagan import model_file
from gagan.data.prepared import PreparedSet
from gagan.errors import InputError, is_out_of_memory
from gagan.files import replacing
from gagan.hardware import choose_device
from gagan.progress import share_bar
from gagan.training import ranks
from gagan.training.examples import Examples
from gagan.training.method import Terms
from gagan.training.monitor import LossLog, draw_losses, draw_samples
from gagan.training.plan import Budget, Plan
from gagan.training.replay import Stepper, stepper_for
from gagan.training.run import Run
from gagan.training.state import State

LOG_STEPS = 25
FIRST_CHECKPOINT_SECONDS = 15
RAMP_STEPS = 20
FINAL_RATE = 0.05


def train(
    run: Run,
    device: str | torch.device = "auto",
    budget: Budget | None = None,
    should_stop: Callable[[], bool] = lambda: False,
    changes: Mapping[str, str] | None = None,
) -> State:
    """Train until the budget is spent or a stop is asked for, from the last checkpoint if there is one."""
    with ExitStack() as stack:
        place = stack.enter_context(ranks.joined(choose_device(device)))
        stack.enter_context(torch.random.fork_rng([place] if place.type == "cuda" else []))
        stack.enter_context(_advice_on_memory(run))
        torch.backends.cudnn.benchmark = True
        if ranks.rank() == 0:
            plan = run.read_plan().resumed(budget, changes or {})
            stack.enter_context(run.lock())
            run.write_plan(plan)
        ranks.from_first(0)
        plan, examples = run.read_plan(), Examples(PreparedSet(run.data_folder), place)
        if ranks.rank() == 0 and not run.state_file.exists():
            _begin(run, plan, examples)
        ranks.from_first(0)  # All ranks start from the file, and so start equal.
        state = State.restore(run.state_file, plan, examples)
        _train(run, plan, state, lambda: should_stop() or run.stop_file.exists())
    return state


def _begin(run: Run, plan: Plan, examples: Examples) -> None:
    _seed(plan.seed, 0, examples.device)
    start = model_file.load(run.start_file, "cpu") if run.start_file.exists() else None
    _checkpoint(run, State.begin(plan, examples, start))


def _train(run: Run, plan: Plan, state: State, should_stop: Callable[[], bool]) -> None:
    method, writes = state.method, ranks.rank() == 0
    if plan.settings.compile:
        method.compile_networks()
    stepper, spent = stepper_for(method), plan.budget.spent(state.step, state.seconds)
    interval, saved_at = min(FIRST_CHECKPOINT_SECONDS, plan.settings.checkpoint_seconds), state.seconds
    [stopping] = ranks.from_first(should_stop())
    with (
        closing(LossLog(run if writes else None, state.step)) as log,
        share_bar(f"Training on {method.device}", spent, shown=writes) as bar,
    ):
        while spent < 1 and not stopping:
            started, terms = time.perf_counter(), method.terms(state.step)
            is_timed = not stepper.is_rehearsing(terms)
            log.add(_take_step(state, stepper, terms, plan, spent))
            if state.step % LOG_STEPS == 0:
                log.write(state.step, state.seconds)  # Here alone the CPU waits for a GPU.
            seconds = state.seconds + is_timed * (time.perf_counter() - started)
            state.seconds, stopping = ranks.from_first(seconds, should_stop())
            spent = plan.budget.spent(state.step, state.seconds)
            bar.set_postfix(step=state.step, refresh=False)
            bar.update(min(spent, 1) - bar.n)
            if writes and state.seconds >= saved_at + interval:
                _checkpoint(run, state)
                interval, saved_at = min(2 * interval, plan.settings.checkpoint_seconds), state.seconds
        log.write(state.step, state.seconds)
    if writes:
        _checkpoint(run, state)


def _take_step(state: State, stepper: Stepper, terms: Terms, plan: Plan, spent: float) -> dict[str, Tensor]:
    method, settings = state.method, plan.settings
    number = state.step * ranks.count() + ranks.rank()
    _seed(plan.seed, 1 + number, method.device)
    scale = 1.0
    if settings.decay_share:
        scale = min((state.step + 1) / RAMP_STEPS, 1, FINAL_RATE + (1 - spent) / settings.decay_share)
    method.scale_rates(scale)
    losses = stepper(method.examples.batch(number, settings.batch, plan.seed), terms)
    state.update_average()
    state.step += 1
    return losses


def _seed(seed: int, stream: int, device: torch.device) -> None:
    """Each step has its own stream, so a checkpoint needs no random state."""
    value = int(np.random.SeedSequence([seed, stream]).generate_state(1)[0])
    torch.default_generator.manual_seed(value)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(value)


def _checkpoint(run: Run, state: State) -> None:
    state.save(run.state_file)
    model = state.finished_model()
    model_file.save(model, run.model_file)
    with replacing(run.checkpoint_file(state.step)) as scratch:
        shutil.copyfile(run.model_file, scratch)
    run.thin_checkpoints()
    draw_samples(run, model, state.step)
    draw_losses(run)


@contextmanager
def _advice_on_memory(run: Run) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        smaller = max(1, run.read_plan().settings.batch // 2)
        raise InputError(
            f"Training ran out of memory, and any checkpoint is kept: resume with --set batch={smaller}, "
            "or start a run with a smaller size."
        ) from error
