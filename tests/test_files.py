from pathlib import Path

from gagan.files import replacing
from gagan.training.run import Run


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
