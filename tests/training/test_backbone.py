from functools import reduce

import pytest
import torch
from safetensors.torch import load_file, save_file

import gagan
from gagan import InputError
from gagan.networks import backbone, pretrained
from gagan.networks.attention import TransformerBlock
from gagan.networks.vit import VisionTransformer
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


def random_transformer():
    """torch's own layers, and their weights named as timm names a ViT's."""
    patches = torch.nn.Conv2d(3, 384, 16, 16)
    layers = [torch.nn.TransformerEncoderLayer(384, 6, 1536, 0, "gelu", 1e-6, True, True) for _ in range(12)]
    weights = {"cls_token": torch.randn(1, 1, 384), "pos_embed": torch.randn(1, 197, 384)}
    weights |= patches.state_dict(prefix="patch_embed.proj.")
    names = {"self_attn.in_proj_": "attn.qkv.", "self_attn.out_proj": "attn.proj", "linear": "mlp.fc"}
    for name, value in torch.nn.Sequential(*layers).state_dict(prefix="blocks.").items():
        weights[reduce(lambda text, pair: text.replace(*pair), names.items(), name)] = value
    return patches, layers, weights


def test_the_transformer_computes_what_torchs_own_layers_do():
    (patches, layers, weights), pictures = random_transformer(), torch.randn(1, 3, 224, 224)
    tokens = torch.cat([weights["cls_token"], patches(pictures).flatten(2).mT], 1) + weights["pos_embed"]
    expected = torch.nn.functional.layer_norm(torch.nn.Sequential(*layers)(tokens), [384])
    assert torch.allclose(VisionTransformer(weights, 224, 4)(pictures)[-1], expected, atol=1e-3)


def test_attention_in_bfloat16_is_the_same_but_for_rounding():
    block, tokens = TransformerBlock(32, 4, 8), torch.randn(2, 9, 32)
    block.qkv.weight.data *= 3  # So that it matters where each token looks.
    with torch.autocast("cpu", torch.bfloat16):
        rounded = block(tokens)
    assert 0 < (rounded - block(tokens)).abs().max() < 0.05


@pytest.mark.parametrize(("panel", "heads"), [("dino", 5), ("imagenet", 8)])
def test_features_guide_and_polish_and_the_model_renders_without_them(panel, heads, tmp_path, monkeypatch):
    save_file(random_resnet(), tmp_path / "resnet")
    save_file(random_transformer()[2], tmp_path / "vit")
    with monkeypatch.context() as patch:
        patch.setattr(
            pretrained, "hf_hub_download", lambda name, _: tmp_path / ("vit" if "vit" in name else "resnet")
        )
        run = create_run(tmp_path / "run", [write_toy_photos(tmp_path / "photos", 16)], PLAN)
        start = train(run, "cpu").finished_model()
        settings = toy_settings(
            "polish", start, pretrained=True, warm_up_steps=0, batch=4, feature_size=64, panel=panel
        )
        polished = create_run(
            tmp_path / "more", [run.data_folder], Plan(settings, Budget(steps=2)), start=start
        )
        train(polished, "cpu")
    model = gagan.load(polished.folder)
    assert {"adversarial", "code", "lap", "moments"} < set(polished.metrics()[-1])
    assert sum(name.endswith("verdict.bias") for name in load_file(polished.state_file)) == heads
    assert not [
        name for name in load_file(polished.state_file) if "transformer" in name or "backbone" in name
    ]
    assert run.metrics()[-1]["features"] > 0
    assert model.architecture.description == 3 * 32 * 32 + 16 * (128 + 256)
    assert model.render(model.sample()).size == (32, 32)


def test_offline_the_message_names_the_way_out(toy_photos, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(backbone, "REPOSITORY", "gagan-tests/not-in-the-cache")
    with pytest.raises(InputError, match="pretrained=false"):
        create_run(tmp_path / "run", [toy_photos], PLAN)
    assert not (tmp_path / "run").exists()
