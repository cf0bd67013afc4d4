"""Averaging blurs lines and wipes strokes out. As in example-based super-resolution (Freeman et al. 2002),
each small patch gets them back from the artist's patches that look most like it once they are blurred too."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from facesketch.imaging.arrays import Grey, Mask
from facesketch.imaging.geometry import CANVAS, blur, smoothstep
from facesketch.methods.neural import kernels
from facesketch.methods.neural.matches import Matches, places_of, starts, vote
from facesketch.style.cache import derived
from facesketch.style.style import Style

_VERSION = 2
_PATCH, _STRIDE = 12, 8
_STEPS = (-6, -3, 0, 3, 6), (-1, 0, 1)  # of the search, coarse and then fine
_STROKE_BLUR, _HAIR_BLUR = 1.5, 2.0  # what these take from a sketch is its strokes
_DRAWING_BLUR = 1.2  # less, since the drawing is soft already
_AGREEING = 6  # patches whose mean gives the lines
_LEAST_GAIN, _MOST_GAIN = 0.8, 2  # of the best patch's own strokes


def roughness(drawing: Grey) -> Grey:
    """The length of Scharr's gradient. A step from black to white has 1."""
    return np.hypot(*(cv2.Scharr(drawing, -1, *way, scale=1 / 16) for way in ((1, 0), (0, 1))))


def within_dark(drawing: Grey) -> Mask:
    """Hair and dark clothes, but no lines or edges."""
    return smoothstep(1 - cv2.dilate(blur(drawing, 2), np.ones((3, 3), np.uint8)), 0.3, 0.55)


def _key(soft: Grey) -> np.ndarray:
    """What the search compares: shape, and only some of the tone."""
    return (soft - 0.6 * blur(soft, 6))[..., None]


class Strokes:
    def __init__(self, style: Style) -> None:
        def rows() -> Iterator[dict[str, np.ndarray]]:
            for pair in style.pairs:
                sketch = pair.canvas_sketch
                soft, softer = (blur(sketch, sigma) for sigma in (_STROKE_BLUR, _HAIR_BLUR))
                row = {"keys": _key(soft), "strokes": np.dstack([sketch - soft, sketch - softer])}
                yield {name: values.astype(np.float16) for name, values in row.items()}

        self._bank = derived(style, ("strokes", _VERSION), rows)

    def added(self, drawing: Grey, matches: Matches, wanted: Grey, amount: float) -> Grey:
        """The drawing with the lines that the best patches agree on, and with the strokes of the very best:
        at an `amount` of 1, as many as make it as rough as `wanted`."""
        soft = blur(drawing, _DRAWING_BLUR)
        found = self._search(_key(soft), matches)
        lines = self._voted(found, _AGREEING)[..., 0]
        strokes = self._voted(found, 1)[..., 0] - lines
        # In hair the search would choose the patches with the least in them, and cut long strokes short.
        hair = self._voted(matches, 1)[..., 1]
        hair /= np.hypot(1, hair / (2 * np.sqrt(blur(hair**2, 5).clip(0)) + 1e-3))  # or a contour is a ghost
        strokes += within_dark(drawing) * (hair - strokes)
        drawing = (drawing + soft + lines) / 2  # half its own lines, which hold the likeness
        asked, present, offered = (
            blur(each, 3) for each in (amount * wanted, roughness(drawing), roughness(strokes))
        )
        missing = np.sqrt((asked**2 - present**2).clip(0))
        return drawing + strokes * np.clip(missing / (offered + 1e-3), _LEAST_GAIN * amount, _MOST_GAIN)

    def _voted(self, matches: Matches, best: int) -> np.ndarray:
        return vote(self._bank["strokes"], replace(matches, sources=matches.sources[:, :best].copy()), True)

    def _search(self, key: np.ndarray, matches: Matches) -> Matches:
        """Around each source of the nearest larger match, the best patch to the pixel; the best first."""
        places = places_of(*(starts(side, _PATCH, _STRIDE) for side in CANVAS[::-1]))
        apart = (places + _PATCH / 2)[:, None] - (matches.places + matches.size / 2)
        nearest = np.abs(apart).sum(axis=2).argmin(axis=1)
        sources, bits = matches.sources[nearest], self._bank["keys"].view(np.uint16)
        sources[..., 1:] += (places - matches.places[nearest])[:, None]
        for steps in map(np.array, _STEPS):
            tried = np.repeat(sources[:, :, None], len(steps) ** 2, axis=2)
            tried[..., 1:] = (tried[..., 1:] + places_of(steps, steps)).clip(
                0, np.subtract(CANVAS[::-1], _PATCH)
            )
            flat = tried.reshape(len(places), -1, 3)
            costs = kernels.costs_at(key, bits, places, flat, _PATCH, False).reshape(tried.shape[:3])
            sources = np.take_along_axis(tried, costs.argmin(axis=2)[..., None, None], 2)[:, :, 0]
        return Matches(
            0, _PATCH, places, np.take_along_axis(sources, costs.min(axis=2).argsort()[..., None], 1)
        )
