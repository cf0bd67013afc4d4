"""Measures the renderer's settings from an artist's drawings."""

from collections.abc import Sequence

import cv2
import numpy as np

from facesketch.imaging.filters import opened
from facesketch.imaging.flow import edge_flow
from facesketch.imaging.geometry import blur, coordinates, size_of
from facesketch.style.cleaning import BLACK, WHITE, Colours
from facesketch.style.exemplar import ZOOM, Exemplar
from facesketch.style.strokes import StrokeSettings

_UNITS = 10 / 3 / ZOOM  # of the settings, to a pixel of an exemplar
_OWN_BLUR = 1.3  # how wide a picture shows the thinnest line, in its own pixels
_BINS = 36


def measured_strokes(exemplars: Sequence[Exemplar], colours: Sequence[Colours]) -> dict[str, float | str]:
    """The fields of `StrokeSettings`. Each is a median over the drawings, so that an odd one does no harm."""
    marks = [each for each in map(_Marks, exemplars) if each.crests.any()]
    strokes: dict[str, float | str] = {}
    if rows := [each.settings() for each in marks]:
        numbers = {name: float(np.median([row[name] for row in rows])) for name in rows[0]}
        if numbers.pop("pen") > 0.5:
            strokes["pen"] = True
        numbers |= _hatching(np.sum([each.directions() for each in marks], axis=0))
        for field in StrokeSettings.describe():
            if field.name in numbers:
                strokes[field.name] = round(field.nearest(float(numbers[field.name])), 2)
    for name, usual, used in (
        ("colour", BLACK, [each.pencil for each in colours]),
        ("paper_colour", WHITE, [each.paper for each in colours]),
    ):
        # The most typical one that was used: a median by channel could be a colour that never was.
        some = np.array(used[:200])
        typical = some[np.abs(some[:, None] - some).sum(axis=(1, 2)).argmin()]
        if tuple(typical) != usual:
            strokes[name] = "#" + bytes((255 * typical).round().astype(np.uint8)).hex()
    return strokes


class _Marks:
    """One drawing's strokes: the crests of its thin lines, and the way they run."""

    def __init__(self, exemplar: Exemplar) -> None:
        self.exemplar, self.ink = exemplar, exemplar.ink
        self.lines = self.ink - exemplar.shade
        self.detail = blur(self.ink, 0.5) - blur(self.ink, 1.2 * ZOOM)
        self.heading = cv2.phase(*cv2.split(edge_flow(self.detail, 1.5 * ZOOM))) / 2
        sides = [self._moved(self.detail, step, across=True) for step in (-1, 1)]
        self.crests = (self.detail > np.maximum(*sides)) & (
            self.detail > 0.2 * np.quantile(self.detail, 0.998)
        )
        self.hatched = exemplar.parts["skin"] | exemplar.parts["neck"] | exemplar.parts["body"]
        self.toned = self.hatched | exemplar.parts["hair"]

    def _moved(self, picture: np.ndarray, distance: float, across: bool = False) -> np.ndarray:
        x, y = coordinates(np.eye(3), size_of(picture))
        dx, dy = cv2.polarToCart(None, self.heading + np.float32(across * np.pi / 2))
        return cv2.remap(picture, x + distance * dx, y + distance * dy, cv2.INTER_LINEAR)

    def _amounts(self, where: np.ndarray) -> np.ndarray:
        """Width times darkness, which no blur changes, at each crest."""
        across = sum(self._moved(self.lines, step, across=True) for step in range(-3, 4))
        chosen = self.crests & where
        return _UNITS * np.asarray(across)[chosen if chosen.any() else self.crests]

    def _sharp_width(self) -> float:
        """As a Gaussian ridge of a line's height and curvature has it, less the picture's own blur."""
        ink = blur(self.ink, 0.5)
        bend = 2 * ink - self._moved(ink, 1, across=True) - self._moved(ink, -1, across=True)
        seen = 2.355**2 * np.median((self.lines / np.maximum(bend, 1e-3))[self.crests])
        own = (_OWN_BLUR * ZOOM / self.exemplar.sharpness) ** 2 + 4  # and that of resampling
        return _UNITS * float(np.sqrt(max(seen - own, 0)))

    def settings(self) -> dict[str, float]:
        """The constants make the renderer's own drawings measure about as they were set."""
        usual, firm = np.quantile(self._amounts(self.toned), (0.5, 0.8))
        # A small scan shows no widths, but a firm stroke cannot be darker than black.
        width = max(1.3 * firm - 1, self._sharp_width(), 1)
        tone = blur(self.ink, 3 * ZOOM)
        light = self.toned & (tone > 0.08) & (tone < 0.4)  # darker strokes merge
        under = opened(self.ink, 3 * ZOOM)[light].sum() / (self.ink[light].sum() + 1e-6)
        darkest = np.quantile(self.ink[self.crests], 0.9)
        smudge, parts = max(0.2, 1.6 * (under - 0.35)), self.exemplar.parts
        rough = (min(width, 5) - 1) * max(0, 1 - smudge)  # a broad, unblended stroke rides on the tooth
        return {
            "width": width,
            "pressure": 1.1 * usual / width,
            "length": self._length(),
            "contour": np.quantile(self._amounts(parts["jaw"] | parts["outline"]), 0.75) / 2,
            "smudge": smudge,
            "skin": 0.12 + 1.1 * smudge,  # who does not blend leaves skin nearly bare
            "hair": 0.95 + 0.1 * min(width, 4),  # broad strokes leave gaps that no smudge fills
            "tooth": 1 + rough,
            "grain": 0.6 + 0.12 * rough,
            "pen": under < 0.12 and darkest > 0.96,
        }

    def _length(self) -> float:
        """From how fast the marks lose their likeness along their own direction."""
        step, here = 4 * ZOOM, self.detail[self.toned]
        ahead = self._moved(self.detail, step)[self.toned]
        kept = np.clip(here @ ahead / (here @ here + 1e-9), 0.05, 0.95)
        return 4 * _UNITS * step / -np.log(kept)

    def directions(self) -> np.ndarray:
        """How much hatching runs each way: lines side by side, on skin and clothes."""
        flow = edge_flow(self.detail / (blur(np.abs(self.detail), 2 * ZOOM) + 0.01), 3 * ZOOM)
        crowded = opened(blur(np.abs(self.detail), ZOOM), 7 * ZOOM).clip(0, 0.04)
        strength, doubled = cv2.cartToPolar(*cv2.split(flow), angleInDegrees=True)
        light = (1 - blur(self.ink, 2 * ZOOM)) ** 3
        trust = np.where(self.exemplar.parts["skin"], 1, 0.15)  # long hair may lie on the rest
        weights = (strength**2 * crowded * light * trust)[self.hatched]
        return np.histogram(-doubled[self.hatched] / 2 % 180, _BINS, (0, 180), weights=weights)[0]


def _hatching(directions: np.ndarray) -> dict[str, float]:
    """The commonest direction, and how far off the others lie. A face's own lines are much the same in a
    mirror, and a hand's hatching is not."""
    if not directions.any():
        return {}
    angles = (np.arange(_BINS) + 0.5) * 180 / _BINS
    apart = np.abs((angles[:, None] - angles + 90) % 180 - 90)
    own = (directions - 0.85 * directions[::-1]) * np.sin(np.radians(angles))  # level lines are wrinkles
    best = (np.exp(-((apart / 16) ** 2)) @ own).argmax()
    return {"angle": angles[best], "crossing": 1.3 * np.average(apart[best], weights=directions)}
