import json
import pickle

import pytest
import torch
from safetensors.torch import save_file

import gagan
from gagan import InputError, model_file
from gagan.model_file import MODEL_FORMAT


def test_a_picture_is_the_same_alone_and_in_a_batch(faces):
    batch = [faces.sample(1, index) for index in range(3)]
    together = faces(
        torch.stack([face.appearance for face in batch]),
        torch.stack([faces.drawn_shape(face) for face in batch]),
    )
    assert torch.allclose(together, torch.stack([faces.picture(face) for face in batch]), atol=1e-4)
    assert faces.render(batch[0]) == gagan.load(device="cpu").render(faces.sample(1))


def test_a_picture_can_be_changed_in_place_and_trained_on(faces):
    picture, gain = faces.picture(faces.sample(1)), torch.ones((), requires_grad=True)
    (gain * picture.clamp_(0, 1)).mean().backward()
    assert gain.grad == pytest.approx(float(picture.mean()))


def test_a_sample_is_the_same_at_one_variety_and_among_several(faces):
    varieties = [0, 0.5, 1.5]
    for variety, face in zip(varieties, faces.at_varieties(4, 2, varieties), strict=True):
        alone = faces.sample(4, 2, variety)
        assert torch.allclose(face.shape, alone.shape, atol=1e-5)
        assert torch.allclose(face.appearance, alone.appearance, atol=1e-3)


def test_saving_and_loading_keeps_the_picture_and_the_credits(faces, tmp_path):
    model_file.save(faces, tmp_path / "copy.safetensors")
    copy = gagan.load(tmp_path / "copy.safetensors", "cpu")
    assert copy.render(copy.sample(4)) == faces.render(faces.sample(4))
    assert "FFHQ" in copy.about["credits"]


def test_loading_and_sampling_leave_the_callers_random_state():
    before = torch.get_rng_state()
    gagan.load(device="cpu").sample(2)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_pickle_is_refused_and_not_run(tmp_path):
    class Touches:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "model.pt").write_bytes(pickle.dumps(Touches()))
    with pytest.raises(InputError, match="not a GAGAN model"):
        gagan.load(tmp_path / "model.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda header, tensors: header.update(version=99), "newer GAGAN"),
        (lambda header, tensors: header.update(format="other"), "not a GAGAN model"),
        (lambda header, tensors: header["architecture"].update(width=1e6), "at architecture"),
        (lambda header, tensors: header["framing"].update(extent="wide"), "at framing.extent"),
        (lambda header, tensors: header["about"].update(lineage="x" * 65), "lineage"),
        (lambda header, tensors: tensors.update({"prior.enter.weight": torch.zeros(10**5, 0)}), "damaged"),
        (lambda header, tensors: tensors["shape_model.deviations"].zero_(), "damaged"),
        (lambda header, tensors: tensors.pop("mesh.ring"), "damaged"),
        (lambda header, tensors: tensors.update({"prior.factor": torch.eye(2)}), "damaged"),
        (lambda header, tensors: tensors["generator.seed.bias"].fill_(torch.nan), "damaged"),
        (lambda header, tensors: tensors.update(padding=torch.zeros(2**22)), "16 MiB"),
    ],
)
def test_a_bad_model_file_is_refused_with_its_cause(toy_run, tmp_path, damage, message):
    header, tensors = MODEL_FORMAT.read_tensors(toy_run.model_file)
    header = json.loads(MODEL_FORMAT.dumps(header))
    damage(header, tensors)
    save_file(tensors, tmp_path / "bad.safetensors", {"gagan": json.dumps(header)})
    with pytest.raises(InputError, match=message):
        gagan.load(tmp_path / "bad.safetensors")


def test_another_markup_has_components_only(kites):
    assert list(kites.controls(kites.sample())) == [f"shape{k}" for k in range(1, 15)] + [
        f"appearance{k}" for k in range(1, 5)
    ]
    with pytest.raises(InputError, match="no control 'smile'"):
        kites.edit(kites.sample(), smile=1)


def test_components_count_from_one_and_are_the_normalised_parameters(faces):
    face = faces.sample()
    edited = faces.edit(face, shape3=2, appearance7=-1)
    assert torch.allclose(
        faces.shapes.encode(edited.shape) - faces.shapes.encode(face.shape), 2 * torch.eye(50)[2], atol=1e-3
    )
    assert (edited.appearance - face.appearance).nonzero().tolist() == [[6]]
    assert faces.controls(edited)["shape3"] == pytest.approx(
        float(faces.shapes.encode(edited.shape)[2]), abs=1e-4
    )
