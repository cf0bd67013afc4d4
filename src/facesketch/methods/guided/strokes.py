"""Averaging wipes strokes out, so they are taken from the one best sketch at each place."""

import cv2
import numpy as np
from torch import Tensor

from facesketch.imaging.arrays import Grey, Mask
from facesketch.imaging.geometry import blur, smoothstep
from facesketch.methods.base import Job
from facesketch.methods.neural.optimisation import optimise
from facesketch.methods.neural.settings import OptimiserSettings
from facesketch.nets.edges import gradient_magnitude, gradient_magnitude_of, gradient_mismatch
from facesketch.nets.vgg import as_tensor

_MOST_GAIN = 2


def with_strokes(drawing: Grey, best: Grey, slopes: Grey) -> Grey:
    """As much of `best`'s fine detail is added as makes the drawing as rough as `slopes` say."""
    strokes = best - blur(best, 1.2)
    # A stranger's contour is far stronger than the strokes around it, and would show as a ghost.
    strokes /= np.hypot(1, strokes / (2 * np.sqrt(blur(strokes**2, 5).clip(0)) + 1e-3))
    wanted, present, offered = (
        blur(each, 3) for each in (slopes, gradient_magnitude_of(drawing), gradient_magnitude_of(strokes))
    )
    missing = np.sqrt((wanted**2 - present**2).clip(0))
    return drawing + np.minimum(missing / offered, _MOST_GAIN) * strokes


def evened(drawing: Grey, slopes: Grey, steps: int) -> Grey:
    """Faint strokes pressed harder and harsh ones less, towards `slopes`. Lines stay: they would bead."""
    lines = gradient_magnitude_of(blur(drawing, 1.2))
    wanted = as_tensor(np.maximum(slopes, 1.3 * lines))

    def loss(picture: Tensor) -> Tensor:
        return gradient_mismatch(gradient_magnitude(picture), wanted).sum()

    even = optimise(loss, drawing, OptimiserSettings(iterations=steps, rate=0.01), "cpu", Job().progress)
    return even + (drawing - even) * smoothstep(blur(lines, 1.2), 0.05, 0.15)


def within_dark(drawing: Grey) -> Mask:
    """Hair and dark clothes, but no lines or edges."""
    return smoothstep(1 - cv2.dilate(blur(drawing, 2), np.ones((3, 3), np.uint8)), 0.3, 0.55)
