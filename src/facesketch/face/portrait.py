"""A portrait: the evened photo, the people to draw and the grid to draw them on."""

from dataclasses import dataclass

import numpy as np

from facesketch.errors import ImageError, NoFaceError
from facesketch.face import framing
from facesketch.face.detection import SMALLEST, find_faces, largest_face
from facesketch.face.exposure import Exposure
from facesketch.face.landmarks import Face
from facesketch.face.mask import Layer
from facesketch.face.panels import panels
from facesketch.face.people import People
from facesketch.face.sitter import Sitter
from facesketch.imaging.arrays import Mask, Rgb
from facesketch.imaging.geometry import CANVAS, EYE_DISTANCE, Grid, Pyramid, apply, blur, bounds
from facesketch.options import DrawOptions

__all__ = ["Portrait", "Sitter"]

MAX_FACES = 200
_NEIGHBOUR = 1 / 3  # of the largest face's size; a smaller one is too far back to touch that person
_DRAW_IT_ALL = "to draw the whole picture, use --face none"


def smallest_face(options: DrawOptions, masked: bool) -> float | None:
    """How small a face to look for, beside the largest, if for any."""
    if options.aligned or options.face == "none":
        return None
    return _NEIGHBOUR if options.face == "largest" and not masked else SMALLEST


@dataclass(frozen=True)
class Portrait:
    photo: Pyramid
    faces: list[Face]  # all that were found, from left to right; none when the photo came aligned
    sitters: list[Sitter]  # those to draw
    grid: Grid  # the frame, at its own size
    options: DrawOptions
    given_mask: bool = False

    @classmethod
    def of(cls, photo: Rgb, options: DrawOptions, mask: Mask | None = None) -> Portrait:
        """`mask` is 1 where the subject is, and replaces the found one."""
        pyramid = Pyramid(photo)
        smallest = smallest_face(options, mask is not None)
        faces = [] if smallest is None else find_faces(pyramid, smallest)
        return cls.framed(pyramid, faces, options, mask)

    @classmethod
    def framed(
        cls, photo: Pyramid, faces: list[Face], options: DrawOptions, mask: Mask | None = None
    ) -> Portrait:
        """A portrait from faces found before, so that one photo is searched once for many drawings."""
        given = None if mask is None else Layer.given(mask, photo.size)
        if options.aligned:
            if photo.size != CANVAS:
                raise ImageError("an aligned picture is 200×250, but this one is {}×{}".format(*photo.size))
            sitters = [Sitter(photo, np.eye(3), aligned=True)]
        elif options.face == "none":
            faces, sitters = [], [Sitter.whole(Exposure(photo).levelled)]
        else:
            chosen = _chosen(faces, options.face, given)
            # A drawn background and a given mask may well cross a collage's seams.
            parts = [(photo, faces)] if given or options.background == "drawn" else panels(photo, faces)
            found = {
                each.face: each for part, held in parts for each in _sitters(part, held, chosen, options)
            }
            sitters = [found[face] for face in chosen]
        if given:
            for sitter in sitters:
                sitter.mask = given
        evened = photo.toned(sitters[0].photo.table)
        return cls(evened, faces, sitters, _frame(evened, sitters, options), options, bool(given))

    def coverage(self, sitter: Sitter, grid: Grid) -> Mask:
        """How much of a sitter's drawing reaches the paper."""
        kept = self.fade(sitter, grid)
        if not self._found_mask:  # a found one is already this person's alone
            kept = kept * sitter.share(grid)
        return kept if self.options.background == "drawn" else kept * sitter.mask.on(grid)

    def fade(self, sitter: Sitter, grid: Grid) -> Mask:
        """Falls toward the frame's edge, and where a body is cut or unsure, but never on the face."""
        fade = np.ones(grid.size[::-1], np.float32)
        if self.options.aligned:
            return fade
        if self._found_mask:
            fade = sitter.sureness(grid)
        frame, zoom = self.options.frame, sitter.zoom(grid)
        if frame == "round" or (sitter.face and frame != "photo"):
            unit = EYE_DISTANCE * zoom if sitter.face else 1
            fade = fade * framing.vignette(self.grid, sitter.photo, unit, frame == "round", grid)
            on_paper = sitter.photo.on(grid, feather=3 * zoom)
            fade = np.maximum(fade, on_paper * (2 * blur(sitter.oval(grid), 4 * zoom)).clip(max=1))
        return fade

    def extent(self, sitter: Sitter, grid: Grid) -> tuple[int, int, int, int]:
        """The part of a grid that a sitter reaches, so that a group costs no more than its people."""
        if sitter.face is None or (self.options.frame != "photo" and len(self.sitters) == 1):
            return 0, 0, *grid.size
        small = grid.resized(min(1, 256 / max(grid.size)))
        ys, xs = np.nonzero(self.coverage(sitter, small) > 0.004)
        points = np.vstack(
            [apply(small.to(grid), np.column_stack([xs, ys])), apply(grid.from_photo, sitter.face.landmarks)]
        )
        return bounds(points, grid.size, margin=24 * sitter.zoom(grid) + grid.size[0] / small.size[0])

    @property
    def _found_mask(self) -> bool:
        return not self.given_mask and self.options.background == "blank"


def _sitters(photo: Pyramid, faces: list[Face], chosen: list[Face], options: DrawOptions) -> list[Sitter]:
    """Those of the chosen who are among these faces."""
    if not (chosen := [face for face in chosen if face in faces]):
        return []
    exposure = Exposure(photo)
    skins = [exposure.skin(face) for face in chosen]
    evened = exposure.evened(skins)
    people = People(evened, faces, chosen, whole=options.frame == "photo" or len(chosen) > 1)
    sitters = [Sitter(evened, face.to_canvas, face) for face in chosen]
    for sitter, skin in zip(sitters, skins, strict=True):
        sitter.people, sitter.skin_darkness = people, skin.darkness
    return sitters


def _frame(photo: Pyramid, sitters: list[Sitter], options: DrawOptions) -> Grid:
    if options.aligned or options.frame == "photo":
        return photo.grid()
    heads = {sitter.face: framing.head_outline(sitter.face, sitter.mask) for sitter in sitters if sitter.face}
    if not heads:
        return framing.middle_square(photo.size)
    faces, outline = list(heads), np.vstack(list(heads.values()))
    if options.frame == "portrait":
        return framing.portrait_frame(sitters[0].photo, faces[0], outline)
    return framing.avatar_frame(photo, faces, outline, options.frame)


def _chosen(faces: list[Face], choice: str, mask: Layer | None) -> list[Face]:
    if not faces:
        raise NoFaceError(f"no face was found; {_DRAW_IT_ALL}")
    shown = [face for face in faces if mask is None or mask.over(face) > 0.25]
    if not shown:
        raise NoFaceError(f"no face lies in the white part of the mask; {_DRAW_IT_ALL}")
    if choice == "largest":
        return [largest_face(shown)]
    numbers = (
        [faces.index(face) + 1 for face in shown] if choice == "all" else list(map(int, choice.split(",")))
    )
    if len(numbers) > MAX_FACES:
        raise ImageError(f"{len(numbers)} faces are past the limit of {MAX_FACES}")
    for number in numbers:
        if number > len(faces):
            raise NoFaceError(f"face {number} was asked for, but the picture has {len(faces)}")
        if faces[number - 1] not in shown:
            raise NoFaceError(f"face {number} was asked for, but lies outside the white part of the mask")
    return [faces[number - 1] for number in numbers]
