import json

import pytest
import torch

from gagan import InputError
from gagan.data.annotations import find_annotations
from gagan.editing.export import Draw, export_samples, exported_files
from gagan.preparing.prepare import prepare

FORMATS = ("pts", "csv", "coco")


def test_every_format_reads_back_as_the_landmarks_that_were_drawn(faces, tmp_path):
    out = tmp_path / "out"
    export_samples(faces, "faces", Draw(3, seed=4), out, FORMATS)
    assert set(out.iterdir()) == set(exported_files(out, 3, FORMATS))
    entries = list(find_annotations(out))
    assert len(entries) == 9
    for entry in entries:
        drawn = faces.landmarks(faces.sample(4, int(entry.path.stem)))
        assert torch.allclose(entry.landmarks.float(), drawn, atol=1e-3)
    assert len(prepare([out], tmp_path / "set", None, 32)) == 3
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["seed"], manifest["model"]["lineage"]) == (4, faces.lineage)
    assert "Non-commercial" in manifest["terms"]


def test_pose_and_expression_spread_apart(faces, kites):
    def spreads(**choices):
        values = [faces.controls(Draw(30, **choices).face(faces, index)) for index in range(30)]
        return torch.tensor([[each["turn"], each["smile"]] for each in values]).std(0)

    assert (spreads(pose_spread=2, expression_spread=0) / spreads()).tolist() == pytest.approx(
        [2, 0], abs=0.02
    )
    with pytest.raises(InputError, match="68-point"):
        Draw(1, pose_spread=2).face(kites, 0)
    with pytest.raises(InputError, match="from 0 to"):
        Draw(1, pose_spread=float("nan")).face(faces, 0)
