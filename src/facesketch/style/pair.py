"""One photo with the artist's sketch of it, and how both lie on the canvas."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from facesketch.errors import ImageError, NoFaceError
from facesketch.face.detection import find_faces, largest_face
from facesketch.face.landmarks import Face
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey, Rgb, Transform
from facesketch.imaging.geometry import (
    CANVAS,
    CANVAS_EYES,
    Grid,
    Pyramid,
    apply,
    blur,
    bounds,
    scale_of,
    size_of,
    warp,
)
from facesketch.style.fingerprint import fingerprint

_KEPT = np.array([[-100, -60], [300, -60], [300, 380], [-100, 380]])  # around the canvas: hair, shoulders
_FINEST = 4  # pixels to a canvas pixel; at a camera's resolution a pair would take tens of megabytes
_ON_CANVAS, _ON_PHOTO = 4.0, 6.0  # how far off the eyes may be, in canvas pixels


@dataclass(frozen=True, eq=False)
class Crop:
    """A picture at its source's resolution, up to a limit. It stays a PNG in memory until it is needed."""

    png: bytes
    to_canvas: Transform

    @classmethod
    def of(cls, picture: np.ndarray, to_canvas: Transform) -> Crop:
        around = bounds(apply(np.linalg.inv(to_canvas), _KEPT), size_of(picture))
        grid = (
            Grid(size_of(picture), np.eye(3)).cropped(*around).resized(min(1, _FINEST * scale_of(to_canvas)))
        )
        kept = warp(picture, grid.from_photo, grid.size)
        image = images.to_image(kept) if kept.ndim == 2 else Image.fromarray(kept)
        return cls(images.encode(image), to_canvas @ np.linalg.inv(grid.from_photo))


@dataclass(frozen=True, eq=False)
class Pair:
    name: str
    photo: Crop
    sketch: Crop
    fingerprint: str  # of the photo on the canvas

    @classmethod
    def of(cls, name: str, photo: Rgb, sketch: Grey, aligned: bool = False) -> Pair:
        """Align a photo and its sketch, unless they come aligned."""
        if aligned:
            for picture in photo, sketch:
                if size_of(picture) != CANVAS:
                    raise ImageError("an aligned picture is 200×250, not {}×{}".format(*size_of(picture)))
        transforms = (np.eye(3), np.eye(3)) if aligned else _alignment(photo, sketch)
        mark = fingerprint(warp(photo, transforms[0], CANVAS))
        return cls(name, Crop.of(photo, transforms[0]), Crop.of(sketch, transforms[1]), mark)

    @property
    def aligned(self) -> bool:
        """Whether the photo came on the canvas."""
        return np.array_equal(self.photo.to_canvas, np.eye(3))

    @cached_property
    def canvas_photo(self) -> Rgb:
        return warp(images.read_photo(self.photo.png), self.photo.to_canvas, CANVAS)

    @cached_property
    def canvas_sketch(self) -> Grey:
        return warp(images.read_grey(self.sketch.png), self.sketch.to_canvas, CANVAS, fill=1).clip(0, 1)


def _face(picture: images.Picture) -> Face | None:
    faces = find_faces(Pyramid(images.read_photo(picture)), smallest=1 / 3)
    return largest_face(faces) if faces else None


def drawn_face(drawing: Grey) -> Face:
    """The detector knows photos, so faint outlines get a second look, thickened and shaded."""
    if face := _face(drawing):
        return face
    ink, reach = 1 - drawing, max(size_of(drawing)) / 250
    shaded = blur(ink, reach) + 2 * blur(ink, 4 * reach)
    if face := _face(1 - (shaded / (np.quantile(shaded, 0.99) + 0.05)).clip(0, 1)):
        return face
    raise NoFaceError("no face was found in the drawing")


def _alignment(photo: Rgb, sketch: Grey) -> tuple[Transform, Transform]:
    if (in_photo := _face(photo)) is None:
        raise NoFaceError("no face was found in the photo")
    in_sketch = drawn_face(sketch)

    def to_canvas(face: Face, picture: np.ndarray) -> Transform:
        already = size_of(picture) == CANVAS and np.abs(face.eyes - CANVAS_EYES).max() < _ON_CANVAS
        return np.eye(3) if already else face.to_canvas  # resampling would only blur it

    shared = to_canvas(in_photo, photo)
    own = to_canvas(in_sketch, sketch)
    if size_of(photo) != size_of(sketch):
        return shared, own
    apart = np.linalg.norm(apply(shared, in_sketch.eyes) - apply(shared, in_photo.eyes), axis=1).max()
    # The mesh can misread a drawn face, so far-off eyes are checked against the lines themselves.
    seen = _lines(warp(images.to_grey(photo), shared, CANVAS))
    fits = [np.sum(seen * _lines(warp(sketch, transform, CANVAS))) for transform in (shared, own)]
    return shared, shared if apart < _ON_PHOTO or fits[0] > fits[1] else own


def _lines(picture: Grey) -> np.ndarray:
    return (blur(picture, 1) - blur(picture, 3))[95:205, 50:150]
