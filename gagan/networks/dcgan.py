"""The paper's networks: DCGAN (Radford, Metz and Chintala, 2016)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from gagan.geometry.mesh import Mesh
from gagan.geometry.shape_model import ShapeModel
from gagan.networks.generator import Architecture, Generator


class DcganGenerator(Generator):
    """Takes the shape as normalised parameters. The baselines' subclasses take it otherwise."""

    def condition(self, parameters: Tensor, shapes: Tensor) -> Tensor:
        return parameters

    def __init__(self, architecture: Architecture, shape_model: ShapeModel, mesh: Mesh):
        super().__init__(architecture, shape_model, mesh)
        channels = _channels(architecture)[::-1]
        condition = self.condition(shape_model.deviations[None], shape_model.mean[None])
        inputs = condition.shape[1] + architecture.appearance_components
        layers: list[nn.Module] = [nn.ConvTranspose2d(inputs, channels[0], 4, bias=False)]
        for wide, narrow in pairwise([*channels, 3]):
            layers += [nn.BatchNorm2d(wide), nn.ReLU(), nn.ConvTranspose2d(wide, narrow, 4, 2, 1, bias=False)]
        self.layers = nn.Sequential(*layers, nn.Tanh()).apply(_initialise)

    def forward(self, appearance: Tensor, parameters: Tensor, shapes: Tensor) -> Tensor:
        return self.layers(torch.cat([self.condition(parameters, shapes), appearance], 1)[..., None, None])


class PlainGenerator(DcganGenerator):
    def condition(self, parameters: Tensor, shapes: Tensor) -> Tensor:
        return parameters[:, :0]


class LandmarkGenerator(DcganGenerator):
    def condition(self, parameters: Tensor, shapes: Tensor) -> Tensor:
        return 2 * shapes.flatten(1) - 1


class LandmarkAndParameterGenerator(LandmarkGenerator):
    def condition(self, parameters: Tensor, shapes: Tensor) -> Tensor:
        return torch.cat([super().condition(parameters, shapes), parameters], 1)


def dcgan_discriminator(architecture: Architecture, inputs: int = 3) -> nn.Sequential:
    """Pictures to logits (B,)."""
    channels = _channels(architecture)
    layers: list[nn.Module] = [nn.Conv2d(inputs, channels[0], 4, 2, 1, bias=False), nn.LeakyReLU(0.2)]
    for narrow, wide in pairwise(channels):
        layers += [nn.Conv2d(narrow, wide, 4, 2, 1, bias=False), nn.BatchNorm2d(wide), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Conv2d(channels[-1], 1, 4, bias=False), nn.Flatten(0)).apply(_initialise)


def _channels(architecture: Architecture) -> list[int]:
    """From half the picture's size down to 4 px: 64, 128, 256 and 512 at 64 px."""
    levels = architecture.size.bit_length() - 3
    return [max(4, round(512 * architecture.width) >> level) for level in reversed(range(levels))]


def _initialise(layer: nn.Module) -> None:
    if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(layer.weight, 0, 0.02)
    elif isinstance(layer, nn.BatchNorm2d):
        nn.init.normal_(layer.weight, 1, 0.02)
