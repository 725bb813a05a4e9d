"""A practice set, for trying out training without photos."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gagan.data.pts import write_pts
from gagan.model_file import load
from gagan.progress import progress

COUNT = 300
PRACTICE_CREDITS = f"Practice set: {COUNT} faces drawn by the bundled model, for non-commercial use."


@contextmanager
def practice_photos(count: int = COUNT) -> Iterator[list[Path]]:
    model = load("faces", "cpu")
    with tempfile.TemporaryDirectory(prefix="practice-set-") as folder:
        for index in progress(range(count), "Drawing a practice set"):
            face, path = model.sample(0, index), Path(folder, f"drawn-{index:03d}.png")
            model.render(face).save(path, compress_level=1)
            write_pts(path.with_suffix(".pts"), model.landmarks(face))
        yield [Path(folder)]
