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

FORMAT = 1
MAX_PAIRS = 20_000
MAX_UNPACKED = 8 * 2**30
_MAX_MANIFEST = 64 * 2**20
_COMPRESSIONS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED  # zipfile unpacks the others without a bound

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
BUILTIN = ("pencil", "outline", "bold", "fine")
OWN_LICENCE = "as its pairs"


def locate(style: str | Path) -> Path:
    """The file of a built-in style's name, or of a path."""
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
            if len(manifest["pairs"]) > MAX_PAIRS:
                raise StyleError(f"{path} has more than the limit of {MAX_PAIRS} pairs")
            yield archive, manifest
    except PermissionError as error:
        raise StyleError(f"cannot read {path}: {error.strerror}") from error
    except (
        *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError),
        *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
    ) as error:
        raise StyleError(f"{path} is damaged, or not a style file ({error})") from error
