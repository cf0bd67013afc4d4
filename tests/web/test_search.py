# ruff: noqa: F811  (fixtures are imported by name)
import re

import numpy as np
import pytest
from browser import browser, button, downloaded, open_page, page, pick  # noqa: F401
from playwright.sync_api import expect
from serving import connect, encoded, fields_only, picture, running, small_gallery

from facesketch import web
from facesketch.web.app import create_app
from facesketch.web.catalogue import Catalogue


@pytest.fixture(scope="module")
def gallery(tmp_path_factory, astronaut):
    return small_gallery(tmp_path_factory.mktemp("gallery"), astronaut)


@pytest.fixture(scope="module")
def url(gallery):
    with running(create_app(Catalogue(), [gallery])) as address:
        yield address


@pytest.fixture
def client(url):
    with connect(url) as connected:
        yield connected


@pytest.fixture
def opened(page, url):
    return open_page(page, f"{url}/#search")


@pytest.fixture(scope="module")
def sketch(astronaut):
    return encoded(astronaut[:300, 100:350])


def test_a_server_with_a_gallery_has_a_token_on_loopback_too(gallery, monkeypatch):
    tokens = []
    monkeypatch.setattr("facesketch.runtime.process.keep_freed_memory", lambda: None)
    monkeypatch.setattr(
        web, "run", lambda app, host, port, announce, token, *rest, **named: tokens.append(token)
    )
    web.serve()
    web.serve(galleries=[gallery])
    assert tokens[0] is None and len(tokens[1]) >= 32


def test_a_gallery_is_searched_by_its_name(client, sketch):
    def search(**fields):
        return client.post("/api/gallery/search", files={"sketch": sketch}, data=fields)

    assert client.get("/api/galleries").json() == ["people"]
    first, second = search(gallery="people").json()["matches"]
    assert first["photo"].endswith("her.png")
    assert first["score"] > second["score"] and first["chance"] <= second["chance"]
    assert picture(first["thumbnail"]).format == "JPEG"
    assert len(search(top=1).json()["matches"]) == 1
    assert search(by_folder=True).json()["matches"][0]["person"].endswith("ann")
    assert search(gallery="people.gallery").status_code == search(top=0).status_code == 422


def test_given_eyes_reach_their_own_sketch_and_a_refusal_has_its_kind(client, sketch):
    def search(*eyes, count=1, **fields):
        files = [("sketch", sketch)] * count
        return client.post("/api/gallery/search", files=files, data={"eyes": eyes, **fields}).json()

    assert search("104,101,146,103")["matches"][0]["photo"].endswith("her.png")
    assert search("20,280,60,280")["kind"] == "NoFaceError"
    assert "X1,Y1,X2,Y2" in search("1,2,3")["detail"]
    found, given = search("", "20,280,60,280", count=2, insist=True)["boxes"]
    assert found[3] < 220 < given[1]
    assert "once for each" in search("20,280,60,280", count=2)["detail"]


def test_only_a_gallerys_own_photos_are_shown(client, gallery, photo_file):
    def show(path):
        return client.post("/api/gallery/photo", **fields_only(photo=path))

    assert show(gallery.parent / "bea/dim.png").json()["width"] == 512
    assert show(photo_file).json()["kind"] == "GalleryError"


def test_a_candidate_is_enlarged_with_its_face_marked_and_reported(opened, gallery, sketch):
    pick(opened, sketch, "<i>witness.png")
    expect(opened.locator("#matches b")).to_have_text(["1. <b>her.png", "2. dim.png"])
    expect(opened.locator("#matches li").first).to_contain_text("A stranger")
    button(opened, "Enlarge candidate 1").click()
    expect(opened.get_by_role("dialog")).to_contain_text(str(gallery.parent / "ann/<b>her.png"))
    marks = opened.get_by_role("img", name="The face that was compared")
    expect(marks).to_have_count(2)
    photo, mark = opened.get_by_alt_text("<b>her.png").bounding_box(), marks.last.bounding_box()
    middle = [
        (mark[at] + mark[side] / 2 - photo[at]) / photo[side]
        for at, side in [("x", "width"), ("y", "height")]
    ]
    assert np.array(middle) * 512 == pytest.approx((224, 118), abs=20)
    button(opened, "Next").click()
    expect(opened.get_by_role("dialog")).to_contain_text("dim.png")
    button(opened, "Close").click()
    name, report = downloaded(opened, "Case report")
    assert name == "case-report.html" and b"&lt;i&gt;witness.png" in report and b"dim.png" in report


def test_a_search_is_cancelled_and_tried_again(opened, sketch):
    opened.route("**/gallery/search", lambda route: None, times=1)  # it is never answered
    with opened.expect_request("**/gallery/search"):
        pick(opened, sketch)
    button(opened, "Cancel").click()
    opened.route("**/gallery/search", lambda route: route.abort(), times=1)
    button(opened, "Try again").click()
    expect(opened.get_by_role("alert")).to_contain_text("cannot be reached")
    button(opened, "Try again").click()
    expect(opened.locator("#matches li")).to_have_count(2)
    pick(opened, sketch, using="Add a sketch")
    expect(opened.get_by_alt_text(re.compile("The sketch"))).to_have_count(2)
    expect(opened.locator("#matches li")).to_have_count(2)


def test_the_eyes_of_a_sketch_with_no_face_found_are_pointed_out(opened, astronaut, monkeypatch):
    monkeypatch.setattr("facesketch.gallery.faces.find_faces", lambda *given, **named: [])
    pick(opened, encoded(astronaut[:400], "TIFF"), "scan.tif")  # which the browser itself cannot show
    expect(opened.get_by_text("No face was found.")).to_be_visible()
    button(opened, "Search with these eyes").click()
    expect(button(opened, "Use them anyway")).to_be_visible()
    zoom = opened.locator("#eyes").bounding_box()["width"] / 512
    for x, y in (204, 101), (246, 135):
        opened.locator("#eyes").click(position={"x": x * zoom, "y": y * zoom})
    for _ in range(2):
        button(opened, "The other eye").press("Shift+ArrowUp")
    button(opened, "Search with these eyes").click()
    expect(opened.locator("#matches b").first).to_have_text("1. <b>her.png")
