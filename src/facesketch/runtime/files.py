"""Writing files so that no reader, crash or full disk ever meets half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path
lazy from filelock import FileLock

from facesketch.errors import OutputError


class OutputExistsError(OutputError):
    """Another file has the name."""


def cache_folder() -> Path:
    """Where downloads and derived data live. It may be deleted at any time."""
    return Path(os.environ.get("FACESKETCH_CACHE") or user_cache_path("facesketch"))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def replacing(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary name, which becomes `path` if the block succeeds and is removed otherwise.

    Without `overwrite`, a file that has that name by then stays, and `OutputExistsError` is raised.
    """
    temporary = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with _writing(path):
            with suppress(FileNotFoundError):  # a private file stays private
                temporary.touch(path.stat().st_mode & 0o666 | 0o600)
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if overwrite:
                temporary.replace(path)
            else:
                _name_if_free(temporary, path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _name_if_free(temporary: Path, path: Path) -> None:
    try:
        try:
            path.hardlink_to(temporary)
        except OSError:  # the name is taken, or this is FAT or a share, which have no links
            path.touch(exist_ok=False)
            temporary.replace(path)
    except FileExistsError:
        raise OutputExistsError(f"{path} exists") from None


def write_atomically(path: Path, content: bytes, overwrite: bool = True) -> None:
    with replacing(path, overwrite) as temporary:
        temporary.write_bytes(content)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Let one process at a time make `path`."""
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    with _writing(path):
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
