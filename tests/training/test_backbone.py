import pytest
import torch
from safetensors.torch import save_file

import gagan
from gagan import InputError
from gagan.networks import backbone
from gagan.training.creation import create_run
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from tests.toy import toy_settings, write_toy_photos

PLAN = Plan(toy_settings(pretrained=True, warm_up_steps=0), Budget(steps=2))


def random_resnet():
    """Weights named as timm names ResNet-18's."""
    layers = [("conv1", "bn1", 3, 64, 7)]
    for stage, (inputs, outputs) in enumerate([(64, 64), (64, 128), (128, 256)], 1):
        for block, number in ((0, 1), (0, 2), (1, 1), (1, 2)):
            name, width = f"layer{stage}.{block}", inputs if (block, number) == (0, 1) else outputs
            layers.append((f"{name}.conv{number}", f"{name}.bn{number}", width, outputs, 3))
        if stage > 1:
            layers.append(
                (f"layer{stage}.0.downsample.0", f"layer{stage}.0.downsample.1", inputs, outputs, 1)
            )
    weights = {}
    for convolution, norm, inputs, outputs, side in layers:
        weights[f"{convolution}.weight"] = torch.nn.Conv2d(inputs, outputs, side).weight.detach()
        weights |= {f"{norm}.{part}": torch.ones(outputs) for part in ("weight", "running_var")}
        weights |= {f"{norm}.{part}": torch.zeros(outputs) for part in ("bias", "running_mean")}
    return weights


def test_features_guide_training_and_the_model_renders_without_them(tmp_path, monkeypatch):
    save_file(random_resnet(), tmp_path / "resnet.safetensors")
    with monkeypatch.context() as patch:
        patch.setattr(backbone, "hf_hub_download", lambda *_: tmp_path / "resnet.safetensors")
        run = create_run(tmp_path / "run", [write_toy_photos(tmp_path / "photos", 16)], PLAN)
        train(run, "cpu")
    model = gagan.load(run.folder)
    assert run.metrics()[-1]["features"] > 0
    assert model.architecture.description == 3 * 32 * 32 + 16 * (128 + 256)
    assert model.render(model.sample()).size == (32, 32)


def test_offline_the_message_names_the_way_out(toy_photos, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(backbone, "REPOSITORY", "gagan-tests/not-in-the-cache")
    with pytest.raises(InputError, match="pretrained=false"):
        create_run(tmp_path / "run", [toy_photos], PLAN)
    assert not (tmp_path / "run").exists()
