# ruff: noqa: F811  (fixtures are imported by name)
import re

import httpx
import pytest
from browser import browser, page  # noqa: F401
from PIL import Image
from playwright.sync_api import expect
from serving import couple, encoded, held_method, release, running, small_gallery, wait_until  # noqa: F401

import facesketch
from facesketch.web.studio import Studio

expect.set_options(timeout=60_000)

_HAND_OVER = """([kind, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "given.jpg"));
    document.body.dispatchEvent(kind === "drop"
        ? new DragEvent("drop", {dataTransfer: data, bubbles: true})
        : new ClipboardEvent("paste", {clipboardData: data, bubbles: true}));
}"""


@pytest.fixture(scope="module")
def url(tmp_path_factory, astronaut):
    with running(Studio(), [small_gallery(tmp_path_factory.mktemp("gallery"), astronaut)]) as address:
        yield address


@pytest.fixture
def opened(page, url):
    """The page, set to draw small, and without the welcome's own drawing."""
    page.route("**/sample.jpg", lambda route: route.abort())
    page.goto(url)
    page.locator("#field-size").evaluate("field => field.value = 120")
    return page


def pick(page, content, name="me.png"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=re.compile("Choose a|New photo")).click()
    chooser.value.set_files({"name": name, "mimeType": "image/png", "buffer": content})


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    return download.value.suggested_filename, Image.open(download.value.path())


def test_a_keyboard_alone_draws_the_sample_and_nothing_comes_from_elsewhere(page, url):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(url)
    expect(page.locator("#sample-sketch")).to_be_visible()
    for _ in range(7):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Download")).to_be_enabled()
    photo, sketch = (
        page.get_by_alt_text(name, exact=True).bounding_box() for name in ("Your photo", "The sketch")
    )
    assert photo["x"] + photo["width"] < sketch["x"]
    page.keyboard.press("ArrowRight")
    for key in ["Tab"] * 4 + ["Home"]:
        page.keyboard.press(key)
    expect(page.locator(".after")).to_have_css("clip-path", re.compile(r"0%\)"))
    assert page.locator("#stage").evaluate("stage => stage.style.getPropertyValue('--split')") == "0%"
    assert all(address.startswith((url, "blob:", "data:")) for address in asked)


def test_the_download_is_the_librarys_sketch_for_the_chosen_face_style_and_options(opened, astronaut):
    photo = encoded(couple(astronaut))
    pick(opened, photo, "us two.png")
    expect(opened.get_by_role("radio", name="Face 2")).to_be_checked()
    expect(opened.locator("#styles img[src]")).to_have_count(4)
    opened.get_by_role("radio", name="Face 1").check()
    opened.get_by_role("radio", name="bold").check()
    opened.get_by_label("darkness").fill("1.5")
    name, sketch = downloaded(opened)
    assert name == "us two.sketch.png"
    assert sketch.tobytes() == facesketch.draw(photo, "bold", face="1", darkness=1.5, size=120).tobytes()
    opened.get_by_role("radio", name="All").check()
    expect(opened.get_by_role("radio", name="photo", exact=True)).to_be_checked()
    assert downloaded(opened)[1].size == (200, 120)


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_a_photo_can_be_dropped_or_pasted_and_fits_a_phone(opened, astronaut, kind):
    opened.set_viewport_size({"width": 340, "height": 700})
    opened.evaluate(_HAND_OVER, [kind, list(encoded(astronaut, "JPEG"))])
    assert downloaded(opened)[0] == "given.sketch.png"
    assert opened.evaluate("document.documentElement.scrollWidth") <= 340


def test_the_cameras_picture_is_sent(opened):
    opened.get_by_role("button", name="Take a photo").click()
    opened.get_by_role("button", name="Take the photo").click()
    expect(opened.get_by_role("alert")).to_have_text("Cannot draw camera.jpg: no face was found.")


def test_a_problem_is_said_plainly_with_the_name_as_text(opened):
    pick(opened, b"words", "<i>x.png")
    reason = "Cannot draw <i>x.png: the file is not a picture in a known format."
    expect(opened.get_by_role("alert")).to_have_text(reason)
    expect(opened.get_by_role("button", name="Download")).to_be_disabled()
    opened.route("**/api/draw/live", lambda route: route.abort())
    opened.get_by_role("button", name="Draw again").click()
    expect(opened.get_by_role("alert")).to_contain_text("cannot be reached")


def test_a_slow_method_shows_its_progress_and_can_be_cancelled(opened, url, astronaut, release):
    pick(opened, encoded(astronaut))
    opened.get_by_label("Method", exact=True).select_option("held")
    expect(opened.get_by_role("progressbar")).to_have_attribute("value", "0.5")
    expect(opened.locator("#sketch")).to_have_attribute("src", re.compile("^data:image/jpeg"))
    opened.get_by_role("button", name="Cancel").click()
    wait_until(lambda: httpx.get(f"{url}/api/health", trust_env=False).json()["requests"] == 0)
    release()
    opened.get_by_text("More settings").click()
    opened.get_by_label("shade").fill("30")
    opened.keyboard.press("Tab")
    assert downloaded(opened)[1].getextrema() == (30, 30)


def test_methods_are_compared_and_one_is_taken(opened, astronaut, release):
    release()
    pick(opened, encoded(astronaut))
    opened.get_by_role("radio", name="bold").check()
    opened.get_by_role("radio", name="Compare methods").check()
    for method in "network", "held":
        opened.get_by_role("checkbox", name=method).check()
        expect(opened.get_by_alt_text(f"Drawn by {method}")).to_have_attribute("src", re.compile("image/png"))
    opened.get_by_role("button", name="Use held").click()
    assert downloaded(opened)[1].getextrema() == (10, 10)


def test_a_sketch_searches_the_gallery(opened, astronaut):
    opened.get_by_role("link", name="Search").click()
    expect(opened.get_by_role("button", name="Choose a sketch")).to_be_visible()
    pick(opened, encoded(astronaut))
    expect(opened.locator("#matches b")).to_have_text(["1. <b>her.png", "2. dim.png"])


def test_the_eyes_of_a_sketch_with_no_face_found_are_pointed_out(opened, astronaut, monkeypatch):
    monkeypatch.setattr("facesketch.face.portrait.find_faces", lambda photo: [])
    opened.get_by_role("link", name="Search").click()
    expect(opened.get_by_role("button", name="Choose a sketch")).to_be_visible()
    pick(opened, encoded(astronaut[:400], "TIFF"), "scan.tif")  # which the browser itself cannot show
    expect(opened.get_by_text("No face was found.")).to_be_visible()
    opened.get_by_role("button", name="Search with these eyes").click()
    expect(opened.get_by_text("There is no face around these eyes.")).to_be_visible()
    zoom = opened.locator("#eyes").bounding_box()["width"] / 512
    for x, y in (204, 101), (246, 135):
        opened.locator("#eyes").click(position={"x": x * zoom, "y": y * zoom})
    for _ in range(2):
        opened.get_by_role("button", name="The other eye").press("Shift+ArrowUp")
    opened.get_by_role("button", name="Search with these eyes").click()
    expect(opened.locator("#matches b").first).to_have_text("1. <b>her.png")


def test_on_a_phone_the_sketch_stays_in_sight_of_the_controls(opened, astronaut):
    opened.set_viewport_size({"width": 390, "height": 760})
    pick(opened, encoded(astronaut))
    opened.get_by_text("More settings").click()
    expect(opened.locator("#stage")).to_be_in_viewport(ratio=0.99)


def test_the_api_page_lists_endpoints_and_fields(page, url):
    page.goto(f"{url}/docs")
    draw = page.locator("section", has=page.get_by_role("heading", name="POST /api/draw", exact=True))
    expect(draw).to_contain_text("portrait | photo")
