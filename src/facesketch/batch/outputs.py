"""Decides which file each photo's sketch goes to."""

import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from facesketch.errors import SettingError
from facesketch.imaging import images

STREAM = Path("-")  # stdin as an input, stdout as an output
_BESIDE = ".sketch.png"


@dataclass(frozen=True, slots=True)
class Task:
    input: Path
    output: Path
    refusal: str | None = None  # why it cannot be drawn, if planning found that out


def plan(inputs: Sequence[Path], output: Path | None, into_folder: bool = False) -> list[Task]:
    """One task a photo. Folders are mirrored under `output`; with none, sketches go beside their photos."""
    single = len(inputs) == 1 and not _is_folder(inputs[0])
    if STREAM in (*inputs, output) and not single:
        raise SettingError("stdin and stdout carry one photo at a time")
    if output == STREAM or (output is None and inputs[0] == STREAM):
        return [Task(inputs[0], STREAM)]
    if output and not _is_folder(output):
        if single and output.suffix and not into_folder:
            return _guarded([Task(inputs[0], output)])
        if os.path.lexists(output) or (output.suffix.lower() in images.OUTPUT_FORMATS and not into_folder):
            raise SettingError(f"{output} names a file, but these sketches need a folder")
    if output and inputs[0] == STREAM:
        return [Task(STREAM, output / "stdin.png")]
    ending = ".png" if output else _BESIDE
    tasks: dict[Path, Task] = {}
    for given in inputs:
        for task in _tasks(given, output, ending):
            tasks.setdefault(task.input.absolute(), task)
    return _guarded(_named_apart(list(tasks.values()), ending))


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  (Path.is_dir raises on a name that is too long)


def _tasks(given: Path, output: Path | None, ending: str) -> Iterator[Task]:
    root, photos = given.parent, [given]
    if _is_folder(given):
        root, photos = given, [path for path in images.find_pictures(given) if not _is_sketch(path)]
    if not photos:
        yield Task(given, given, "the folder holds no photos")
    for photo in photos:
        folder = output / photo.parent.relative_to(root) if output else photo.parent
        yield Task(photo, folder / (photo.stem + ending))


def _is_sketch(path: Path) -> bool:
    return path.name.endswith(_BESIDE) or images.read_record(path) is not None


def _identity(path: Path) -> str:
    """Equal for two names that some common file system takes for one file."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def _named_apart(tasks: list[Task], ending: str) -> list[Task]:
    """Lengthen the names of all the tasks that share an output, so that none depends on their order."""
    for longer_name in _with_suffix, _with_folder, _with_digest:
        outputs = [None if task.refusal else _identity(task.output) for task in tasks]
        takers = Counter(filter(None, outputs))
        if len(takers) == takers.total():
            break
        tasks = [
            replace(task, output=task.output.with_name(longer_name(task.input.absolute()) + ending))
            if output and takers[output] > 1
            else task
            for task, output in zip(tasks, outputs, strict=True)
        ]
    return tasks


def _with_suffix(photo: Path) -> str:
    return photo.name


def _with_folder(photo: Path) -> str:
    return f"{photo.parent.name.lstrip('.')}-{photo.name}"


def _with_digest(photo: Path) -> str:
    return f"{photo.name}-{hashlib.sha256(bytes(photo)).hexdigest()[:8]}"


def _guarded(tasks: list[Task]) -> list[Task]:
    """Refuse the tasks whose output is an input, or the output of an earlier task."""
    owners: dict[str, Task | None] = dict.fromkeys(_identity(task.input) for task in tasks)
    guarded = []
    for task in tasks:
        owner = owners.setdefault(_identity(task.output), task)
        if owner is not task and not task.refusal:
            reason = f"the sketch of {owner.input}" if owner else "one of the photos"
            task = replace(task, refusal=f"cannot write {task.output}: it is {reason}")
        guarded.append(task)
    return guarded
