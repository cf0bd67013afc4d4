import json
import os
import signal
import socket
import sys
from pathlib import Path

import pytest
from serving import connect, encoded, served, started, wait_until

from facesketch import web
from facesketch.style.manifest import locate
from facesketch.web.server import ServerError


def starting_with(folder, code):
    """The options for a process that runs some code before the command."""
    Path(folder, "sitecustomize.py").write_text(code)
    return {"env": os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}}


def test_a_style_file_is_served_behind_a_token(tmp_path):
    (tmp_path / "mine.style").write_bytes(locate("bold").read_bytes())
    like_windows = starting_with(tmp_path, "import mimetypes; mimetypes.add_type('text/plain', '.js')")
    with (
        served("serve", "--style=mine.style", "--allow-host=a.test", cwd=tmp_path, **like_windows) as link,
        connect(link.partition("?")[0]) as client,
    ):
        assert link.startswith("http://127.0.0.1:")
        assert client.get("/api/health").status_code == 200
        assert client.get("/api/styles").status_code == 401
        assert "<title>facesketch" in client.get(link).text
        assert client.get("/api/styles").json()[0]["name"] == "mine"
        assert client.get("/", headers={"Origin": "http://other.test"}).status_code == 403
        assert client.get("/static/main.js").headers["content-type"].startswith("text/javascript")


def test_it_draws_without_torch_and_says_what_the_other_methods_need(tmp_path, astronaut):
    no_torch = starting_with(tmp_path, "import sys; sys.modules.update(torch=None, scipy=None)")
    with served("serve", **no_torch) as link, connect(link) as client:
        methods = {method["name"]: method["unavailable"] for method in client.get("/api/methods").json()}
        assert methods["network"] is None and ".[neural]" in methods["neural"]
        files, fields = {"photo": encoded(astronaut)}, {"style": "pencil", "size": 50}
        assert client.post("/api/draw", files=files, data=fields).status_code == 200
        refusal = client.post("/api/draw", files=files, data=fields | {"method": "neural"}).json()
        assert refusal == {"detail": methods["neural"], "kind": "MissingExtraError"}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, -signal.SIGTERM)])
def test_it_stops_without_waiting_for_a_drawing_or_an_upload(tmp_path, astronaut, number, status):
    endless = "import time, facesketch as f; f.Sketcher.sketch_portrait = lambda *given: time.sleep(3600)"
    with started("serve", "--port=0", **starting_with(tmp_path, endless)) as server:
        try:
            with (
                connect(server.stdout.readline().strip()) as client,
                socket.create_connection(("127.0.0.1", client.base_url.port)) as slow,
                client.stream("POST", "/api/draw/live", files={"photo": encoded(astronaut)}) as drawing,
            ):
                slow.sendall(
                    b"POST /api/draw HTTP/1.1\r\nHost: localhost\r\n"
                    b"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 99\r\n\r\n"
                )
                lines = drawing.iter_lines()
                assert json.loads(next(lines))["event"] == "photo"
                wait_until(lambda: client.get("/api/health").json()["requests"] == 2)
                server.send_signal(number)
                assert "Traceback" not in server.communicate(timeout=30)[1]
        finally:
            server.kill()
    assert server.returncode == status


def test_a_port_in_use_gets_one_line(monkeypatch):
    monkeypatch.setattr("facesketch.runtime.process.keep_freed_memory", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(
            ServerError, match=f"^cannot listen on 127.0.0.1 port {port}: Address already in use$"
        ):
            web.serve(port=port)
