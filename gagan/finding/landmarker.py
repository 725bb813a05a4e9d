"""A trained landmark network: its file, and how it homes in on an object from a rough box."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from gagan.checking import blaming
from gagan.data.photos import cut_out, from_bytes
from gagan.data.pts import checked_landmarks
from gagan.files import Format
from gagan.geometry.mirror import find_mirror_order, mirror
from gagan.geometry.placement import Placement
from gagan.geometry.procrustes import roll
from gagan.model_file import CHECKPOINTS, MAX_BYTES
from gagan.networks.landmarks import FRAMING, INPUT_SIZE, LandmarkNetwork

LANDMARKER_FORMAT = Format("landmark network", version=1, max_bytes=MAX_BYTES)
BUNDLED = CHECKPOINTS / "landmarks" / "faces.safetensors"
PASSES = 3


def save_landmarker(network: LandmarkNetwork, path: Path, about: dict[str, Any]) -> None:
    LANDMARKER_FORMAT.write_tensors(path, {"about": about}, network.state_dict())


class Landmarker:
    """It runs on the CPU: a crop takes less time than moving it to a GPU would save."""

    def __init__(self, path: Path = BUNDLED):
        _, tensors = LANDMARKER_FORMAT.read_tensors(path)
        with blaming(path), torch.random.fork_rng(devices=[]):
            mean = checked_landmarks(tensors["mean"].float().view(len(tensors["mean"]), 2), str(path))
            self.network = LandmarkNetwork(mean).eval()
            self.network.load_state_dict(tensors)
            self.mirror_order = find_mirror_order(mean)

    @torch.no_grad()
    def locate(self, photo: Image.Image, start: Placement) -> Tensor:
        """Landmarks (m, 2) in the photo's pixels. Each pass frames the next by what it found."""
        for _ in range(PASSES):
            picture = from_bytes(torch.from_numpy(np.array(cut_out(photo, start, INPUT_SIZE))))
            if self.mirror_order is None:
                shape = self.network(picture[None])[0]
            else:
                shape, opposite = self.network(torch.stack([picture, picture.flip(-1)]))
                shape = (shape + mirror(opposite, self.mirror_order)) / 2
            landmarks = start.to_photo(checked_landmarks(shape, "What the network found"))
            start = Placement.around(landmarks, FRAMING, float(roll(landmarks, self.network.mean)))
        return landmarks
