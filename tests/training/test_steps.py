import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gagan.data.prepared import PreparedSet
from gagan.geometry.warp import pixel_centres
from gagan.networks.critic import Panel
from gagan.networks.filters import with_coarse_colour, with_smooth_gradient
from gagan.training.augment import Augmentation, with_repeated_edges
from gagan.training.examples import Examples
from gagan.training.replay import Stepper
from gagan.training.settings import POLISHING, PRESETS
from gagan.training.starting import grown
from gagan.training.state import METHODS
from tests.toy import toy_settings

CPU = torch.device("cpu")
EVERY_TERM = frozenset({"prior", "lap", "critic", "generator", "refresh"})


@pytest.fixture
def begin(toy_run, kites):
    def begun(preset, **changes):
        settings, examples = toy_settings(preset, **changes), Examples(PreparedSet(toy_run.data_folder), CPU)
        start = grown(kites, settings, "warped") if settings.method in POLISHING else None
        return METHODS[settings.method].begin(examples, settings, start), examples.load(torch.arange(8))

    return begun


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_discriminator_sees_only_canonical_views(begin, preset, monkeypatch):
    method, batch = begin(preset)
    warped, seen, to_canonical = [], [], method.warp.to_canonical

    def recorded(*inputs):
        views = to_canonical(*inputs)
        warped.extend(views)
        return views

    monkeypatch.setattr(method.warp, "to_canonical", recorded)
    method.discriminator.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs[0]))
    method.step(batch, EVERY_TERM)
    assert len(seen) >= 16
    assert all(any(torch.equal(picture, view) for view in warped) for picture in seen)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_step_runs_in_bfloat16(begin, preset):
    method, batch = begin(preset)
    method.uses_bfloat16 = True
    assert all(loss.isfinite() for loss in method.step(batch, EVERY_TERM).values())


@pytest.mark.parametrize("preset", ["default", "polish"])
def test_every_weight_of_an_inlay_learns(begin, preset):
    method, batch = begin(preset, inlay=True)
    weights = list(method.model.generator.inlay.parameters())
    for _ in range(2):  # A new model's last layer is zero, and passes nothing back at first.
        Stepper(method)(batch, EVERY_TERM)
    assert all(weight.grad.any() for weight in weights)


@pytest.mark.parametrize("removed", [True, False])
def test_polishing_leaves_no_shuffle_that_draws_checks_on_an_even_area(begin, removed):
    method, batch = begin("polish", remove_checks=removed)
    method.step(batch, EVERY_TERM)
    generator = method.model.generator
    for canvas in (generator.fine_canvas, generator.inlay.canvas):
        even = torch.randn(8, canvas.carry.in_channels, 1, 1)
        cells = torch.pixel_shuffle(canvas.carry(even), 2)
        assert bool(cells.diff(dim=2).diff(dim=3).abs().max() < 1e-5) == removed
        assert cells.diff(dim=2).abs().max() > 1e-3


def test_only_the_step_that_compiles_is_left_off_the_clock(begin):
    method, batch = begin("default", compile=True)
    stepper = Stepper(method)
    assert stepper.is_rehearsing(EVERY_TERM)
    stepper(batch, EVERY_TERM)
    assert not stepper.is_rehearsing(EVERY_TERM)
    assert not Stepper(begin("default")[0]).is_rehearsing(EVERY_TERM)


class HostTraffic(TorchDispatchMode):
    """Notes each operation that touches a tensor on the CPU."""

    def __init__(self):
        super().__init__()
        self.operations = set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if any(
            isinstance(leaf, torch.Tensor) and leaf.is_cpu for leaf in tree_leaves((args, kwargs, result))
        ):
            self.operations.add(str(function))
        return result


@pytest.mark.parametrize(("preset", "augment"), [*((preset, 1) for preset in PRESETS), ("default", 0)])
def test_a_step_never_leaves_its_device_and_so_can_be_recorded(begin, preset, augment, monkeypatch):
    """The meta device stands in for a GPU. It has no values, so reading one fails too."""
    method, batch = begin(preset, augment=augment)
    meta, examples = torch.device("meta"), method.examples
    method.to(meta)
    method.device, examples.shapes, examples.mirror_order = (
        meta,
        examples.shapes.to(meta),
        examples.mirror_order.to(meta),
    )
    method.optimisers = [torch.optim.SGD(method.parameters()) for _ in method.optimisers]
    monkeypatch.setattr(method, "mixed_precision", torch.enable_grad)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: torch.set_grad_enabled(torch.is_grad_enabled()))
    batch = batch._make(part.to(meta) for part in batch)
    with HostTraffic() as traffic:
        method.step(batch, EVERY_TERM)
    assert traffic.operations == set()


def test_the_heatmap_marks_the_pixels_of_the_landmarks(begin):
    method, _ = begin("heatmap-cgan")
    shapes = torch.tensor([[[0.01, 0.99], [0.51, 0.26], [1.2, -0.1]]])
    assert method.heat_map(shapes)[0, 0].nonzero().tolist() == [[0, 31], [8, 16], [31, 0]]


@pytest.mark.parametrize("preset", ["shape-cgan", "p-cgan", "heatmap-cgan", "dcgan", "wgan"])
def test_only_the_conditional_baselines_are_told_the_shape(begin, preset):
    method, batch = begin(preset)
    first, second = method.model(method.noise(1).expand(2, -1), batch.shapes[:2])
    told = preset.endswith("-cgan")
    assert torch.allclose(first, second, atol=1e-4) != told
    assert (method.discriminator_channels() > 3) == told


@pytest.mark.parametrize("preset", ["shape-cgan", "p-cgan"])
def test_a_condition_counts_as_channels_joined_to_the_picture(begin, preset):
    method, batch = begin(preset)
    method.uses_bfloat16 = False
    torch.nn.init.normal_(method.discriminator[0].weight, 0, 0.02)
    channels = method.condition(batch.shapes)[..., None, None].expand(-1, -1, 32, 32)
    joined = method.judge(torch.cat([batch.pictures, channels], 1))
    assert torch.allclose(method.judge_given(batch.shapes, batch.pictures), joined, atol=1e-4)


def test_the_wasserstein_critic_is_clipped_and_takes_five_steps_to_one(begin):
    method, batch = begin("wgan")
    method.step(batch, method.terms(0))
    assert max(weight.abs().max() for weight in method.discriminator.parameters()) <= 0.01
    assert [number for number in range(10) if "generator" in method.terms(number)] == [4, 9]


def test_no_augmentation_changes_nothing_and_a_draw_repeats():
    pictures = torch.rand(4, 3, 16, 16)
    none, some = Augmentation(4, 0, CPU), Augmentation(4, 1, CPU)
    assert torch.allclose(none.moved(none.recoloured(pictures), 16), pictures, atol=1e-5)
    assert torch.equal(some.moved(pictures, 16), some.moved(pictures, 16))
    assert (some.moved(pictures, 16) - pictures).abs().mean() > 0.1


def test_a_fake_ends_where_its_photo_did():
    pictures = torch.rand(1, 3, 8, 8)
    cut = with_repeated_edges(pictures, torch.tensor([[[0, 0], [1, 5.5 / 8]]]))
    assert torch.allclose(cut, pictures[:, :, [0, 1, 2, 3, 4, 5, 5, 5]], atol=1e-5)


def test_a_frozen_network_sees_the_finest_patterns_but_cannot_ask_for_them():
    pictures, stripes = torch.rand(1, 3, 16, 16, requires_grad=True), torch.arange(16) % 2 * 2 - 1
    seen = with_smooth_gradient(pictures)
    (seen * (3 + stripes)).sum().backward()
    assert torch.allclose(seen, pictures, atol=1e-6)
    assert torch.allclose(pictures.grad[..., 2:-2, 2:-2], torch.tensor(3.0))


def test_coarse_colour_keeps_fine_light_and_loses_fine_colour():
    stripes, tint = (torch.arange(16.0) % 2 - 0.5).expand(1, 3, 16, 16), torch.rand(3, 1, 1)
    assert torch.allclose(with_coarse_colour(stripes + tint), stripes + tint, atol=1e-6)
    assert with_coarse_colour(stripes * tint).std(1).max() < 1e-6


def test_a_close_up_is_centred_and_enlarged():
    places = pixel_centres(32).movedim(-1, 0)[None]
    close = Augmentation(1, 0, CPU).close_up(places, torch.tensor([[0.4, 0.6]]), 0.5, 2)
    assert torch.allclose(close[0, :, [0, 1], [0, 1]], torch.tensor([[0.275, 0.525], [0.475, 0.725]]))


@pytest.mark.parametrize("preset", ["default", "polish"])
def test_a_channel_that_is_switched_off_is_pulled_back(begin, preset):
    method, batch = begin(preset)
    bias = method.model.generator.finisher.finish_fine.gains.bias
    bias.data.fill_(-50)  # The gains are exactly 0, so no loss on the picture can reach them.
    assert method.step(batch, EVERY_TERM)["saturation"] > 1
    assert (bias > -50).all()


def test_polishing_cannot_tell_a_photo_by_a_band_that_the_generator_lacks():
    panel, pictures, stripes = Panel(1, []).eval(), torch.rand(1, 3, 32, 32), torch.arange(32) % 2 - 0.5
    plain, fine, coarse = (
        panel([pictures + pattern], [pictures])[0]
        for pattern in (0, stripes, stripes.repeat_interleave(4)[:32])
    )
    assert (fine - plain).abs().max() < (coarse - plain).abs().max() / 1000


@pytest.mark.parametrize("quick", [False, True])
def test_every_weight_of_the_heads_learns_to_tell_photos_from_fakes(begin, quick):
    method, batch = begin("polish", quick_heads=quick, discriminator_rate=3e-3 if quick else 1e-3)
    stepper, weights = Stepper(method), list(method.discriminator.parameters())
    before = [weight.clone() for weight in weights]
    first, *_, last = (stepper(batch, frozenset())["discriminator"] for _ in range(60))
    assert last < first / 2
    assert not any(map(torch.equal, weights, before, strict=True))
