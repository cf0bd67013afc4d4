"""Draws a fold into files. Each records how it was made, so a later run keeps those that still hold."""

import functools
import hashlib
import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from facesketch.batch.cluster import map_tasks
from facesketch.errors import FacesketchError, ImageError, NoFaceError, OutputError
from facesketch.evaluation.code import code_digest
from facesketch.evaluation.datasets import Case
from facesketch.evaluation.errors import EvaluationError
from facesketch.evaluation.pictures import to_png
from facesketch.evaluation.protocols import Fold
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.methods import METHODS
from facesketch.options import DrawOptions
from facesketch.runtime.files import write_atomically
from facesketch.sketcher import Sketcher


@dataclass(frozen=True)
class Output:
    """The file with a system's sketch of one case."""

    path: Path
    seconds: float | None = None  # without the method's preparation
    megabytes: float | None = None  # the peak of a process that prepared the method and drew only this
    error: str | None = None
    printed: bool = False  # larger than the frame


@dataclass(frozen=True, repr=False)
class _Task:
    path: Path
    key: str
    photo: bytes
    options: DrawOptions
    without: int | None
    apart: bool = False  # in a process of its own, to learn the peak memory

    def __repr__(self) -> str:
        return self.path.name


def draw_fold(
    setup: Callable[[], Sketcher],
    fold: Fold,
    folder: Path,
    origin: str,
    printed: bool,
    memory: bool,
    cluster: str | None,
) -> Iterator[tuple[Case, Output]]:
    """`origin` names the style that the run started from, which is the same for all its folds."""
    sketcher = setup()
    # A setting may name a further method, as spline's `crude` does.
    named = [name for name in (sketcher.method, *vars(sketcher.settings).values()) if name in METHODS]
    code = code_digest(Sketcher.__module__, *(METHODS[name].load().__module__ for name in named))
    recipe = repr((origin, sketcher.method, sketcher.settings, sketcher.seed, sketcher.device, code))
    run = hashlib.sha256(recipe.encode()).hexdigest()[:16]
    pending: dict[Case, _Task] = {}
    for case, without in fold.cases.items():
        photo, options = to_png(case.photo), case.options(printed)
        key = f"{run} {sketcher.record(photo, options)} {without}"
        task = _Task(folder / Path(case.name).with_suffix(".png"), key, photo, options, without)
        if kept := _stored(task):
            memory = memory and kept.megabytes is None
            yield case, kept
        else:
            _refuse_another(task.path)
            pending[case] = task
    if not pending:
        return
    tasks = list(pending.values())
    tasks[0] = replace(tasks[0], apart=memory and sys.platform == "linux")
    results = map_tasks(functools.partial(_draw, setup), tasks, setup=setup, cluster=cluster)
    for (case, task), (drawing, content) in zip(pending.items(), results, strict=True):
        if content:
            _refuse_another(task.path)
            write_atomically(task.path, content)
        yield case, drawing


def run_of(path: Path) -> str | None:
    """Equal for drawings of one method, style, settings and code. None if no evaluation drew it."""
    with suppress(ValueError, TypeError, LookupError, AttributeError):
        return json.loads(images.read_record(path) or "")[0].split()[0]
    return None


def _refuse_another(path: Path) -> None:
    if os.path.lexists(path) and not run_of(path):
        raise OutputError(f"{path} exists and no evaluation drew it; move it, or choose another folder")


def _stored(task: _Task) -> Output | None:
    with suppress(ValueError, TypeError, ImageError):  # absent, damaged or not ours
        key, seconds, megabytes = json.loads(images.read_record(task.path) or "")
        if key == task.key:
            images.read_photo(task.path)
            return Output(task.path, seconds, megabytes)
    return None


def _draw(setup: Callable[[], Sketcher], sketcher: Sketcher, task: _Task) -> tuple[Output, bytes]:
    return _draw_apart(setup, task) if task.apart else _timed(sketcher, task)


def _timed(sketcher: Sketcher, task: _Task) -> tuple[Output, bytes]:
    sketcher.prepare()
    start = time.perf_counter()
    try:
        sketch = sketcher.render(
            Portrait.of(images.read_photo(task.photo), task.options), without=task.without
        )
    except (ImageError, NoFaceError) as error:
        return Output(task.path, error=str(error)), b""
    measured = time.perf_counter() - start, _peak_megabytes() if task.apart else None
    return Output(task.path, *measured), images.encode(sketch, record=json.dumps([task.key, *measured]))


def _peak_megabytes() -> float:
    # Not getrusage, whose peak a new process inherits from its parent.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def _draw_apart(setup: Callable[[], Sketcher], task: _Task) -> tuple[Output, bytes]:
    call = [sys.executable, "-P", "-c", f"import {__name__} as drawing; drawing.answer_parent()"]
    child = subprocess.run(call, input=pickle.dumps((setup, task)), capture_output=True)
    if child.returncode:
        last = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EvaluationError(
            f"drawing {task.path} ended with status {child.returncode} ({last or 'killed'})"
        )
    result = pickle.loads(child.stdout)
    if isinstance(result, FacesketchError):
        raise result
    return result


def answer_parent() -> None:
    """The other end of `_draw_apart`."""
    setup, task = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump(_timed(setup(), task), sys.stdout.buffer)
    except FacesketchError as error:
        pickle.dump(error, sys.stdout.buffer)
