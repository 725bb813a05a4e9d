import json
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demo.editor_api import EditorApi
from gagan import InputError
from gagan.editing.edit import REACH, Edit, Origin, dump_edit


@pytest.fixture(scope="module")
def api(faces, kites):
    return EditorApi({"faces": faces, "kites": kites})


def start(api, **changes):
    return Edit.start(api.models["faces"], Origin()).model_dump(mode="json") | changes


def act(api, edit, **action):
    return api.frame({"model": "faces", "edit": edit, "action": action, "canonical": True})


extreme = st.one_of(st.floats(-REACH, REACH), st.floats(-3, 3))
controls = st.sampled_from(["turn", "mouth", "eyes", "shape1", "shape47", "shape50", "appearance1"])
actions = st.one_of(
    st.fixed_dictionaries({"kind": st.just("set"), "control": controls, "value": extreme}),
    st.fixed_dictionaries(
        {
            "kind": st.just("drag"),
            "point": st.integers(0, 67),
            "target": st.tuples(extreme, extreme),
            "symmetric": st.booleans(),
        }
    ),
)


@given(actions=st.lists(actions, min_size=1, max_size=3))
def test_any_slider_or_drag_gives_a_picture(api, actions):
    edit = start(api)
    for action in actions:
        frame = act(api, edit, **action)
        edit = json.loads(json.dumps(frame, allow_nan=False))["edit"]
        assert api.models["faces"].picture(Edit(**edit).face).isfinite().all()


@pytest.mark.parametrize("place", [0.0, 0.5, 1000.0])
def test_a_shape_collapsed_to_a_point_gives_a_picture(api, place):
    frame = act(
        api, start(api, shape=[[place, place]] * 68), kind="drag", point=3, target=[0.2, 0.2], symmetric=True
    )
    assert "data:image/jpeg" in json.dumps(frame, allow_nan=False)


@pytest.mark.parametrize(
    ("changes", "action", "cause"),
    [
        ({"appearance": [float("nan")] * 128}, {"kind": "show"}, "appearance.0.*finite"),
        ({"appearance": [None] * 128}, {"kind": "show"}, "appearance.0.*number"),
        ({"appearance": [0.0] * 5}, {"kind": "show"}, "not 68 and 5"),
        ({"shape": [[0.1, 0.2, 0.3]] * 68}, {"kind": "show"}, "shape.0"),
        ({"lineage": "other"}, {"kind": "show"}, "another model"),
        ({}, {"kind": "set", "control": "smile", "value": float("inf")}, "finite"),
        ({}, {"kind": "set", "control": "grin", "value": 1}, "no control"),
        ({}, {"kind": "drag", "point": 68, "target": [0, 0]}, "0 to 67"),
        ({}, {"kind": "pin", "point": 68}, "has 68"),
        ({}, {"kind": "explode"}, "action"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(api, changes, action, cause):
    with pytest.raises(InputError, match=cause):
        act(api, start(api, **changes), **action)


def test_a_model_may_choose_its_gallery(kites, monkeypatch):
    monkeypatch.setitem(kites.about, "gallery", [9, 4])
    gallery = EditorApi({"kites": kites}).describe({"model": "kites"})["gallery"]
    assert [face["edit"]["origin"]["shape_seed"] for face in gallery] == [9, 4]


def test_a_model_is_a_name_and_never_a_path(api, toy_run):
    with pytest.raises(InputError, match="not open here"):
        api.describe({"model": str(toy_run.model_file)})


def test_a_new_shape_keeps_the_appearance_and_the_reverse(api):
    edit = start(api)
    for kept, drawn in (("appearance", "shape"), ("shape", "appearance")):
        changed = act(api, edit, kind="reseed", **{f"{drawn}_seed": 5})["edit"]
        assert changed[kept] == edit[kept]
        assert changed[drawn] != edit[drawn]


def test_variety_carries_edits_along_and_reset_drops_them(api, faces):
    smiling = act(
        api, start(api), kind="set", control="smile", value=faces.controls(faces.sample())["smile"] + 1
    )
    calm, plain = (
        act(api, smiling["edit"], kind="variety", value=0.3),
        faces.controls(faces.sample(variety=0.3)),
    )
    assert calm["values"]["smile"] == pytest.approx(plain["smile"] + 1, abs=0.01)
    assert act(api, calm["edit"], kind="reset")["values"] == pytest.approx(plain, abs=0.01)


def test_an_edit_reopens_with_its_own_model(api, kites):
    edit = Edit.start(kites, Origin())
    opened = api.reopen(
        {"model": "faces", "name": "a.json", "file": b64encode(dump_edit(edit).encode("utf-8-sig"))}
    )
    assert (opened["model"], Edit(**opened["edit"])) == ("kites", edit)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a GAGAN edit"),
        ("[" * 100_000, "not a GAGAN edit"),
        ('{"format": "gagan edit", "version": 2}', "newer"),
        ('{"format": "gagan edit", "version": 1}', "at shape"),
    ],
    ids=["empty", "deep", "newer", "bare"],
)
def test_a_bad_edit_file_is_refused(api, text, cause):
    with pytest.raises(InputError, match=cause):
        api.reopen({"model": "faces", "name": "a.json", "file": b64encode(text.encode())})
