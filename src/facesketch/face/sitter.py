"""One subject of a drawing: a person, or the whole picture."""

from functools import cached_property

import numpy as np

from facesketch.face.eyes import Eye, fit_eyes
from facesketch.face.landmarks import Face, fit_face
from facesketch.face.mask import GivenMask, PersonMask, WholeMask
from facesketch.imaging.arrays import Mask, Transform
from facesketch.imaging.geometry import CANVAS, CANVAS_EYES, Grid, Pyramid, apply, corners, scale_of, shift

# A little wider than the canvas, which cuts off full hair and the shoulders.
_FRAME = (240, 300)
_EYE_LINE = 132
_WHOLE_SIDE = 400  # canvas pixels along the longer side of a picture with no face


class Sitter:
    """One person in a photo. The mesh and the mask are worked out when a method first asks."""

    def __init__(
        self, photo: Pyramid, to_canvas: Transform, face: Face | None = None, aligned: bool = False
    ) -> None:
        self.photo = photo
        self.aligned = aligned  # the photo came on the canvas, and the tone is wanted as it is
        self.canvas = Grid(CANVAS, to_canvas)
        if face:
            self.face = face

    @classmethod
    def whole(cls, photo: Pyramid) -> Sitter:
        """The whole picture as the subject, with no face."""
        zoom, middle = _WHOLE_SIDE / max(photo.size), np.divide(photo.size, 2)
        sitter = cls(photo, shift(*np.divide(CANVAS, 2)) @ np.diag([zoom, zoom, 1]) @ shift(*-middle))
        sitter.face, sitter.mask = None, WholeMask()
        return sitter

    @cached_property
    def face(self) -> Face | None:
        return fit_face(self.photo, self.canvas.from_photo, passes=1)

    @cached_property
    def mask(self) -> PersonMask | GivenMask | WholeMask:
        return PersonMask(self.photo, self.canvas.from_photo)

    @cached_property
    def eyes(self) -> list[Eye]:
        return fit_eyes(self.photo, self.face) if self.face else []

    @cached_property
    def skin_darkness(self) -> float:
        """0 for pale skin, and 1 for the darkest."""
        small = self.canvas.resized(0.2)
        skin = self.photo.view(small)[self.oval(small) > 0.9] @ np.array([0.299, 0.587, 0.114]) / 255
        return float(np.clip((0.76 - np.quantile(skin, 0.75)) / 0.44, 0, 1)) if skin.size else 0.0

    def oval(self, grid: Grid) -> Mask:
        """The face from the forehead to the chin."""
        return self.face.oval(grid) if self.face else np.zeros(grid.size[::-1], np.float32)

    @property
    def frame(self) -> Grid:
        """The upright head-and-shoulders crop. A turned head is wider, and gets more room."""
        if self.face is None:
            return Grid(self.photo.size, np.eye(3))
        room = 1 + 0.55 * np.sin(np.radians(self.face.yaw)) ** 2
        middle = apply(self.canvas.from_photo, self.face.head_centre)[0]
        shrink = np.diag([1 / room, 1 / room, 1])
        placed = shift(_FRAME[0] / 2, _EYE_LINE) @ shrink @ shift(-middle, -CANVAS_EYES[0, 1])
        to_frame = placed @ self.canvas.from_photo
        # Where a tight photo leaves bare paper on one side, half of it moves to the other.
        covered = apply(
            to_frame, (corners(self.photo.size) + np.roll(corners(self.photo.size), 1, axis=0)) / 2
        )
        before, after = np.maximum(covered.min(axis=0), 0), np.maximum(_FRAME - covered.max(axis=0), 0)
        return Grid(_FRAME, shift(*np.clip((after - before) / 2, -25, (25, 0))) @ to_frame)

    def zoom(self, grid: Grid) -> float:
        """How many of a grid's pixels one pixel of this person's canvas spans."""
        return scale_of(self.canvas.to(grid))
