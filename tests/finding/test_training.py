import torch

from gagan.data.photos import open_photo
from gagan.data.pts import read_pts
from gagan.finding.landmarker import Landmarker, save_landmarker
from gagan.geometry.placement import Placement
from gagan.training.landmarks import train_landmarks
from gagan.training.plan import Budget


def test_a_network_learns_another_markup(toy_photos, tmp_path, monkeypatch):
    monkeypatch.setattr("gagan.training.landmarks.BATCH", 12)
    network, _ = train_landmarks([toy_photos], Budget(steps=100), torch.device("cpu"), exclude=["00*"])
    save_landmarker(network, tmp_path / "kites.safetensors", {})
    landmarker, paths = Landmarker(tmp_path / "kites.safetensors"), sorted(toy_photos.glob("00*.png"))
    labels = torch.stack([read_pts(path.with_suffix(".pts")) for path in paths])
    found = torch.stack([landmarker.locate(open_photo(path), Placement(48, 48, 96)) for path in paths])
    assert (found - labels).norm(dim=-1).mean() < 0.5 * (labels.mean(0) - labels).norm(dim=-1).mean()
