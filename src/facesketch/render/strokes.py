"""Strokes: polylines with a width and a pressure at each point, in the page's units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from facesketch.imaging.arrays import Points


class Stage(IntEnum):
    """The order in which a person draws."""

    OUTLINE = 0
    FEATURES = 1
    HAIR = 2
    SHADING = 3


@dataclass(frozen=True, eq=False)
class Strokes:
    """The points of all the strokes lie end to end, and `counts` says how many each stroke has."""

    points: Points
    widths: np.ndarray  # by point
    pressures: np.ndarray  # by point, from 0 to 1
    counts: np.ndarray  # by stroke
    stages: np.ndarray  # by stroke

    def __len__(self) -> int:
        return len(self.counts)

    @classmethod
    def none(cls) -> Strokes:
        return cls.along(np.zeros((0, 2, 2)), np.zeros((0, 2)), 1, Stage.OUTLINE)

    @classmethod
    def along(
        cls,
        paths: np.ndarray,
        pressures: np.ndarray,
        widths: np.ndarray | float,
        stage: Stage,
        fewest: int = 2,
        breaks: np.ndarray | None = None,
    ) -> Strokes:
        """A stroke for each run of `fewest` or more points of N×K×2 `paths` whose pressure is above 0.
        A new stroke also begins wherever `breaks` is true."""
        down = pressures > 0
        begins = down.copy()
        begins[:, 1:] &= ~down[:, :-1] if breaks is None else ~down[:, :-1] | breaks[:, 1:]
        counts = np.diff(np.flatnonzero(begins[down]), append=down.sum())
        down[down] = np.repeat(counts >= fewest, counts)
        counts = counts[counts >= fewest]
        return cls(
            paths[down].astype(np.float32, copy=False),
            np.broadcast_to(np.float32(widths), down.shape)[down],
            pressures[down].astype(np.float32, copy=False),
            counts,
            np.full(len(counts), stage, np.uint8),
        )

    @classmethod
    def joined(cls, parts: Sequence[Strokes]) -> Strokes:
        every = [cls.none(), *parts]
        return cls(*(np.concatenate([getattr(part, each.name) for part in every]) for each in fields(cls)))

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each point's place in its stroke, from 0."""
        return np.arange(len(self.points)) - self.by_point(self.starts)

    @property
    def lengths(self) -> np.ndarray:
        steps = np.linalg.norm(np.diff(self.points, axis=0, prepend=self.points[:1]), axis=1)
        return self.means(steps * (self.ranks > 0)) * self.counts

    def by_point(self, values: np.ndarray) -> np.ndarray:
        return np.repeat(values, self.counts, axis=0)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Of values by point, over each stroke."""
        if not len(self):
            return values
        return (np.add.reduceat(values, self.starts).T / self.counts).T

    def spans(self) -> Iterator[slice]:
        return map(slice, self.starts.tolist(), (self.starts + self.counts).tolist(), strict=False)

    def taken(self, order: np.ndarray, backwards: np.ndarray | None = None) -> Strokes:
        """The strokes at these indices, each reversed where `backwards` says so."""
        counts = self.counts[order]
        ranks = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        if backwards is not None:
            ranks = np.where(np.repeat(backwards, counts), np.repeat(counts - 1, counts) - ranks, ranks)
        at = np.repeat(self.starts[order], counts) + ranks
        return Strokes(self.points[at], self.widths[at], self.pressures[at], counts, self.stages[order])

    def moved(self, x: float, y: float) -> Strokes:
        return replace(self, points=self.points + np.array([x, y], np.float32))

    def tapered(self, landing: float = 0.15, lifting: float = 0.35) -> Strokes:
        """The pencil lands over the first share of each stroke, and lifts over the last."""
        along = ((self.ranks + 0.3) / self.by_point(self.counts - 0.4)).astype(np.float32)
        firm = np.minimum(np.minimum(along / landing, (1 - along) / lifting), 1)
        firm *= 2 - firm
        return replace(
            self, widths=self.widths * (0.5 + 0.5 * firm), pressures=self.pressures * (0.25 + 0.75 * firm)
        )

    def in_pen(self, width: float) -> Strokes:
        return replace(self, widths=np.full_like(self.widths, width), pressures=np.ones_like(self.pressures))
