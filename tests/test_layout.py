import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# From the top down, as in docs/architecture.md.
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
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for top, *rest in (f"{start}{alias.name}".split(".") for alias in node.names):
                if top in ("gagan", "demo") and rest:
                    yield rest[0] if top == "gagan" else top


def part_of(path):
    return path.with_suffix("").parts[1] if path.parts[0] == "gagan" else "demo"


def test_every_part_has_its_layer():
    assert set(map(part_of, SOURCES)) == set(DEPTH)


@pytest.mark.parametrize("part", sorted(DEPTH))
def test_imports_point_down(part):
    upward = [
        (str(path), used)
        for path in SOURCES
        if part_of(path) == part
        for used in imported_parts(path)
        if used != part and DEPTH[used] <= DEPTH[part]
    ]
    assert upward == []
