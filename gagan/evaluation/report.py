"""`evaluate`: every measure of some models, written as JSON, plots and one page."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from gagan.data.photos import save_photo
from gagan.errors import InputError
from gagan.evaluation.bench import Bench, Result
from gagan.evaluation.landmarks import CURVE_END, DEBIAN_PREDICTOR, Judge, error_curve
from gagan.evaluation.photos import RealPhotos
from gagan.evaluation.quality import Embedder
from gagan.files import Format
from gagan.model import Model

REPORT_FORMAT = Format("evaluation", version=1)
COLUMNS = {  # Heading, format and meaning.
    "found": ("Found", ".1%", "The share of pictures in which dlib finds a face."),
    "median_error": (
        "Error",
        ".1%",
        "Its median RMS distance from the shape asked for, over the face's size.",
    ),
    "curve_area": (
        "Area",
        ".3f",
        f"Under that error's cumulative curve to {CURVE_END:.0%}. No face is a failure.",
    ),
    "frechet_distance": ("Fréchet", ".0f", "The distance to the reference photos, in DINOv2's class token."),
    "precision": ("Precision", ".2f", "The share of samples that lie among the reference photos."),
    "recall": ("Recall", ".2f", "The share of reference photos that lie among the samples."),
    "appearance_drift": (
        "Appearance drift",
        ".2f",
        "Of the canonical view with a new shape; 1 is a stranger.",
    ),
    "shape_drift": ("Shape drift", ".2f", "Of dlib's landmarks with a new appearance; 1 is a stranger."),
    "nearest_distance": ("Nearest", ".1f", "The median distance to the nearest training photo."),
    "too_close": (
        "Too close",
        ".1%",
        "The share that are nearer to one than 99% of the reference photos are.",
    ),
}


def file_names(names: list[str]) -> list[str]:
    """Names that are safe in a path or a table, and distinct."""
    plain = [re.sub(r"[^\w.-]+", "-", name).strip(".-")[:60] or "model" for name in names]
    repeated = len({name.lower() for name in plain}) < len(plain)
    return [f"{number}-{name}" if repeated else name for number, name in enumerate(plain, 1)]


def evaluate(
    models: Mapping[str, Model],
    data: Path,
    out: Path,
    count: int,
    *,
    held_out: str | None = None,
    seed: int = 0,
    predictor: Path | None = None,
) -> str:
    """Fill `out`, and return the table. The keys of `models` come from `file_names`."""
    first, *rest = models.values()
    if any(len(model.shapes.mean) != len(first.shapes.mean) for model in rest):
        raise InputError("Models can be compared only if they have the same landmarks.")
    judge = Judge(predictor or DEBIAN_PREDICTOR) if first.traits else None
    with tempfile.TemporaryDirectory() as scratch:
        photos = RealPhotos.of(data, len(first.shapes.mean), held_out, Path(scratch, "data"))
        bench = Bench(list(models.values()), photos, Embedder(first.device), judge, count, seed)
        frames = dict.fromkeys((model.framing, model.size) for model in models.values())
        real = {
            f"Real photos, {size} px{', tight' if framing.stretch else ''}": bench.of_photos(framing, size)
            for framing, size in frames
        }
        results = {name: bench.of_model(model) for name, model in models.items()}

    for name, result in results.items():
        for kind, sheet in result.sheets.items():
            save_photo(sheet, out / f"{name}-{kind}.jpg")
    if judge:
        _plot_curves(real, results).savefig(out / "curves.png", dpi=110)
    (out / "report.md").write_text(_page(bench, real, results), encoding="utf-8")
    summary = {
        "count": count,
        "quality_count": bench.quality_count,
        "seed": seed,
        "held_out": held_out,
        "region": bench.region.describe(),
        "photos": {name: _stored(result) for name, result in real.items()},
        "models": {name: _stored(result) | {"about": models[name].about} for name, result in results.items()},
    }
    REPORT_FORMAT.write(out / "report.json", summary)
    return _table(real | results)


def _stored(result: Result) -> dict[str, object]:
    curve = None if result.errors is None else error_curve(result.errors)[1].round(decimals=4).tolist()
    return {**result.measures, "curve": curve, "nearest_photos": result.nearest_photos}


def _shown_columns(results: Mapping[str, Result]) -> list[str]:
    return [
        key for key in COLUMNS if any(result.measures.get(key) is not None for result in results.values())
    ]


def _table(results: Mapping[str, Result]) -> str:
    keys = _shown_columns(results)
    rows = [["", *(COLUMNS[key][0] for key in keys)], ["---"] * (1 + len(keys))]
    for name, result in results.items():
        values = {key: result.measures.get(key) for key in keys}
        rows.append(
            [
                name,
                *("" if value is None else format(value, COLUMNS[key][1]) for key, value in values.items()),
            ]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _page(bench: Bench, real: Mapping[str, Result], results: Mapping[str, Result]) -> str:
    everything = {**real, **results}
    parts = [
        "# Evaluation",
        _table(everything),
        "\n".join(f"- **{COLUMNS[key][0]}**: {COLUMNS[key][2]}" for key in _shown_columns(everything)),
        f"Quality is measured on {bench.quality_count} pictures of each kind. "
        f"It looks at {bench.region.describe()}.",
        f"Landmarks are measured on {bench.count} samples.\n\n![Cumulative error](curves.png)"
        if bench.judge
        else "Landmarks are not measured: the independent detector knows 68-point faces only.",
    ]
    if not bench.photos.is_held_out:
        parts.append("**No photos were held out.** Scores against photos that a model trained on flatter it.")
    for name in results:
        parts += [
            f"## {name}",
            f"![Samples, and the shapes that were asked for]({name}-samples.jpg)",
            f"The samples nearest to a training photo, above those photos:\n\n![]({name}-nearest.jpg)",
        ]
    return "\n\n".join(parts) + "\n"


def _plot_curves(real: Mapping[str, Result], results: Mapping[str, Result]) -> Figure:
    figure = Figure(figsize=(8.5, 4.5), layout="constrained")
    axes = figure.subplots()
    styles = [{"color": "black", "linestyle": ("--", ":", "-.")[k % 3]} for k in range(len(real))]
    styles += [{"color": f"C{k}", "linestyle": ("-", "-.")[k // 10 % 2]} for k in range(len(results))]
    for (name, result), style in zip({**real, **results}.items(), styles, strict=True):
        assert result.errors is not None
        axes.plot(*error_curve(result.errors), label=f" {name}", **style)  # type: ignore[arg-type]
    axes.set(
        xlim=(0, CURVE_END),
        ylim=(0, 1),
        xlabel="Point-to-point error over face size",
        ylabel="Share of pictures",
    )
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    return figure
