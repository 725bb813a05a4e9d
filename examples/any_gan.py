"""A residual GAN with a least-squares loss, made geometry-aware by the lines that are marked.

gagan prepare photos/ --size 32 --out set
python examples/any_gan.py set
"""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

import gagan

SIZE, NOISE, BATCH, WIDTH = 32, 16, 16, 32


class Residual(nn.Sequential):
    def __init__(self) -> None:
        super().__init__(nn.GroupNorm(4, WIDTH), nn.SiLU(), nn.Conv2d(WIDTH, WIDTH, 3, padding=1))

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def networks(inputs: int) -> tuple[nn.Module, nn.Module]:
    generator = nn.Sequential(
        *(nn.Linear(inputs, 128), nn.SiLU(), nn.Linear(128, WIDTH * 8 * 8), nn.Unflatten(1, (WIDTH, 8, 8))),
        *(Residual(), nn.Conv2d(WIDTH, 3 * 16, 3, padding=1), nn.PixelShuffle(4), nn.Tanh()),
    )
    discriminator = nn.Sequential(
        nn.Conv2d(3, WIDTH, 4, 4), Residual(), nn.SiLU(), nn.Flatten(), nn.Linear(WIDTH * 8 * 8, 1)
    )
    return generator, discriminator


def train(pictures: Tensor, shapes: Tensor, steps: int) -> tuple[nn.Module, gagan.Geometry]:
    """Pictures are (N, 3, 32, 32) from -1 to 1, and shapes (N, m, 2) from 0 to 1."""
    geometry = gagan.Geometry(shapes, SIZE)  # GAGAN: the shape prior
    generator, discriminator = networks(geometry.components + NOISE)  # GAGAN: more inputs
    optimisers = [
        torch.optim.Adam(each.parameters(), 5e-4, (0.5, 0.99)) for each in (generator, discriminator)
    ]
    for _ in range(steps):
        batch, noise = torch.randint(len(shapes), (BATCH,)), torch.randn(BATCH, NOISE)
        real = geometry.canonical(pictures[batch], shapes[batch])  # GAGAN: the canonical view
        fake, lap = geometry.fakes(generator, noise, shapes[batch])  # GAGAN: in place of generator(noise)

        optimisers[1].zero_grad()
        ((discriminator(real) - 1).square().mean() + discriminator(fake.detach()).square().mean()).backward()
        optimisers[1].step()

        optimisers[0].zero_grad()
        ((discriminator(fake) - 1).square().mean() + 2.5 * lap).backward()  # GAGAN: the LAP loss
        optimisers[0].step()
    return generator, geometry


def main(folder: Path, steps: int = 5000) -> tuple[Tensor, Tensor]:
    """Trains on a prepared set, and draws new pictures in its first shapes."""
    pictures = torch.from_numpy(np.load(folder / "pictures.npy")).movedim(-1, 1) / 127.5 - 1
    shapes = torch.from_numpy(np.load(folder / "shapes.npy"))
    generator, geometry = train(pictures, shapes, steps)
    drawn = generator(geometry.latents(torch.randn(BATCH, NOISE), shapes[:BATCH]))  # GAGAN: ask for shapes
    return (127.5 * (drawn.detach() + 1)).byte().movedim(1, -1), shapes[:BATCH]


if __name__ == "__main__":
    samples, _ = main(Path(sys.argv[1]))
    Image.fromarray(np.hstack(list(samples.numpy()))).save("any_gan.png")
    print("Wrote any_gan.png.")
