import sys

import pytest

import start

MAJOR, MINOR = sys.version_info[:2]


@pytest.mark.parametrize(
    ("line", "replaced"),
    [
        ("version = 3.11.7", True),
        (f"version = {MAJOR}.{MINOR}0.1", True),
        (f"version = {MAJOR}.{MINOR}.0", False),
        (f"version_info = {MAJOR}.{MINOR}", False),  # As uv writes it.
    ],
)
def test_only_an_environment_of_another_python_is_replaced(line, replaced, tmp_path, monkeypatch):
    monkeypatch.setattr(start, "ENVIRONMENT", tmp_path)
    (tmp_path / "pyvenv.cfg").write_text(f"home = /usr/bin\n{line}\n")
    assert start.is_for_another_python() == replaced


def test_a_folder_that_is_no_environment_is_not_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr(start, "ENVIRONMENT", tmp_path)
    assert not start.is_for_another_python()
