# ruff: noqa: F811  (fixtures are imported by name)
import base64
import io
import itertools
import json
import signal
import socket
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from PIL import ExifTags, Image
from serving import couple, encoded, held_method, release, running, small_gallery, started, wait_until  # noqa: F401

import facesketch
from facesketch import cli
from facesketch.methods import METHODS
from facesketch.options import DrawOptions
from facesketch.style.manifest import BUILTIN, locate
from facesketch.web.limits import Limits
from facesketch.web.studio import Studio

LIMITS = Limits(upload_bytes=2 * 10**6, sketch_pixels=10**6, requests=3, threads=2)


@pytest.fixture(scope="module")
def client(tmp_path_factory, astronaut):
    gallery = small_gallery(tmp_path_factory.mktemp("gallery"), astronaut)
    with running(Studio(limits=LIMITS), [gallery]) as url, connect(url) as connected:
        yield connected


@pytest.fixture(scope="module")
def photo(astronaut):
    return encoded(astronaut[:300, 100:350])


def connect(url):
    return httpx.Client(base_url=url, timeout=120, trust_env=False, follow_redirects=True)


def form(photo, **fields):
    return {"files": {"photo": photo}, "data": {"size": 100, **fields}}


def picture(content):
    return Image.open(
        io.BytesIO(base64.b64decode(content.split(",")[1]) if isinstance(content, str) else content)
    )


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


def test_settings_reach_the_method(client, photo, release):
    release()
    response = client.post("/api/draw", **form(photo, method="held", set="shade=33"))
    assert picture(response.content).getextrema() == (33, 33)


@pytest.mark.parametrize("path", ["/api/draw", "/api/draw/live"])
@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"style": str(locate("pencil"))}, "unknown style"),
        ({"method": "nope"}, "unknown method"),
        ({"style": "bold", "method": "neural"}, "holds none"),
        ({"device": "cuda"}, "unknown field"),
        ({"size": "9" * 5000}, "size must be"),
        ({"size": 2000}, "smaller size"),
        ({"detail": "nan"}, "detail must be"),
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


def test_a_full_queue_gets_503_while_health_answers_and_each_client_gets_its_own(client, photo, release):
    def ask(shade):
        return client.post("/api/draw", **form(photo, method="held", set=f"shade={shade}"))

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
        "POST", "/api/draw/live", **form(encoded(couple(astronaut)), method="held")
    ) as response:
        events = map(json.loads, response.iter_lines())
        first, second = next(events), next(events)
        release()
        *_, last = events
    assert (len(first["faces"]), first["largest"], second["fraction"]) == (2, 2, 0.5)
    assert picture(first["photo"]).size == picture(last["sketch"]).size == (80, 100)
    emerging = np.asarray(picture(second["drawing"]))
    assert emerging[50, 40] < 20 < 235 < emerging[97, 40]  # the canvas ends above the frame's lower edge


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
    with running(Studio(limits=Limits(drawing_seconds=0.5))) as url, connect(url) as client:
        plain = client.post("/api/draw", **form(photo, method="held"))
        live = client.post("/api/draw/live", **form(photo, method="held"))
    assert plain.status_code == 422
    assert "0.5 seconds" in json.loads(live.text.splitlines()[-1])["detail"]


def test_previews_show_the_face_in_every_style(client, photo):
    previews = client.post("/api/previews", **form(photo)).json()
    assert list(previews) == list(BUILTIN)
    assert len({picture(url).tobytes() for url in previews.values()}) == len(BUILTIN)


def test_a_gallery_is_searched_by_its_name(client, photo, tmp_path):
    def search(**fields):
        return client.post("/api/gallery/search", files={"sketch": photo}, data=fields)

    assert client.get("/api/galleries").json() == ["people"]
    matches = search(gallery="people").json()["matches"]
    assert matches[0]["photo"].endswith("her.png")
    assert matches[0]["score"] > matches[1]["score"]
    assert picture(matches[0]["thumbnail"]).format == "JPEG"
    assert len(search(top=1).json()["matches"]) == 1
    assert search(gallery="people.gallery").status_code == search(top=0).status_code == 422


def test_given_eyes_reach_the_search_and_a_refusal_has_its_kind(client, photo):
    def search(eyes):
        return client.post("/api/gallery/search", files={"sketch": photo}, data={"eyes": eyes}).json()

    assert search("104,101,146,103")["matches"][0]["photo"].endswith("her.png")
    assert search("20,280,60,280")["kind"] == "NoFaceError"
    assert "X1,Y1,X2,Y2" in search("1,2,3")["detail"]


def test_the_catalogue_and_openapi_follow_the_tables(client):
    methods = {method["name"]: method for method in client.get("/api/methods").json()}
    assert list(methods) == list(METHODS)
    assert list(methods["held"]["settings"]) == ["shade", "prepares"]
    assert methods["held"]["settings"]["shade"]["maximum"] == 40
    styles = {style["name"]: style["methods"] for style in client.get("/api/styles").json()}
    assert "neural" in set(styles["pencil"]) - set(styles["bold"])
    body = client.get("/openapi.json").json()["paths"]["/api/draw"]["post"]["requestBody"]
    fields = body["content"]["multipart/form-data"]["schema"]["properties"]
    assert {"photo", "style", "method", "set", "seed", *vars(DrawOptions())} == set(fields)


def test_the_command_serves_a_style_file_behind_a_token_until_ctrl_c(tmp_path):
    (tmp_path / "mine.style").write_bytes(locate("bold").read_bytes())
    with started("serve", "--port=0", "--style=mine.style", "--allow-host=a.test", cwd=tmp_path) as server:
        slow = socket.socket()
        try:
            link = server.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            with connect(link.partition("?")[0]) as client:
                assert client.get("/api/health").status_code == 200
                assert client.get("/api/styles").status_code == 401
                assert "<title>facesketch" in client.get(link).text
                assert client.get("/api/styles").json()[0]["name"] == "mine"
                assert client.get("/", headers={"Origin": "http://other.test"}).status_code == 403
                slow.connect(("127.0.0.1", client.base_url.port))
                token = link.partition("=")[2]
                slow.sendall(
                    f"POST /api/draw HTTP/1.1\r\nHost: a.test\r\nAuthorization: Bearer {token}\r\n"
                    "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 99\r\n\r\n".encode()
                )
                wait_until(lambda: in_hand(client) == 1)
        finally:
            server.send_signal(signal.SIGINT)
        with slow:
            assert "Traceback" not in server.communicate(timeout=60)[1]
    assert server.returncode == 0


def test_a_port_in_use_gets_one_line(monkeypatch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(sys, "argv", ["facesketch", "serve", f"--port={port}"])
        with pytest.raises(SystemExit, match="1"):
            cli.main()
    assert (
        capsys.readouterr().err
        == f"facesketch: cannot listen on 127.0.0.1 port {port}: Address already in use\n"
    )
