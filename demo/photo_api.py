"""What the photo card asks of the server. A photo is held in memory for one request, and never on disk."""

from collections.abc import Mapping

from PIL import Image

from gagan.data.photos import decode_photo, flattened
from gagan.data.pts import parse_pts
from gagan.editing.edit import landmarks_tensor
from gagan.editing.photo_edit import digest, start_photo_edit
from gagan.finding.faces import find_faces
from gagan.finding.landmarker import Landmarker
from gagan.model import Model

from .replies import Reply, jpeg, rounded
from .schemas import FileRequest, FitRequest

PREVIEW_SIDE = 2048


class PhotoApi:
    def __init__(self, models: Mapping[str, Model], landmarker: Landmarker):
        self.models, self.landmarker = models, landmarker

    def find(self, data: object) -> Reply:
        """A photo's faces, largest first, and a copy that any browser shows. Or a .pts file's shape."""
        request, model = FileRequest.open(data, self.models)
        if request.name.lower().endswith(".pts"):
            landmarks = parse_pts(request.file, request.name)
            model.check_landmarks(landmarks)
            return {"faces": [rounded(landmarks)], "picture": None}
        photo = flattened(decode_photo(request.file, request.name))
        faces = find_faces(photo, self.landmarker) if model.traits else []
        reply = {
            "faces": [rounded(face, 2) for face in faces],
            "size": photo.size,
            "digest": digest(request.file),
        }
        photo.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE), Image.Resampling.BILINEAR, reducing_gap=1)
        return reply | {"picture": jpeg(photo)}

    def fit(self, data: object) -> Reply:
        """An edit of the photo with nothing changed yet. It holds the appearance most like the photo's."""
        request, model = FitRequest.open(data, self.models)
        edit = start_photo_edit(model, request.file, request.name, landmarks_tensor(request.landmarks))
        return {"edit": edit.model_dump(mode="json")}
