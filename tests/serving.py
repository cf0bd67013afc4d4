"""A live server in this process, with a method that draws until a test lets it finish."""

import base64
import io
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import numpy as np
import pytest
import uvicorn
from PIL import Image

from facesketch import Gallery
from facesketch.methods import METHODS, Row
from facesketch.methods.base import Method, Tone
from facesketch.runtime import progress
from facesketch.runtime.settings import Settings, setting
from facesketch.web.guard import Guard


class Held(Method):
    released = threading.Event()

    @dataclass(frozen=True)
    class Settings(Settings):
        shade: int = setting(10, "The grey level of the whole sketch.", 0, 255)
        weights: str = setting("", "A file.")
        prepares: bool = setting(False, "Wait in the preparation already.")

    def __init__(self, style, settings, device):
        super().__init__(style, settings, device)
        with progress.bar("Sharpening", 4) as update:
            while settings.prepares and not self.released.wait(0.05):
                update(completed=1)

    def tone(self, sitter, region, job):
        while not self.released.wait(0.05):
            job.progress(0.5, np.zeros((250, 200), np.float32))
        return Tone(np.full(region.size[::-1], self.settings.shade / 255, np.float32), region)


class HeldRow(Row):
    def load(self):
        return Held


@pytest.fixture(scope="module", autouse=True)
def held_method():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(METHODS, "held", HeldRow("Waits to be released", "", needs_pairs=False))
        yield


@pytest.fixture
def release():
    """Call it to let the `held` method finish."""
    Held.released.clear()
    yield Held.released.set
    Held.released.set()


@contextmanager
def running(app, **guarding):
    server = uvicorn.Server(uvicorn.Config(Guard(app, **guarding), log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def connect(url, **options):
    return httpx.Client(base_url=url, timeout=120, trust_env=False, follow_redirects=True, **options)


def fields_only(**fields):
    """The arguments for posting a multipart form that has no file."""
    return {"files": {name: (None, str(value)) for name, value in fields.items()}}


def program(*names):
    """The path of a program that CI installs. Elsewhere, the test is skipped without it."""
    for name in names:
        if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
            return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")


def started(*arguments, **options):
    """`facesketch ...` in a process that hears Ctrl-C, even if this one runs in the background."""
    return subprocess.Popen(
        [sys.executable, "-m", "facesketch", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


@contextmanager
def served(*arguments, **options):
    """The link that a command prints. Its server ends by a kill, which must lose nothing."""
    with started(*arguments, "--port=0", **options) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def encoded(array, format="PNG"):
    buffer = io.BytesIO()
    Image.fromarray(array).save(buffer, format)
    return buffer.getvalue()


def picture(content):
    """From a file's bytes, or from a data URL."""
    return Image.open(
        io.BytesIO(base64.b64decode(content.split(",")[1]) if isinstance(content, str) else content)
    )


def couple(astronaut):
    """Two faces, of which the right one is the larger."""
    head = Image.fromarray(astronaut[:300, 100:350])
    both = Image.new("RGB", (500, 300), "white")
    both.paste(head.resize((200, 240)), (0, 60))
    both.paste(head.transpose(Image.Transpose.FLIP_LEFT_RIGHT), (250, 0))
    return np.asarray(both)


def small_gallery(folder, astronaut):
    """A gallery file of two photos, one of them named like markup."""
    photos = {"ann/<b>her.png": astronaut, "bea/dim.png": astronaut[:, ::-1] // 2}
    for name, photo in photos.items():
        (folder / name).parent.mkdir()
        Image.fromarray(photo).save(folder / name)
    Gallery(folder / "people.gallery").add(folder)
    return folder / "people.gallery"


def count_calls(monkeypatch, owner, name):
    """A list that grows with each call."""
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: calls.append(given) or real(*given, **named))
    return calls
