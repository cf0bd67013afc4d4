"""Decides which file each photo's sketch goes to."""

import functools
import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from facesketch.errors import SettingError
from facesketch.imaging import images
from facesketch.render.formats import SUFFIXES, format_of

STREAM = Path("-")  # stdin as an input, stdout as an output


@dataclass(frozen=True, slots=True)
class Task:
    input: Path
    output: Path
    refusal: str | None = None  # why it cannot be drawn, if planning found that out
    format: str = "PNG"
    mask: Path | None = None


def plan(
    inputs: Sequence[Path],
    output: Path | None,
    into_folder: bool = False,
    format: str | None = None,
    usual: str = "png",
    mask: Path | None = None,
) -> list[Task]:
    """One task a photo. Folders are mirrored under `output`; with none, sketches go beside their photos.

    An output that is not named gets the suffix `format`, or else the `usual` one.
    """
    suffix = "." + (format or usual).lower().removeprefix(".")
    if suffix not in SUFFIXES:
        raise SettingError(f"format must be one of {', '.join(key[1:] for key in SUFFIXES)}, not {format!r}")
    if not inputs:
        raise SettingError("no photo or folder was given")
    task = functools.partial(Task, format=SUFFIXES[suffix], mask=mask)
    single = len(inputs) == 1 and not inputs[0].is_dir()
    if STREAM in (*inputs, output) and not single:
        raise SettingError("stdin and stdout carry one photo at a time")
    if output == STREAM or (output is None and inputs[0] == STREAM):
        return [task(inputs[0], STREAM)]
    if output and not output.is_dir():
        if single and output.suffix and not into_folder:
            if format and format_of(output) != SUFFIXES[suffix]:
                raise SettingError(f"{output} is not named for the format {format}")
            return _guarded([task(inputs[0], output, format=format_of(output))])
        if os.path.lexists(output) or (output.suffix.lower() in SUFFIXES and not into_folder):
            raise SettingError(f"{output} names a file, but these sketches need a folder")
    if output and inputs[0] == STREAM:
        return _guarded([task(STREAM, output / f"stdin{suffix}")])
    ending = suffix if output else images.BESIDE + suffix
    tasks: dict[Path, Task] = {}
    for given in inputs:
        root, photos = (given, _photos_in(given, mask)) if given.is_dir() else (given.parent, [given])
        if not photos:
            tasks[given.absolute()] = task(given, given, "the folder holds no photos")
        for photo in photos:
            folder = output / photo.parent.relative_to(root) if output else photo.parent
            tasks.setdefault(photo.absolute(), task(photo, folder / (photo.stem + ending)))
    return _guarded(_named_apart(list(tasks.values()), ending))


def _photos_in(folder: Path, mask: Path | None) -> list[Path]:
    return [path for path in images.find_photos(folder) if not (mask and _identity(path) == _identity(mask))]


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
    inputs = {path for task in tasks for path in (task.input, task.mask) if path}
    owners: dict[str, Task | None] = dict.fromkeys(map(_identity, inputs))
    guarded = []
    for task in tasks:
        owner = owners.setdefault(_identity(task.output), task)
        if owner is not task and not task.refusal:
            reason = f"the sketch of {owner.input}" if owner else "one of the photos"
            task = replace(task, refusal=f"cannot write {task.output}: it is {reason}")
        guarded.append(task)
    return guarded
