"""The default generator: paint in the canonical frame, warp to the shape, then finish the picture.

The warp carries the geometry, so landmarks are obeyed from the first step and texture moves with
the head. An inlay may then replace the object. No layer mixes the pictures of a batch.
"""

import re

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.features import sample_features
from gagan.geometry.mesh import Mesh
from gagan.geometry.mouth import shadow
from gagan.geometry.shape_model import ShapeModel
from gagan.geometry.turning import Turning, unturned
from gagan.geometry.warp import Warp, pixel_centres, sample
from gagan.networks.appearance import SKETCH_SIZE, LinearAppearance
from gagan.networks.attention import TransformerBlock
from gagan.networks.filters import smooth
from gagan.networks.generator import Architecture, Generator
from gagan.networks.inlay import Inlay
from gagan.networks.layers import Canvas, Finisher, StyledBlock, channels_last, resized

PAINT_CHANNELS = {8: 192, 16: 112, 32: 64, 64: 48}
FINISH_CHANNELS = {8: 64, 16: 64, 32: 48, 64: 32, 128: 24}
SEED_CHANNELS = 64
STYLE, REFINER = 256, 512
SHAPE_GAIN = 0.5  # The code has the larger say, so that the person outlasts a change of shape.
SHADOW_DEPTH = (0.62, 0.8, 0.8)  # The share of red, green and blue that the shadow in a mouth takes.
RESPONSIVE = 1.5  # The input to tanh beyond which a gain hardly follows the style.


class WarpedGenerator(Generator):
    shadow_depth: Tensor
    hidden_turn: Tensor  # (3, deformations). Unless it is zero, the object is painted as if `unturned`.
    around_seed: Tensor  # (1, side, side), the share of each place that is not on the object
    around_sketch: Tensor

    def __init__(self, architecture: Architecture, shape_model: ShapeModel, mesh: Mesh):
        super().__init__(architecture, shape_model, mesh)
        code, size = architecture.appearance_components, architecture.size
        self.deformations = shape_model.deformations
        self.warp = Warp(mesh, size // 2)
        self.register_buffer("shadow_depth", torch.tensor(SHADOW_DEPTH).view(3, 1, 1), persistent=False)
        self.register_buffer("hidden_turn", torch.zeros(3, self.deformations))
        for name, side in (("around_seed", 8), ("around_sketch", SKETCH_SIZE)):
            share = F.adaptive_avg_pool2d(1 - self.warp.object_mask[None], side)
            self.register_buffer(name, share, persistent=False)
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
        self.finisher = Finisher(coarse, fine, inputs + style)

        # Each extra layer starts by adding nothing, so a trained generator can grow.
        extra, at_8, at_16 = range(architecture.depth), scaled(PAINT_CHANNELS[8]), scaled(PAINT_CHANNELS[16])
        self.refiners = nn.ModuleList(_refiner(inputs, scaled(REFINER), code) for _ in extra)
        self.attention = nn.ModuleList(TransformerBlock(at_8, 4, 3 * at_8) for _ in extra)
        self.repainters = nn.ModuleList(StyledBlock(at_16, inputs + style) for _ in extra if size > 32)
        for name, layer in self.named_modules():
            if re.fullmatch(r"refiners.*\.last|attention.*\.(proj|fc2)|repainters.*\.second", name):
                for weight in layer.parameters():
                    nn.init.zeros_(weight)
        self.inlay: Inlay | None = None
        if architecture.inlay:
            self.copy_to_inlay()
        self.register_load_state_dict_pre_hook(_rename_finishing)

    def copy_to_inlay(self) -> None:
        self.inlay = Inlay(self.warp.mesh, 2 * self.warp.size, self.fine_canvas, self.finisher)

    def hide(self, turning: Turning | None, shape_model: ShapeModel) -> None:
        """A generator that knows the turn changes the person with it. None lets it know."""
        self.hidden_turn.copy_(turning.on_deformations(shape_model) if turning else torch.zeros(()))

    def matrices(self) -> list[Tensor]:
        """The weights that mix many channels into many."""
        layers = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)]
        extras = [*self.refiners.modules(), *self.attention.modules()]
        weights = [layer.weight for layer in layers + extras if isinstance(layer, nn.Conv2d | nn.Linear)]
        return [weight for weight in weights if min(weight.shape[:2]) >= 16]

    def saturation(self, appearance: Tensor, parameters: Tensor) -> Tensor:
        """A loss. A gain that saturates gets no gradient, so its channel would stay off for good."""
        *_, style = self._conditions(appearance, self._told(parameters))
        gains = [block.gains(style) for block in self.modules() if isinstance(block, StyledBlock)]
        return F.softshrink(torch.cat(gains, 1), RESPONSIVE).square().mean()

    def _told(self, parameters: Tensor) -> Tensor:
        return unturned(parameters[:, : self.deformations], self.hidden_turn)

    def _conditions(self, code: Tensor, deformations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The refined code, that with the shape, and the style."""
        inputs = torch.cat([code, SHAPE_GAIN * deformations], 1)
        for refiner in self.refiners:
            code = code + refiner(inputs)
            inputs = torch.cat([code, SHAPE_GAIN * deformations], 1)
        return code, inputs, torch.cat([inputs, self.mapping(inputs)], 1)

    def forward(self, appearance: Tensor, parameters: Tensor, shapes: Tensor) -> Tensor:
        deformations = self._told(parameters)
        code, inputs, style = self._conditions(appearance, deformations)
        # Ears and hair do follow a turn, so around the object the two spatial inputs have all of the shape.
        hidden = parameters[:, : self.deformations] - deformations
        sketch = self.linear.sketch(code, deformations) + self.around_sketch * self.linear.change(hidden)
        turned = F.linear(SHAPE_GAIN * hidden, self.seed.weight[:, code.shape[1] :]).unflatten(1, (-1, 8, 8))

        x = channels_last(self.seed(inputs).unflatten(1, (-1, 8, 8)) + self.around_seed.to(turned) * turned)
        for canvas, painter in zip(self.canvases, self.painters, strict=True):
            x = painter(canvas(x, sketch, appearance), style)
            if x.shape[-1] == 8:
                for block in self.attention:
                    x = block(x.flatten(2).mT).mT.unflatten(2, (8, 8))
            elif x.shape[-1] == 16:
                for block in self.repainters:
                    x = block(x, style)

        with torch.autocast(shapes.device.type, enabled=False):  # bfloat16 cannot address a pixel.
            pixels = self.warp.locate(shapes, 2 if self.inlay else 1)
            places = self.warp.canonical_places(*pixels).movedim(-1, 1)
            shade = shadow(self.warp.mesh, shapes, *pixels) if len(self.warp.mesh.teeth) else None
            destinations = self.warp.grid(shapes) if self.inlay else None

        pictures = self._finished(self.fine_canvas(x, sketch, appearance), sketch, style, places)
        if self.inlay:
            colours = self.inlay(x, sketch, appearance, style, destinations)
            pictures = self.inlay.laid(colours, pictures, places)
        if shade is None:
            return pictures
        return pictures - self.shadow_depth * resized(shade[:, None], pictures.shape[-1]) * (pictures + 1)

    def _finished(self, x: Tensor, sketch: Tensor, style: Tensor, places: Tensor) -> Tensor:
        """Pictures from canonical features, given each pixel's canonical place (B, 2, h, w)."""
        grid = resized(places, self.warp.size).movedim(1, -1)
        with torch.autocast(grid.device.type, enabled=False):
            x, sketch = sample_features(x, grid), sample(sketch, grid)
        displacement = (grid - pixel_centres(self.warp.size, grid.device)).movedim(-1, 1)
        # The canonical view hides a pixel grid from the discriminator, so it is ruled out here.
        detail = smooth(self.finisher(x, displacement, style))
        return resized(sketch, detail.shape[-1]) + detail

    def variance_shares(self) -> Tensor:
        return self.linear.variance_shares


def _refiner(inputs: int, hidden: int, code: int) -> nn.Module:
    """Corrects the linear code, which has no way to say that glasses are either on or off."""
    layers = [nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU()]
    network = nn.Sequential(*layers)
    network.add_module("last", nn.Linear(hidden, code))
    return network


def _rename_finishing(generator: nn.Module, tensors: dict[str, Tensor], prefix: str, *_: object) -> None:
    """Before version 6, the finisher's layers were the generator's own."""
    layers = tuple(prefix + name for name, _ in generator.get_submodule("finisher").named_children())
    for name in [name for name in tensors if name.startswith(layers)]:
        tensors[f"{prefix}finisher.{name.removeprefix(prefix)}"] = tensors.pop(name)
