"""Smoothing that respects edges and masks."""

import cv2
import numpy as np

from facesketch.imaging.arrays import Mask
from facesketch.imaging.geometry import blur


def guided_filter(picture: np.ndarray, guide: np.ndarray, sigma: float, contrast: float) -> np.ndarray:
    """He et al. 2010, with Gaussian windows. Edges of the guide that are well above `contrast` are kept."""
    mean_guide, mean = blur(guide, sigma), blur(picture, sigma)
    variance = np.maximum(blur(guide * guide, sigma) - mean_guide * mean_guide, 0)
    gain = (blur(guide * picture, sigma) - mean_guide * mean) / (variance + np.float32(contrast**2))
    return blur(gain, sigma) * guide + blur(mean - gain * mean_guide, sigma)


def masked_blur(picture: np.ndarray, mask: Mask, sigma: float) -> np.ndarray:
    """A blur that takes nothing from outside the mask."""
    weight = mask + np.float32(1e-3)
    return blur(picture * weight, sigma) / blur(weight, sigma)


def opened(picture: np.ndarray, width: float) -> np.ndarray:
    """Without the peaks and ridges that are narrower than `width`."""
    side = 2 * max(1, round(width / 2)) + 1
    return cv2.morphologyEx(
        picture, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    )
