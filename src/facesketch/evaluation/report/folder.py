"""A report's folder: one run at a time, and no file is touched that a report did not write."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from facesketch.errors import OutputError
from facesketch.runtime.files import replacing, write_atomically

PAGE = "report.html"
_COMMON = (PAGE, "report.json", "tables.tex", "curves.csv")
SCORE_FILES = (*_COMMON, "summary.csv", "scores.csv", "differences.csv")
SEARCH_FILES = (*_COMMON, "ranks.csv")
_MANIFEST = ".facesketch-report"  # a line for each file that was written: its SHA-256 and its name
_LOCK = f"{_MANIFEST}.lock"


@contextmanager
def reserved(folder: Path, names: Iterable[str]) -> Iterator[None]:
    """Hold the folder for a run that will write these files. One that fails at once leaves no trace."""
    if folder.is_file():
        raise OutputError(f"{folder} is a file, and a report needs a folder")
    new = not os.path.lexists(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        before = set(folder.iterdir())
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise OutputError(
            f"another run is writing to {folder}; wait for it, or choose another folder"
        ) from None
    except OSError as error:
        raise OutputError(f"cannot write {folder}: {error.strerror or error}") from error
    with lock:
        try:
            first = not (folder / _MANIFEST).exists()
            _refuse_others(folder, [*names, *(("sketches", "weights") if first else ())], _own(folder))
            if first:
                write_atomically(folder / _MANIFEST, b"\n")
            yield
        except BaseException:
            with suppress(OSError):
                if (added := set(folder.iterdir()) - before) <= {folder / _MANIFEST, folder / _LOCK}:
                    for path in added:
                        path.unlink()
                    if new:
                        folder.rmdir()
            raise


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """In place of the earlier report. A full disk leaves that one whole, not a mix of two."""
    own = _own(folder)
    _refuse_others(folder, files, own)  # again, since a run may take hours
    with ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(replacing(folder / name)).write_bytes(content)
        lines = [
            *own.values(),
            *(_line(*file) for file in files.items()),
        ]  # both, whenever this is interrupted
        write_atomically(folder / _MANIFEST, b"\n".join(lines))
    for name in own.keys() - files.keys():  # another protocol's
        (folder / name).unlink(missing_ok=True)


def _line(name: str, content: bytes) -> bytes:
    return f"{hashlib.sha256(content).hexdigest()}  {name}".encode()


def _own(folder: Path) -> dict[str, bytes]:
    """The files that are as a report wrote them, with their lines of the manifest."""
    own = {}
    for name in {*SCORE_FILES, *SEARCH_FILES}:
        with suppress(OSError):
            listed, path = (folder / _MANIFEST).read_bytes().splitlines(), folder / name
            line = _line(name, path.read_bytes()) if path.is_file() else None
            if line and (line in listed if listed else _is_from_first_release(path)):
                own[name] = line
    return own


def _is_from_first_release(path: Path) -> bool:
    """Its manifest was empty, but it wrote all of a report's files at one moment."""
    record = path.with_name("report.json")
    return (
        b'"facesketch": "0.1' in record.read_bytes()
        and abs(path.stat().st_mtime - record.stat().st_mtime) < 2
    )


def _refuse_others(folder: Path, names: Iterable[str], own: Mapping[str, bytes]) -> None:
    for name in names:
        if name not in own and os.path.lexists(folder / name):
            raise OutputError(
                f"{folder / name} exists and is not from a report, or was edited; "
                "move it, or choose another folder"
            )
