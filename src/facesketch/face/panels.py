"""Splits a collage, a photo strip or a video call into its pictures, so that no body crosses a seam."""

from collections.abc import Iterator

import cv2
import numpy as np

from facesketch.face.landmarks import Face
from facesketch.imaging.geometry import Pyramid, apply

_LONGEST = 1000
_LEAST_STEPS = 0.3  # the share of a seam's length along which the colour jumps
# The same, leaving out where both sides are flat and alike: for a first seam, and once one is known.
_FIRST_BROKEN, _NEXT_BROKEN = 0.75, 0.55


def panels(
    photo: Pyramid, faces: list[Face], least: float = _FIRST_BROKEN
) -> Iterator[tuple[Pyramid, list[Face]]]:
    """Each picture with its faces. An ordinary photo is one."""
    if len(faces) > 1:
        grid = photo.grid(_LONGEST)
        picture = photo.view(grid)
        spans = np.array([np.sort(apply(grid.from_photo, face.landmarks), axis=0)[[0, -1]] for face in faces])
        seams = [_seam(picture.swapaxes(0, 1), spans[..., 0]), _seam(picture, spans[..., 1])]
        axis = int(seams[1] > seams[0])
        if (seam := seams[axis])[0] > least:
            for side in 0, 1:  # the row at the seam may be of either picture, and goes to neither
                cut = apply(np.linalg.inv(grid.from_photo), np.full(2, seam[1] + side - 0.5))[axis] + 0.5
                box = list(photo.box)
                box[axis + 2 * (1 - side)] = round(cut)
                held = [face for face in faces if (face.centre[axis] > cut) == side]
                yield from panels(photo.within(*box), held, _NEXT_BROKEN)
            return
    yield photo, faces


def _seam(picture: np.ndarray, spans: np.ndarray) -> tuple[float, int]:
    """How broken the picture is above the likeliest row that has faces on both sides and crosses none."""
    rows = np.arange(5, len(picture) - 4)
    between = (rows > spans[:, 1].min()) & (rows < spans[:, 0].max())
    rows = rows[between & ~((rows > spans[:, :1]) & (rows < spans[:, 1:])).any(axis=0)]
    if not rows.size:
        return 0, 0
    picture = np.ascontiguousarray(picture)
    change = cv2.transform(cv2.absdiff(picture[2:], picture[:-2]), np.full((1, 3), 1 / 3))
    across, beside = change[rows - 1], np.maximum(change[rows - 4], change[rows + 2]).astype(np.float32)
    steps = (across > 1.5 * beside + 3).mean(axis=1)
    unbroken = ((across < 1.2 * beside) & (beside > 3)).mean(axis=1)
    broken = np.where(steps > _LEAST_STEPS, steps / (steps + unbroken + 1e-6), 0)
    return float(broken.max()), int(rows[broken.argmax()])
