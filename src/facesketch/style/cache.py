"""Arrays derived from a style, kept in the user's cache and mapped into memory."""

import hashlib
import json
import math
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from facesketch.errors import OutputError
from facesketch.runtime.files import cache_folder, locked, replacing, write_atomically
from facesketch.style.style import Style

type Rows = Iterable[Mapping[str, np.ndarray]]
_KEPT_BYTES = 16 * 2**30  # beyond this, the entries that were used longest ago go
_ABANDONED_SECONDS = 24 * 3600
_UNUSABLE = OSError, ValueError, TypeError, AttributeError  # what a missing or damaged entry raises


def derived(style: Style, recipe: object, make: Callable[[], Rows]) -> dict[str, np.ndarray]:
    """Named arrays, each the stack of the rows that `make` yields under its name.

    `recipe` has a repr that says how they are made: a name, a version and the settings that matter.
    Rows go straight to disk, so the arrays may be larger than memory. A damaged entry is made again.
    If the cache is full, read-only or deleted meanwhile, they are made in memory instead.
    """
    if style.in_memory:
        return _in_memory(make())
    key = hashlib.sha256(f"{style.pairs_digest}{recipe!r}".encode()).hexdigest()[:32]
    index = cache_folder() / "derived" / f"{key}.json"
    with suppress(*_UNUSABLE):
        return _open(index)
    with suppress(OutputError, OSError), locked(index):
        with suppress(*_UNUSABLE):
            return _open(index)
        _trim(index.parent)
        _write(index, make())
        with suppress(*_UNUSABLE):
            return _open(index)
    return _in_memory(make())


def _in_memory(rows: Rows) -> dict[str, np.ndarray]:
    contents: dict[str, bytearray] = defaultdict(bytearray)  # a list and its stack would take twice the room
    latest: dict[str, np.ndarray] = {}
    for row in rows:
        latest.update(row)
        for name, array in row.items():
            contents[name] += array.tobytes()
    return {
        name: np.frombuffer(contents[name], row.dtype).reshape(-1, *row.shape) for name, row in latest.items()
    }


def _write(index: Path, rows: Rows) -> None:
    layout: dict[str, list] = {}
    files: dict[str, BinaryIO] = {}
    with ExitStack() as stack:
        for row in rows:
            for name, array in row.items():
                if name not in files:
                    temporary = stack.enter_context(replacing(index.with_suffix(f".{name}.bin")))
                    files[name] = stack.enter_context(temporary.open("wb"))
                    layout[name] = [array.dtype.str, [0, *array.shape], 0]
                content = array.tobytes()
                files[name].write(content)
                layout[name][1][0] += 1
                layout[name][2] = zlib.crc32(content, layout[name][2])
    write_atomically(index, json.dumps(layout).encode())


def _open(index: Path) -> dict[str, np.ndarray]:
    arrays = {}
    for name, (dtype, shape, checksum) in json.loads(index.read_bytes()).items():
        path = index.with_suffix(f".{name}.bin")
        if path.stat().st_size != math.prod(shape) * np.dtype(dtype).itemsize or _crc(path) != checksum:
            raise ValueError("a damaged entry")
        # Copy-on-write, because torch and Numba want arrays that could be written.
        arrays[name] = np.asarray(np.memmap(path, dtype, "c", shape=tuple(shape)))
    with suppress(OSError):
        index.touch()
    return arrays


def _crc(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _trim(folder: Path) -> None:
    total = 0
    with suppress(OSError):  # another process may be trimming too
        for part in folder.glob(".*.part"):  # left by a killed process
            if time.time() - part.stat().st_mtime > _ABANDONED_SECONDS:
                part.unlink()
        for index in sorted(folder.glob("*.json"), key=lambda path: -path.stat().st_mtime):
            parts = list(folder.glob(f"{index.stem}.*"))
            total += sum(part.stat().st_size for part in parts)
            if total > _KEPT_BYTES:
                for part in parts:
                    part.unlink()
