"""Which exemplar patches stand for which patches of a photo, and the map that they vote for."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch

from facesketch.imaging.geometry import CANVAS
from facesketch.methods.neural import kernels


@dataclass(frozen=True)
class Matches:
    """Patches are named by their top left cell."""

    level: int  # a cell spans 2**level pixels
    size: int  # a patch's side, in cells
    places: np.ndarray  # Q×2: (y, x) in the photo
    sources: np.ndarray  # Q×K×3: (exemplar, y, x)

    def at_level(self, level: int) -> Matches:
        """The same patches on another layer's cells."""
        size, factor = (self.size << self.level) >> level, 2.0 ** (self.level - level)
        last = np.subtract(map_shape(level), size)

        def moved(cells: np.ndarray) -> np.ndarray:
            return np.minimum(np.ceil(cells * factor).astype(np.int64), last)

        sources = np.concatenate([self.sources[..., :1], moved(self.sources[..., 1:])], axis=-1)
        return Matches(level, size, moved(self.places), sources)


def map_shape(level: int) -> tuple[int, int]:
    return -(-CANVAS[1] >> level), -(-CANVAS[0] >> level)


def starts(length: int, size: int, stride: int) -> np.ndarray:
    """Where patches begin along one axis. The last lies against the edge, so that all is covered."""
    return np.append(np.arange(0, length - size, stride), length - size)


def places_of(ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(ys, xs, indexing="ij"), axis=-1).reshape(-1, 2)


def vote(bank: np.ndarray, matches: Matches, taper: bool = False) -> np.ndarray:
    """Patch voting: H×W×C, each cell the mean of the bank's matched patches that cover it."""
    total = np.zeros(bank.shape[1:], np.float32)
    side = np.sin(np.pi * (np.arange(matches.size) + 0.5) / matches.size) if taper else np.ones(matches.size)
    window = np.outer(side, side).astype(np.float32)
    bits, edges = bank.view(np.uint16), np.linspace(0, len(total), torch.get_num_threads() + 1).astype(int)
    kernels.in_parallel(
        lambda band: kernels.add_votes(total, bits, matches.places, matches.sources, window, *band),
        pairwise(edges),
    )
    return total
