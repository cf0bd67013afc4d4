"""Finding the exemplars' patches that resemble a photo's, and reading them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facesketch.methods.base import Job
from facesketch.methods.patch.grid import PatchGrid
from facesketch.runtime.kernel import kernel


@dataclass(frozen=True)
class Matches:
    """K candidates for each patch of a grid. Every field is rows×columns×K."""

    pair: np.ndarray
    dy: np.ndarray  # from the patch's own place
    dx: np.ndarray
    distance: np.ndarray  # what a candidate costs: from a search, the sum of squared differences

    def __getitem__(self, index: Any) -> Matches:
        return Matches(self.pair[index], self.dy[index], self.dx[index], self.distance[index])

    def take(self, candidates: np.ndarray) -> Matches:
        """For each patch, the candidates with these numbers."""
        return self[*np.indices(self.pair.shape, sparse=True)[:2], candidates]


class Bank:
    """One C×H×W picture for each pair, mirrored for `margin` pixels: as far as a candidate may reach."""

    def __init__(self, pictures: Sequence[np.ndarray], margin: int) -> None:
        channels, height, width = pictures[0].shape
        self.margin = margin
        self.padded = np.empty((len(pictures), channels, height + 2 * margin, width + 2 * margin), np.float32)
        for padded, picture in zip(self.padded, pictures, strict=True):
            padded[:] = np.pad(picture, [(0, 0), (margin, margin), (margin, margin)], "symmetric")

    def at(self, pair: np.ndarray, top: np.ndarray, left: np.ndarray, side: int) -> np.ndarray:
        """The patches with these corners: ...×C×side×side."""
        windows = sliding_window_view(self.padded, (side, side), axis=(2, 3))
        return windows[pair, :, top + self.margin, left + self.margin]

    def read(self, grid: PatchGrid, matches: Matches, rows: Any = np.s_[:]) -> np.ndarray:
        """The matched patches, rows×columns×K×C×side×side, of some rows or of all."""
        found = matches[rows]
        return self.at(
            found.pair, grid.tops[rows, None, None] + found.dy, grid.lefts[:, None] + found.dx, grid.patch
        )

    def search(self, picture: np.ndarray, grid: PatchGrid, radius: int, count: int, job: Job) -> Matches:
        """For each patch, the closest one within `radius` pixels in each pair, and of those the `count`
        closest, best first. The search is exhaustive, and skips `job.without`."""
        target = np.ascontiguousarray(grid.pad(picture), np.float32)
        distance = np.full((*grid.shape, count), np.inf, np.float32)
        found = np.zeros((*grid.shape, count), np.int64)
        span, corner = 2 * radius + 1, self.margin - grid.margin - radius
        if corner < 0 or (np.add(grid.extent, corner + 2 * radius) > self.padded.shape[2:]).any():
            raise ValueError("the search would reach past the bank's margin")
        # Near shifts come first and so win ties, as on blank paper.
        shifts = np.indices((span, span)).reshape(2, -1).T
        shifts = shifts[np.argsort(np.square(shifts - radius).sum(axis=1), kind="stable")]
        for pair, exemplar in enumerate(self.padded):
            if pair != job.without:
                least, shift = _closest(target, exemplar, shifts + corner, grid.patch, grid.stride)
                _keep_best(distance, found, least, shift + np.int64(pair * len(shifts)))
            job.progress((pair + 1) / len(self.padded), None)
        pairs, chosen = np.divmod(found, len(shifts))
        return Matches(pairs, shifts[chosen, 0] - radius, shifts[chosen, 1] - radius, distance)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From ...×K×D and ...×L×D to ...×K×L."""
    a, b = a - b[..., :1, :], b - b[..., :1, :]  # small numbers lose less in the subtraction below
    return np.vecdot(a, a)[..., None] + np.vecdot(b, b)[..., None, :] - 2 * a @ b.mT


@kernel
def _closest(
    target: np.ndarray, exemplar: np.ndarray, shifts: np.ndarray, patch: int, stride: int
) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping patches share their work: each shift costs one pass over the picture."""
    channels, height, width = target.shape
    rows, columns = (height - patch) // stride + 1, (width - patch) // stride + 1
    least = np.full((rows, columns), np.inf, np.float32)
    chosen = np.zeros((rows, columns), np.int32)
    above = np.zeros((height + 1, width), np.float32)  # the errors summed down each column
    band = np.empty(width, np.float32)
    sums = np.empty(width - patch + 1, np.float32)
    for shift in range(len(shifts)):
        top, left = shifts[shift, 0], shifts[shift, 1]
        for y in range(height):
            before, total = above[y], above[y + 1]
            ours, theirs = target[0, y], exemplar[0, top + y, left:]
            for x in range(width):
                total[x] = before[x] + (ours[x] - theirs[x]) * (ours[x] - theirs[x])
            for channel in range(1, channels):
                ours, theirs = target[channel, y], exemplar[channel, top + y, left:]
                for x in range(width):
                    total[x] += (ours[x] - theirs[x]) * (ours[x] - theirs[x])
        for row in range(rows):
            before, total = above[row * stride], above[row * stride + patch]
            for x in range(width):
                band[x] = total[x] - before[x]
            sums[:] = 0
            for step in range(patch):
                moved = band[step:]
                for x in range(len(sums)):
                    sums[x] += moved[x]
            for column in range(columns):
                if sums[column * stride] < least[row, column]:
                    least[row, column] = sums[column * stride]
                    chosen[row, column] = shift
    return least, chosen


@kernel
def _keep_best(distance: np.ndarray, found: np.ndarray, least: np.ndarray, label: np.ndarray) -> None:
    """Insert one more candidate into each patch's sorted list."""
    rows, columns, count = distance.shape
    for row in range(rows):
        for column in range(columns):
            kept, labels = distance[row, column], found[row, column]
            place = count
            while place and least[row, column] < kept[place - 1]:
                place -= 1
                if place + 1 < count:
                    kept[place + 1], labels[place + 1] = kept[place], labels[place]
            if place < count:
                kept[place], labels[place] = least[row, column], label[row, column]
