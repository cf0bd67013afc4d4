"""The server, a batch and a cluster, each beside the library. All draw with the default style and method."""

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
from contextlib import contextmanager
from pathlib import Path

import httpx
from PIL import Image

from bench.harness import data, peak_gigabytes, report, seconds
from facesketch import Sketcher, images

_COMMAND = [sys.executable, "-m", "facesketch"]
_SMALL = 100  # the sketches' height in the long runs


def run() -> None:
    photos = images.find_pictures(data() / "portraits")
    sketcher = Sketcher()
    with _server() as client:
        _one_request(client, sketcher, photos)
        _many_clients(client, sketcher, photos)
    _batch(sketcher, photos)
    _memory(photos)
    _cluster(photos)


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
    """The arguments that draw `count` links to the photos into a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        for number, photo in zip(range(count), itertools.cycle(photos)):
            Path(scratch, f"{number:05}{photo.suffix}").symlink_to(photo.absolute())
        yield ["draw", scratch, "-o", f"{scratch}/out"]


def _one_request(client: httpx.Client, sketcher: Sketcher, photos: list[Path]) -> None:
    def time_both(content: bytes) -> tuple[float, float]:
        request = seconds(lambda: client.post("/api/draw", files={"photo": content}).raise_for_status())
        return request, seconds(lambda: sketcher.draw(content))

    timed = [time_both(photo.read_bytes()) for photo in photos[:33]][3:]
    request, library = map(statistics.median, zip(*timed, strict=True))
    report("one request: seconds", request)
    report("one request, beside the library's call", request / library, at_most=1.15)


def _many_clients(
    client: httpx.Client, sketcher: Sketcher, photos: list[Path], clients: int = 32, requests: int = 1000
) -> None:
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

    expected = [sketcher.draw(photo, size=_SMALL).tobytes() for photo in photos[:clients]]
    with ThreadPoolExecutor(clients) as pool:
        tally = Counter(itertools.chain(*pool.map(ask_repeatedly, range(clients))))
    name = f"{clients} clients, {tally.total()} requests"
    report(f"{name}: their own sketch", tally["own"])
    report(f"{name}: 503", tally["busy"])
    report(f"{name}: anything else", tally["other"], at_most=0)


def _batch(sketcher: Sketcher, photos: list[Path], count: int = 200) -> None:
    library = statistics.fmean(seconds(lambda photo=photo: sketcher.draw(photo)) for photo in photos[:count])
    with _folder(photos, count) as arguments:
        whole = seconds(lambda: subprocess.run([*_COMMAND, *arguments], capture_output=True, check=True))
    report(f"a folder of {count}, start-up included: seconds a photo", whole / count)
    report(f"a folder of {count}, per photo, beside a warm call", whole / count / library, at_most=1.0)


def _memory(photos: list[Path], count: int = 200) -> None:
    peaks = []
    for size in count, 10 * count:
        with _folder(photos, size) as arguments:
            call = [*arguments, f"--size={_SMALL}"]
            code = f"from facesketch.cli import app\nassert not app({call!r}, standalone_mode=False)"
            peaks.append(peak_gigabytes(code))
        report(f"peak memory over {size} photos: GB", peaks[-1])
    report(f"memory after {10 * count} photos, beside {count}", peaks[1] / peaks[0], at_most=1.1)


def _cluster(photos: list[Path], count: int = 100, warm_up: int = 12) -> None:
    """The rate is taken from the first photo after the warm-up, so it leaves out the workers' start."""
    rates = []
    for workers in 1, 2:
        with _folder(photos, warm_up + count) as arguments:
            call = [*_COMMAND, *arguments, f"--cluster=local:{workers}"]
            with subprocess.Popen(call, stdout=subprocess.PIPE) as process:
                finished = [time.perf_counter() for _ in process.stdout or ()]
        assert len(finished) == warm_up + count
        rates.append(count / (finished[-1] - finished[warm_up - 1]))
        report(f"one-thread workers: {workers}; photos a second", rates[-1])
    report("two one-thread workers, beside one", rates[1] / rates[0], at_least=1.7)
    report("a million photos: core-hours", 1e6 / (rates[1] / 2) / 3600)
