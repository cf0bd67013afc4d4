"""How visible the joins between patches are."""

import numpy as np

from facesketch.imaging.arrays import Grey
from facesketch.methods.patch.grid import PatchGrid

_GREY_LEVEL = 1 / 255


def seam_score(sketch: Grey, regions: np.ndarray) -> float:
    """The mean step between adjacent pixels in different regions, over that between pixels in the same
    one. Hidden seams score 1, visible ones more. `regions` gives each pixel a number."""
    steps, crossing = (
        np.concatenate([np.abs(np.diff(values, axis=axis)).ravel() for axis in (0, 1)])
        for values in (sketch, regions)
    )
    floor = _GREY_LEVEL / 100  # so that blank paper scores 1
    return float((steps[crossing > 0].mean() + floor) / (steps[crossing == 0].mean() + floor))


def cells(grid: PatchGrid) -> np.ndarray:
    """The regions into which the patches' borders divide the picture."""
    rows, columns = (
        np.searchsorted(np.union1d(starts, starts + grid.patch), np.arange(length), "right")
        for starts, length in ((grid.tops, grid.size[1]), (grid.lefts, grid.size[0]))
    )
    return rows[:, None] * (columns[-1] + 1) + columns
