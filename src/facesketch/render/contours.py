"""Contours: long strokes along the ridges of a picture of lines."""

import cv2
import numpy as np

from facesketch.imaging.arrays import Size
from facesketch.imaging.flow import gradient
from facesketch.imaging.geometry import blur, size_of
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.tracing import from_middle, normals, on_page, sample, smoothed, streamlines
from facesketch.style.strokes import StrokeSettings

_STRIDE, _STEPS = 3.0, 36
_SEED_AREA = 300  # of the page, for each of the seeds that are tried
_CELL = 2  # lines this near each other are one


def contours(lines: np.ndarray, unit: float, pencil: StrokeSettings) -> Strokes:
    """Each stroke carries the graphite that lies across its line. `unit` is about a line's half width."""
    faintest = 0.06 / max(pencil.contour, 0.1) if pencil.pen else 0.035
    ridge = blur(lines, 1.5 * unit)
    peaks = np.flatnonzero(ridge >= np.maximum(cv2.dilate(ridge, np.ones((5, 5), np.uint8)), 1.5 * faintest))
    peaks = peaks[np.argsort(-ridge.ravel()[peaks])[: lines.size // _SEED_AREA]]
    seeds = np.column_stack(np.unravel_index(peaks, ridge.shape)[::-1])
    paths, turns = streamlines(_ridge_flow(ridge, unit), seeds, _STEPS, _STRIDE * min(1, unit), inertia=0.35)
    strength = sample(ridge, paths).clip(0)
    live = from_middle((smoothed(strength, 1.2) > faintest) & (turns > 0.8) & on_page(paths, size_of(lines)))
    live = _once_each(paths, live, np.sqrt(strength / faintest), size_of(lines))
    paths, live = paths[live.any(axis=1)], live[live.any(axis=1)]
    steady = smoothed(live, 1.6)[..., None]  # the ends stay where they are
    paths += (smoothed(paths * live[..., None], 1.6) / (steady + 1e-6) - paths) * steady**4
    amounts = smoothed(sample(blur(lines, 3 * unit), paths), 1.5).clip(0) * (
        8 * max(unit, unit**0.25) * pencil.contour
    )
    if pencil.pen:
        return _gone_over(paths, live * (amounts + 1e-3) / pencil.width, pencil.width)
    widths = pencil.width * 0.6 + 0.7 * np.minimum(amounts, 12) ** 0.75
    return Strokes.along(paths, live * np.minimum(amounts / widths, 2), widths, Stage.OUTLINE, 3).tapered(
        0.08, 0.15
    )


def _ridge_flow(ridge: np.ndarray, unit: float) -> np.ndarray:
    """Along the ridges, from the Hessian, with a pull towards their crests."""
    dx, dy = gradient(ridge)
    (xx, xy), yy = gradient(dx), cv2.Scharr(dy, -1, 0, 1, scale=1 / 32)
    window = (1 + 2 * round(3 * unit),) * 2
    along = [cv2.blur(each * ridge, window) for each in (xx - yy, 2 * xy)]
    pull = 3 * unit**2 / (np.maximum(ridge, 0) + 0.02)
    return cv2.merge([*along, dx * pull, dy * pull])


def _once_each(paths: np.ndarray, live: np.ndarray, worth: np.ndarray, page: Size) -> np.ndarray:
    """Of the paths along one line the best is kept, and of the others what runs on well from it."""
    least = 13  # as many points of the faintest line
    cells = (paths / _CELL).astype(np.int32).clip(0, np.array(page, np.int32) // _CELL)
    taken = np.zeros((page[1] // _CELL + 1, page[0] // _CELL + 1), np.uint8)
    keys, totals = cells[..., 1] * taken.shape[1] + cells[..., 0], (worth * live).sum(axis=1)
    kept, flat, overlap = np.zeros_like(live), taken.ravel(), np.ones(7)
    for index in np.argsort(-totals)[: np.count_nonzero(totals > least)]:
        if flat[keys[index, _STEPS]]:
            continue
        free = from_middle((live[index] & (flat[keys[index]] == 0))[None])[0]
        if worth[index, free].sum() > least:
            kept[index] = live[index] & (np.convolve(free, overlap, "same") > 0)
            cv2.polylines(taken, [cells[index, free]], False, 1, 2)
    return kept


def _gone_over(paths: np.ndarray, weights: np.ndarray, width: float) -> Strokes:
    """A pen makes a line heavier by more strokes beside it, which leave it and join it again."""
    aside = normals(paths)
    swelling = smoothed(weights, 2)
    parts = [Strokes.along(paths, weights, width, Stage.OUTLINE, 3)]
    for side, least in (1, 0.75), (-1, 1.3):
        extra = (swelling - least).clip(0, 0.8) * (weights > 0)
        parts.append(
            Strokes.along(paths + side * width * extra[..., None] * aside, extra, width, Stage.OUTLINE, 4)
        )
    return Strokes.joined(parts).in_pen(width)
