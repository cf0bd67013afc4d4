"""Masks that can be seen on any grid."""

import numpy as np

from facesketch.errors import ImageError
from facesketch.face.landmarks import Face
from facesketch.imaging.arrays import Mask, Points, Size
from facesketch.imaging.geometry import CANVAS, Grid, Pyramid, resizing, size_of


class Layer:
    """A mask on a grid. Past the grid its edge goes on, as far as any `limits` in the photo."""

    def __init__(self, values: Mask, grid: Grid, limits: Points | None = None) -> None:
        self.grid, self._pyramid, self._limits = grid, Pyramid(values), limits

    @classmethod
    def whole(cls) -> Layer:
        return cls(np.ones((1, 1), np.float32), Grid((1, 1), np.eye(3)))

    @classmethod
    def given(cls, mask: Mask, photo: Size) -> Layer:
        """The user's mask, which may be of another size than the photo."""
        width, height = size = size_of(mask)
        if abs(width * photo[1] - height * photo[0]) > max(*size, *photo):  # more than a pixel's rounding
            raise ImageError(
                "the mask is {}×{}, which has not the proportions of the {}×{} photo".format(*size, *photo)
            )
        if mask.max() < 0.5:
            raise ImageError("the mask has no white part; it must be white where the subject is")
        return cls(mask.astype(np.float32, copy=False), Grid(size, resizing(photo, size)))

    def on(self, grid: Grid) -> Mask:
        seen = self._pyramid.view(Grid(grid.size, self.grid.to(grid))).clip(0, 1)
        return seen if self._limits is None else seen * grid.between(self._limits, feather=1)

    def over(self, face: Face) -> float:
        """Its mean over a face."""
        small = Grid(CANVAS, face.to_canvas).resized(0.2)
        return float(np.average(self.on(small), weights=face.oval(small) + 1e-9))
