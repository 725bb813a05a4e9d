"""Each damaged file gives something that works, or an InputError. `--hypothesis-profile=long` tries more."""

import copy
import json
import shutil
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

import gagan
from demo.editor_api import EditorApi
from gagan import InputError
from gagan.data.annotations import READERS, Annotation, find_annotations
from gagan.data.prepared import PreparedSet
from gagan.data.pts import format_pts
from gagan.editing.edit import Edit, Origin, dump_edit, parse_edit
from gagan.editing.photo_edit import saved_picture, start_photo_edit
from gagan.finding.landmarker import BUNDLED, LANDMARKER_FORMAT, Landmarker
from gagan.geometry.placement import Placement
from gagan.model_file import MODEL_FORMAT
from gagan.preparing.archive import unpack
from gagan.training.run import Run
from tests.data.test_formats import FILES, POINTS
from tests.portrait import encoded

RUN = Path(__file__).parent / "stored" / "2" / "run"
ANNOTATIONS = FILES | {
    "my face.pts": format_pts(torch.tensor(POINTS)),
    "a.tsv": "my face.png\t0\t0\t9\t1\t4\t7",
}
ODD = [None, True, 0, -1, 1, 0.5, 3, 64, 999.0, 1e6, 1e-30, 1e308, 10**400, float("nan"), float("inf")]
ODD += ["", "1", "dcgan", "x" * 100, "\ud800", "\0", [], {}, [[]], [1, 2], {"a": 1}]
TENSOR_FAULTS = [
    *(lambda tensor, kind=kind: tensor.to(kind) for kind in (torch.bool, torch.int64, torch.float64)),
    *(lambda tensor, gain=gain: tensor * gain for gain in (0, -1, 1000, 1e30)),
    lambda tensor: tensor.flatten(),
    lambda tensor: tensor[None],
    lambda tensor: tensor.sum(),
    lambda tensor: torch.atleast_1d(tensor)[1:],
    lambda tensor: torch.atleast_1d(tensor)[..., :0],
    lambda tensor: torch.zeros(10**6, 0),
]


@st.composite
def altered(draw, document):
    """A JSON document with one value, at any depth, replaced or removed."""
    document = node = copy.deepcopy(document)
    while True:
        key = draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and draw(st.integers(0, 7))):
            break
        node = node[key]
    if draw(st.integers(0, 9)):
        node[key] = draw(st.sampled_from(ODD))
    else:
        del node[key]
    return document


@st.composite
def spliced(draw, content):
    start, length = draw(st.integers(0, len(content))), draw(st.integers(0, 9))
    junk = draw(st.binary(max_size=4) | st.text('0.,;-e[]{}"<>/ \n\0n', max_size=4).map(str.encode))
    return content[:start] + junk + content[start + draw(st.sampled_from([length, len(junk)])) :]


def outcome(work):
    """True if the work gave a sound result, or was refused in one line."""
    try:
        return work()
    except InputError as error:
        return len(str(error).splitlines()) == 1


def draws(model, edit):
    frame = EditorApi({"it": model}).frame({"model": "it", "edit": edit.model_dump(mode="json")})
    return "data:image/jpeg" in json.dumps(frame, allow_nan=False)


def with_a_faulty_tensor(data, tensors, prefixes=""):
    name = data.draw(st.sampled_from(sorted(name for name in tensors if name.startswith(prefixes))))
    return tensors | {name: data.draw(st.sampled_from(TENSOR_FAULTS))(tensors[name]).contiguous()}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.fixture(scope="module")
def photo_edit(faces):
    face = faces.sample(1)
    file = encoded(faces.render(face))
    edit = start_photo_edit(faces, file, "me.png", faces.landmarks(face))
    return file, json.loads(dump_edit(edit.showing(faces.edit(edit.face, smile=1), pins=[3])))


def test_every_annotation_format_is_fuzzed():
    assert {Path(name).suffix.lower() for name in ANNOTATIONS} == set(READERS)


@pytest.mark.parametrize("name", ANNOTATIONS)
@given(data=st.data())
def test_annotations(scratch, name, data):
    content, path = ANNOTATIONS[name].encode(), scratch / name / name
    damaged = spliced(content)
    if name.lower().endswith("json"):
        damaged |= altered(json.loads(content)).map(json.dumps).map(str.encode)
    path.parent.mkdir(exist_ok=True)
    path.with_name("my face.png").touch()
    path.write_bytes(data.draw(damaged))
    for entry in find_annotations(path.parent):
        assert entry.landmarks.isfinite().all() if isinstance(entry, Annotation) else entry.reason


@given(data=st.data())
def test_zips(scratch, data):
    archive, folder = scratch / "a.zip", scratch / "unpacked"
    with ZipFile(archive, "w") as written:
        written.writestr(ZipInfo("in/ä.pts"), "1 2\n" * 20, ZIP_DEFLATED)
    archive.write_bytes(data.draw(spliced(archive.read_bytes())))
    shutil.rmtree(folder, ignore_errors=True)
    assert outcome(lambda: unpack(archive, folder) or folder.is_dir())


@given(data=st.data())
def test_saved_edits(faces, photo_edit, data):
    file, document = photo_edit

    def use():
        edit = parse_edit(json.dumps(data.draw(altered(document))), "edit.json")
        return draws(faces, edit) and saved_picture(faces, edit, file).width >= faces.size

    assert outcome(use)


@pytest.mark.parametrize("part", ["header", "tensors"])
@given(data=st.data())
def test_models(scratch, part, data):
    header, tensors = MODEL_FORMAT.read_tensors(RUN / "model.safetensors")
    header = json.loads(MODEL_FORMAT.dumps(header))
    if part == "header":
        header = data.draw(altered(header))
    else:
        tensors = with_a_faulty_tensor(data, tensors, ("shape_model", "mesh", "prior", "generator.linear"))
    save_file(tensors, scratch / "model.safetensors", {"gagan": json.dumps(header)})

    def use():
        model = gagan.load(scratch, "cpu")
        return draws(model, Edit.start(model, Origin()))

    assert outcome(use)


@given(data=st.data())
def test_landmark_networks(faces, scratch, data):
    header, tensors = LANDMARKER_FORMAT.read_tensors(BUNDLED)
    path, photo = scratch / "landmarks.safetensors", faces.render(faces.sample())
    LANDMARKER_FORMAT.write_tensors(path, header, with_a_faulty_tensor(data, tensors, ("mean", "heat")))
    assert outcome(lambda: Landmarker(path).locate(photo, Placement(64, 64, 128)).isfinite().all())


@given(data=st.data())
def test_plans(scratch, data):
    run = Run(scratch)
    run.plan_file.write_text(json.dumps(data.draw(altered(json.loads(Run(RUN).plan_file.read_text())))))

    def use():
        plan = run.read_plan()
        return plan.budget.spent(1, 1) >= 0 and isinstance(plan.settings.batch + plan.seed, int)

    assert outcome(use)


@given(data=st.data())
def test_prepared_sets(scratch, data):
    folder = shutil.copytree(RUN / "data", scratch / "set", dirs_exist_ok=True)
    report = json.loads((folder / "set.json").read_text()) | {"skipped": [{"path": "a.png", "reason": "No."}]}
    (folder / "set.json").write_text(json.dumps(data.draw(altered(report))))

    def use():
        photos = PreparedSet(folder)
        return photos.summary() and photos.pixels(torch.arange(len(photos))).shape[1] == photos.size

    assert outcome(use)
