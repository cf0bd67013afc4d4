"""A style file's manifest, and the built-in styles' names. Light enough for `style list`."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facesketch.errors import StyleError
from facesketch.style.builtin import STYLES

FORMAT = 2
MAX_PAIRS = 20_000
MAX_UNPACKED = 8 * 2**30
_MAX_MANIFEST = 64 * 2**20
_COMPRESSIONS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED  # zipfile unpacks the others without a bound

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
BUILTIN = tuple(STYLES)
OWN_LICENCE = "as its pictures"
_COLUMNS = ("name", "method", "pairs", "drawings", "trained", "licence", "description")


def locate(style: str | Path) -> Path:
    """The file of a path, or of a built-in style's name. One that learned nothing has no file there."""
    if isinstance(style, str) and style in BUILTIN:
        return BUILTIN_FOLDER / f"{style}.style"
    if not os.path.isfile(style):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
        raise StyleError(f"{style} is neither a style file nor a built-in style ({', '.join(BUILTIN)})")
    return Path(style)


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """A style's archive and manifest. Whatever goes wrong while they are read is reported as damage."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
                raise StyleError(f"{path} unpacks to more than the limit of {MAX_UNPACKED >> 30} GiB")
            if any(entry.compress_type not in _COMPRESSIONS for entry in archive.infolist()):
                raise ValueError("it is compressed in an unusual way")
            if archive.getinfo("manifest.json").file_size > _MAX_MANIFEST:
                raise ValueError("its manifest is too large")
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise StyleError(f"{path} has format {manifest['format']}, from a newer facesketch; upgrade")
            if manifest["format"] == 1:
                manifest |= {"strokes": {}, "drawings": []}
            if len(manifest["pairs"]) + len(manifest["drawings"]) > MAX_PAIRS:
                raise StyleError(f"{path} has more than the limit of {MAX_PAIRS} pairs")
            yield archive, manifest
    except PermissionError as error:
        raise StyleError(f"cannot read {path}: {error.strerror}") from error
    except (
        *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError),
        *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
    ) as error:
        raise StyleError(f"{path} is damaged, or not a style file ({error})") from error


def summary(style: str | Path) -> dict[str, str | int]:
    """What `style list` shows of a built-in style or a file."""
    path, builtin = locate(style), STYLES.get(style) if isinstance(style, str) else None
    if builtin and not path.exists():
        return _summary({"name": style, "pairs": [], "drawings": [], "weights": []} | builtin)
    with opened(path) as (_, entries):
        return _summary(entries | (builtin or {}))


def _summary(entries: dict[str, Any]) -> dict[str, str | int]:
    counts = {key: len(entries[key]) for key in ("pairs", "drawings")}
    shown = entries | counts | {"trained": ", ".join(entries["weights"]) or "no"}
    return {key: shown[key] for key in _COLUMNS}
