"""Strokes to pixels, as a paint program does it: round dabs along each path.

The dabs of one size are laid as points and then spread by one convolution, so the cost is that of the
pixels and hardly depends on the number of strokes. Sizes come in octaves, and a stroke between two has
some of each, which gives it the dark core and soft shoulders of a pencil's mark.
"""

import functools

import cv2
import numpy as np

from facesketch.imaging.arrays import Size
from facesketch.render.strokes import Strokes

_WIDEST = 7.0  # pixels; wider dabs are laid on a coarser grid
_NARROWEST = 0.9  # pixels; narrower dabs are only fainter
_OWN_SPREAD = 1.2  # the width in pixels that sharing a point among four pixels gives it


def deposit(
    strokes: Strokes,
    size: Size,
    width: float,
    scale: float = 1,
    offset: tuple[float, float] = (0, 0),
    pigments: np.ndarray | None = None,
) -> np.ndarray:
    """The sum of what the strokes leave on each pixel: H×W, or H×W×C given C `pigments` a stroke.

    Strokes of `width` are the crispest. The page's top left corner lies `offset` from the pixels'.
    """
    points = (strokes.points + np.float32(0.5)) * np.float32(scale) + np.array(offset, np.float32)
    widths = strokes.widths * np.float32(scale)
    reach = widths.max(initial=0) * 2 + 2
    first = np.flatnonzero(strokes.ranks[1:])
    above, below = points[first, 1], points[first + 1, 1]
    first = first[(np.maximum(above, below) > -reach) & (np.minimum(above, below) < size[1] + reach)]
    starts, spans = points[first], points[first + 1] - points[first]
    lengths = np.hypot(spans[:, 0], spans[:, 1])
    amounts = strokes.pressures * widths
    colours = None if pigments is None else strokes.by_point(pigments)[first]

    usual = width * scale
    lowest = max(-1, int(np.ceil(np.log2(_NARROWEST / usual))))
    octaves = np.maximum(np.log2((widths[first] + widths[first + 1]) / np.float32(2 * usual)), lowest)
    total = np.zeros((size[1], size[0], *(() if pigments is None else pigments.shape[1:])), np.float32)
    for octave in range(lowest, int(np.ceil(octaves.max(initial=lowest - 1) - 1e-3)) + 1):
        shares = 1 - np.abs(octaves - octave)
        chosen = np.flatnonzero(shares > 1e-3)
        if not len(chosen):
            continue
        diameter = usual * 2.0**octave
        step = 2 ** max(0, int(np.ceil(np.log2(diameter / _WIDEST))))
        counts = (lengths[chosen] / max(1, 0.4 * diameter)).astype(np.intp) + 1
        weights = shares[chosen] * lengths[chosen] / (counts * step**2).astype(np.float32)
        # One row a dab: where its segment starts, and its amount there; then how far they go on.
        rows = np.column_stack([starts[chosen] / step, amounts[first[chosen]] * weights])
        ends = np.column_stack([spans[chosen] / step, np.diff(amounts)[first[chosen]] * weights])
        along = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        along = (along.astype(np.float32) + 0.5) / np.repeat(counts.astype(np.float32), counts)
        x, y, amount = (
            np.repeat(rows[:, k], counts) + along * np.repeat(ends[:, k], counts) for k in range(3)
        )
        layers = [amount] if colours is None else [amount * np.repeat(c, counts) for c in colours[chosen].T]
        total += _dabbed(x, y, layers, size, diameter / step, step)
    return total


def _dabbed(
    x: np.ndarray, y: np.ndarray, layers: list[np.ndarray], size: Size, diameter: float, step: int
) -> np.ndarray:
    """Dabs on a grid `step` times coarser than `size`, enlarged to it."""
    margin = int(diameter / 2) + 4  # dabs beyond it are gathered at its rim, where they reach nothing
    columns, rows = (-(-side // step) + 2 * margin for side in size)
    x, y = (x + (margin - 0.5)).clip(0, columns - 2), (y + (margin - 0.5)).clip(0, rows - 2)
    left, top = np.floor(x), np.floor(y)
    right, low = x - left, y - top
    at = top.astype(np.intp) * columns + left.astype(np.intp)
    planes = []
    for amount in layers:
        plane = np.zeros(rows * columns, np.float32)
        for row, part in (0, amount - amount * low), (columns, amount * low):
            second = part * right
            np.add.at(plane[row:], at, part - second)
            np.add.at(plane[row + 1 :], at, second)
        planes.append(plane.reshape(rows, columns))
    laid = planes[0] if len(planes) == 1 else cv2.merge(planes)
    if diameter > _OWN_SPREAD:
        laid = cv2.filter2D(laid, -1, _disc(round((diameter**2 - _OWN_SPREAD**2) ** 0.5, 2)))
    if step > 1:
        laid = cv2.resize(laid, None, fx=step, fy=step)
    return laid[margin * step :, margin * step :][: size[1], : size[0]]


@functools.lru_cache(maxsize=64)
def _disc(diameter: float) -> np.ndarray:
    radius = int(np.ceil(diameter / 2 - 0.01))
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    inside = (diameter / 2 + 0.5 - np.hypot(x, y)).clip(0, 1)
    return (inside / inside.sum()).astype(np.float32)
