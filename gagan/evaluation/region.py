"""The part of a face on which models are compared: what all of them draw, at the detail of the coarsest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from scipy.spatial import Delaunay
from torch import Tensor

from gagan.data.photos import frame_photo
from gagan.geometry.framing import Framing
from gagan.geometry.warp import pixel_centres
from gagan.model import Model

# The measure has its own framing, so that it stays the same when a model's is wider.
FRAMING, SIZE = Framing(extent=0.64, centre_y=0.6), 112
OUTLINES, INSIDE_SHARE = 200, 0.9
GREY = 128


@dataclass(frozen=True, eq=False)
class Region:
    framing: Framing = FRAMING
    detail: int = SIZE  # Pictures pass through this many pixels on their way to `SIZE`.
    mask: np.ndarray | None = None  # (SIZE, SIZE)

    @classmethod
    def shared_by(cls, models: Sequence[Model], landmarks: Sequence[Tensor]) -> Region:
        """`landmarks` are real ones. The paper's generator paints noise outside their outline."""
        framing = max([FRAMING, *(model.framing for model in models)], key=lambda each: each.extent)
        detail = min(SIZE, *(round(model.size * model.framing.extent / framing.extent) for model in models))
        if all(len(model.mesh.anchors) for model in models):
            return cls(framing, detail)
        places = pixel_centres(SIZE).numpy()
        inside = [
            Delaunay(framing.place(points)).find_simplex(places) >= 0 for points in landmarks[:OUTLINES]
        ]
        return cls(framing, detail, np.mean(inside, 0) >= INSIDE_SHARE)

    def cut(self, image: Image.Image, landmarks: Tensor) -> Tensor:
        """Bytes (SIZE, SIZE, 3) around landmarks in the image's pixels."""
        framed = frame_photo(image, landmarks, self.framing, self.detail)
        pixels = np.array(framed.resize((SIZE, SIZE), Image.Resampling.LANCZOS))
        if self.mask is not None:
            pixels[~self.mask] = GREY
        return torch.from_numpy(pixels)

    def describe(self) -> str:
        part = "the whole frame" if self.mask is None else "the inside of the landmarks' outline"
        return f"{part}, at {self.detail} px with the landmarks filling {self.framing.extent:.2f} of it"
