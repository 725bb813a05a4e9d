"""Photos in a real browser."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from gagan.data.pts import format_pts, read_pts
from gagan.editing.edit import read_edit
from gagan.finding.faces import find_faces
from gagan.finding.landmarker import Landmarker
from tests.demo.hands import button, picture, pull, save, slider
from tests.portrait import encoded, portrait


def upload(page, content, name="<i>mé & co.heic"):
    page.locator("#photo-file").set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def changing(page, action):
    before = picture(page)
    action()
    expect(page.locator("#face")).not_to_have_attribute("src", before)


def saved_face(page, faces, folder):
    return read_edit(faces, save(page, "edit", folder)).face


def test_an_upload_transfers_its_shape_and_strength_and_corrections_redo_it(page, faces, tmp_path):
    start = saved_face(page, faces, tmp_path)
    changing(page, lambda: upload(page, encoded(portrait(), "heif")))
    whole = saved_face(page, faces, tmp_path)
    assert np.allclose(whole.shape, faces.framing.place(find_faces(portrait(), Landmarker())[0]), atol=0.02)
    assert np.array_equal(whole.appearance, start.appearance)

    changing(page, lambda: slider(page, "Strength").fill("0.5"))
    assert np.allclose(saved_face(page, faces, tmp_path).shape, (start.shape + whole.shape) / 2, atol=1e-4)
    box = page.locator("#photo-points circle").nth(30).bounding_box()
    pull(page, (box["x"] + 2, box["y"] + 2), (20, 0))
    assert saved_face(page, faces, tmp_path).shape[30, 0] > (start.shape + whole.shape)[30, 0] / 2 + 0.02
    button(page, "Undo").click()
    assert np.array_equal(saved_face(page, faces, tmp_path).shape, start.shape)


def test_taking_the_appearance_keeps_the_shape(page, faces, tmp_path):
    changing(page, lambda: upload(page, encoded(portrait())))
    before = saved_face(page, faces, tmp_path)
    changing(page, button(page, "Take appearance").click)
    after = saved_face(page, faces, tmp_path)
    assert np.array_equal(after.shape, before.shape)
    assert (after.appearance - before.appearance).norm() > 3


def test_the_photo_is_edited_live_saved_at_its_own_size_and_reopened(visit, server_scratch, tmp_path):
    page, photo = visit(), portrait().resize((900, 900))
    changing(page, lambda: upload(page, encoded(photo)))
    changing(page, button(page, "Edit photo").click)
    assert np.abs(np.asarray(Image.open(save(page, "picture", tmp_path)), int) - photo).mean() < 0.01
    broad = read_pts(save(page, "landmarks", tmp_path))

    changing(page, lambda: slider(page, "Smile").fill("-2"))
    changed = np.abs(np.asarray(Image.open(save(page, "picture", tmp_path)), int) - photo).max(-1)
    narrow = read_pts(save(page, "landmarks", tmp_path))
    assert changed[400:520, 380:520].mean() > 10
    assert not changed[-60:].any()
    assert (narrow[54] - narrow[48]).norm() < 0.9 * (broad[54] - broad[48]).norm()

    other = visit()
    other.locator("#edit-file").set_input_files(save(page, "edit", tmp_path))
    expect(other.locator("#face")).to_have_attribute("src", picture(page))
    upload(other, encoded(photo))
    expect(other.locator("#photo-details")).to_be_visible()
    assert np.array_equal(
        np.abs(np.asarray(Image.open(save(other, "picture", tmp_path)), int) - photo).max(-1), changed
    )
    assert not [path for path in server_scratch.rglob("*") if path.is_file()]


def test_the_largest_face_is_taken_and_another_can_be_picked(page):
    group = Image.new("RGB", (720, 432))
    group.paste(portrait().transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    group.paste(portrait().resize((432, 432)), (288, 0))
    changing(page, lambda: upload(page, encoded(group)))
    assert float(page.locator("#photo-points circle").first.get_attribute("cx")) > 288
    changing(page, button(page, "Face 2").click)
    assert float(page.locator("#photo-points circle").first.get_attribute("cx")) < 288


def test_without_a_face_the_shape_is_placed_by_hand(page):
    upload(page, encoded(Image.new("RGB", (300, 200), "teal")))
    expect(page.get_by_text("No face was found.")).to_be_visible()
    button(page, "Place it by hand").click()
    slider(page, "Angle").fill("12")
    changing(page, button(page, "Take shape").click)
    assert float(slider(page, "Tilt").input_value()) > 1.5


def test_a_bad_file_leaves_the_edit_and_a_pts_file_stands_for_a_photo(page, faces):
    before = picture(page)
    upload(page, b"")
    expect(page.get_by_role("alert")).to_have_text("<i>mé & co.heic is empty, damaged or not a picture.")
    assert picture(page) == before
    turned = faces.edit(faces.sample(), turn=2 - faces.controls(faces.sample())["turn"])
    changing(page, lambda: upload(page, format_pts(faces.landmarks(turned)).encode(), "A.PTS"))
    assert float(slider(page, "Turn").input_value()) == pytest.approx(2, abs=0.3)


def test_a_photo_comes_from_the_clipboard_and_from_the_webcam(visit):
    page = visit(permissions=["clipboard-read", "clipboard-write", "camera"])
    copy = """async (url) => {
        const picture = await (await fetch(url)).blob();
        await navigator.clipboard.write([new ClipboardItem({"image/png": picture})]);
    }"""
    page.evaluate(copy, "data:image/png;base64," + base64.b64encode(encoded(portrait())).decode())
    changing(page, lambda: page.keyboard.press("Control+V"))
    button(page, "Webcam").click()
    button(page, "Take photo").click()
    expect(page.get_by_text("No face was found.")).to_be_visible()  # Chromium's stand-in camera shows none.
    shown = base64.b64decode(page.locator("#photo-image image").get_attribute("href").partition(",")[2])
    assert np.asarray(Image.open(io.BytesIO(shown)))[..., 1].mean() > 50
    assert page.evaluate("document.querySelector('video').srcObject.active") is False
