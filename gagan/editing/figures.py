"""The paper's figures 3 and 7, drawn for one face."""

from PIL import Image

from gagan.data.photos import contact_sheet, with_landmarks
from gagan.model import Face, Model

AMOUNTS = (-2, -1, 0, 1, 2)
ROWS = 4
ZOOM = 2


def components_figure(model: Model, face: Face) -> Image.Image:
    """Figure 3: a row for each of the first shape components, with the landmarks marked."""
    names = [f"shape{k}" for k in range(1, min(ROWS, model.shapes.components) + 1)]
    faces = [model.edit(face, **{name: amount}) for name in names for amount in AMOUNTS]
    return contact_sheet([_marked(model, each) for each in faces], len(AMOUNTS))


def shape_against_appearance_figure(model: Model, face: Face) -> Image.Image:
    """Figure 7: each column has one shape, and each row one appearance. The face is at the top left."""
    faces = [face, *(model.sample(seed) for seed in range(1, len(AMOUNTS)))]
    grid = [Face(column.shape, row.appearance) for row in faces[:ROWS] for column in faces]
    return contact_sheet([_enlarged(model, each) for each in grid], len(faces))


def _enlarged(model: Model, face: Face) -> Image.Image:
    return model.render(face).resize((ZOOM * model.size,) * 2, Image.Resampling.LANCZOS)


def _marked(model: Model, face: Face) -> Image.Image:
    return with_landmarks(model.render(face), model.drawn_shape(face), ZOOM * model.size)
