"""From the files and folders that a user names to what a gallery stores of each photo."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from facesketch.errors import ImageError, NoFaceError
from facesketch.face.portrait import Sitter
from facesketch.gallery.faces import sitters
from facesketch.gallery.matcher import Matcher, Side
from facesketch.gallery.store import StoredFace
from facesketch.imaging import images

THUMBNAIL = (120, 150)


@dataclass(frozen=True)
class Task:
    photo: str
    known_sha256: bytes | None

    def __str__(self) -> str:
        return self.photo


@dataclass(frozen=True)
class Indexed:
    photo: str
    sha256: bytes = b""  # empty where the file could not be read as a picture
    faces: tuple[StoredFace, ...] = ()  # none where it is unchanged, or failed
    error: str | None = None


def stored_name(path: str | os.PathLike[str]) -> str:
    """Absolute, and the same from any working folder. A link to a photo keeps its own name."""
    path = Path(path)
    return os.path.realpath(path) if _is_folder(path) else str(Path(os.path.realpath(path.parent), path.name))


def photos_in(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Each photo once, without facesketch's own drawings. A folder with none stands for itself, and fails."""
    found: list[Path] = []
    for given in map(Path, paths):
        inside = images.find_pictures(given)
        found += [path for path in inside if images.read_record(path) is None] or [given]
    return list(dict.fromkeys(map(stored_name, found)))


def _is_folder(path: str | Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  (Path.is_dir raises where the path may not be looked at)


def read_given(path: str | Path) -> bytes:
    """A folder gets here only if no picture was found in it."""
    if _is_folder(path) and os.access(path, os.R_OK):
        raise ImageError("the folder holds no pictures")
    return images.read_bytes(path)


def index(matcher: Matcher, task: Task) -> Indexed:
    try:
        content = read_given(task.photo)
        sha256 = hashlib.sha256(content).digest()
        found = [] if sha256 == task.known_sha256 else sitters(content)
    except NoFaceError as error:
        return Indexed(task.photo, sha256, error=str(error))
    except ImageError as error:
        return Indexed(task.photo, error=str(error))
    return Indexed(task.photo, sha256, tuple(StoredFace(describe(matcher, s), _thumbnail(s)) for s in found))


def describe(matcher: Matcher, sitter: Sitter) -> bytes:
    return matcher.describe(sitter.photo, sitter.face.landmarks, Side.PHOTO)


def _thumbnail(sitter: Sitter) -> bytes:
    grid = sitter.frame.resized(THUMBNAIL[1] / sitter.frame.size[1])
    return images.encode(Image.fromarray(sitter.photo.view(grid, fill=255)), "JPEG")
