"""Averaging wipes strokes out, so they are taken from the one best sketch at each place."""

import cv2
import numpy as np

from facesketch.arrays import Grey, Mask
from facesketch.geometry import blur, ramp
from facesketch.methods.edges import slope_of

_MOST_GAIN = 2


def with_strokes(drawing: Grey, best: Grey, slopes: Grey) -> Grey:
    """As much of `best`'s fine detail is added as makes the drawing as rough as `slopes` say."""
    strokes = best - blur(best, 1.2)
    # A stranger's contour is far stronger than the strokes around it, and would show as a ghost.
    strokes /= np.hypot(1, strokes / (2 * np.sqrt(blur(strokes**2, 5).clip(0)) + 1e-3))
    wanted, present, offered = (blur(each, 3) for each in (slopes, slope_of(drawing), slope_of(strokes)))
    missing = np.sqrt((wanted**2 - present**2).clip(0))
    return drawing + np.minimum(missing / offered, _MOST_GAIN) * strokes


def within_dark(drawing: Grey, low: float = 0.3, high: float = 0.55) -> Mask:
    """Hair and dark clothes, where the ink is between `low` and `high` or more, but no lines or edges."""
    return ramp(1 - cv2.dilate(blur(drawing, 2), np.ones((3, 3), np.uint8)), low, high)
