from pathlib import Path

import pytest
import torch

from gagan import InputError
from gagan.files import Format, replacing
from gagan.training.run import Run

THING = Format("thing", version=1)


def test_a_file_that_is_replaced_as_it_is_read_comes_whole(tmp_path, monkeypatch):
    """As the editor may open a run's model at the moment of a checkpoint."""
    path, map_file = tmp_path / "a.safetensors", torch.UntypedStorage.from_file
    THING.write_tensors(path, {"step": 1}, {"a": torch.ones(4)})

    def after_a_checkpoint(*arguments, **options):
        THING.write_tensors(path, {"step": 1000}, {"a": torch.zeros(4)})
        return map_file(*arguments, **options)

    monkeypatch.setattr(torch.UntypedStorage, "from_file", after_a_checkpoint)
    header, tensors = THING.read_tensors(path)
    assert (header, tensors["a"].tolist()) == ({"step": 1}, [1] * 4)


@pytest.mark.parametrize("kind", [torch.bfloat16, torch.float8_e4m3fn])
def test_a_kind_of_number_that_is_never_stored_is_refused(kind, tmp_path):
    THING.write_tensors(tmp_path / "a", {}, {"a": torch.ones(4).to(kind)})
    with pytest.raises(InputError, match="damaged"):
        THING.read_tensors(tmp_path / "a")


def test_a_file_that_is_briefly_held_open_is_still_replaced(tmp_path, monkeypatch):
    """As on Windows."""
    refusals, replace = [PermissionError()] * 2, Path.replace

    def held(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(Path, "replace", held)
    with replacing(tmp_path / "a.txt") as scratch:
        scratch.write_text("new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "new")]


def test_a_power_cut_costs_only_the_line_of_metrics_that_it_hit(tmp_path):
    run = Run(tmp_path)
    run.metrics_file.write_bytes(b'{"step": 25, "lap": 2}\n\0\0\0\0\0: 50}\n{"step": 75, "lap": 1}\n{"st')
    assert run.curves() == {"lap": [(25, 2), (75, 1)]}
