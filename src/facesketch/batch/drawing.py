"""Draws many files, on this machine or a cluster, and says what became of each."""

import functools
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from facesketch.batch.outputs import STREAM, Task
from facesketch.errors import FacesketchError, ImageError, ModelError, OutputError, StyleError
from facesketch.face.portrait import Portrait
from facesketch.imaging import images, records
from facesketch.imaging.arrays import Grey, Mask
from facesketch.methods.base import Progress
from facesketch.options import DrawOptions
from facesketch.render import formats
from facesketch.runtime.files import OutputExistsError, write_atomically
from facesketch.sketcher import Sketcher
lazy from facesketch.batch.cluster import map_tasks

_THREADS = 2  # one photo is read or written while the other is drawn
_QUEUED = 8  # so that one slow photo does not leave the other thread idle


@dataclass(frozen=True)
class Outcome:
    task: Task
    seconds: float
    error: str | None = None
    skipped: bool = False
    faces: int = 0


def draw_file(
    sketcher: Sketcher,
    task: Task,
    options: DrawOptions,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Outcome:
    """Faults of this one file are reported in the outcome. Those that would stop every file are raised."""
    start = time.perf_counter()
    try:
        if task.refusal:
            raise ImageError(task.refusal)
        content = sys.stdin.buffer.read() if task.input == STREAM else images.read_bytes(task.input)
        mask = images.read_bytes(task.mask) if task.mask else None
        record = sketcher.record(content, options, mask)
        if task.output != STREAM and os.path.lexists(task.output) and not overwrite:
            if _is_up_to_date(task.output, record):
                return Outcome(task, time.perf_counter() - start, skipped=True)
            overwrite = True  # this very sketch, cut short
        portrait = Portrait.of(
            images.read_photo(content), options, None if mask is None else _read_mask(mask)
        )
        formats.check(task.format, options, portrait.grid.size)
        sketch = sketcher.sketch_portrait(portrait, progress).encode(task.format, options, record)
        if task.output == STREAM:
            _print(sketch)
        else:
            _write(task.output, sketch, record, overwrite)
        return Outcome(task, time.perf_counter() - start, faces=len(portrait.faces))
    except ModelError, StyleError:
        raise
    except FacesketchError as error:
        reason = str(error)
    except Exception as error:  # such as a decoder's own error, or no memory: the other files may be fine
        reason = " ".join(f"{type(error).__name__}: {error}".split())
    return Outcome(task, time.perf_counter() - start, error=reason)


def _is_up_to_date(output: Path, record: str) -> bool:
    """Of an output that exists. One that holds anything but this sketch is an error."""
    if records.read_record(output) != record:
        raise OutputError(f"{output} exists; --overwrite replaces it")
    return records.is_whole(output)


def _read_mask(content: bytes) -> Mask:
    try:
        return images.read_grey(content)
    except ImageError as error:
        raise ImageError(f"cannot read the mask: {error}") from error


def _write(output: Path, sketch: bytes, record: str, overwrite: bool) -> None:
    try:
        write_atomically(output, sketch, overwrite)
    except OutputExistsError:  # another process came first, perhaps with this very sketch
        if not _is_up_to_date(output, record):
            write_atomically(output, sketch)


def _print(content: bytes) -> None:
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:  # leaves nothing to fail at exit
            stream.write(content)
    except OSError as error:
        raise OutputError(f"cannot write to stdout: {error.strerror}") from error


def draw_files(
    sketcher: Sketcher,
    tasks: Iterable[Task],
    options: DrawOptions,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Generator[Outcome]:
    """Outcomes in order. Closing the iterator stops the work. `progress` hears the first drawing alone."""
    remaining = iter(tasks)
    # Downloads and preparation happen in the first drawing. In this thread, Ctrl-C can interrupt them.
    for task in remaining:
        outcome = draw_file(sketcher, task, options, overwrite, progress)
        yield outcome
        if not (outcome.error or outcome.skipped):
            break
    stopped = threading.Event()

    def check(fraction: float, drawing: Grey | None) -> None:
        if stopped.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(_THREADS)
    pending: deque[Future[Outcome]] = deque()
    try:
        for task in remaining:
            pending.append(pool.submit(draw_file, sketcher, task, options, overwrite, check))
            if len(pending) == _QUEUED:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def draw_on_cluster(
    make_sketcher: Callable[[], Sketcher],
    tasks: Sequence[Task],
    options: DrawOptions,
    overwrite: bool,
    cluster: str,
) -> Generator[Outcome]:
    """As `draw_files`. The workers read and write the files themselves, at the same absolute paths."""
    outcomes = map_tasks(
        functools.partial(draw_file, options=options, overwrite=overwrite),
        [_absolute(task) for task in tasks],
        setup=make_sketcher,
        cluster=cluster,
        lost=lambda task: Outcome(task, 0, error="every worker that took it died"),
    )
    with closing(outcomes):
        for outcome, task in zip(outcomes, tasks, strict=True):
            yield replace(outcome, task=task)


def _absolute(task: Task) -> Task:
    mask = task.mask and task.mask.absolute()
    return replace(task, input=task.input.absolute(), output=task.output.absolute(), mask=mask)
