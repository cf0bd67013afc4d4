"""Perceptual fingerprints, which recognise a photo after it was renamed, resized or saved again."""

from collections.abc import Iterable

import cv2
import numpy as np

from facesketch.imaging.arrays import Rgb
from facesketch.imaging.images import to_grey

_SAME = 40  # of 256 bits; different photos in the public sets come as near as 46


def fingerprint(canvas_photo: Rgb) -> str:
    """The signs of 256 middle frequencies. The lowest are left out, since all aligned faces share them."""
    small = cv2.resize(to_grey(canvas_photo)[25:, 10:-10], (64, 64), interpolation=cv2.INTER_AREA)
    # The odd horizontal frequencies hold a face's asymmetry, which is its own.
    return np.packbits(cv2.dct(small)[2:18, 1:17] > 0).tobytes().hex()


def distance(one: str, other: str) -> int:
    return (int(one, 16) ^ int(other, 16)).bit_count()


def is_among(mark: str, known: Iterable[str]) -> bool:
    return any(distance(mark, other) <= _SAME for other in known)
