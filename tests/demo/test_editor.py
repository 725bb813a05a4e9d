"""The editor in a real browser."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browser import landmark
from gagan.data.pts import read_pts
from gagan.editing.edit import read_edit
from tests.demo.hands import button, picture, pull_landmark, save, slider, wait_for_landmark

CORNER, OTHER_CORNER = 54, 48


def test_the_picture_follows_a_slider_while_it_is_held_and_ends_on_its_last_position(page, faces, tmp_path):
    before, box = picture(page), slider(page, "Smile").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + box["height"] / 2)
    page.mouse.down()
    expect(page.locator("#face")).not_to_have_attribute("src", before)
    page.mouse.move(box["x"] + box["width"] + 20, box["y"], steps=60)
    page.mouse.up()
    face = read_edit(faces, save(page, "edit", tmp_path)).face
    assert faces.controls(face)["smile"] == pytest.approx(3, abs=0.01)
    assert int(page.locator("#face").get_attribute("data-frames")) >= 3
    shown = np.array([landmark(page, point) for point in (OTHER_CORNER, CORNER)])
    stage = page.locator("#face").bounding_box()
    expected = faces.drawn_shape(face)[[OTHER_CORNER, CORNER]].numpy() * stage["width"] + [
        stage["x"],
        stage["y"],
    ]
    assert np.allclose(shown, expected, atol=0.7)


def test_every_component_has_a_labelled_slider_and_a_preview(page):
    assert page.locator("input[type=range][id^=slider-]").count() == 7 + 1 + 50 + 128
    page.get_by_text("124 more").click()
    before = picture(page)
    slider(page, "Appearance 128").fill("3")
    expect(page.locator("#face")).not_to_have_attribute("src", before)
    expect(page.locator("[data-control=appearance128] img[src^='data:']")).to_have_count(2)


def test_dragging_a_mouth_corner_moves_the_smile_slider_and_is_one_step_of_history(page):
    before, smile = picture(page), float(slider(page, "Smile").input_value())
    pull_landmark(page, CORNER, (14, -12))
    after = picture(page)
    assert float(slider(page, "Smile").input_value()) > smile + 0.5
    button(page, "Undo").click()
    expect(page.locator("#face")).to_have_attribute("src", before)
    expect(button(page, "Undo")).to_be_disabled()
    assert float(slider(page, "Smile").input_value()) == smile
    page.keyboard.press("Control+Shift+Z")
    expect(page.locator("#face")).to_have_attribute("src", after)
    button(page, "Reset").click()
    expect(page.locator("#face")).to_have_attribute("src", before)


def test_a_pinned_landmark_stays_and_a_released_one_follows(page):
    place = landmark(page, OTHER_CORNER)
    page.mouse.dblclick(*place)
    expect(page.locator(".pinned")).to_have_count(1)
    pull_landmark(page, CORNER, (14, -14))
    assert landmark(page, OTHER_CORNER) == pytest.approx(place, abs=0.2)
    button(page, "Unpin all").click()
    pull_landmark(page, CORNER, (-14, 14))
    assert landmark(page, OTHER_CORNER) != pytest.approx(place, abs=2)


def test_the_keyboard_nudges_and_pins_and_free_mode_moves_nothing_else(page):
    page.get_by_label("Free").check()
    (x, y), other = landmark(page, CORNER), landmark(page, CORNER - 1)
    button(page, f"Landmark {CORNER}").focus()
    for key in (".", "ArrowRight", "ArrowRight", "Shift+ArrowUp", "p"):
        page.keyboard.press(key)
    pixel = page.locator("#face").bounding_box()["width"] / 128
    wait_for_landmark(page, CORNER, (x + 2 * pixel, y - 4 * pixel))
    expect(button(page, f"Landmark {CORNER + 1}")).to_have_attribute("aria-pressed", "true")
    assert landmark(page, CORNER - 1) == pytest.approx(other, abs=0.2)


def test_a_finger_drags_at_phone_width(visit):
    page = visit(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    (x, y), screen = landmark(page, 30), page.context.new_cdp_session(page)
    for kind, shift in (("touchStart", 0), ("touchMove", 10), ("touchMove", 25)):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x + shift, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    wait_for_landmark(page, 30, (x + 25, y))


def test_a_saved_edit_opens_to_the_same_face_in_a_tab_that_was_not_disturbed(visit, faces, tmp_path):
    first, second = visit(), visit()
    untouched = picture(second)
    button(first, "New face").click()
    expect(first.locator("#face")).not_to_have_attribute("src", untouched)
    first.get_by_label("Free").check()
    pull_landmark(first, 8, (10, 10))
    edit, png, pts = (save(first, what, tmp_path) for what in ("edit", "picture", "landmarks"))
    face = read_edit(faces, edit).face
    assert np.abs(np.asarray(Image.open(png), int) - np.asarray(faces.render(face))).max() <= 1
    assert np.allclose(read_pts(pts), faces.landmarks(face), atol=1e-3)

    (tmp_path / "<b>bad.json").write_text("{}")
    second.locator("#edit-file").set_input_files(tmp_path / "<b>bad.json")
    expect(second.get_by_role("alert")).to_have_text("<b>bad.json is not a GAGAN edit.")
    assert picture(second) == untouched
    second.locator("#edit-file").set_input_files(edit)
    expect(second.locator("#face")).to_have_attribute("src", picture(first))


def test_the_page_is_built_from_the_chosen_model(page):
    page.get_by_label("Model").select_option("kites")
    expect(page.locator("#points circle")).to_have_count(7)
    assert page.locator("input[type=range][id^=slider-]").count() == 1 + 14 + 4
    pull_landmark(page, 6, (20, 10))
    for _ in range(2):
        button(page, "Undo").click()
    expect(page.locator("#points circle")).to_have_count(68)


def test_the_bundled_cats_follow_a_drag(page):
    page.get_by_label("Model").select_option("cats")
    expect(page.locator("#points circle")).to_have_count(9)
    before = picture(page)
    pull_landmark(page, 4, (-25, 30))
    assert picture(page) != before


def test_the_method_is_on_show(page):
    page.get_by_label("Mesh").check()
    assert page.locator("#mesh").get_attribute("d").count("Z") > 100
    page.get_by_label("Canonical view").check()
    expect(page.locator("#canonical")).to_be_visible()
    assert page.locator("#plausibility").evaluate("meter => meter.value") > 0.2
    page.get_by_label("Free").check()
    pull_landmark(page, 30, (120, 0))
    expect(page.locator("#plausibility-text")).to_contain_text("stranger")
    button(page, "Figures").click()
    expect(page.locator("#figures img[src^='data:']")).to_have_count(2)


def test_sweeps_and_morphs_are_saved(page, tmp_path):
    for _ in range(2):
        button(page, "New face").click()
        save(page, "edit", tmp_path)
    button(page, "Animate").click()
    for kind, encoding in (("Sweep", "gif"), ("Morph", "webp")):
        page.get_by_label("Format").select_option(encoding)
        button(page, kind).click()
        expect(page.locator("#download-animation")).to_have_attribute("download", f"face.{encoding}")
        with page.expect_download() as download:
            page.get_by_text("Save animation").click()
        with Image.open(download.value.path()) as animation:
            assert animation.format.lower() == encoding
            assert animation.n_frames > 40


def test_the_main_controls_fit_a_small_laptop(page):
    assert page.evaluate("document.documentElement.scrollHeight") <= 768
    for control in (
        page.locator("#face"),
        slider(page, "Brows"),
        slider(page, "Variety"),
        button(page, "Figures"),
    ):
        expect(control).to_be_in_viewport(ratio=1)


def test_the_page_says_when_the_server_is_away_and_carries_on_when_it_is_back(page, server):
    before = picture(page)
    with server.away():
        slider(page, "Turn").fill("2")
        expect(page.get_by_role("alert")).to_contain_text("not answering")
    expect(page.locator("#face")).not_to_have_attribute("src", before)
    expect(page.locator("#notice")).to_be_hidden()
    assert slider(page, "Turn").input_value() == "2"
