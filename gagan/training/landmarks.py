"""Training the landmark network, for any markup."""

import math
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.framing import Framing
from gagan.geometry.procrustes import generalised_procrustes, roll
from gagan.geometry.warp import pixel_centres, sample
from gagan.networks.filters import smooth
from gagan.networks.landmarks import FRAMING, INPUT_SIZE, LandmarkNetwork
from gagan.preparing.prepare import prepare
from gagan.progress import share_bar
from gagan.training.examples import Examples, check_enough
from gagan.training.muon import Muon, other_weights
from gagan.training.plan import Budget

STORED_FRAMING, STORED_SIZE = Framing(extent=0.48, centre_y=0.5), 144  # With room to turn and zoom.
BATCH, RATE = 48, 4e-3
# Standard deviations of the crop's errors. A third of the crops are twice as bad, as a finder's are.
ANGLE, ZOOM, SHIFT = 0.15, 0.08, 0.04


def train_landmarks(
    sources: Sequence[Path],
    budget: Budget,
    device: torch.device,
    *,
    exclude: Sequence[str] = (),
    seed: int = 0,
    should_stop: Callable[[], bool] = lambda: False,
) -> tuple[LandmarkNetwork, dict[str, float]]:
    """The trained network, and how long it trained on how many photos."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        photos = prepare(sources, Path(folder), STORED_FRAMING, STORED_SIZE, exclude)
        check_enough(photos)
        examples = Examples(photos, device)
        network = LandmarkNetwork(FRAMING.place(generalised_procrustes(examples.shapes.cpu())[1]))
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        kernels = [layer.weight for layer in network.modules() if isinstance(layer, nn.Conv2d)][1:-1]
        others = other_weights(network, list(kernels))
        optimisers = [Muon(kernels, RATE, momentum=0.9, weight_decay=0.05), torch.optim.Adam(others, RATE)]

        step, spent, started = 0, 0.0, time.perf_counter()
        with share_bar(f"Training on {device}") as bar:
            while spent < 1 and not should_stop():
                batch = examples.batch(step, BATCH, seed)
                pictures, shapes = _cropped(batch.pictures, batch.shapes, network.mean)
                loss = (network(_degraded(pictures)) - shapes).norm(dim=-1).mean()
                network.zero_grad()
                loss.backward()
                for optimiser in optimisers:
                    optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 30, 1, 1.5 * (1 - spent))
                    optimiser.step()
                step += 1
                spent = budget.spent(step, time.perf_counter() - started)
                bar.set_postfix(step=step, error=f"{loss.item() * INPUT_SIZE:.2f} px", refresh=False)
                bar.update(min(spent, 1) - bar.n)
        minutes = round((time.perf_counter() - started) / 60, 1)
        return network.eval(), {"photos": len(examples.photos), "steps": step, "minutes": minutes}


def _cropped(pictures: Tensor, shapes: Tensor, mean: Tensor) -> tuple[Tensor, Tensor]:
    """Upright crops in the network's framing, each a little turned, zoomed and shifted."""
    count = len(pictures)
    errors = (
        (torch.randn(4, count, 1) * torch.where(torch.rand(count, 1) < 1 / 3, 2, 1)).clamp(-5, 5).to(shapes)
    )
    side = STORED_FRAMING.extent / FRAMING.extent * (ZOOM * errors[0]).exp()
    turn = torch.polar(side, roll(shapes, mean)[:, None] + ANGLE * errors[1])
    centre = 0.5 + 0.5j + SHIFT * side * torch.complex(errors[2], errors[3])
    places = torch.view_as_complex(pixel_centres(INPUT_SIZE).to(shapes) - 0.5)
    grid = torch.view_as_real(centre[..., None] + turn[..., None] * places)
    return sample(pictures, grid), 0.5 + torch.view_as_real((torch.view_as_complex(shapes) - centre) / turn)


def _degraded(pictures: Tensor) -> Tensor:
    """Other light and colour, grey, blur, noise and something in the way."""
    count = len(pictures)

    def uniform(low: float, high: float, channels: int = 1) -> Tensor:
        return (low + (high - low) * torch.rand(count, channels, 1, 1)).to(pictures)

    light = ((pictures + 1) / 2).clamp(1e-3, 1) ** uniform(math.log(0.6), math.log(1.7)).exp()
    light = (
        light
        * uniform(0.8, 1.2, 3)
        * F.interpolate((0.6 + 0.8 * torch.rand(count, 1, 3, 3)).to(light), size=INPUT_SIZE, mode="bilinear")
    )
    light = light.lerp(light.mean(1, keepdim=True), uniform(-0.4, 1.2).clamp(max=1))
    light[: count // 6] = smooth(smooth(light[: count // 6]))
    x, y = pixel_centres(INPUT_SIZE).to(light).unbind(-1)
    hidden = ((x - uniform(0, 1)).abs() < uniform(-0.3, 0.2)) & (
        (y - uniform(0, 1)).abs() < uniform(0.05, 0.2)
    )
    light = torch.where(hidden, light.roll((1, INPUT_SIZE // 3), (0, 2)), light)
    return 2 * light.clamp(0, 1) - 1 + uniform(-0.05, 0.05) * torch.randn(light.shape[1:]).to(light)
