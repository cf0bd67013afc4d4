"""From a photo's file to what a gallery stores of it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facesketch.errors import ImageError, NoFaceError
from facesketch.face.landmarks import Face, fit_face
from facesketch.gallery import identity, matcher
from facesketch.gallery.faces import faces_in
from facesketch.gallery.store import StoredFace
from facesketch.imaging import images
from facesketch.imaging.geometry import Grid, Pyramid, bounds, shift

THUMBNAIL = (120, 150)
_CANVAS_TO_THUMBNAIL = np.diag([0.5, 0.5, 1]) @ shift(20, 7)
NO_MEMORY = "there is not enough memory for it"


@dataclass(frozen=True)
class Task:
    photo: str
    known_sha256: bytes | None = None

    def __str__(self) -> str:
        return self.photo


@dataclass(frozen=True)
class Indexed:
    photo: str
    sha256: bytes = b""  # empty where the file could not be read as a picture
    faces: tuple[StoredFace, ...] = ()  # none where it is unchanged, or failed
    error: str | None = None


def read_given(path: str | Path) -> bytes:
    """A folder gets here only if no picture was found in it."""
    if Path(path).is_dir() and os.access(path, os.R_OK):
        raise ImageError("the folder holds no pictures")
    return images.read_bytes(path)


def index(model: matcher.Matcher, task: Task) -> Indexed:
    try:
        content = read_given(task.photo)
        sha256 = hashlib.sha256(content).digest()
        if sha256 == task.known_sha256:
            return Indexed(task.photo, sha256)
        photo, faces = faces_in(content)
        return Indexed(task.photo, sha256, tuple(_described(model, photo, face) for face in faces))
    except NoFaceError as error:
        return Indexed(task.photo, sha256, error=str(error))
    except ImageError as error:
        return Indexed(task.photo, error=str(error))
    except MemoryError:
        return Indexed(task.photo, error=NO_MEMORY)
    except cv2.error as error:
        if error.code != cv2.Error.StsNoMem:
            raise
        return Indexed(task.photo, error=NO_MEMORY)


def lost(task: Task) -> Indexed:
    return Indexed(task.photo, error="every worker that took it died, most likely for want of memory")


def _described(model: matcher.Matcher, photo: Pyramid, face: Face) -> StoredFace:
    grid = Grid(THUMBNAIL, _CANVAS_TO_THUMBNAIL @ face.to_canvas)
    thumbnail = Image.fromarray(photo.view(grid, fill=255))
    return StoredFace(
        model.describe(photo, face.landmarks, matcher.Side.PHOTO),
        images.encode(thumbnail, "JPEG"),
        bounds(face.landmarks, photo.size),
        None if identity.lack() else identity.built_in().of_photo(photo, face.landmarks),
    )


def embed_thumbnail(jpeg: bytes) -> bytes:
    """The face lies near a known place in it, so no neighbour can be taken for it."""
    picture = Pyramid(images.read_photo(jpeg))
    face = fit_face(picture, np.linalg.inv(_CANVAS_TO_THUMBNAIL))
    return identity.built_in().of_photo(picture, face.landmarks)
