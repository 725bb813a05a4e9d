import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# From the top down, as in docs/method.md.
LAYERS = [
    {"__init__", "__main__"},
    {"cli"},
    {"demo"},
    {"training", "evaluation"},
    {"preparing", "editing"},
    {"finding"},
    {"model_file"},
    {"model"},
    {"networks", "data"},
    {"geometry"},
    {"checking", "files", "hardware", "progress"},
    {"errors", "defaults"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
SOURCES = sorted(path.relative_to(ROOT) for top in ("gagan", "demo") for path in (ROOT / top).rglob("*.py"))


def imported_parts(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.split(".")[0] == "gagan":
            yield from (f"{node.module}.{alias.name}".split(".")[1] for alias in node.names)


@pytest.mark.parametrize("part", sorted(DEPTH))
def test_imports_point_down(part):
    own = [
        path
        for path in SOURCES
        if part == (path.with_suffix("").parts[1] if path.parts[0] == "gagan" else "demo")
    ]
    assert own
    upward = [
        (str(path), used)
        for path in own
        for used in imported_parts(path)
        if used != part and DEPTH[used] <= DEPTH[part]
    ]
    assert upward == []


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"][
        "packages"
    ]
    assert {".".join(path.parent.parts) for path in SOURCES} - {"demo"} <= set(listed)
