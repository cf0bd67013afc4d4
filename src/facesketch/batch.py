"""Draws many files: which output each input gets, and what became of each."""

import os
import sys
import time
import unicodedata
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from facesketch import images
from facesketch.errors import FacesketchError, ImageError, ModelError, OutputError, StyleError
from facesketch.face.portrait import Portrait
from facesketch.files import write_atomically
from facesketch.options import DrawOptions
from facesketch.sketcher import Sketcher

STREAM = Path("-")  # stdin as an input, stdout as an output


@dataclass(frozen=True)
class Task:
    input: Path
    output: Path
    refusal: str | None = None  # why it cannot be drawn, if planning found that out


@dataclass(frozen=True)
class Outcome:
    task: Task
    seconds: float
    error: str | None = None
    skipped: bool = False
    faces: int = 0


def plan(inputs: Sequence[Path], output: Path | None, into_folder: bool = False) -> list[Task]:
    """One task a photo. Folders are mirrored under `output`; with none, sketches go beside their photos."""
    single = len(inputs) == 1 and not inputs[0].is_dir()
    if output == STREAM:
        return [Task(inputs[0], STREAM)]
    if output and single and output.suffix and not (into_folder or output.is_dir()):
        return _guarded([Task(inputs[0], output)])
    tasks: dict[Path, Task] = {}
    for given in inputs:
        root = given if given.is_dir() else given.parent
        photos = (
            [path for path in images.find_pictures(given) if not _is_sketch(path)]
            if root == given
            else [given]
        )
        if not photos:
            tasks[given] = Task(given, given, "the folder holds no photos")
        for photo in photos:
            folder = output / photo.parent.relative_to(root) if output else photo.parent
            tasks.setdefault(photo.absolute(), Task(photo, folder / (photo.stem + _ending(output))))
    shared = Counter(_identity(task.output) for task in tasks.values())
    return _guarded(
        Task(task.input, task.output.with_name(task.input.name + _ending(output)))
        if shared[_identity(task.output)] > 1
        else task
        for task in tasks.values()
    )


def _ending(output: Path | None) -> str:
    return ".png" if output else ".sketch.png"


def _is_sketch(path: Path) -> bool:
    return path.name.endswith(_ending(None)) or images.read_record(path) is not None


def _identity(path: Path) -> str:
    """Equal for two names that some common file system takes for one file."""
    return unicodedata.normalize("NFC", str(path.resolve())).casefold()


def _guarded(planned: Iterable[Task]) -> list[Task]:
    """Refuse the tasks whose output is an input, or the output of an earlier task."""
    tasks = list(planned)
    owners = {_identity(task.input): "it is one of the photos" for task in tasks}
    guarded = []
    for task in tasks:
        key = _identity(task.output)
        clash = f"cannot write {task.output}: {owners[key]}" if key in owners else None
        owners.setdefault(key, f"it is the sketch of {task.input}")
        guarded.append(Task(task.input, task.output, task.refusal or clash))
    return guarded


def draw_file(sketcher: Sketcher, task: Task, options: DrawOptions, overwrite: bool) -> Outcome:
    """Faults of this one file are reported in the outcome. Those that would stop every file are raised."""
    start = time.perf_counter()
    try:
        if task.refusal:
            raise ImageError(task.refusal)
        content = sys.stdin.buffer.read() if task.input == STREAM else images.read_bytes(task.input)
        record = sketcher.record(content, options)
        if task.output != STREAM and os.path.lexists(task.output) and not overwrite:
            if images.read_record(task.output) != record:
                raise OutputError(f"{task.output} exists; --overwrite replaces it")
            return Outcome(task, time.perf_counter() - start, skipped=True)
        portrait = Portrait.of(images.read_photo(content), options)
        sketch = sketcher.render(portrait)
        if task.output == STREAM:
            sys.stdout.buffer.write(images.encode(sketch, "PNG", record))
        else:
            write_atomically(task.output, images.encode(sketch, images.output_format(task.output), record))
    except (ModelError, StyleError):
        raise
    except FacesketchError as error:
        return Outcome(task, time.perf_counter() - start, error=str(error))
    return Outcome(task, time.perf_counter() - start, faces=len(portrait.faces))


def draw_files(
    sketcher: Sketcher, tasks: Iterable[Task], options: DrawOptions, overwrite: bool = False
) -> Iterator[Outcome]:
    """Outcomes in the tasks' order. Two photos are in hand, so that reading and writing overlap drawing."""
    pool = ThreadPoolExecutor(2)
    pending: deque[Future[Outcome]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(draw_file, sketcher, task, options, overwrite))
            if len(pending) > 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
