"""The pictures that show how a run is doing."""

from matplotlib.figure import Figure

from gagan.data.photos import contact_sheet, save_photo
from gagan.files import replacing
from gagan.model import Model
from gagan.training.run import Run

SHEET_COLUMNS, SHEET_ROWS = 8, 4


def draw_samples(run: Run, model: Model, step: int) -> None:
    images = [model.render(model.sample(0, index)) for index in range(SHEET_COLUMNS * SHEET_ROWS)]
    save_photo(contact_sheet(images, SHEET_COLUMNS), run.samples_folder / f"{step:07d}.jpg")


def draw_losses(run: Run) -> None:
    rows = run.metrics()
    names = sorted({name for row in rows for name in row} - {"step", "seconds"})
    if not names:
        return
    figure = Figure(figsize=(7, 1.4 * len(names)), layout="constrained")
    for name, axes in zip(names, figure.subplots(len(names), sharex=True, squeeze=False).flat, strict=True):
        axes.plot(*zip(*((row["step"], row[name]) for row in rows if name in row), strict=True))
        axes.set_ylabel(name)
    figure.supxlabel("step")
    with replacing(run.losses_file) as scratch:
        figure.savefig(scratch)
