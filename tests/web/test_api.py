# ruff: noqa: F811  (fixtures are imported by name)
import io
import itertools
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from PIL import ExifTags, Image
from serving import (  # noqa: F401
    Held,
    connect,
    count_calls,
    couple,
    encoded,
    fields_only,
    held_method,
    picture,
    release,
    running,
    wait_until,
)

import facesketch
from facesketch import Sketcher
from facesketch.methods import METHODS
from facesketch.options import DrawOptions, OutputOptions
from facesketch.style.manifest import BUILTIN, locate
from facesketch.web import photos
from facesketch.web.app import create_app
from facesketch.web.cache import Cache
from facesketch.web.catalogue import Catalogue
from facesketch.web.limits import Limits

LIMITS = Limits(upload_bytes=2 * 10**6, sketch_pixels=10**7, requests=3, threads=2)


@pytest.fixture(scope="module")
def client():
    with running(create_app(Catalogue(), limits=LIMITS)) as url, connect(url) as connected:
        yield connected


@pytest.fixture(scope="module")
def photo(astronaut):
    return encoded(astronaut[:300, 100:350])


@pytest.fixture(scope="module")
def aligned(astronaut):
    return encoded(astronaut[:250, 125:325])


@pytest.fixture(scope="module")
def kept(client, photo):
    return client.post("/api/photos", files={"photo": photo}).json()["id"]


@pytest.fixture(scope="module")
def drawing(photo):
    return Sketcher().sketch(photo)


def form(photo, **fields):
    return {"files": {"photo": photo}, "data": {"size": 100, **fields}}


def in_hand(client):
    return client.get("/api/health").json()["requests"]


def test_draw_returns_the_librarys_sketch(client, photo):
    response = client.post(
        "/api/draw", **form(photo, style="bold", darkness=1.5, transparent="true", face="")
    )
    expected = facesketch.draw(photo, "bold", size=100, darkness=1.5, transparent=True)
    assert (response.headers["content-type"], response.headers["x-faces"]) == ("image/png", "1")
    assert picture(response.content).tobytes() == expected.tobytes()


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_a_turned_photo_of_any_format_and_name_gives_the_same_sketch(client, photo, format):
    exif, saved = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    picture(photo).transpose(Image.Transpose.ROTATE_90).save(saved, format, exif=exif, lossless=True)
    turned = picture(client.post("/api/draw", **form(('Ü [1] "x".JPG', saved.getvalue()))).content)
    assert turned.tobytes() == facesketch.draw(photo, size=100).tobytes() and not turned.getexif()


def test_settings_reach_the_method(client, aligned, release):
    release()
    response = client.post("/api/draw", **form(aligned, method="held", set="shade=33", aligned=True))
    assert picture(response.content).getextrema() == (33, 33)


@pytest.mark.parametrize(
    ("format", "options", "media_type"),
    [
        ("png", {"size": 100, "cutout": True, "colour": "photo"}, "image/png"),
        ("jpeg", {"paper": "A5", "dpi": 30, "paper_colour": "cream"}, "image/jpeg"),
        ("webp", {"size": 60, "timelapse": 0.5}, "image/webp"),
        ("gif", {"size": 60, "timelapse": 0.5, "colour": "sepia"}, "image/gif"),
        ("svg", {}, "image/svg+xml"),
        ("pdf", {"paper": "A4"}, "application/pdf"),
    ],
)
def test_every_format_is_the_librarys_file(client, kept, photo, drawing, format, options, media_type):
    response = client.post("/api/draw", **fields_only(photo_id=kept, format=format, **options))
    record = Sketcher().record(photo, DrawOptions(**options))
    assert response.headers["content-type"] == media_type
    assert response.content == drawing.encode(format.upper(), OutputOptions(**options), record)


def test_a_kept_photo_is_searched_and_drawn_once_whatever_the_output(client, photo, monkeypatch):
    searches = count_calls(monkeypatch, photos, "find_faces")
    drawings = count_calls(monkeypatch, Sketcher, "sketch_portrait")
    id = client.post("/api/photos", files={"photo": photo}).json()["id"]
    for options in {"size": 50}, {"size": 70, "colour": "biro"}, {"paper": "A5", "dpi": 30}:
        assert client.post("/api/draw", **fields_only(photo_id=id, **options)).status_code == 200
    assert (len(searches), len(drawings)) == (1, 1)
    client.post("/api/draw", **fields_only(photo_id=id, size=50, darkness=2))
    assert (len(searches), len(drawings)) == (1, 2)
    client.post("/api/draw", **form(photo))  # another client with the same photo gains nothing from that
    assert (len(searches), len(drawings)) == (2, 3)
    client.post("/api/forget", **fields_only(id=id))
    assert client.post("/api/draw", **fields_only(photo_id=id)).status_code == 410


def test_a_kept_photo_expires_by_itself(photo, monkeypatch):
    forgotten = count_calls(monkeypatch, Cache, "forget")
    with running(create_app(Catalogue(), limits=Limits(kept_seconds=0.3))) as url, connect(url) as client:
        id = client.post("/api/gallery/sketch", files={"sketch": photo}).json()["id"]
        wait_until(lambda: forgotten)
        assert client.post("/api/gallery/sketch", **fields_only(sketch_id=id)).status_code == 410


@pytest.mark.parametrize(
    "options", [{"face": "1,2"}, {"face": "none"}, {"face": 1, "frame": "round"}], ids=str
)
def test_the_choice_of_people_and_frame_is_the_librarys(client, astronaut, options):
    both = encoded(couple(astronaut))
    response = client.post("/api/draw", **form(both, **options))
    assert picture(response.content).tobytes() == facesketch.draw(both, size=100, **options).tobytes()
    assert response.headers["x-faces"] == ("0" if options["face"] == "none" else "2")


def test_the_found_mask_is_mended_and_sent_back(client, kept, photo):
    mask = np.array(picture(client.post("/api/mask", **fields_only(photo_id=kept)).json()["mask"]))
    assert mask.shape == (300, 250) and mask[5, 245] < 20 and mask[120, 125] > 235
    mask[200:] = 0

    def drawn(**files):
        return client.post("/api/draw", files={"photo_id": (None, kept), **files}, data={"size": 100})

    expected = facesketch.draw(photo, mask=mask, size=100).tobytes()
    assert (
        picture(drawn().content).tobytes() != picture(drawn(mask=encoded(mask)).content).tobytes() == expected
    )
    assert drawn(mask=b"words").json()["detail"].startswith("the mask: ")


def test_a_style_is_made_from_drawings_and_only_its_id_reaches_it(
    client, kept, photo, drawing, tmp_path, monkeypatch
):
    monkeypatch.setenv("FACESKETCH_CACHE", str(tmp_path / "cache"))
    page = encoded(np.asarray(drawing.image(size=500)))
    files = [("drawing", ("image.png", content)) for content in (page, b"words")]
    made = client.post("/api/style/build", files=files).json()
    assert [reason[:15] for reason in made["skipped"]] == ["image.png (2): "]
    (tmp_path / "mine.style").write_bytes(
        client.post("/api/style/file", **fields_only(style_id=made["id"])).content
    )
    response = client.post("/api/draw", **fields_only(photo_id=kept, style_id=made["id"], size=100))
    assert not (tmp_path / "cache/derived").exists()
    assert (
        picture(response.content).tobytes()
        == facesketch.draw(photo, tmp_path / "mine.style", size=100).tobytes()
    )
    assert {style["name"] for style in client.get("/api/styles").json()} == set(BUILTIN)
    assert client.post("/api/draw", **form(photo, style="mine")).status_code == 422
    assert client.post("/api/style/file", **fields_only(style_id=kept)).status_code == 410
    assert "1 to 24" in client.post("/api/style/build", files=files[1:] * 25).json()["detail"]


@pytest.mark.parametrize("path", ["/api/draw", "/api/draw/live"])
def test_running_out_of_memory_is_a_refusal(client, photo, path, monkeypatch):
    monkeypatch.setattr(Sketcher, "sketch_portrait", lambda *given: bytes(2**62))
    response = client.post(path, **form(photo))
    assert response.status_code == (200 if "live" in path else 503)
    assert "out of memory" in json.loads(response.text.splitlines()[-1])["detail"]


@pytest.mark.parametrize("path", ["/api/draw", "/api/draw/live"])
@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"style": str(locate("pencil"))}, "unknown style"),
        ({"method": "nope"}, "unknown method"),
        ({"style": "bold", "method": "neural"}, "holds none"),
        ({"device": "cuda"}, "unknown field"),
        ({"size": "9" * 5000}, "size must be"),
        ({"size": 4000}, "smaller size"),
        ({"detail": "nan"}, "detail must be"),
        ({"format": "bmp"}, "format must be"),
        ({"format": "jpeg", "cutout": True}, "transparency"),
        ({"timelapse": 2}, "WebP or GIF"),
        ({"colour": "url(x)"}, "colour must be"),
        ({"mask": "mask.png"}, "as a file"),
        ({"photo_id": "x"}, "send either"),
        ({"seed": -1}, "seed must be"),
        ({"face": 2}, "face 2"),
        ({"aligned": "true"}, "200×250"),
        ({"set": "nope"}, "KEY=VALUE"),
        ({"set": "nope=1"}, "unknown setting"),
        ({"method": "held", "set": "shade=41"}, "at most 40"),
        ({"method": "held", "set": "weights=mine.bin"}, "cannot be set"),
    ],
)
def test_a_bad_field_gets_422_and_its_reason(client, photo, path, fields, reason):
    response = client.post(path, **form(photo, **fields))
    assert response.status_code == 422
    assert reason in response.json()["detail"]


@pytest.mark.parametrize(
    ("content", "status", "reason"),
    [
        (b"", 422, "empty"),
        (b"words", 422, "not a picture"),
        (b"P6 20 x 255 ", 422, "damaged"),
        (encoded(np.eye(200, dtype=np.uint8))[:100], 422, "cut off"),
        (encoded(np.zeros((1, 1), np.uint8)), 422, "no face"),
        (encoded(np.zeros((1, 300), np.uint8)), 422, "no face"),
        (encoded(np.zeros((9, 9), np.uint8), "PCX"), 422, "known format"),
        (b"P6 16000 16000 255 ", 413, "250 megapixels"),
        (b"P6 90000 90000 255 ", 413, "250 megapixels"),
        (bytes(LIMITS.upload_bytes + 1), 413, "2 MB"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else None,
)
def test_a_bad_picture_is_refused_with_its_reason(client, content, status, reason):
    response = client.post("/api/draw", **form(content))
    assert response.status_code == status
    assert reason in response.json()["detail"]


def test_a_bad_form_is_refused_with_its_reason(client, photo):
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    head = b'--b\r\nContent-Disposition: form-data; name="photo"; filename="x"\r\n\r\n'
    requests = [
        (422, {}),
        (422, {"json": {"photo": "me.jpg"}}),
        (422, {"files": {"picture": photo}}),
        (422, {"files": {"photo": (None, "me.jpg")}}),
        (422, {"files": {"photo": photo, "maks": photo}}),
        (400, {"files": [("photo", photo), ("photo", photo)]}),
        (400, {"content": b"words", "headers": multipart}),
        (400, {"content": b"words", "headers": {"Content-Type": "multipart/form-data"}}),
        (
            413,
            {"content": iter([head, bytes(LIMITS.upload_bytes)]), "headers": multipart},
        ),  # of no stated length
    ]
    for status, request in requests:
        response = client.post("/api/draw", **request)
        assert (response.status_code, type(response.json()["detail"])) == (status, str)
    assert in_hand(client) == 0


def test_an_upload_never_touches_the_disk(client, photo, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    assert client.post("/api/draw", **form(photo + bytes(1_500_000))).status_code == 200


def test_a_full_queue_gets_503_while_health_answers_and_each_client_gets_its_own(client, aligned, release):
    def ask(shade):
        return client.post("/api/draw", **form(aligned, method="held", set=f"shade={shade}", aligned=True))

    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(ask, range(3))
        try:
            wait_until(lambda: in_hand(client) == 3)
            refused = ask(3)
        finally:
            release()
        assert [picture(answer.content).getextrema()[1] for answer in answers] == [0, 1, 2]
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert ask(3).status_code == 200


def test_live_drawing_shows_the_faces_the_emerging_drawing_and_the_sketch(client, astronaut, release):
    with client.stream(
        "POST", "/api/draw/live", **form(encoded(couple(astronaut)), method="held", frame="photo")
    ) as response:
        events = map(json.loads, response.iter_lines())
        first, second = next(events), next(event for event in events if event["drawing"])
        release()
        *_, last = events
    assert (len(first["faces"]), first["largest"], second["fraction"]) == (2, 2, 0.5)
    assert picture(first["photo"]).size == picture(last["sketch"]).size == (167, 100)
    emerging = np.asarray(picture(second["drawing"]))
    assert emerging[120, 375] < 20 < 235 < emerging[150, 100]  # it lies on the larger face alone


def test_a_groups_progress_is_one_run(client, astronaut, release, monkeypatch):
    def tone(method, sitter, region, job):
        job.progress(0.5, None)
        return finished(method, sitter, region, job)

    finished = Held.tone
    release()
    monkeypatch.setattr(Held, "tone", tone)
    monkeypatch.setattr("facesketch.web.drawing._SECONDS_BETWEEN_EVENTS", 0)
    response = client.post("/api/draw/live", **form(encoded(couple(astronaut)), method="held", face="all"))
    events = map(json.loads, response.text.splitlines())
    assert [event["fraction"] for event in events if event["event"] == "progress"] == [0, 0.25, 0.5, 0.75]


def test_leaving_cancels_the_drawing(client, photo, release):
    with client.stream("POST", "/api/draw/live", **form(photo, method="held")):
        assert in_hand(client) == 1
    with pytest.raises(httpx.ReadTimeout):
        client.post("/api/draw", **form(photo, method="held"), timeout=httpx.Timeout(60, read=0.5))
    wait_until(lambda: in_hand(client) == 0)


def test_a_preparation_reports_its_progress_and_leaving_cancels_it(client, photo, release):
    asked = form(photo, method="held", set="prepares=true")
    with client.stream("POST", "/api/draw/live", **asked) as response:
        _, event = map(json.loads, itertools.islice(response.iter_lines(), 2))
    assert (event["stage"], event["fraction"]) == ("Sharpening", 0.25)
    with pytest.raises(httpx.ReadTimeout):
        client.post("/api/draw", **asked, timeout=httpx.Timeout(60, read=0.5))
    wait_until(lambda: in_hand(client) == 0)
    release()
    assert client.post("/api/draw", **asked).status_code == 200


def test_a_drawing_past_the_time_limit_is_stopped(photo, release):
    with running(create_app(Catalogue(), limits=Limits(drawing_seconds=0.5))) as url, connect(url) as client:
        plain = client.post("/api/draw", **form(photo, method="held"))
        live = client.post("/api/draw/live", **form(photo, method="held"))
    assert plain.status_code == 422
    assert "0.5 seconds" in json.loads(live.text.splitlines()[-1])["detail"]


def test_previews_show_the_face_in_every_style(client, photo):
    previews = client.post("/api/previews", **form(photo)).json()
    assert set(previews) == set(BUILTIN)
    assert len({picture(url).tobytes() for url in previews.values()}) == len(BUILTIN)


def test_the_catalogue_and_openapi_follow_the_tables(client):
    methods = {method["name"]: method for method in client.get("/api/methods").json()}
    assert list(methods) == list(METHODS)
    assert list(methods["held"]["settings"]) == ["shade", "prepares"]
    assert methods["held"]["settings"]["shade"]["maximum"] == 40
    styles = {style["name"]: style["methods"] for style in client.get("/api/styles").json()}
    assert "neural" in set(styles["pencil"]) - set(styles["bold"])
    body = client.get("/openapi.json").json()["paths"]["/api/draw"]["post"]["requestBody"]
    fields = body["content"]["multipart/form-data"]["schema"]["properties"]
    own = {"photo", "photo_id", "mask", "style", "style_id", "method", "set", "seed", "format"}
    assert own | set(vars(DrawOptions())) == set(fields)
