"""Redraws the pictures in docs/: a sample sheet, the controls, a screenshot and the editor at work."""

import io
import math
from pathlib import Path

from PIL import Image, ImageDraw
from playwright.sync_api import Page

import gagan
from benchmarks.browser import Server, chromium, landmark, open_editor
from benchmarks.editor import WINDOW
from gagan.data.photos import contact_sheet
from gagan.editing.gallery import starting_seeds

DOCS = Path(__file__).parent.parent / "docs"
FILMED, FILM_SIZE = (8, 44, 1006, 657), (830, 510)


def film_drag(page: Page, path: list[tuple[float, float]]) -> list[Image.Image]:
    """A screenshot at each point of a drag. Screenshots lack the pointer, so it is drawn in."""
    shots = []
    page.mouse.move(*path[0])
    page.mouse.down()
    for place in path[1:]:
        page.mouse.move(*place)
        page.wait_for_timeout(120)
        shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        ImageDraw.Draw(shot).circle(place, 15, outline="#f59e0b", width=4)
        shots.append(shot.resize(FILM_SIZE, Image.Resampling.LANCZOS, FILMED))
    page.mouse.up()
    return shots


def swing(
    start: tuple[float, float], x: float, y: float, turns: float, steps: int
) -> list[tuple[float, float]]:
    shares = [math.sin(2 * math.pi * turns * step / steps) for step in range(steps + 1)]
    return [(start[0] + share * x, start[1] + share * y) for share in shares]


def main() -> None:
    model = gagan.load()
    contact_sheet([model.render(model.sample(0, index)) for index in range(64)], 8).save(
        DOCS / "samples.jpg", quality=92
    )
    cats = gagan.load("cats")
    contact_sheet([cats.render(cats.sample(0, index)) for index in range(24)], 8).save(
        DOCS / "cats.jpg", quality=92
    )
    faces = [
        model.edit(model.sample(starting_seeds(model, 1)[0]), **{name: amount})
        for amount in (-2.5, 0, 2.5)
        for name in model.traits
    ]
    contact_sheet([model.render(face) for face in faces], len(model.traits)).save(
        DOCS / "controls.jpg", quality=92
    )

    with Server() as server, chromium() as browser:
        page = open_editor(browser.new_page(viewport=WINDOW), server.url)
        page.wait_for_timeout(2000)
        page.screenshot(path=DOCS / "editor.jpg", quality=90)
        shots = film_drag(page, swing(landmark(page, 30), 70, 0, 1, 24))
        shots += film_drag(page, swing(landmark(page, 54), 26, -20, 0.25, 8))
        track = page.locator("#slider-mouth").bounding_box()
        assert track
        thumb = track["x"] + track["width"] * (0.5 + float(page.input_value("#slider-mouth")) / 6)
        shots += film_drag(page, swing((thumb, track["y"] + track["height"] / 2), -55, 0, 0.5, 12))
        shots += film_drag(page, swing(landmark(page, 54), -26, 20, 0.25, 8))
    shots[0].save(
        DOCS / "editor.webp", save_all=True, append_images=shots[1:], duration=90, loop=0, quality=75
    )


if __name__ == "__main__":
    main()
