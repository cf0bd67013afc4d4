"""One subject of a drawing: a person, or the whole picture."""

from functools import cached_property

import numpy as np

from facesketch.face import selfie
from facesketch.face.exposure import Exposure
from facesketch.face.eyes import Eye, fit_eyes
from facesketch.face.framing import head_outline, portrait_frame
from facesketch.face.landmarks import Face, fit_face
from facesketch.face.mask import Layer
from facesketch.face.people import Matte, People
from facesketch.imaging.arrays import Mask, Transform
from facesketch.imaging.geometry import CANVAS, Grid, Pyramid, scale_of, shift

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
        sitter.face = None
        return sitter

    @cached_property
    def face(self) -> Face | None:
        return fit_face(self.photo, self.canvas.from_photo, passes=1)

    @cached_property
    def people(self) -> People:
        """Those among whom the mask is found. Unless a portrait says otherwise, this person is alone."""
        faces = [self.face] if self.face else []
        return People(self.photo, faces, faces, whole=True)

    @cached_property
    def mask(self) -> Layer:
        if self.aligned:  # a studio photo is easy, and researchers' results must not move
            view = selfie.head_view(self.canvas.from_photo)
            return Layer(selfie.segment(self.photo.view(view)), view)
        return self._matte.mask

    @cached_property
    def _matte(self) -> Matte:
        return self.people.matte(self.face) if self.face else Matte(Layer.whole(), Layer.whole())

    @cached_property
    def eyes(self) -> list[Eye]:
        return fit_eyes(self.photo, self.face) if self.face else []

    @cached_property
    def skin_darkness(self) -> float:
        """0 for pale skin, and 1 for the darkest, whatever the exposure."""
        return Exposure(self.photo).skin(self.face).darkness if self.face else 0.0

    @property
    def frame(self) -> Grid:
        """A head-and-shoulders crop for a thumbnail. It spares the mask, and so may cut tall hair."""
        if self.face is None:
            return self.photo.grid()
        return portrait_frame(self.photo, self.face, head_outline(self.face)).resized(0.3)

    def oval(self, grid: Grid) -> Mask:
        """The face from the forehead to the chin."""
        return self.face.oval(grid) if self.face else np.zeros(grid.size[::-1], np.float32)

    def sureness(self, grid: Grid) -> Mask:
        """Falls where the found mask is in doubt, or the body is cut."""
        return self._matte.sureness.on(grid)

    def share(self, grid: Grid) -> Mask:
        """Where this sitter, and no other, is the nearest. The sitters' shares sum to 1."""
        return Layer.whole().on(grid) if self.aligned or not self.face else self.people.share(self.face, grid)

    def zoom(self, grid: Grid) -> float:
        """How many of a grid's pixels one pixel of this person's canvas spans."""
        return scale_of(self.canvas.to(grid))
