"""A portrait: the photo, the faces to draw and the grid to draw them on."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from facesketch.errors import ImageError, NoFaceError
from facesketch.face.detection import find_faces, largest_face
from facesketch.face.landmarks import Face
from facesketch.face.mask import GivenMask
from facesketch.face.sitter import Sitter
from facesketch.imaging.arrays import Mask, Rgb
from facesketch.imaging.geometry import (
    CANVAS,
    Grid,
    Pyramid,
    apply,
    blur,
    bounds,
    coordinates,
    smoothstep,
)
from facesketch.options import DrawOptions

__all__ = ["Portrait", "Sitter"]

PORTRAIT_HEIGHT = 1000
MAX_FACES = 200

_EDGE_FADE = 20  # canvas pixels
_NEIGHBOURS = 10


@dataclass(frozen=True)
class Portrait:
    photo: Pyramid
    faces: list[Face]  # all that were found, from left to right; none when the photo came aligned
    sitters: list[Sitter]  # those to draw
    grid: Grid  # the frame, at its own size
    options: DrawOptions

    @classmethod
    def of(cls, photo: Rgb, options: DrawOptions, mask: Mask | None = None) -> Portrait:
        """`mask` is 1 where the subject is, and replaces the found one."""
        pyramid = Pyramid(photo)
        searched = not options.aligned and options.face != "none"
        return cls.framed(pyramid, find_faces(pyramid) if searched else [], options, mask)

    @classmethod
    def framed(
        cls, photo: Pyramid, faces: list[Face], options: DrawOptions, mask: Mask | None = None
    ) -> Portrait:
        """A portrait from faces found before, so that one photo is searched once for many drawings."""
        if options.aligned:
            if photo.size != CANVAS:
                raise ImageError("an aligned picture is 200×250, but this one is {}×{}".format(*photo.size))
            sitters = [Sitter(photo, np.eye(3), aligned=True)]
        elif options.face == "none":
            faces, sitters = [], [Sitter.whole(photo)]
        else:
            sitters = [Sitter(photo, face.to_canvas, face) for face in _chosen(faces, options.face)]
        if mask is not None:
            given = GivenMask(mask, photo.size)
            for sitter in sitters:
                sitter.mask = given
        if options.aligned or options.frame == "photo":
            frame, height = Grid(photo.size, np.eye(3)), photo.size[1]
        else:
            frame, height = sitters[0].frame, PORTRAIT_HEIGHT
        return cls(photo, faces, sitters, frame.resized(height / frame.size[1]), options)

    def coverage(self, sitter: Sitter, grid: Grid) -> Mask:
        """How much of a sitter's drawing reaches the paper."""
        kept = self.share(sitter, grid) * self.fade(sitter, grid)
        if self.options.background == "drawn":
            return kept
        # Wider than the mask, which cuts curls: the method itself decides where the hair ends.
        wide = blur(smoothstep(sitter.mask.on(grid), 0.6, 0.9), 5 * sitter.zoom(grid))
        return kept * smoothstep(wide, 0.01, 0.12)

    def extent(self, sitter: Sitter, grid: Grid) -> tuple[int, int, int, int]:
        """The part of a grid that a sitter reaches, so that a group costs no more than its people."""
        if self.options.frame != "photo" or sitter.face is None:
            return 0, 0, *grid.size
        small = grid.resized(min(1, 256 / max(grid.size)))
        ys, xs = np.nonzero(self.coverage(sitter, small) > 0.004)
        points = np.vstack(
            [apply(small.to(grid), np.column_stack([xs, ys])), apply(grid.from_photo, sitter.face.landmarks)]
        )
        return bounds(points, grid.size, margin=24 * sitter.zoom(grid) + grid.size[0] / small.size[0])

    def fade(self, sitter: Sitter, grid: Grid) -> Mask:
        """Fades a drawing out where the photo ends inside the frame, and at the frame's own edge."""
        if self.options.aligned or self.options.frame == "photo":
            return np.ones(grid.size[::-1], np.float32)
        feather = _EDGE_FADE * sitter.zoom(grid)
        in_frame = grid.inside(self.grid.size, self.grid.to(grid), feather)
        return in_frame * grid.inside(self.photo.size, grid.from_photo, feather)

    def share(self, sitter: Sitter, grid: Grid) -> Mask:
        """Where a sitter, and no other face that was found, is the nearest. All the shares sum to 1."""
        if sitter.face is None or len(self.faces) < 2:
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
        raise NoFaceError("no face was found; to draw the whole picture, use --face none")
    if choice == "largest":
        return [largest_face(faces)]
    if choice == "all":
        if len(faces) > MAX_FACES:
            raise ImageError(f"the picture has {len(faces)} faces, past the limit of {MAX_FACES}")
        return faces
    numbers = [int(each) for each in choice.split(",")]
    if max(numbers) > len(faces):
        raise NoFaceError(f"face {max(numbers)} was asked for, but the picture has {len(faces)}")
    return [faces[number - 1] for number in numbers]
