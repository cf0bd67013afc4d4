"""Evens a photo's exposure, and reads a person's skin tone through it.

Every measure is a share of the photo's own range, so a dim or faded copy ends as the clean one does.
"""

from typing import NamedTuple

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.face.landmarks import Face
from facesketch.imaging.geometry import CANVAS, Grid, Pyramid, apply

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_CLIPPED = 0.002  # the share of pixels beyond black, and beyond white
_LEAST_RANGE = 32  # levels; a narrower one is noise
_MOST_CAST = 0.3  # between the channels' blacks, as a share of the range
_EYES = [upper + lower[::-1] for upper, lower in zip(anatomy.UPPER_LIDS, anatomy.LOWER_LIDS, strict=True)]
_UNDER_NOSE = 2  # of the mesh
_LIT_SCLERA, _LIT_TEETH, _LIT_SKIN = 0.68, 0.92, 0.8  # at most, in full light
_TRUST_IN_EYES, _TRUST_WITH_TEETH = 0.6, 0.85  # against the scene; brows shade eyes by an unknown amount
_BRIGHT_ENOUGH = 0.68  # no skin is lifted past this luma
_WARM = np.array([0.6, 0.4, 0])  # blood dims skin's luma, but hardly this
_PALE, _DARKEST = 0.73, 0.44


class Skin(NamedTuple):
    seen: float  # the luma of lit skin in the levelled photo
    true: float  # what it would be in full light
    darkness: float  # 0 for pale skin, and 1 for the darkest


class Exposure:
    def __init__(self, photo: Pyramid) -> None:
        self._photo = photo.toned(None)
        pixels = self._photo.view(photo.grid(256))
        channels = cv2.split(pixels)
        brightest = cv2.max(cv2.max(channels[0], channels[1]), channels[2])
        black = np.array([_quantile(channel, _CLIPPED) for channel in channels])
        white = _quantile(brightest, 1 - _CLIPPED)
        black = np.minimum(black, black.min() + _MOST_CAST * (white - black.min()))
        if white - black.min() < _LEAST_RANGE:
            black, white = np.zeros(3), 255
        # A cast is strongest in the blacks: the middle tones lose it only until they are grey.
        middle = np.array([_quantile(channel, 0.5) for channel in channels])
        without, with_cast = ((middle - low) / (white - low) for low in (black, black.min()))
        stretched = ((np.arange(256)[:, None] - black) / (white - black)).clip(0, 1)
        self._levels = _bent(stretched, _gain(without, np.minimum(with_cast, without.max())).clip(1, 2.5))
        # A lamp in a dark room sets the white, but lights little.
        self._scene = min(1.0, self._levels[round(_quantile(brightest, 0.95))].mean() / 0.75)

    @property
    def levelled(self) -> Pyramid:
        """The photo stretched from black to white, without the cast of its blacks."""
        return self._toned(self._levels)

    def evened(self, skins: list[Skin]) -> Pyramid:
        """The levelled photo, with its middle tones moved to put these people in full light."""
        seen, true = np.array([(skin.seen, skin.true) for skin in skins]).T
        gain = np.median(_gain(seen, np.minimum(true, np.maximum(seen, _BRIGHT_ENOUGH))))
        return self._toned(_bent(self._levels, np.clip(gain, 0.6, 5)))

    def skin(self, face: Face) -> Skin:
        canvas = Grid(CANVAS, face.to_canvas)
        photo, points = self.levelled.view(canvas), apply(face.to_canvas, face.landmarks)
        upper = face.silhouette(canvas) > 0.9
        upper[max(0, round(points[_UNDER_NOSE, 1]) + 10) :] = False  # a beard is not skin
        skin = _band(photo[upper], 0.5, 0.88)
        *eyes, teeth = (
            _band(photo[anatomy.filled(CANVAS, points[part]) > 0.5], 0.88, 1)
            for part in (*_EYES, anatomy.MOUTH)
        )
        sclera = max(eyes, key=lambda colour: colour @ LUMA)
        seen = float(skin @ LUMA)
        whites = max(sclera @ LUMA / _LIT_SCLERA, teeth @ LUMA / _LIT_TEETH, seen / _LIT_SKIN)
        whites = np.clip(whites, 0.02 + 0.35 * self._scene, 1.15)
        trust = np.interp(teeth @ LUMA / (seen + 0.01), (1, 1.3), (_TRUST_IN_EYES, _TRUST_WITH_TEETH))
        light = whites**trust * max(self._scene, min(whites, 1)) ** (1 - trust)
        warm = max(skin @ _WARM, 1.1 * seen) / light  # the second for a grey photo
        # Melanin yellows skin too, beyond what the light does to the eyes' whites.
        tone = warm * (1 - 0.5 * np.clip(_yellowness(skin) - 0.7 * _yellowness(sclera), 0, 0.35))
        return Skin(seen, float(seen / light), float(np.clip((_PALE - tone) / (_PALE - _DARKEST), 0, 1)))

    def _toned(self, curve: np.ndarray) -> Pyramid:
        return self._photo.toned((255 * curve).round().astype(np.uint8))


def _bent(tones: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """A curve that keeps black and white, and multiplies the darkest tones by `gain`."""
    return gain * tones / (1 + (gain - 1) * tones)


def _gain(tone: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The gain of the curve that takes one tone to another."""
    tone, wanted = tone.clip(0.05, 0.95), wanted.clip(0.05, 0.95)
    return wanted * (1 - tone) / (tone * (1 - wanted))


def _quantile(channel: np.ndarray, share: float) -> float:
    """Between levels, since a dim photo has few."""
    counts = np.bincount(channel.ravel(), minlength=256).cumsum()
    level = int(np.searchsorted(counts, share * channel.size))
    below = counts[level - 1] if level else 0
    return float(np.clip(level - 0.5 + (share * channel.size - below) / (counts[level] - below), 0, 255))


def _band(pixels: np.ndarray, low: float, high: float) -> np.ndarray:
    """The mean colour, from 0 to 1, of the pixels between two quantiles of luma."""
    first = int(low * len(pixels))
    band = pixels[np.argsort(pixels @ LUMA)[first : max(first + 1, int(high * len(pixels)))]]
    return np.asarray(band.sum(axis=0) / (255 * max(1, len(band))))


def _yellowness(colour: np.ndarray) -> float:
    return float((colour[1] - colour[2]) / (colour[1] + 0.02))
