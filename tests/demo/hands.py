"""What a person does in the page."""

import numpy as np
from playwright.sync_api import expect

from benchmarks.browser import landmark

expect.set_options(timeout=30_000)


def picture(page):
    return page.locator("#face").get_attribute("src")


def slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def save(page, what, folder):
    with page.expect_download() as download:
        button(page, f"Save {what}").click()
    download.value.save_as(folder / download.value.suggested_filename)
    return folder / download.value.suggested_filename


def pull(page, start, by):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + by[0], start[1] + by[1], steps=12)
    page.mouse.up()


def pull_landmark(page, point, by):
    start = landmark(page, point)
    pull(page, start, by)
    wait_for_landmark(page, point, np.add(start, by))


def wait_for_landmark(page, point, place):
    script = """([point, x, y]) => {
        const box = document.querySelectorAll('#points circle')[point].getBoundingClientRect();
        return Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y) < 0.7;
    }"""
    page.wait_for_function(script, arg=[point, *map(float, place)])
