from functools import reduce

import pytest
import torch
from safetensors.torch import load_file, save_file

import gagan
from gagan import InputError
from gagan.networks import backbone, pretrained
from gagan.networks.attention import FrozenBlock, TransformerBlock
from gagan.networks.clip import DEVIATION, MEAN, Clip
from gagan.networks.convnext import ConvNext
from gagan.networks.vit import VisionTransformer
from gagan.training.augment import Augmentation
from gagan.training.creation import create_run
from gagan.training.loop import train
from gagan.training.panels import Judges
from gagan.training.plan import Budget, Plan
from tests.toy import toy_settings, write_toy_photos
from tests.training.test_steps import HostTraffic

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


def random_transformer(width=128):
    """torch's own layers, and their weights named as timm names a ViT's."""
    patches = torch.nn.Conv2d(3, width, 16, 16)
    layers = [
        torch.nn.TransformerEncoderLayer(width, width // 64, 4 * width, 0, "gelu", 1e-6, True, True)
        for _ in range(12)
    ]
    weights = {"cls_token": torch.randn(1, 1, width), "pos_embed": torch.randn(1, 197, width)}
    weights |= patches.state_dict(prefix="patch_embed.proj.")
    names = {"self_attn.in_proj_": "attn.qkv.", "self_attn.out_proj": "attn.proj", "linear": "mlp.fc"}
    for name, value in torch.nn.Sequential(*layers).state_dict(prefix="blocks.").items():
        weights[reduce(lambda text, pair: text.replace(*pair), names.items(), name)] = value
    return patches, layers, weights


def random_clip(width=128):
    """A function of torch's own layers, and its weights named as OpenCLIP names them."""
    patches, norms = (
        torch.nn.Conv2d(3, width, 32, 32, bias=False),
        [torch.nn.LayerNorm(width) for _ in "ab"],
    )
    blocks = torch.nn.Sequential(
        *(
            torch.nn.TransformerEncoderLayer(
                width, width // 64, 4 * width, 0, lambda x: x * (1.702 * x).sigmoid(), 1e-5, True, True
            )
            for _ in range(12)
        )
    )
    for tensor in (*norms[0].parameters(), *norms[1].parameters()):
        torch.nn.init.normal_(tensor)
    first, places, projection = (torch.randn(width), torch.randn(50, width), torch.randn(width, 16) / 10)
    weights = {"class_embedding": first, "positional_embedding": places, "proj": projection}
    for prefix, layer in zip(("conv1.", "ln_pre.", "ln_post."), (patches, *norms), strict=True):
        weights |= layer.state_dict(prefix=prefix)
    names = {"self_attn": "attn", "linear1": "mlp.c_fc", "linear2": "mlp.c_proj", "norm": "ln_"}
    for name, value in blocks.state_dict(prefix="transformer.resblocks.").items():
        weights[reduce(lambda text, pair: text.replace(*pair), names.items(), name)] = value

    def embedding(picture):
        pixels = (picture / 2 + 0.5 - torch.tensor(MEAN).view(3, 1, 1)) / torch.tensor(DEVIATION).view(
            3, 1, 1
        )
        tokens = torch.cat([first[None], patches(pixels).flatten(1).T]) + places
        return norms[1](blocks(norms[0](tokens))[0]) @ projection

    return embedding, {f"visual.{name}": value for name, value in weights.items()}


def random_convnext(depths=(1, 1, 2, 1)):
    """Weights named as timm names a ConvNeXt's."""
    layers, weights = {"stem.0": torch.nn.Conv2d(3, 8, 4, 4), "stem.1": torch.nn.LayerNorm(8)}, {}
    for stage, depth in enumerate(depths):
        width = 8 * 2**stage
        if stage:
            layers[f"stages.{stage}.downsample.0"] = torch.nn.LayerNorm(width // 2)
            layers[f"stages.{stage}.downsample.1"] = torch.nn.Conv2d(width // 2, width, 2, 2)
        for block in (f"stages.{stage}.blocks.{number}" for number in range(depth)):
            weights[f"{block}.gamma"] = torch.randn(width)
            layers[f"{block}.conv_dw"] = torch.nn.Conv2d(width, width, 7, groups=width)
            layers[f"{block}.norm"] = torch.nn.LayerNorm(width)
            layers[f"{block}.mlp.fc1"] = torch.nn.Linear(width, 4 * width)
            layers[f"{block}.mlp.fc2"] = torch.nn.Linear(4 * width, width)
    for name, layer in layers.items():
        weights |= layer.state_dict(prefix=f"{name}.")
    return weights


@pytest.fixture(scope="module")
def random_hub(tmp_path_factory):
    torch.manual_seed(0)
    folder, files = tmp_path_factory.mktemp("hub"), {"clip": random_clip()[1]}
    files |= {"vit": random_transformer()[2], "resnet": random_resnet(), "convnext": random_convnext()}
    for name, weights in files.items():
        save_file(weights, folder / name)
    return lambda wanted, _: folder / next(name for name in files if name in wanted)


@pytest.fixture
def random_downloads(random_hub, monkeypatch):
    monkeypatch.setattr(pretrained, "hf_hub_download", random_hub)


@pytest.fixture(scope="module")
def guided(random_hub, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guided")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pretrained, "hf_hub_download", random_hub)
        run = create_run(folder / "run", [write_toy_photos(folder / "photos", 16)], PLAN)
        train(run, "cpu")
    return run


def test_clip_computes_what_torchs_own_layers_do():
    (embedding, weights), picture = random_clip(), 2 * torch.rand(3, 224, 224) - 1
    clip = Clip(weights, 224)
    assert torch.allclose(clip.embed(clip(picture[None])[-1][0, 0]), embedding(picture), atol=1e-3)


def test_convnext_sees_a_texture_alike_wherever_it_lies():
    network, pictures = ConvNext(random_convnext()), torch.randn(1, 3, 64, 1024)
    here, there = network(pictures), network(pictures.roll(32, 3))
    assert [level.shape[1:3] for level in here] == [(8, 16), (16, 8), (32, 4), (64, 2)]
    assert torch.allclose(here[-1][..., 12:20], there[-1][..., 13:21], atol=1e-4)
    assert not torch.allclose(here[-1][..., 12:20], there[-1][..., 12:20], atol=0.1)


def test_a_frozen_block_passes_gradients_through_its_values_alone():
    block, tokens = FrozenBlock(32, 4, 8).requires_grad_(False), torch.randn(2, 9, 32, requires_grad=True)
    assert [part.requires_grad for part in block.parts(tokens)] == [False, False, True]


def test_the_transformer_computes_what_torchs_own_layers_do():
    (patches, layers, weights), pictures = random_transformer(), torch.randn(1, 3, 224, 224)
    tokens = torch.cat([weights["cls_token"], patches(pictures).flatten(2).mT], 1) + weights["pos_embed"]
    expected = torch.nn.functional.layer_norm(torch.nn.Sequential(*layers)(tokens), tokens.shape[2:])
    assert torch.allclose(VisionTransformer(weights, 224, 4)(pictures)[-1], expected, atol=1e-3)


def test_attention_in_bfloat16_is_the_same_but_for_rounding():
    block, tokens = TransformerBlock(32, 4, 8), torch.randn(2, 9, 32)
    block.qkv.weight.data *= 3  # So that it matters where each token looks.
    with torch.autocast("cpu", torch.bfloat16):
        rounded = block(tokens)
    assert 0 < (rounded - block(tokens)).abs().max() < 0.05


@pytest.mark.parametrize(
    ("panel", "heads"),
    [("both", 8), ("clip", 7), ("dino", 5), ("convnext", 7), ("imagenet", 8), ("large", 7)],
)
def test_features_guide_and_polish_and_the_model_renders_without_them(
    panel, heads, guided, random_downloads, tmp_path, monkeypatch
):
    start = gagan.load(guided.folder, "cpu")
    changes = {"feature_size": 64, "panel": panel, "quick_heads": panel == "both"}
    settings = toy_settings("polish", start, pretrained=True, warm_up_steps=0, batch=4, **changes)
    polished = create_run(tmp_path, [guided.data_folder], Plan(settings, Budget(steps=2)), start=start)
    train(polished, "cpu")
    monkeypatch.setattr(pretrained, "hf_hub_download", None)
    model = gagan.load(polished.folder)
    assert {"adversarial", "code", "lap", "moments", "patches", "shift"} < set(polished.metrics()[-1])
    stored = [name.split(".") for name in load_file(polished.state_file) if name.startswith("method.")]
    assert len({(name[2], name[3]) for name in stored if name[1] == "discriminator"}) == heads
    assert {name[1] for name in stored} == {"model", "warp", "encoder", "discriminator", "moments"}
    assert guided.metrics()[-1]["features"] > 0
    assert model.architecture.description == 3 * 32 * 32 + 16 * (128 + 256)
    assert model.render(model.sample()).size == (32, 32)


@pytest.mark.parametrize(("panel", "moments"), [("clip", 3), ("convnext", 4), ("large", 5)])
def test_the_judges_never_leave_their_device(panel, moments, random_downloads):
    meta, settings = torch.device("meta"), toy_settings("polish", feature_size=64, panel=panel)
    judges = Judges(settings, 0.64).to(meta)
    pictures, shapes = torch.rand(2, 3, 32, 32, device=meta), torch.rand(2, 7, 2, device=meta)
    with HostTraffic() as traffic:
        evidence = judges(pictures, shapes, Augmentation(2, 1, meta))
    assert (traffic.operations, len(evidence.vectors)) == (set(), moments)


def test_the_judge_without_heads_steers_the_generator(random_downloads):
    judges = Judges(toy_settings("polish-gpu", feature_size=64), 0.64)
    loss, change = judges.moment_losses(1)[-1], Augmentation(8, 0, torch.device("cpu"))
    photos, shapes = 2 * torch.rand(8, 3, 32, 32) - 1, torch.rand(8, 7, 2)
    tint = torch.tensor(0.5, requires_grad=True)
    real, fake = (judges(each, shapes, change).vectors[-1] for each in (photos, photos + tint))
    loss(real, fake).backward()
    assert tint.grad > 0
    assert len(judges.moment_gains) == len(judges.moment_losses(1))


def test_offline_the_message_names_the_way_out(toy_photos, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(backbone, "REPOSITORY", "gagan-tests/not-in-the-cache")
    with pytest.raises(InputError, match="pretrained=false"):
        create_run(tmp_path / "run", [toy_photos], PLAN)
    assert not (tmp_path / "run").exists()
