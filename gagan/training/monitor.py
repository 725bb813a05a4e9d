"""What shows how a run is doing: its losses and its samples."""

import math
from collections import defaultdict
from importlib.util import find_spec

import torch
from matplotlib.figure import Figure
from torch import Tensor
lazy from torch.utils.tensorboard import SummaryWriter

from gagan.data.photos import contact_sheet, save_photo
from gagan.files import replacing
from gagan.model import Model
from gagan.training.run import Run
from gagan.training.state import diverged

SHEET_COLUMNS, SHEET_ROWS = 8, 4
TOP_MARGIN, BOTTOM_MARGIN = 0.25, 0.55  # Of the plot of losses, in inches.


class LossLog:
    """Writes mean losses as JSON Lines, and for TensorBoard where it is installed."""

    def __init__(self, run: Run | None, step: int):
        self.run, self.board = run, None
        self.losses: dict[str, list[Tensor]] = defaultdict(list)
        if run:
            run.forget_after(step)
        if run and find_spec("tensorboard"):
            self.board = SummaryWriter(str(run.board_folder), purge_step=step + 1)

    def add(self, losses: dict[str, Tensor]) -> None:
        for name, loss in losses.items():
            self.losses[name].append(loss)

    def write(self, step: int, seconds: float) -> None:
        means = {name: float(torch.stack(values).mean()) for name, values in self.losses.items()}
        self.losses.clear()
        if not all(map(math.isfinite, means.values())):
            raise diverged(step)
        if self.run and means:
            self.run.log({"step": step, "seconds": round(seconds, 1), **means})
        if self.board:
            for name, mean in means.items():
                self.board.add_scalar(name, mean, step)

    def close(self) -> None:
        if self.board:
            self.board.close()


def draw_samples(run: Run, model: Model, step: int) -> None:
    images = [model.render(model.sample(0, index)) for index in range(SHEET_COLUMNS * SHEET_ROWS)]
    save_photo(contact_sheet(images, SHEET_COLUMNS), run.sample_file(step))


def draw_losses(run: Run) -> None:
    curves = run.curves()
    if not curves:
        return
    height = 1.4 * len(curves) + TOP_MARGIN + BOTTOM_MARGIN
    figure = Figure(figsize=(7, height))
    # Training waits for this plot, and an automatic layout is slow.
    figure.subplots_adjust(0.15, BOTTOM_MARGIN / height, 0.97, 1 - TOP_MARGIN / height)
    for name, axes in zip(curves, figure.subplots(len(curves), sharex=True, squeeze=False).flat, strict=True):
        axes.plot(*zip(*curves[name], strict=True))
        axes.set_ylabel(name)
    axes.set_xlabel("step")
    with replacing(run.losses_file) as scratch:
        figure.savefig(scratch)
