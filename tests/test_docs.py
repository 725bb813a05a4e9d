import re
import shlex
from dataclasses import fields
from pathlib import Path

import click
import pytest
import torch

from examples import any_gan
from gagan.cli import gagan
from gagan.training.settings import PRESETS, Settings
from tests.toy import toy_shapes

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "checkpoints" / "README.md"]
TEXTS = {page.resolve(): page.read_text(encoding="utf-8") for page in PAGES}


def blocks(language):
    return [
        block for text in TEXTS.values() for block in re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)
    ]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", TEXTS[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        ((page.parent / path).resolve() if path else page, anchor)
        for page, text in TEXTS.items()
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text)
    ]
    assert len(links) > 30
    assert [
        (to, anchor) for to, anchor in links if not to.exists() or (anchor and anchor not in anchors(to))
    ] == []


def test_commands_use_options_that_exist():
    lines = "".join(blocks("sh")).replace("\\\n", "").splitlines()
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("gagan ")]
    for _, name, *arguments in commands:
        gagan.commands[name].make_parser(click.Context(gagan.commands[name])).parse_args(arguments)
    assert {name for _, name, *_ in commands} == set(gagan.commands)


@pytest.mark.parametrize("example", blocks("python"), ids=lambda example: example.splitlines()[-1][:30])
def test_python_examples_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator, _ = any_gan.networks(14 + any_gan.NOISE)
    readers_own = {
        **dict.fromkeys(("shapes", "wanted_shapes"), toy_shapes(2)),
        "gagan": __import__("gagan"),
        "all_shapes": toy_shapes(50),
        "pictures": torch.zeros(2, 3, 32, 32),
        "noise": torch.zeros(2, any_gan.NOISE),
        "generator": generator,
        "discriminator": torch.nn.Conv2d(3, 1, 1),
        "adversarial_loss": torch.mean,
    }
    exec(example, readers_own)
    assert Path("face.png").exists() or readers_own["pictures"].requires_grad


def test_every_setting_and_preset_is_explained():
    text = TEXTS[(ROOT / "docs" / "training.md").resolve()]
    assert [
        name for name in (*PRESETS, *(each.name for each in fields(Settings))) if f"`{name}`" not in text
    ] == []
