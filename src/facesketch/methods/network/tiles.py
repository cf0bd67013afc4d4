"""Runs the network over a picture of any size."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from facesketch.imaging.arrays import Grey
from facesketch.nets.unet import REACH, STRIDE, Runner

_SHIFTS = (0, 0), (3, 5), (6, 2)


def run_tiled(model: Runner, channels: np.ndarray, tile: int = 608) -> Grey:
    """Tiles overlap by the network's reach, so the result is that of one pass over the whole.
    No pass sees more than `tile` pixels a side, which bounds the memory."""
    height, width = channels.shape[:2]
    padded = np.pad(channels, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)), "edge")
    drawing = np.empty(padded.shape[:2], np.float32)
    for (top, bottom), (left, right) in product(*(_spans(length, tile) for length in drawing.shape)):
        y, x = max(0, top - REACH), max(0, left - REACH)
        drawn = model(padded[y : bottom + REACH, x : right + REACH])
        drawing[top:bottom, left:right] = drawn[top - y : bottom - y, left - x : right - x]
    return drawing[:height, :width].clip(0, 1)


def _spans(length: int, tile: int) -> Iterator[tuple[int, int]]:
    """The fewest parts, of about one size once each has its overlap."""
    inner = max(1, length - 2 * REACH)
    count = -(-inner // (tile - 2 * REACH))
    cuts = (REACH + inner * part // count // STRIDE * STRIDE for part in range(1, count))
    return pairwise([0, *cuts, length])


def run_shifted(model: Runner, channels: np.ndarray) -> Grey:
    """The mean of passes that lie differently on the network's cells, whose weave then cancels."""
    padded = (np.pad(channels, ((y, 0), (x, 0), (0, 0)), "edge") for y, x in _SHIFTS)
    return np.mean(
        [run_tiled(model, each)[y:, x:] for each, (y, x) in zip(padded, _SHIFTS, strict=True)], axis=0
    )
