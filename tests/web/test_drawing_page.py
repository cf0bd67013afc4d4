# ruff: noqa: F811  (fixtures are imported by name)
import re

import numpy as np
import pytest
from browser import browser, button, downloaded, open_page, page, pick, radio  # noqa: F401
from playwright.sync_api import expect
from serving import (  # noqa: F401
    Held,
    connect,
    count_calls,
    couple,
    encoded,
    held_method,
    picture,
    release,
    running,
    wait_until,
)

import facesketch
from facesketch import Sketcher, Style
from facesketch.style.manifest import BUILTIN
from facesketch.web.app import create_app
from facesketch.web.cache import Cache
from facesketch.web.catalogue import Catalogue
from facesketch.web.limits import Limits

PHONE = {"width": 360, "height": 700}
_HAND_OVER = """([kind, bytes, target]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "given.jpg"));
    document.querySelector(target).dispatchEvent(kind === "drop"
        ? new DragEvent("drop", {dataTransfer: data, bubbles: true})
        : new ClipboardEvent("paste", {clipboardData: data, bubbles: true}));
}"""


@pytest.fixture(scope="module")
def url():
    """It lacks the extra for neural methods."""
    with (
        pytest.MonkeyPatch.context() as patch,
        running(create_app(Catalogue(), limits=Limits(faces=2))) as address,
    ):
        patch.setattr("facesketch.runtime.extras.installed", lambda extra: extra != "neural")
        yield address


@pytest.fixture
def opened(page, url):
    return open_page(page, url)


@pytest.fixture(scope="module")
def photo(astronaut):
    return encoded(astronaut[:300, 100:350])


def unfold(page, section):
    page.locator("summary", has_text=section).click()


def finished(page):
    """The photo and the sketch on the stage, once they are those of the present choices."""
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
    return [picture(page.locator(each).get_attribute("src")) for each in ("#photo", "#sketch")]


def choose_method(page, name):
    unfold(page, "Method")
    page.get_by_role("combobox", name="Method").select_option(name)


def test_a_keyboard_alone_draws_the_sample_and_nothing_comes_from_elsewhere(page, url):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(url)
    expect(page.locator("#sample-sketch")).to_be_visible()
    for key in ["Tab"] * 7 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".looks img[src]")).to_have_count(len(BUILTIN))
    photo, sketch = (page.locator(each).bounding_box() for each in ("#photo", "#sketch"))
    assert photo["x"] + photo["width"] < sketch["x"]
    for key in ["Tab", "ArrowRight", "Tab", "Tab", "Tab", "Home"]:
        page.keyboard.press(key)
    expect(page.locator(".after")).to_have_css("clip-path", re.compile(r" 0%\)"))
    assert all(address.startswith((url, "blob:", "data:")) for address in asked)


def test_a_download_at_once_is_the_librarys_sketch_for_all_that_was_chosen(opened, astronaut):
    both = encoded(couple(astronaut))
    pick(opened, both, "us two.png")
    expect(opened.get_by_label("Face 2")).to_be_checked()
    opened.get_by_label("Face 1").check()
    opened.get_by_label("Face 2").uncheck()
    radio(opened, "bold").check()
    for section in "Colour", "Strokes", "Size":
        unfold(opened, section)
    radio(opened, "Sepia").check()
    radio(opened, "Cream").check()
    opened.get_by_label("Darkness").fill("1.5")
    opened.get_by_label("Height").press_sequentially("120")
    name, content = downloaded(opened)
    chosen = {"face": 1, "darkness": 1.5, "size": 120, "colour": "sepia", "paper_colour": "cream"}
    assert name == "us two.sketch.png"
    assert picture(content).tobytes() == facesketch.draw(both, "bold", **chosen).tobytes()


def test_every_output_comes_from_one_drawing(opened, photo, monkeypatch):
    drawings = count_calls(monkeypatch, Sketcher, "sketch_portrait")
    pick(opened, photo)
    unfold(opened, "Colour")
    radio(opened, "Cut out").check()
    assert finished(opened)[1].mode == "RGBA"
    radio(opened, "Paper").check()
    button(opened, "Watch it being drawn").click()
    expect(opened.locator("#sketch")).to_have_attribute("src", re.compile("^data:image/webp"))
    files = {}
    for title in "Time-lapse", "SVG", "PDF":
        opened.get_by_label("Format").select_option(label=title)
        files.update([downloaded(opened)])
    assert picture(files["me.sketch.webp"]).n_frames > 10 and b"<svg" in files["me.sketch.svg"]
    assert re.search(rb"/MediaBox \[ 0 0 595\.\d+ 841\.\d+", files["me.sketch.pdf"])
    opened.get_by_label("The PDF’s paper").select_option("A5")
    button(opened, "Zoom in").click()
    expect(opened.get_by_alt_text("The print at full size")).to_have_js_property("width", 1748)
    assert len(drawings) == 1


def test_a_group_keeps_the_frame_chosen_before(opened, astronaut):
    pick(opened, encoded(couple(astronaut)))
    unfold(opened, "Frame")
    button(opened, "Everyone").click()
    expect(radio(opened, "Photo")).to_be_checked()
    assert finished(opened)[1].size == (1667, 1000)
    opened.get_by_label("Face 1").uncheck()
    expect(radio(opened, "Portrait")).to_be_checked()
    assert finished(opened)[1].size == (800, 1000)


def test_the_limit_of_faces_is_shown_first(opened, astronaut):
    pick(opened, encoded(np.hstack([astronaut[:300, 100:350]] * 3)))
    expect(opened.get_by_text("has 3 faces, and this server draws at most 2")).to_be_visible()
    expect(button(opened, "Everyone")).to_be_disabled()
    opened.locator(".faces input:not(:checked)").first.click()
    expect(opened.locator(".faces input:not(:checked)")).to_be_disabled()


def test_the_photo_is_read_once_and_sent_again_when_the_server_lets_it_go(opened, photo_file, monkeypatch):
    added = count_calls(monkeypatch, Cache, "put")
    pick(opened, [photo_file])
    before = finished(opened)[1]
    photo_file.unlink()
    cache, key, *_ = added[0]
    cache.forget(key)
    radio(opened, "bold").check()
    assert finished(opened)[1] != before
    kept = added[-1][1][:1]
    assert kept != key and cache.get(kept, object)
    pick(opened, b"words")
    wait_until(lambda: opened.wait_for_timeout(20) or not cache.get(kept, object))


def test_back_forward_and_reload_keep_the_work(opened, photo):
    pick(opened, photo)
    radio(opened, "bold").check()
    sketch = finished(opened)[1]
    opened.go_back()
    expect(button(opened, "Try a sample")).to_be_visible()
    opened.go_forward()
    assert finished(opened)[1] == sketch
    opened.get_by_role("link", name="API").click()
    draw = opened.locator("section", has=opened.get_by_role("heading", name="POST /api/draw", exact=True))
    expect(draw).to_contain_text("portrait | photo")
    for leave in opened.go_back, opened.reload:
        leave()
        assert finished(opened)[1] == sketch
        expect(radio(opened, "bold")).to_be_checked()


def test_the_mask_is_brushed_out(opened, photo):
    pick(opened, photo)
    unfold(opened, "Frame")
    radio(opened, "Photo").check()
    collar = np.s_[880:940, 300:500]
    assert np.asarray(finished(opened)[1])[collar].mean() < 245
    button(opened, "Mend the mask").click()
    radio(opened, "Brush out").check()
    opened.get_by_role("slider", name="Size").fill("1")
    box = opened.locator("#mask").bounding_box()
    for y in 0.8, 0.9, 0.98:
        opened.mouse.move(box["x"] + 2, box["y"] + y * box["height"])
        opened.mouse.down()
        opened.mouse.move(box["x"] + box["width"], box["y"] + y * box["height"])
        opened.mouse.up()
    button(opened, "Apply").click()
    mended = np.asarray(finished(opened)[1])
    assert mended[collar].mean() > 253 and mended[:500].mean() < 245


def test_dropped_drawings_make_a_style_to_draw_with_and_to_save(opened, photo, tmp_path):
    pick(opened, photo)
    drawing = encoded(np.asarray(finished(opened)[1].reduce(2)))
    opened.evaluate(_HAND_OVER, ["drop", list(b"words"), ".add"])
    expect(opened.get_by_role("alert")).to_contain_text("Cannot use given.jpg")
    expect(opened.locator(".looks :checked")).to_have_count(0)  # so that any look can be picked again
    opened.evaluate(_HAND_OVER, ["drop", list(drawing), ".add"])
    expect(radio(opened, "mine")).to_be_checked()
    name, content = downloaded(opened, "Save this style")
    (tmp_path / name).write_bytes(content)
    assert finished(opened)[1].tobytes() == facesketch.draw(photo, Style.load(tmp_path / name)).tobytes()


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_a_photo_can_be_dropped_or_pasted_and_fits_a_phone(opened, astronaut, kind):
    opened.set_viewport_size({"width": 340, "height": 700})
    opened.evaluate(_HAND_OVER, [kind, list(encoded(astronaut, "JPEG")), "body"])
    assert downloaded(opened)[0] == "given.sketch.png"
    assert opened.evaluate("document.documentElement.scrollWidth") <= 340


def test_the_cameras_picture_has_no_face_and_is_drawn_whole(opened):
    button(opened, "Take a photo").click()
    button(opened, "Take the photo").click()
    expect(opened.get_by_text("No face was found, so the whole picture is drawn.")).to_be_visible()
    assert finished(opened)[1].width > 1000


def test_a_problem_is_said_plainly_with_the_name_as_text(opened):
    pick(opened, b"words", "<i>x.png")
    reason = "Cannot use <i>x.png: the file is not a picture in a known format."
    expect(opened.get_by_role("alert")).to_have_text(reason)
    expect(button(opened, "Download")).to_be_disabled()
    opened.route("**/api/photos", lambda route: route.abort())
    button(opened, "Try again").click()
    expect(opened.get_by_role("alert")).to_contain_text("cannot be reached")


def test_on_a_phone_a_slow_method_shows_its_progress_and_can_be_cancelled(opened, url, photo, release):
    opened.set_viewport_size(PHONE)
    pick(opened, photo)
    radio(opened, "pencil").check()
    choose_method(opened, "held")
    expect(opened.get_by_role("option", name="neural (not installed)")).to_be_disabled()
    expect(opened.locator("#sketch")).to_have_attribute("src", re.compile("^data:image/jpeg"))
    assert 0 < float(opened.get_by_role("progressbar").get_attribute("value")) < 1
    for part in opened.locator("#stage"), opened.get_by_role("progressbar"), button(opened, "Cancel"):
        expect(part).to_be_in_viewport(ratio=0.99)
    button(opened, "Cancel").click()
    with connect(url) as client:
        wait_until(lambda: client.get("/api/health").json()["requests"] == 0)
    release()
    button(opened, "Try again").click()
    finished(opened)


def test_another_colour_and_a_download_wait_for_the_drawing_under_way(opened, photo, release, monkeypatch):
    drawings = count_calls(monkeypatch, Held, "tone")
    pick(opened, photo)
    choose_method(opened, "held")
    expect(opened.locator("#sketch")).to_have_attribute("src", re.compile("^data:image/jpeg"))
    unfold(opened, "Colour")
    radio(opened, "Cream").check()
    with opened.expect_download() as download:
        button(opened, "Download").click()
        release()
    assert picture(download.value.path().read_bytes()).tobytes() == finished(opened)[1].tobytes()
    assert len(drawings) == 1


def test_settings_act_and_a_control_that_would_not_is_disabled(opened, astronaut, release):
    release()
    pick(opened, encoded(astronaut[:250, 125:325]))
    unfold(opened, "Strokes")
    choose_method(opened, "held")
    opened.get_by_label("Aligned").check()
    opened.get_by_label("Shade").fill("30")
    expect(opened.get_by_label("Detail")).to_be_disabled()
    assert picture(downloaded(opened)[1]).getextrema() == (30, 30)


def test_a_comparison_marks_what_is_unfinished_and_keeps_its_methods(opened, photo, release):
    opened.set_viewport_size(PHONE)
    pick(opened, photo)
    radio(opened, "pencil").check()
    radio(opened, "Compare methods").check()
    ticked = opened.locator(".chips :checked + span")
    opened.get_by_role("checkbox", name="held").check()
    while (others := ticked.filter(has_not_text=re.compile("network|held"))).count():
        opened.get_by_role("checkbox", name=others.first.inner_text(), exact=True).uncheck()
    held = opened.locator(".card", has_text="held")
    expect(held).to_contain_text("Drawing…")
    expect(button(opened, "Cancel")).to_be_in_viewport()
    button(opened, "Cancel").click()
    expect(held).to_contain_text("Cancelled")
    release()
    radio(opened, "ink").check()
    expect(ticked).to_have_text(["held"])
    radio(opened, "pencil").check()
    expect(ticked).to_have_text(["network", "held"])
    drawn = opened.locator(".card[data-status=done]", has_text="held").locator("img").get_attribute("src")
    button(opened, "Use held").click()
    assert finished(opened)[1] == picture(drawn)


def test_the_photo_beside_the_sketch_is_its_own_after_changes_in_a_comparison(opened, photo, release):
    pick(opened, photo)
    radio(opened, "ink").check()
    before = finished(opened)
    unfold(opened, "Frame")
    radio(opened, "Compare methods").check()
    radio(opened, "Photo").check()
    expect(opened.locator(".card[data-status=done]").first).to_be_visible()
    radio(opened, "Portrait").check()
    radio(opened, "Side by side").check()
    assert [each.tobytes() for each in finished(opened)] == [each.tobytes() for each in before]
