"""Measuring models side by side, and real photos in the same way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import torch
from PIL import Image, ImageOps
from torch import Tensor

from gagan.data.photos import contact_sheet, frame_photo, to_image, with_landmarks
from gagan.errors import InputError
from gagan.evaluation.disentanglement import appearance_drift, shape_drift
from gagan.evaluation.landmarks import error_summary, point_to_point_error
from gagan.evaluation.photos import MIN_PHOTOS, RealPhotos, opened
from gagan.evaluation.quality import frechet_distance, nearest, precision_and_recall
from gagan.evaluation.region import FRAMING, GREY, Region
from gagan.geometry.framing import Framing
from gagan.model import Face, Model
from gagan.preparing.sources import Candidate
from gagan.progress import progress

QUALITY_COUNT, DRIFT_PAIRS = 1000, 200
SHEET_COLUMNS, SHEET_SIDE = 8, 128
CLOSE_QUANTILE = 0.01

Drawn = Iterable[tuple[Image.Image, Tensor]]


@dataclass
class Result:
    measures: dict[str, float | None] = field(default_factory=dict)
    errors: Tensor | None = None  # Of each picture's landmarks, and infinite where no face was found.
    sheets: dict[str, Image.Image] = field(default_factory=dict)
    nearest_photos: list[tuple[str, float]] = field(default_factory=list)  # For each sample.


class Bench:
    def __init__(
        self,
        models: Sequence[Model],
        photos: RealPhotos,
        embed: Callable[[Tensor], Tensor],
        judge: Callable[[Image.Image], Tensor | None] | None,
        count: int,
        seed: int,
    ):
        self.photos, self.embed, self.judge, self.count, self.seed = photos, embed, judge, count, seed
        landmarks = [photo.landmarks for photo in photos.reference if photo.landmarks is not None]
        self.region = Region.shared_by(models, landmarks)
        reference, self.reference = self._embedded_photos(photos.reference)
        others, self.others = self._embedded_photos(photos.others)
        # The scores depend on the size of a set, so all have the same.
        self.quality_count = min(QUALITY_COUNT, count, len(self.reference), len(self.others))
        self.searched = others if photos.is_held_out else others + reference
        self.known = self.others if photos.is_held_out else torch.cat([self.others, self.reference])
        self.unseen_distances = nearest(self.reference, self.others)[0]

    def of_photos(self, framing: Framing, size: int) -> Result:
        """What a perfect model of that framing and size would score."""
        spread = torch.linspace(0, len(self.others) - 1, self.quality_count).round().long()
        result = Result(self._quality(self.others[spread]) | self._closeness(self.unseen_distances))
        framed = (
            (frame_photo(image, landmarks, framing, size), size * framing.place(landmarks))
            for _, image, landmarks in islice(opened(self.photos.reference), self.count)
        )
        return self._judged(result, framed, framing)

    def of_model(self, model: Model) -> Result:
        faces = [model.sample(self.seed, index) for index in range(self.quality_count)]
        pixels = torch.stack([self.region.cut(*each) for each in _drawn(model, progress(faces, "Drawing"))])
        samples = self.embed(pixels)
        distances, indices = nearest(samples, self.known)
        result = Result(self._quality(samples) | self._closeness(distances) | self._drifts(model, faces))
        result.nearest_photos = [
            (str(self.searched[index].path), round(distance, 2))
            for index, distance in zip(indices.tolist(), distances.tolist(), strict=True)
        ]
        closest = distances.argsort()[:SHEET_COLUMNS]
        originals = [
            self.region.cut(image, points)
            for _, image, points in opened([self.searched[k] for k in indices[closest]])
        ]
        result.sheets = {
            "samples": _sample_sheet(model, faces),
            "nearest": contact_sheet(
                [Image.fromarray(each.numpy()) for each in (*pixels[closest], *originals)], len(closest)
            ),
        }
        many = (model.sample(self.seed, index) for index in progress(range(self.count), "Finding landmarks"))
        return self._judged(result, _drawn(model, many), model.framing)

    def _embedded_photos(self, photos: list[Candidate]) -> tuple[list[Candidate], Tensor]:
        kept, vectors = [], []
        for start in progress(range(0, len(photos), 64), "Embedding photos"):
            cuts = [
                (photo, self.region.cut(image, points))
                for photo, image, points in opened(photos[start : start + 64])
            ]
            kept += [photo for photo, _ in cuts]
            vectors += [self.embed(torch.stack([cut for _, cut in cuts]))] if cuts else []
        if len(kept) < MIN_PHOTOS:
            raise InputError(f"Only {len(kept)} of {len(photos)} photos could be read: see gagan prepare.")
        return kept, torch.cat(vectors)

    def _quality(self, vectors: Tensor) -> dict[str, float | None]:
        reference = self.reference[: self.quality_count]
        precision, recall = precision_and_recall(vectors, reference)
        return {
            "frechet_distance": frechet_distance(vectors, reference),
            "precision": precision,
            "recall": recall,
        }

    def _closeness(self, distances: Tensor) -> dict[str, float | None]:
        too_close = distances < self.unseen_distances.quantile(CLOSE_QUANTILE)
        return {"nearest_distance": float(distances.median()), "too_close": float(too_close.double().mean())}

    def _drifts(self, model: Model, faces: list[Face]) -> dict[str, float | None]:
        def look_of(some: list[Face]) -> Tensor:
            views, landmarks = (
                (to_image(model.canonical_view(face)) for face in some),
                model.mesh.landmarks.cpu(),
            )
            return self.embed(torch.stack([self.region.cut(view, model.size * landmarks) for view in views]))

        pairs = list(zip(faces[::2], faces[1::2], strict=False))[:DRIFT_PAIRS]
        return {
            "appearance_drift": appearance_drift(pairs, look_of),
            "shape_drift": shape_drift(pairs, lambda face: self._find(model.render(face), model.framing)),
        }

    def _judged(self, result: Result, pictures: Drawn, framing: Framing) -> Result:
        if self.judge:
            findings = ((self._find(image, framing), wanted) for image, wanted in pictures)
            result.errors = torch.tensor([point_to_point_error(*finding) for finding in findings])
            result.measures |= error_summary(result.errors)
        return result

    def _find(self, image: Image.Image, framing: Framing) -> Tensor | None:
        """The detector needs room around a face, so a tight crop is laid on grey."""
        if not self.judge:
            return None
        margin = max(0, round(image.width * (framing.extent / FRAMING.extent - 1) / 2))
        found = self.judge(ImageOps.expand(image, margin, (GREY,) * 3))
        return None if found is None else found - margin


def _drawn(model: Model, faces: Iterable[Face]) -> Iterator[tuple[Image.Image, Tensor]]:
    return ((model.render(face), model.landmarks(face)) for face in faces)


def _sample_sheet(model: Model, faces: list[Face]) -> Image.Image:
    """As in the paper's figure 6: samples, and below each the same with the shape that was asked for."""
    cells = []
    for start in range(0, min(len(faces) - SHEET_COLUMNS + 1, 3 * SHEET_COLUMNS), SHEET_COLUMNS):
        row = [(model.render(face), model.drawn_shape(face)) for face in faces[start : start + SHEET_COLUMNS]]
        cells += [image.resize((SHEET_SIDE,) * 2, Image.Resampling.LANCZOS) for image, _ in row]
        cells += [with_landmarks(image, shape, SHEET_SIDE) for image, shape in row]
    return contact_sheet(cells, SHEET_COLUMNS)
