"""The paper's figures 6, 7 and 9, with a row or a panel for each model. Samples are unpicked."""

from collections.abc import Mapping

from PIL import Image, ImageDraw

from gagan.data.photos import contact_sheet, with_landmarks
from gagan.model import Face, Model

SIDE, SAMPLES = 112, 5
GRID_MODELS, GRID_SIDE = ("paper-lap-0", "paper", "default"), 4


def samples_with_shapes(models: Mapping[str, Model]) -> Image.Image:
    cells = []
    for name, model in models.items():
        faces = [model.sample(0, index) for index in range(SAMPLES)]
        cells += [_label(name), *(_picture(model, face) for face in faces)]
        cells += [with_landmarks(model.render(face), model.drawn_shape(face), SIDE) for face in faces]
    return contact_sheet(cells, 1 + 2 * SAMPLES)


def shape_against_appearance(models: Mapping[str, Model]) -> Image.Image:
    """In each panel, a row has one appearance and a column one shape."""
    panels = []
    for name in GRID_MODELS:
        model, faces = models[name], [models[name].sample(0, index) for index in range(GRID_SIDE)]
        cells = [_picture(model, Face(column.shape, row.appearance)) for row in faces for column in faces]
        panel = Image.new("RGB", (GRID_SIDE * SIDE + 8, GRID_SIDE * SIDE + 24), "white")
        panel.paste(contact_sheet(cells, GRID_SIDE), (4, 24))
        ImageDraw.Draw(panel).text((panel.width / 2, 12), name, "black", anchor="mm", font_size=15)
        panels.append(panel)
    return contact_sheet(panels, len(panels))


def _picture(model: Model, face: Face) -> Image.Image:
    return model.render(face).resize((SIDE, SIDE), Image.Resampling.LANCZOS)


def _label(text: str) -> Image.Image:
    cell = Image.new("RGB", (SIDE, SIDE), "white")
    ImageDraw.Draw(cell).text((SIDE / 2, SIDE / 2), text, "black", anchor="mm", font_size=15)
    return cell
