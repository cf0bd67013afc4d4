"""A portrait: the photo, the faces to draw and the grid to draw them on."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from facesketch.errors import ImageError, NoFaceError
from facesketch.face.detection import find_faces, largest_face
from facesketch.face.landmarks import Face, fit_face
from facesketch.face.mask import PersonMask
from facesketch.imaging.arrays import Mask, Rgb, Transform
from facesketch.imaging.geometry import (
    CANVAS,
    CANVAS_EYES,
    Grid,
    Pyramid,
    apply,
    blur,
    bounds,
    coordinates,
    corners,
    scale_of,
    shift,
    smoothstep,
)
from facesketch.options import DrawOptions

PORTRAIT_HEIGHT = 1000
MAX_FACES = 200

# A little wider than the canvas, which cuts off full hair and the shoulders.
_FRAME = (240, 300)
_EYE_LINE = 132
_EDGE_FADE = 20  # canvas pixels
_NEIGHBOURS = 10


class Sitter:
    """One person in a photo. The mesh and the mask are worked out when a method first asks."""

    def __init__(
        self, photo: Pyramid, to_canvas: Transform, face: Face | None = None, aligned: bool = False
    ) -> None:
        self.photo = photo
        self.aligned = aligned  # the photo came on the canvas, and the tone is wanted as it is
        self.canvas = Grid(CANVAS, to_canvas)
        self._face = face

    @cached_property
    def face(self) -> Face:
        return self._face or fit_face(self.photo, self.canvas.from_photo, passes=1)

    @cached_property
    def mask(self) -> PersonMask:
        return PersonMask(self.photo, self.canvas.from_photo)

    @property
    def frame(self) -> Grid:
        """The upright head-and-shoulders crop. A turned head is wider, and gets more room."""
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


@dataclass(frozen=True)
class Portrait:
    photo: Pyramid
    faces: list[Face]  # all that were found, from left to right; none when the photo came aligned
    sitters: list[Sitter]  # those to draw
    grid: Grid  # the frame, at its own size
    options: DrawOptions

    @classmethod
    def of(cls, photo: Rgb, options: DrawOptions) -> Portrait:
        pyramid = Pyramid(photo)
        return cls.framed(pyramid, [] if options.aligned else find_faces(pyramid), options)

    @classmethod
    def framed(cls, photo: Pyramid, faces: list[Face], options: DrawOptions) -> Portrait:
        """A portrait from faces found before, so that one photo is searched once for many drawings."""
        if options.aligned:
            if photo.size != CANVAS:
                raise ImageError("an aligned picture is 200×250, but this one is {}×{}".format(*photo.size))
            sitters = [Sitter(photo, np.eye(3), aligned=True)]
        else:
            sitters = [Sitter(photo, face.to_canvas, face) for face in _chosen(faces, options.face)]
        if options.aligned or options.frame == "photo":
            frame, height = Grid(photo.size, np.eye(3)), photo.size[1]
        else:
            frame, height = sitters[0].frame, PORTRAIT_HEIGHT
        return cls(photo, faces, sitters, frame.resized(height / frame.size[1]), options)

    def coverage(self, sitter: Sitter, grid: Grid) -> Mask:
        """How much of a sitter's drawing reaches the paper."""
        kept = self.share(sitter, grid) * self.vignette(sitter, grid)
        if self.options.background == "drawn":
            return kept
        # Wider than the mask, which cuts curls: the method itself decides where the hair ends.
        wide = blur(smoothstep(sitter.mask.on(grid), 0.6, 0.9), 5 * sitter.zoom(grid))
        return kept * smoothstep(wide, 0.01, 0.12)

    def extent(self, sitter: Sitter, grid: Grid) -> tuple[int, int, int, int]:
        """The part of a grid that a sitter reaches, so that a group costs no more than its people."""
        if self.options.frame != "photo":
            return 0, 0, *grid.size
        small = grid.resized(min(1, 256 / max(grid.size)))
        ys, xs = np.nonzero(self.coverage(sitter, small) > 0.004)
        points = np.vstack(
            [apply(small.to(grid), np.column_stack([xs, ys])), apply(grid.from_photo, sitter.face.landmarks)]
        )
        return bounds(points, grid.size, margin=24 * sitter.zoom(grid) + grid.size[0] / small.size[0])

    def vignette(self, sitter: Sitter, grid: Grid) -> Mask:
        """Fades a drawing out where the photo ends inside the frame, and at the frame's own edge."""
        if self.options.aligned or self.options.frame == "photo":
            return np.ones(grid.size[::-1], np.float32)
        feather = _EDGE_FADE * sitter.zoom(grid)
        in_frame = grid.inside(self.grid.size, self.grid.to(grid), feather)
        return in_frame * grid.inside(self.photo.size, grid.from_photo, feather)

    def share(self, sitter: Sitter, grid: Grid) -> Mask:
        """Where a sitter, and no other face that was found, is the nearest. All the shares sum to 1."""
        if len(self.faces) < 2:
            return np.ones(grid.size[::-1], np.float32)
        total = reduce(np.logaddexp, (_claim(face, grid) for face in _rivals(sitter.face, self.faces, grid)))
        return np.exp(_claim(sitter.face, grid) - total)


def _claim(face: Face, grid: Grid) -> np.ndarray:
    """A logit that falls with the distance from a line that runs from the forehead down the body."""
    u, v = coordinates(face.to_canvas @ np.linalg.inv(grid.from_photo), grid.size)
    middle = np.float32(apply(face.to_canvas, face.centre)[0])
    return -np.hypot(u - middle, np.maximum(110 - v, 0) + np.maximum(v - 180, 0) / 4) / 4


def _rivals(own: Face, faces: list[Face], grid: Grid) -> list[Face]:
    """The faces that bound one's share, found on a few points so that a crowd costs little more a head."""
    coarse = grid.resized(min(1, 32 / max(grid.size)))
    claims = np.stack([_claim(face, coarse).ravel() for face in faces])
    index = faces.index(own)
    contested = (np.minimum(claims, claims[index]) - claims.max(axis=0)).max(axis=1)
    neighbours = np.argsort(-contested)[:_NEIGHBOURS]
    unbounded = claims[index] > claims[neighbours].max(axis=0) - 12  # a large face also leads far away
    return [faces[each] for each in sorted({index, *neighbours, *claims.argmax(axis=0)[unbounded]})]


def _chosen(faces: list[Face], choice: str) -> list[Face]:
    if not faces:
        raise NoFaceError("no face was found")
    if choice == "largest":
        return [largest_face(faces)]
    if choice == "all":
        if len(faces) > MAX_FACES:
            raise ImageError(f"the picture has {len(faces)} faces, past the limit of {MAX_FACES}")
        return faces
    if int(choice) > len(faces):
        raise NoFaceError(f"face {choice} was asked for, but the picture has {len(faces)}")
    return [faces[int(choice) - 1]]
