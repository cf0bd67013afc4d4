"""The faces of a gallery's photo and the face of a sketch, found or pointed out."""

import numpy as np
from numpy.typing import ArrayLike

from facesketch.errors import NoFaceError, SettingError
from facesketch.face.landmarks import fit_face
from facesketch.face.portrait import Portrait, Sitter
from facesketch.imaging import images
from facesketch.imaging.arrays import Points, Size
from facesketch.imaging.geometry import CANVAS_EYES, Pyramid, apply, similarity
from facesketch.options import DrawOptions

_LEAST_EYE_DISTANCE = 8  # pixels
# Logits of the mesh. Paper, text and objects give about -8, and a whole face about 15.
_NO_FACE, _CLEAR_FACE = -4.0, 4.0
_EYE_TOLERANCE = 0.15  # in eye distances: even in a faint face, the mesh finds the eyes


def sitters(photo: images.Picture, which: str = "all") -> list[Sitter]:
    """`which` is "all", from left to right, or "largest"."""
    # Nothing is drawn, so the smallest size keeps the limit on a drawing's pixels out of it.
    return Portrait.of(images.read_photo(photo), DrawOptions(face=which, size=16)).sitters


def sketched_face(sketch: images.Picture, eyes: ArrayLike | None, shape: Points) -> tuple[Pyramid, Points]:
    """A sketch and its landmarks. Where they cannot be fitted, the mean `shape` is laid on the given eyes."""
    if eyes is None:
        (sitter,) = sitters(sketch, "largest")
        return sitter.photo, sitter.face.landmarks
    picture = Pyramid(images.read_photo(sketch))
    points = _checked(eyes, picture.size)
    face, points = max(
        (
            (fit_face(picture, similarity(order, CANVAS_EYES), passes=1), order)
            for order in (points, points[::-1])
        ),
        key=lambda fit: fit[0].confidence,
    )
    astray = np.linalg.norm(face.eyes - points, axis=1).max() / np.linalg.norm(points[1] - points[0])
    if face.confidence > _CLEAR_FACE:
        return picture, fit_face(picture, face.to_canvas, passes=2).landmarks
    if face.confidence < _NO_FACE or astray > _EYE_TOLERANCE:
        raise NoFaceError("there is no face around the given eyes")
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
