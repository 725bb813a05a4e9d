from pathlib import Path

import pytest
import torch

import gagan
from gagan.data.prepared import PreparedSet
from gagan.training.examples import Examples
from gagan.training.plan import Budget, Plan
from gagan.training.starting import choose_settings
from gagan.training.state import State

SMALL_FACES = Path(__file__).parent / "stored" / "6" / "run"


def changes_in_seed(model, **edit):
    """The RMS change of the first features: where they are all on the face, and all around it."""
    face, generator, seen = model.sample(4), model.generator, []
    with generator.canvases[0].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
        model.pictures([face, model.edit(face, **edit)])
    squares = seen[0].diff(dim=0).square().mean(1)
    return [float(squares[generator.around_seed == share].mean().sqrt()) for share in (0, 1)]


def begun(preset, start, **changes):
    plan = Plan(choose_settings(preset, changes, start), Budget(steps=1))
    return State.begin(plan, Examples(PreparedSet(SMALL_FACES / "data"), torch.device("cpu")), start).average


@pytest.mark.parametrize("turn", [-2.5, 2.5])
def test_a_turn_changes_what_is_painted_around_the_face_and_not_on_it(faces, turn):
    on_face, around = changes_in_seed(faces, turn=turn)
    assert on_face < around / 20
    assert changes_in_seed(faces, smile=turn)[0] > around / 4


def test_a_generator_can_be_told_the_turn_again():
    model = gagan.load(device="cpu")
    model.generator.hide(None, model.shapes)
    on_face, around = changes_in_seed(model, turn=2)
    assert on_face > around / 2


def test_the_change_of_a_sketch_is_the_difference_of_two(faces):
    linear, code = faces.generator.linear, torch.randn(1, 128)
    shape, change = torch.randn(2, 1, faces.shapes.deformations)
    expected = linear.sketch(code, shape + change) - linear.sketch(code, shape)
    assert torch.allclose(linear.change(change), expected, atol=1e-5)


def test_polishing_hides_the_turn_tuning_keeps_what_it_finds_and_reconstruction_shows_it():
    shown = gagan.load(SMALL_FACES, "cpu")
    hidden = begun("polish", shown, switch="false")
    cases = [("tune", shown), ("tune", hidden), ("default", hidden)]
    models = [hidden, *(begun(*case, switch="false") for case in cases)]
    assert [bool(each.generator.hidden_turn.any()) for each in models] == [True, False, True, False]
