"""A regular grid of square, overlapping patches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facesketch.imaging.arrays import Size


@dataclass(frozen=True)
class PatchGrid:
    """Covers every pixel. The last row and column may reach past the picture, which is mirrored there.

    >>> PatchGrid((200, 250), patch=20, overlap=10).shape
    (24, 19)
    """

    size: Size
    patch: int
    overlap: int
    margin: int = 0  # the grid also covers this many pixels around the picture

    @classmethod
    def dense(cls, size: Size, radius: int) -> PatchGrid:
        """A patch centred on every pixel."""
        return cls(size, 2 * radius + 1, 2 * radius, radius)

    @property
    def stride(self) -> int:
        return self.patch - self.overlap

    def _starts(self, length: int) -> np.ndarray:
        last = max(length + 2 * self.margin - self.patch, 0)
        return np.arange(0, last + self.stride, self.stride) - self.margin

    @property
    def tops(self) -> np.ndarray:
        return self._starts(self.size[1])

    @property
    def lefts(self) -> np.ndarray:
        return self._starts(self.size[0])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.tops), len(self.lefts)

    @property
    def extent(self) -> tuple[int, int]:
        """The height and width of all that the patches cover."""
        rows, columns = self.shape
        return rows * self.stride + self.overlap, columns * self.stride + self.overlap

    @property
    def nodes(self) -> np.ndarray:
        """The patches' numbers, in reading order."""
        return np.arange(np.prod(self.shape)).reshape(self.shape)

    def pad(self, picture: np.ndarray) -> np.ndarray:
        """From ...×H×W to the grid's extent."""
        after = np.subtract(self.extent, picture.shape[-2:]) - self.margin
        return np.pad(picture, [(0, 0)] * (picture.ndim - 2) + [(self.margin, n) for n in after], "symmetric")

    def crop(self, padded: np.ndarray) -> np.ndarray:
        width, height = self.size
        return padded[self.margin : self.margin + height, self.margin : self.margin + width].copy()

    def split(self, picture: np.ndarray) -> np.ndarray:
        """From ...×H×W to a read-only rows×columns×...×side×side."""
        windows = sliding_window_view(self.pad(picture), (self.patch, self.patch), axis=(-2, -1))
        return np.moveaxis(windows[..., :: self.stride, :: self.stride, :, :], (-4, -3), (0, 1))

    def overlaps(self, candidates: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For neighbours across, then for neighbours down: their E×2 numbers, and the E×K×D values that
        each one's K candidates have where the two overlap."""
        tail, head, nodes = slice(self.stride, None), slice(self.overlap), self.nodes
        for first, second, a, b in (
            (nodes[:, :-1], nodes[:, 1:], candidates[:, :-1, ..., tail], candidates[:, 1:, ..., head]),
            (nodes[:-1], nodes[1:], candidates[:-1, ..., tail, :], candidates[1:, ..., head, :]),
        ):
            shape = first.size, a.shape[2], int(np.prod(a.shape[3:]))
            yield np.column_stack([first.ravel(), second.ravel()]), a.reshape(shape), b.reshape(shape)
