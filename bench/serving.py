"""The server, a batch and a cluster, each beside the library. All draw with the default style and method.

A part can run alone: `python -c "import bench.serving as s; s.cluster()"`.
"""

import io
import itertools
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
from PIL import Image

from bench.harness import data, report, seconds
from facesketch import Sketcher
from facesketch.imaging import images

_COMMAND = [sys.executable, "-m", "facesketch"]
_SMALL = 100  # the sketches' height in the long runs
_SPARE = 12  # photos before and after those that are measured


def run() -> None:
    for part in one_request, kept_photo, interruption, many_clients, batch, memory, cluster:
        part()


def _portraits() -> list[Path]:
    return images.find_pictures(data() / "portraits")


@contextmanager
def _server() -> Iterator[httpx.Client]:
    with subprocess.Popen([*_COMMAND, "serve", "--port=0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            link = server.stdout.readline().strip()
            with httpx.Client(base_url=link, timeout=300, trust_env=False) as client:
                yield client
        finally:
            server.send_signal(signal.SIGINT)


@contextmanager
def _folder(photos: list[Path], count: int) -> Iterator[list[str]]:
    """The command that draws `count` links to the photos into a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        for number, photo in zip(range(count), itertools.cycle(photos)):
            Path(scratch, f"{number:05}{photo.suffix}").symlink_to(photo.absolute())
        yield [*_COMMAND, "draw", scratch, "-o", f"{scratch}/out"]


def one_request(warm_up: int = 3) -> None:
    def time_both(content: bytes) -> tuple[float, float]:
        request = seconds(lambda: client.post("/api/draw", files={"photo": content}).raise_for_status())
        return request, seconds(lambda: sketcher.draw(content))

    sketcher = Sketcher()
    with _server() as client:
        timed = [time_both(photo.read_bytes()) for photo in _portraits()][warm_up:]
    request, library = map(statistics.median, zip(*timed, strict=True))
    report("one request: seconds", request)
    report("one request, beside the library's call", request / library, at_most=1.15)


def kept_photo(count: int = 10) -> None:
    """What a click on the page costs: a first drawing, and then the same strokes in another colour."""

    def time_both(photo: Path) -> list[float]:
        kept = {
            "photo_id": (None, client.post("/api/photos", files={"photo": photo.read_bytes()}).json()["id"])
        }
        return [
            seconds(
                lambda fields=fields: client.post("/api/draw", files=kept, data=fields).raise_for_status()
            )
            for fields in ({}, {"colour": "sepia", "paper_colour": "cream"})
        ]

    with _server() as client:
        first, again = map(statistics.median, zip(*map(time_both, _portraits()[:count]), strict=True))
    report("a kept photo, first drawing: seconds", first)
    report("a kept photo, another colour and paper: seconds", again)


def interruption() -> None:
    slow = {"files": {"photo": _portraits()[0].read_bytes()}, "data": {"style": "pencil", "method": "gatys"}}
    with ExitStack() as outliving:
        with _server() as client:
            waiting = outliving.enter_context(httpx.Client(timeout=300, trust_env=False))
            lines = outliving.enter_context(
                waiting.stream("POST", f"{client.base_url}api/draw/live", **slow)
            ).iter_lines()
            next(line for line in lines if '"progress"' in line)
            start = time.perf_counter()
        report(
            "Ctrl-C during a slow drawing: seconds until the server is gone",
            time.perf_counter() - start,
            at_most=2,
        )


def many_clients(clients: int = 32, requests: int = 1000) -> None:
    def ask_repeatedly(number: int) -> list[str]:
        content, verdicts = photos[number].read_bytes(), []
        for _ in range(number, requests, clients):
            response = client.post("/api/draw", files={"photo": content}, data={"size": _SMALL})
            if response.status_code == 200:
                own = Image.open(io.BytesIO(response.content)).tobytes() == expected[number]
                verdicts.append("own" if own else "other")
            else:
                verdicts.append("busy" if response.status_code == 503 else "other")
                time.sleep(float(response.headers.get("retry-after", 0)))
        return verdicts

    photos, sketcher = _portraits(), Sketcher()
    expected = [sketcher.draw(photo, size=_SMALL).tobytes() for photo in photos[:clients]]
    with _server() as client, ThreadPoolExecutor(clients) as pool:
        tally = Counter(itertools.chain(*pool.map(ask_repeatedly, range(clients))))
    name = f"{clients} clients, {tally.total()} requests"
    report(f"{name}: their own sketch", tally["own"])
    report(f"{name}: 503", tally["busy"])
    report(f"{name}: anything else", tally["other"], at_most=0)


def batch(count: int = 200) -> None:
    photos, sketcher = _portraits(), Sketcher()
    sketcher.draw(photos[0])
    library = statistics.fmean(seconds(lambda photo=photo: sketcher.draw(photo)) for photo in photos)
    with _folder(photos, count) as call:
        whole = seconds(lambda: subprocess.run(call, capture_output=True, check=True))
    report(f"a folder of {count}, start-up included: seconds a photo", whole / count)
    report(f"a folder of {count}, per photo, beside a warm call", whole / count / library, at_most=1.0)


def memory(count: int = 200) -> None:
    """The peak of one run, after a tenth of it and after the whole. Linux only."""
    photos, peaks = images.find_pictures(data() / "cufsf/test/photos"), []
    with (
        _folder(photos, 10 * count + _SPARE) as call,
        subprocess.Popen([*call, f"--size={_SMALL}"], stdout=subprocess.PIPE) as process,
    ):
        for done, _ in enumerate(process.stdout or (), 1):
            if done in (count, 10 * count):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peaks.append(int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9)
                report(f"peak memory after {done} photos: GB", peaks[-1])
    report(f"memory after {10 * count} photos, beside {count}", peaks[1] / peaks[0], at_most=1.1)


def cluster(rounds: int = 3) -> None:
    """The steady rate, without the workers' start and the queue's draining. Photos differ in cost, so it
    is taken over whole rounds of the portraits, as many for each worker."""
    photos, rates = _portraits(), []
    for workers in 1, 2:
        count = workers * rounds * len(photos)
        with (
            _folder(photos, _SPARE + count + _SPARE) as call,
            subprocess.Popen([*call, f"--cluster=local:{workers}"], stdout=subprocess.PIPE) as process,
        ):
            finished = [time.perf_counter() for _ in process.stdout or ()]
        assert process.returncode == 0
        rates.append(count / (finished[_SPARE + count] - finished[_SPARE]))
        report(f"one-thread workers: {workers}; photos a second, over {count}", rates[-1])
    report("two one-thread workers, beside one", rates[1] / rates[0], at_least=1.7)
    report("a million photos: core-hours", 1e6 / (rates[1] / 2) / 3600)
