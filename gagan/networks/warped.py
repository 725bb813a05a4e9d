"""The default generator: paint in the canonical frame, warp to the shape, then finish the picture.

The warp carries the geometry, so landmarks are obeyed from the first step and texture moves with
the head. No layer mixes the pictures of a batch.
"""

import re

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.features import sample_features
from gagan.geometry.mesh import Mesh
from gagan.geometry.mouth import shadow
from gagan.geometry.shape_model import ShapeModel
from gagan.geometry.warp import Warp, pixel_centres, sample
from gagan.networks.appearance import LinearAppearance
from gagan.networks.attention import TransformerBlock
from gagan.networks.filters import smooth
from gagan.networks.generator import Architecture, Generator

PAINT_CHANNELS = {8: 192, 16: 112, 32: 64, 64: 48}
FINISH_CHANNELS = {8: 64, 16: 64, 32: 48, 64: 32, 128: 24}
SEED_CHANNELS = 64
STYLE, REFINER = 256, 512
SHAPE_GAIN = 0.5  # The code has the larger say, so that the person outlasts a change of shape.
DISPLACEMENT_GAIN = 16
SHADOW_DEPTH = (0.62, 0.8, 0.8)  # The share of red, green and blue that the shadow in a mouth takes.
RESPONSIVE = 1.5  # The input to tanh beyond which a gain hardly follows the style.


class WarpedGenerator(Generator):
    shadow_depth: Tensor

    def __init__(self, architecture: Architecture, shape_model: ShapeModel, mesh: Mesh):
        super().__init__(architecture, shape_model, mesh)
        code, size = architecture.appearance_components, architecture.size
        self.deformations = shape_model.deformations
        self.warp = Warp(mesh, size // 2)
        self.register_buffer("shadow_depth", torch.tensor(SHADOW_DEPTH).view(3, 1, 1), persistent=False)
        self.linear = LinearAppearance(architecture.description, code, self.deformations)

        def scaled(channels: int) -> int:
            return max(8, round(channels * architecture.width / 8) * 8)

        inputs, style, channels = code + self.deformations, scaled(STYLE), scaled(SEED_CHANNELS)
        self.mapping = nn.Sequential(nn.Linear(inputs, style), nn.SiLU(), nn.Linear(style, style), nn.SiLU())
        self.seed = nn.Linear(inputs, channels * 8 * 8)
        self.canvases, self.painters = nn.ModuleList(), nn.ModuleList()
        for side in (side for side in PAINT_CHANNELS if side <= size // 4):
            self.canvases.append(Canvas(channels, scaled(PAINT_CHANNELS[side]), side, code))
            channels = scaled(PAINT_CHANNELS[side])
            self.painters.append(StyledBlock(channels, inputs + style))

        coarse, fine = scaled(FINISH_CHANNELS[size // 4]), scaled(FINISH_CHANNELS[size // 2])
        self.fine_canvas = Canvas(channels, fine, size // 2, code, shuffle=True)
        self.enter_coarse = nn.Conv2d(fine + 2, coarse, 2, 2)
        self.finish_coarse = StyledBlock(coarse, inputs + style)
        self.leave_coarse = nn.Conv2d(coarse, fine, 1)
        self.finish_fine = StyledBlock(fine, inputs + style)
        self.to_pixels = nn.Conv2d(fine, 3 * 4, 3, padding=1)
        nn.init.zeros_(self.to_pixels.weight)

        # Each extra layer starts by adding nothing, so a trained generator can grow.
        extra, at_8, at_16 = range(architecture.depth), scaled(PAINT_CHANNELS[8]), scaled(PAINT_CHANNELS[16])
        self.refiners = nn.ModuleList(_refiner(inputs, scaled(REFINER), code) for _ in extra)
        self.attention = nn.ModuleList(TransformerBlock(at_8, 4, 3 * at_8) for _ in extra)
        self.repainters = nn.ModuleList(StyledBlock(at_16, inputs + style) for _ in extra if size > 32)
        for name, layer in self.named_modules():
            if re.fullmatch(r"refiners.*\.last|attention.*\.(proj|fc2)|repainters.*\.second", name):
                for weight in layer.parameters():
                    nn.init.zeros_(weight)

    def matrices(self) -> list[Tensor]:
        """The weights that mix many channels into many."""
        layers = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)]
        extras = [*self.refiners.modules(), *self.attention.modules()]
        weights = [layer.weight for layer in layers + extras if isinstance(layer, nn.Conv2d | nn.Linear)]
        return [weight for weight in weights if min(weight.shape[:2]) >= 16]

    def saturation(self, appearance: Tensor, parameters: Tensor) -> Tensor:
        """A loss. A gain that saturates gets no gradient, so its channel would stay off for good."""
        *_, style = self._conditions(appearance, parameters[:, : self.deformations])
        gains = [block.gains(style) for block in self.modules() if isinstance(block, StyledBlock)]
        return F.softshrink(torch.cat(gains, 1), RESPONSIVE).square().mean()

    def _conditions(self, code: Tensor, deformations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The refined code, that with the shape, and the style."""
        inputs = torch.cat([code, SHAPE_GAIN * deformations], 1)
        for refiner in self.refiners:
            code = code + refiner(inputs)
            inputs = torch.cat([code, SHAPE_GAIN * deformations], 1)
        return code, inputs, torch.cat([inputs, self.mapping(inputs)], 1)

    def forward(self, appearance: Tensor, parameters: Tensor, shapes: Tensor) -> Tensor:
        deformations = parameters[:, : self.deformations]
        code, inputs, style = self._conditions(appearance, deformations)
        sketch = self.linear.sketch(code, deformations)

        x = _channels_last(self.seed(inputs).unflatten(1, (-1, 8, 8)))
        for canvas, painter in zip(self.canvases, self.painters, strict=True):
            x = painter(canvas(x, sketch, appearance), style)
            if x.shape[-1] == 8:
                for block in self.attention:
                    x = block(x.flatten(2).mT).mT.unflatten(2, (8, 8))
            elif x.shape[-1] == 16:
                for block in self.repainters:
                    x = block(x, style)
        x = self.fine_canvas(x, sketch, appearance)

        with torch.autocast(shapes.device.type, enabled=False):  # bfloat16 cannot address a pixel.
            pixels = self.warp.locate(shapes)
            grid = self.warp.canonical_places(*pixels)
            shade = shadow(self.warp.mesh, shapes, *pixels) if len(self.warp.mesh.teeth) else None
            x, sketch = sample_features(x, grid), sample(sketch, grid)
        displacement = DISPLACEMENT_GAIN * (grid - pixel_centres(self.warp.size, grid.device)).movedim(-1, 1)

        coarse = self.finish_coarse(self.enter_coarse(torch.cat([x, displacement.to(x.dtype)], 1)), style)
        x = self.finish_fine(x + _resized(self.leave_coarse(coarse), x.shape[-1]), style)
        # The canonical view hides a pixel grid from the discriminator, so it is ruled out here.
        detail = smooth(F.pixel_shuffle(self.to_pixels(F.leaky_relu(x, 0.2)), 2).float())
        pictures = _resized(sketch, detail.shape[-1]) + detail
        if shade is None:
            return pictures
        return pictures - self.shadow_depth * _resized(shade[:, None], pictures.shape[-1]) * (pictures + 1)

    def variance_shares(self) -> Tensor:
        return self.linear.variance_shares


class Canvas(nn.Module):
    """Brings features to a new size in the canonical frame, and adds what is known about each place."""

    grain_sources: Tensor

    def __init__(self, inputs: int, channels: int, side: int, code: int, *, shuffle: bool = False):
        super().__init__()
        self.side, self.shuffle = side, shuffle
        self.carry = nn.Conv2d(inputs, channels * (4 if shuffle else 1), 1)
        self.hints = nn.Conv2d(4, channels, 1, bias=False)
        self.texture = nn.Parameter(torch.zeros(1, channels, side, side))
        self.register_buffer("grain_sources", torch.randint(code, (4, side, side)))
        with torch.no_grad():
            self.hints.weight[:, 3] *= 0.2
            if shuffle:  # The four sub-pixels start out equal, or they would leave a grid.
                for tensor in self.carry.parameters():
                    tensor.copy_(tensor[::4].repeat_interleave(4, 0))

    def forward(self, x: Tensor, sketch: Tensor, appearance: Tensor) -> Tensor:
        x = F.pixel_shuffle(self.carry(x), 2) if self.shuffle else _resized(self.carry(x), self.side)
        # Noise for hair and pores is read off the code: it needs no seed, and follows the sliders.
        a, b, c, d = F.rms_norm(appearance, appearance.shape[1:], eps=0.01)[:, self.grain_sources].split(1, 1)
        hints = torch.cat([_resized(sketch, self.side), (a - b + c - d) / 2], 1)
        return x + self.hints(_channels_last(hints)) + self.texture.to(x.dtype)


class StyledBlock(nn.Module):
    """A residual pair of convolutions whose input channels are scaled by the style."""

    def __init__(self, channels: int, style: int):
        super().__init__()
        self.gains = nn.Linear(style, 2 * channels)
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        first, second = (1 + self.gains(style).tanh())[..., None, None].chunk(2, 1)
        hidden = F.leaky_relu(self.first(x * first), 0.2, inplace=True)
        return x + self.second(hidden * second)


def _refiner(inputs: int, hidden: int, code: int) -> nn.Module:
    """Corrects the linear code, which has no way to say that glasses are either on or off."""
    layers = [nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU()]
    network = nn.Sequential(*layers)
    network.add_module("last", nn.Linear(hidden, code))
    return network


def _channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def _resized(x: Tensor, side: int) -> Tensor:
    if side > x.shape[-1]:
        return F.interpolate(x, size=side, mode="bilinear")
    return x if side == x.shape[-1] else F.avg_pool2d(x, x.shape[-1] // side)
