"""What the editor asks of the server. The page holds all state, and sends it with each request."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

from PIL import Image

from gagan.data.photos import to_image
from gagan.data.pts import format_pts
from gagan.editing import animation, figures, photo_edit
from gagan.editing.edit import Edit, Origin, dump_edit, parse_edit
from gagan.editing.gallery import starting_seeds
from gagan.editing.retouch import WINDOW
from gagan.errors import InputError
from gagan.model import Model

from .replies import Reply, data_url, jpeg, png, rounded
from .schemas import (
    AnimationRequest,
    EditRequest,
    FileRequest,
    FrameRequest,
    ModelRequest,
    PreviewRequest,
    SaveRequest,
)

SHOWN_SIZE = 256  # Lanczos here is sharper than a browser's own enlargement.
GALLERY_FACES = 12
PREVIEW_AMOUNT = 3
MORPH_FRAMES = 25  # From each face to the next.


class EditorApi:
    def __init__(self, models: Mapping[str, Model]):
        self.models = models
        self.descriptions: WeakKeyDictionary[Model, Reply] = WeakKeyDictionary()

    def catalogue(self, _data: object) -> Reply:
        return {"models": list(self.models)}

    def describe(self, data: object) -> Reply:
        """All that the page needs to build itself for a model."""
        _, model = ModelRequest.open(data, self.models)
        if model not in self.descriptions:
            self.descriptions[model] = _description(model)
        return self.descriptions[model]

    def frame(self, data: object) -> Reply:
        """Apply an action to an edit, and draw the result."""
        request, model = FrameRequest.open(data, self.models)
        edit = request.action.apply(model, request.edit)
        edit.check(model)
        face = edit.face
        image = photo_edit.draw(model, edit, face)
        if image.width < SHOWN_SIZE:
            image = image.resize((SHOWN_SIZE, SHOWN_SIZE), Image.Resampling.LANCZOS)
        return {
            "edit": edit.model_dump(mode="json"),
            "picture": jpeg(image),
            "span": WINDOW if edit.photo else 1,  # How many of the model's frames the picture is wide.
            "canonical": jpeg(to_image(model.canonical_view(face))) if request.canonical else None,
            "vertices": rounded(model.mesh.vertices(model.drawn_shape(face).to(model.device))),
            "values": {name: round(value, 3) for name, value in model.controls(face).items()},
            "plausibility": float(model.shapes.plausibility(face.shape)),
        }

    def preview(self, data: object) -> Reply:
        request, model = PreviewRequest.open(data, self.models)
        ends = [model.edit(request.edit.face, **{request.control: sign * PREVIEW_AMOUNT}) for sign in (-1, 1)]
        return {"pictures": [jpeg(model.render(end)) for end in ends]}

    def figures(self, data: object) -> Reply:
        request, model = EditRequest.open(data, self.models)
        return {
            "components": jpeg(figures.components_figure(model, request.edit.face)),
            "grid": jpeg(figures.shape_against_appearance_figure(model, request.edit.face)),
        }

    def save(self, data: object) -> Reply:
        request, model = SaveRequest.open(data, self.models)
        if request.kind == "json":
            return {"file": data_url(dump_edit(request.edit).encode(), "application/json")}
        if request.kind == "png":
            return {"file": png(photo_edit.saved_picture(model, request.edit, request.file))}
        landmarks = photo_edit.saved_landmarks(model, request.edit, request.file)
        return {"file": data_url(format_pts(landmarks).encode(), "application/octet-stream")}

    def reopen(self, data: object) -> Reply:
        """Read a saved edit, and name the model that it belongs to: the current one if it can be."""
        request, _ = FileRequest.open(data, self.models)
        edit = parse_edit(request.file, request.name)
        for name in (request.model, *self.models):
            if name in self.models and self.models[name].lineage == edit.lineage:
                edit.check(self.models[name])
                return {"model": name, "edit": edit.model_dump(mode="json")}
        raise InputError(
            "This edit was made with a model that is not open here: open its run, or use --model."
        )

    def animate(self, data: object) -> Reply:
        request, model = AnimationRequest.open(data, self.models)
        if request.sweep:
            faces = animation.sweep(model, request.edit.face, request.sweep)
            images = (photo_edit.draw(model, request.edit, face) for face in faces)
        else:
            faces = animation.morph([edit.face for edit in request.morph], MORPH_FRAMES * len(request.morph))
            images = (model.render(face) for face in faces)
        return {
            "animation": data_url(animation.encode(images, request.encoding), f"image/{request.encoding}")
        }


def _description(model: Model) -> Reply:
    seeds = starting_seeds(model, GALLERY_FACES)
    edits = [Edit.start(model, Origin(shape_seed=seed, appearance_seed=seed)) for seed in seeds]
    shapes, shares = model.shapes, model.generator.variance_shares()
    components = zip(shapes.modes, shapes.variance_shares.tolist(), shapes.similarity_names, strict=True)
    return {
        "size": model.size,
        "credits": str(model.about.get("credits", "")),
        "symmetric": model.mirror_order is not None,
        "mean": rounded(shapes.mean),
        "triangles": model.mesh.triangles.tolist(),
        "traits": list(model.traits),
        "shape": [
            {"motion": rounded(mode, 6), "share": share, "similarity": name}
            for mode, share, name in components
        ],
        "appearance": [None] * len(edits[0].appearance) if shares is None else shares.tolist(),
        "gallery": [{"edit": edit.model_dump(), "picture": jpeg(model.render(edit.face))} for edit in edits],
    }
