"""Whether sweeping a named control flickers, or leaves texture stuck to the screen.

Each figure stands beside that of a puppet: the middle frame, warped to the same shapes. It cannot do either.
"""

import click
import numpy as np
import torch
from torch import Tensor

import gagan
from gagan.data.photos import from_bytes
from gagan.geometry.warp import Warp, sample
from gagan.model import Face, Model
from gagan.networks.filters import detail

VALUES = [step / 10 for step in range(-25, 26)]
APART = 15  # Frames between the two whose textures are compared.
MOVED = 2.5  # In pixels. Texture that moved less still matches its old place.
LEVELS = 127.5


def sweep(model: Model, face: Face, control: str, values: list[float] = VALUES) -> tuple[Tensor, Tensor]:
    """The frames, and their shapes."""
    start = model.controls(face)[control]
    faces = [model.edit(face, **{control: value - start}) for value in values]
    frames = from_bytes(torch.from_numpy(np.stack([np.asarray(model.render(each)) for each in faces])))
    return frames, torch.stack([each.shape for each in faces])


def puppet(warp: Warp, frames: Tensor, shapes: Tensor) -> Tensor:
    middle = len(frames) // 2
    places = warp.grid(shapes[[middle]]).movedim(-1, 1).expand(len(shapes), -1, -1, -1)
    sources = warp.from_canonical(places, shapes).movedim(1, -1)
    return sample(frames[[middle]].expand_as(frames), sources)


def flicker(warp: Warp, frames: Tensor, shapes: Tensor) -> list[float]:
    """The RMS distance of the worst frame from the mean of its two neighbours: on the face, and around it."""
    jumps = (warp.to_canonical(frames, shapes).diff(2, 0) / 2).square().mean(1, keepdim=True)
    masks = torch.stack([warp.object_mask, 1 - warp.object_mask])
    # A squeezed cheek counts for as much as it shows on the screen.
    squares = warp.from_canonical(jumps * masks, shapes[1:-1]).mean((2, 3))
    areas = warp.mesh.areas(shapes[1:-1])[:, warp.mesh.inner].sum(1)
    return (LEVELS * (squares / torch.stack([areas, 1 - areas], 1)).sqrt().amax(0)).tolist()


def texture_matches(warp: Warp, frames: Tensor, shapes: Tensor) -> tuple[float, float]:
    """The finest detail's correlation between frames: at one place on the face, and on the screen."""
    texture, places = detail(detail(frames.mean(1, keepdim=True))), warp.grid(shapes)
    before, after = places[:-APART], places[APART:]
    moved = ((after - before).norm(dim=-1) * warp.size > MOVED) & (warp.object_mask > 0)
    first = sample(texture[:-APART], before)[:, 0][moved]
    later = [sample(texture[APART:], grid)[:, 0][moved] for grid in (after, before)]
    on_face, on_screen = (float(torch.cosine_similarity(first, each, 0)) for each in later)
    return (on_face, on_screen) if moved.any() else (np.nan, np.nan)


@click.command(help=__doc__)
@click.option("--model", "name", default="faces")
@click.option("--count", default=8, help="Faces.")
def main(name: str, count: int) -> None:
    model = gagan.load(name, "cpu")
    warp = Warp(model.mesh, model.size)
    print("Flicker on the face, and around it; texture's match on the face, and on the screen (the puppet's)")
    for control in model.traits:
        rows = []
        for index in range(count):
            frames, shapes = sweep(model, model.sample(0, index), control)
            both = frames, puppet(warp, frames, shapes)
            rows.append(
                [[*flicker(warp, each, shapes), *texture_matches(warp, each, shapes)] for each in both]
            )
        means = np.ma.masked_invalid(rows).mean(0).filled(np.nan).T
        print(f"{control}: " + ", ".join(f"{drawn:.2f} ({warped:.2f})" for drawn, warped in means))


if __name__ == "__main__":
    main()
