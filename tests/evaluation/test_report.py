"""The whole evaluation, with pixels in place of DINOv2 and a known answer in place of dlib."""

import json

import pytest
import torch.nn.functional as F
from PIL import Image

import gagan
from gagan import InputError
from gagan.editing.export import Draw, export_samples
from gagan.evaluation import report
from gagan.evaluation.region import GREY, Region
from gagan.training.creation import create_run
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from tests.toy import toy_settings, toy_shapes


@pytest.fixture(autouse=True)
def pixels_for_embeddings(monkeypatch):
    def embed(pixels):
        return F.adaptive_avg_pool2d(pixels.movedim(-1, 1).float(), 4).flatten(1)

    monkeypatch.setattr(report, "Embedder", lambda device: embed)


@pytest.fixture(scope="module")
def untrained(toy_photos, tmp_path_factory):
    run = create_run(
        tmp_path_factory.mktemp("paper"), [toy_photos], Plan(toy_settings("paper"), Budget(steps=1))
    )
    train(run, "cpu")
    return gagan.load(run.folder, "cpu")


def evaluated(out, *arguments, **options):
    report.evaluate(*arguments[:2], out, *arguments[2:], **options)
    return json.loads((out / "report.json").read_text())


def test_models_are_ranked_between_real_photos_and_noise(kites, untrained, toy_photos, tmp_path):
    result = evaluated(tmp_path, {"good": kites, "bad": untrained}, toy_photos, 40, held_out="0[0-4]*")
    good, bad = result["models"].values()
    assert result["photos"]["Real photos, 32 px"]["frechet_distance"] < good["frechet_distance"]
    assert good["frechet_distance"] < bad["frechet_distance"] / 3
    assert (bad["precision"], bad["too_close"]) == (0, 0)
    assert "outline" in result["region"]
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Landmarks are not measured" in page
    assert all(
        (tmp_path / f"{name}-{kind}.jpg").exists()
        for name in ("good", "bad")
        for kind in ("samples", "nearest")
    )


def test_copies_are_found_and_missed_faces_count(faces, tmp_path, monkeypatch):
    """The "photos" are the model's own samples, and the detector sees the mean shape or nothing."""
    export_samples(faces, "faces", Draw(40), tmp_path / "photos")

    def judge(image):
        return None if image.getpixel((64, 64))[0] % 2 else 128 * faces.shapes.mean

    monkeypatch.setattr(report, "Judge", lambda predictor: judge)
    result = evaluated(tmp_path / "out", {"faces": faces}, tmp_path / "photos", 20)["models"]["faces"]
    assert result["too_close"] == 1
    assert [path[-9:] for path, _ in result["nearest_photos"]] == [f"{index:05d}.png" for index in range(20)]
    assert result["found"] == sum(judge(faces.render(faces.sample(0, k))) is not None for k in range(20)) / 20
    assert result["curve"][-1] <= result["found"]
    assert (tmp_path / "out" / "curves.png").exists()
    assert "No photos were held out" in (tmp_path / "out" / "report.md").read_text(encoding="utf-8")


def test_the_shared_region_hides_what_a_tight_model_does_not_draw(kites, untrained, faces):
    shapes = list(96 * toy_shapes(50))
    cut = Region.shared_by([kites, untrained], shapes).cut(Image.new("RGB", (96, 96), "white"), shapes[0])
    assert (cut[3, 3].tolist(), cut[56, 56].tolist()) == ([GREY] * 3, [255] * 3)
    alone = Region.shared_by([faces], [])
    assert (alone.framing, alone.detail, alone.mask) == (Region().framing, 112, None)


def test_what_cannot_be_compared_is_refused(kites, faces, toy_photos, tmp_path):
    with pytest.raises(InputError, match="same landmarks"):
        report.evaluate({"a": kites, "b": faces}, toy_photos, tmp_path, 20)
    with pytest.raises(InputError, match="has 0 and 96"):
        report.evaluate({"a": kites}, toy_photos, tmp_path, 20, held_out="tset/*")


def test_names_stay_text():
    assert report.file_names(["../a|b", "c"]) == ["a-b", "c"]
    assert report.file_names(["model", "Model"]) == ["1-model", "2-Model"]
