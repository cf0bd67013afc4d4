"""The faces of a gallery's photo and the face of a sketch, found or pointed out."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from facesketch.errors import NoFaceError, SettingError
from facesketch.face.detection import find_faces, largest_face
from facesketch.face.landmarks import Face, fit_face
from facesketch.imaging import images
from facesketch.imaging.arrays import Points, Size
from facesketch.imaging.geometry import CANVAS_EYES, Pyramid, apply, similarity

_LEAST_EYE_DISTANCE = 8  # pixels
# Logits of the mesh. Paper, text and objects give about -8, and a whole face about 15.
_NO_FACE, _CLEAR_FACE = -4.0, 4.0
_EYE_TOLERANCE = 0.15  # in eye distances: even in a faint face, the mesh finds the eyes
_CLEAR_EYE_TOLERANCE = 0.3  # a clear face is fitted from rougher points


@dataclass(frozen=True, eq=False)
class Sketch:
    """A sketch with what an examiner knows of it.

    `eyes` points out its face, as two (x, y) in pixels or as the text "X1,Y1,X2,Y2". With `insist`, they
    are taken even where no face is seen around them. `name` stands for it in a report.
    """

    picture: images.Picture = field(repr=False)
    eyes: ArrayLike | None = None
    insist: bool = False
    name: str = ""


def faces_in(picture: images.Picture, smallest: float = 0.1) -> tuple[Pyramid, list[Face]]:
    """One face or more, from left to right."""
    pyramid = Pyramid(images.read_photo(picture))
    if not (faces := find_faces(pyramid, smallest)):
        raise NoFaceError("no face was found")
    return pyramid, faces


def main_face(picture: images.Picture) -> tuple[Pyramid, Face]:
    pyramid, faces = faces_in(picture, smallest=1 / 3)
    return pyramid, largest_face(faces)


def sketched_face(sketch: Sketch, shape: Points) -> tuple[Pyramid, Points]:
    """A sketch and its landmarks. Where they cannot be fitted, the mean `shape` is laid on the given eyes."""
    if sketch.eyes is None:
        picture, face = main_face(sketch.picture)
        return picture, face.landmarks
    picture = Pyramid(images.read_photo(sketch.picture))
    given = _checked(sketch.eyes, picture.size)
    face, points = max(
        (
            (fit_face(picture, similarity(order, CANVAS_EYES), passes=1), order)
            for order in (given, given[::-1])
        ),
        key=lambda fit: fit[0].confidence,
    )
    astray = np.linalg.norm(face.eyes - points, axis=1).max() / np.linalg.norm(points[1] - points[0])
    if face.confidence > _CLEAR_FACE and not (sketch.insist and astray > _CLEAR_EYE_TOLERANCE):
        return picture, fit_face(picture, face.to_canvas, passes=2).landmarks
    if face.confidence < _NO_FACE or astray > _EYE_TOLERANCE:
        if not sketch.insist:
            raise NoFaceError("there is no face around the given eyes")
        points = given[np.argsort(given[:, 0])]  # nothing says which way up it is, so it is upright
    return picture, apply(similarity(CANVAS_EYES, points), shape)


def _checked(eyes: ArrayLike, size: Size) -> Points:
    try:
        points = np.asarray(eyes.split(",") if isinstance(eyes, str) else eyes, float).reshape(2, 2)
    except TypeError, ValueError:
        raise SettingError(f"eyes must be two points, X1,Y1,X2,Y2, not {eyes!r:.60}") from None
    if not ((points >= 0) & (points <= size)).all():
        raise SettingError("the eyes must lie inside the sketch, which is {}×{}".format(*size))
    if np.linalg.norm(points[1] - points[0]) < _LEAST_EYE_DISTANCE:
        raise SettingError(f"the eyes must be at least {_LEAST_EYE_DISTANCE} pixels apart")
    return points
