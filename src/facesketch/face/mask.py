"""The person mask: MediaPipe's selfie segmentation, seen from two distances around each face."""

import numpy as np

from facesketch.errors import ImageError
from facesketch.imaging.arrays import Mask, Size, Transform
from facesketch.imaging.geometry import (
    CANVAS,
    Grid,
    Pyramid,
    apply,
    corners,
    resizing,
    scale_of,
    shift,
    size_of,
    warp,
)
from facesketch.nets import models, tflite

_INPUT = 256
_HEAD_SIDE = 340  # in canvas pixels: the head and shoulders, as in the selfies that the model knows
_HEAD_CENTRE = (100, 145)


def _segment(picture: np.ndarray) -> Mask:
    return tflite.run(models.PERSON_MASK, picture)[0].reshape(_INPUT, _INPUT)


class PersonMask:
    """One person's mask on any grid. The body is segmented only if a grid reaches past the head's view."""

    def __init__(self, photo: Pyramid, to_canvas: Transform) -> None:
        self._photo = photo
        corner = np.subtract(_HEAD_SIDE / 2, _HEAD_CENTRE)
        to_head = resizing((_HEAD_SIDE, _HEAD_SIDE), (_INPUT, _INPUT)) @ shift(*corner) @ to_canvas
        self._head = Grid((_INPUT, _INPUT), to_head)
        self._body = self._body_view(apply(np.linalg.inv(to_canvas), np.array(_HEAD_CENTRE)), to_canvas)
        self._masks: dict[Grid, Mask] = {}

    def _body_view(self, centre: np.ndarray, to_canvas: Transform) -> Grid:
        """The part of the photo that a body with this head can reach, squeezed into the model's square."""
        reach = 1600 / scale_of(to_canvas)
        low = np.maximum(centre - reach, 0)
        high = np.maximum(np.minimum(centre + reach, self._photo.size), low + 1)
        return Grid((_INPUT, _INPUT), resizing(tuple(high - low), (_INPUT, _INPUT)) @ shift(*-low))

    def _segmented(self, view: Grid, grid: Grid) -> Mask:
        if view not in self._masks:
            picture = self._photo.view(view).astype(np.float32) / 255
            mask = _segment(picture)
            # The model's errors in a mirror image differ. An aligned studio photo leaves it none to even out.
            if self._photo.size != CANVAS:
                mask = (mask + _segment(picture[:, ::-1])[:, ::-1]) / 2
            self._masks[view] = mask
        return warp(self._masks[view], view.to(grid), grid.size).clip(0, 1)

    def on(self, grid: Grid) -> Mask:
        mask = self._segmented(self._head, grid)
        if np.abs(apply(grid.to(self._head), corners(grid.size)) - _INPUT / 2).max() > _INPUT / 2:
            to_grid = self._head.to(grid)
            near = grid.inside(self._head.size, to_grid, feather=24 * scale_of(to_grid))
            reached = grid.inside(self._body.size, self._body.to(grid), feather=1e-3)
            mask = near * mask + (1 - near) * reached * self._segmented(self._body, grid)
        return mask


class GivenMask:
    """The user's mask, which may be of another size than the photo."""

    def __init__(self, mask: Mask, photo: Size) -> None:
        width, height = size = size_of(mask)
        if abs(width * photo[1] - height * photo[0]) > max(*size, *photo):  # more than a pixel's rounding
            raise ImageError(
                "the mask is {}×{}, which has not the proportions of the {}×{} photo".format(*size, *photo)
            )
        if mask.max() < 0.5:
            raise ImageError("the mask has no white part; it must be white where the subject is")
        self._mask, self._to_photo = Pyramid(mask), resizing(size, photo)

    def on(self, grid: Grid) -> Mask:
        return self._mask.view(Grid(grid.size, grid.from_photo @ self._to_photo)).clip(0, 1)


class WholeMask:
    def on(self, grid: Grid) -> Mask:
        return np.ones(grid.size[::-1], np.float32)
