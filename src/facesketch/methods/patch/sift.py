"""Dense SIFT: histograms of gradient directions, which a photo and a sketch of it roughly share."""

import cv2
import numpy as np

from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import blur

_CELL = 9  # pixels; 4×4 cells make a descriptor
_BINS = 8
_CLIP = 0.2
_FAINT = 0.02  # gradients weaker than this are noise, and are not scaled up to unit length


def direction_maps(picture: Grey) -> np.ndarray:
    """H×W×8: around each pixel, the strength of the gradient in each direction."""
    dy, dx = np.gradient(blur(picture, 1))
    strength, angle = cv2.cartToPolar(dx, dy)
    turn = (angle[..., None] * np.float32(_BINS / (2 * np.pi)) - np.arange(_BINS, dtype=np.float32)) % _BINS
    share = np.maximum(1 - np.minimum(turn, _BINS - turn), 0)
    return cv2.GaussianBlur(strength[..., None] * share, (0, 0), _CELL / 3).astype(np.float16)


def descriptors(maps: np.ndarray, picture: np.ndarray | int, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """...×128, around the points (x, y) of the numbered pictures in a stack of direction maps."""
    cells = np.arange(4) * _CELL - 3 * _CELL // 2
    rows = np.clip(y[..., None, None] + cells[:, None], 0, maps.shape[1] - 1)
    columns = np.clip(x[..., None, None] + cells, 0, maps.shape[2] - 1)
    bins = maps[np.asarray(picture)[..., None, None], rows, columns].astype(np.float32)
    bins = bins.reshape(*bins.shape[:-3], -1)
    return np.minimum(bins / np.maximum(np.linalg.norm(bins, axis=-1, keepdims=True), _FAINT), _CLIP)
