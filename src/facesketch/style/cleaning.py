"""Drawings as artists have them: scanned or photographed, on tinted paper, in uneven light, on a table."""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.geometry import blur, size_of
from facesketch.imaging.images import to_grey

_SMALL = 160  # pixels along the longer side, where the paper is looked for
_DETAILED = 640  # likewise, for the pencil
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_NEUTRAL_PAPER, _NEUTRAL_PENCIL = 0.06, 0.1  # less colour than this is the camera's or the lamp's
WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Colours:
    """Red, green and blue, from 0 to 1."""

    paper: tuple[float, ...] = WHITE
    pencil: tuple[float, ...] = BLACK


def cleaned(picture: Rgb) -> tuple[Grey, Colours]:
    """The drawing with its paper at 1 and its pencil at 0. A grey scan on white is left exactly as it is."""
    detailed = _shrunk(picture, _DETAILED)
    # A closing lifts the lines off the paper.
    bare = cv2.morphologyEx(blur(_shrunk(detailed, 2 * _SMALL), 0.7), cv2.MORPH_CLOSE, np.ones((5, 5)))
    paper, seen = _paper(_shrunk(bare, _SMALL))
    surely, sheet = _sheet(seen)
    on_white = (detailed / cv2.resize(paper, size_of(detailed))).clip(0, 1)
    inner = cv2.resize(surely, size_of(detailed), interpolation=cv2.INTER_NEAREST) > 0
    tint, pencil = _tint(paper[seen]), _pencil(on_white[inner])
    if (tint, pencil) == (WHITE, BLACK) and paper[seen].min() > 0.88 * 255 and sheet.mean() > 0.8:
        return to_grey(picture), Colours()
    size = size_of(picture)
    ink = 1 - to_grey(picture) / cv2.resize(paper @ _LUMA / 255, size)
    ink *= cv2.resize(sheet.astype(np.float32), size) / np.float32(1 - _LUMA @ pencil)
    return 1 - ink.clip(0, 1), Colours(tint, tuple(np.multiply(pencil, tint).tolist()))


def _shrunk(picture: np.ndarray, side: int) -> np.ndarray:
    scale = min(1, side / max(size_of(picture)))
    size = [max(1, round(length * scale)) for length in size_of(picture)]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def _paper(small: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colour that bare paper has at each place, and where it shows.

    A smooth surface is fitted ever more tightly to the light parts, from the middle outwards, so that neither
    hair nor a table counts, be that darker or lighter. What is left of a shadow is then followed locally.
    """
    colours = np.log(small + 8)
    light = colours @ _LUMA
    y, x = (np.mgrid[: len(small), : small.shape[1]] + 0.5) / np.reshape(light.shape, (2, 1, 1)) * 2 - 1
    terms = np.stack([x**i * y**j for i in range(3) for j in range(3 - i)], axis=2).astype(np.float32)
    radius = np.hypot(x, y)
    surface, missed = colours, light - np.quantile(light[radius <= max(0.5, radius.min())], 0.8)
    stiffness = np.diag([0, 0.1, 1, 0.1, 1, 1]) + 1e-4 * np.eye(6)  # against slopes, and more against bends
    for tolerance, reach in (
        (0.3, 0.4),
        (0.2, 0.4),
        (0.15, 0.5),
        (0.1, 0.7),
        (0.08, 0.9),
        (0.08, 1.2),
        (0.06, 2),
    ):
        weights = _trust(missed, tolerance) * np.exp(-((radius / reach) ** 4))
        weighted = (terms * weights[..., None]).reshape(-1, terms.shape[2]).T
        normal = weighted @ terms.reshape(-1, terms.shape[2]) + stiffness
        surface = (terms @ np.linalg.solve(normal, weighted @ colours.reshape(-1, 3))).astype(np.float32)
        missed = _missed(colours, surface)
    for _ in range(3):
        weights = _trust(missed, 0.08)
        surface += blur((colours - surface) * weights[..., None], 13) / (blur(weights, 13) + 0.02)[..., None]
        missed = _missed(colours, surface)
    seen = np.abs(missed) <= max(0.06, np.abs(missed).min())
    return (np.exp(surface) - 8).clip(8, 255), seen


def _missed(colours: np.ndarray, surface: np.ndarray) -> np.ndarray:
    """How far off each place is in its worst channel: negative where it is darker."""
    return np.abs(colours - surface).max(axis=2) * np.sign((colours - surface) @ _LUMA)


def _trust(missed: np.ndarray, tolerance: float) -> np.ndarray:
    return np.exp(-((np.where(missed < 0, 2 * missed, missed) / tolerance) ** 2)).astype(np.float32)


def _sheet(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """1 where the sheet surely is, and where it may be: within the hull of the larger patches of bare paper,
    and within the rectangle around that, whose corners hair may fill. Both stop short of the edge."""
    patches = cv2.morphologyEx(seen.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(patches)
    if count < 2:
        return np.ones_like(patches), np.ones_like(patches)
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(count) > 0)
    hull = cv2.convexHull(cv2.findNonZero((areas > 0.03 * areas.max())[labels].astype(np.uint8)))
    surely, maybe = (
        cv2.erode(cv2.fillConvexPoly(np.zeros_like(patches), outline, 1), np.ones((5, 5)))
        for outline in (hull, cv2.boxPoints(cv2.minAreaRect(hull)).round().astype(np.int32))
    )
    return surely, maybe


def _tint(papers: np.ndarray) -> tuple[float, ...]:
    """The paper in full light. A dim photo of it says nothing of how light it is."""
    lit = np.quantile(papers, 0.9, axis=0) / 255
    if np.ptp(lit) < _NEUTRAL_PAPER * lit.max():
        return WHITE
    return tuple((lit * max(1, 0.92 / lit.max())).tolist())


def _pencil(on_white: np.ndarray) -> tuple[float, ...]:
    """The colour of the firmest marks. Graphite is black, however lightly it was used."""
    if not on_white.size:
        return BLACK
    light = on_white @ _LUMA
    firmest = np.median(on_white[light <= np.quantile(light, 0.01)], axis=0)
    if np.ptp(firmest) < _NEUTRAL_PENCIL:
        return BLACK
    ink = 1 - firmest
    return tuple((1 - ink * min(1.5, max(1, 0.9 / ink.max()))).tolist())
