"""Moves a rough mask's edge onto the photo's own."""

import cv2
import numpy as np

from facesketch.imaging.arrays import Mask, Rgb
from facesketch.imaging.geometry import blur, sigmoid, size_of, smoothstep

_BINS = 16  # of each colour channel
_COLOUR_WEIGHT = 0.7
_SUREST = 0.98  # colour can overrule the rough mask only where it is far more certain
_FLAT = 1e-3  # a variance of colour that is not yet an edge


def by_colour(photo: Rgb, rough: Mask) -> Mask:
    """The mask after weighing how common each pixel's colour is inside it and outside it."""
    luma, red, blue = cv2.split(cv2.cvtColor(photo, cv2.COLOR_RGB2YCrCb))
    levels = np.arange(256)
    by_luma = (np.sqrt(levels / 255) * (_BINS - 1)).round().astype(np.int32)
    by_chroma = ((levels - 128) / 6 + _BINS / 2).round().clip(0, _BINS - 1).astype(np.int32)
    colour = (by_luma[luma] * _BINS + by_chroma[red]) * _BINS + by_chroma[blue]
    spread = np.exp(-(np.subtract.outer(levels[:_BINS], levels[:_BINS]) ** 2) / 0.72)
    densities = []
    for side in rough, 1 - rough:
        counts = np.bincount(colour.ravel(), smoothstep(side, 0.6, _SUREST).ravel(), _BINS**3)
        if counts.sum() < 0.01 * rough.size:  # one side is all there is
            return rough
        for _ in range(3):
            counts = (spread @ counts.reshape(_BINS, -1)).T
        densities.append(np.log(counts.ravel() / counts.sum() + 3e-4, dtype=np.float32))
    prior = blur(rough, 1.5).clip(1 - _SUREST, _SUREST)
    return sigmoid(np.log(prior / (1 - prior)) + _COLOUR_WEIGHT * (densities[0] - densities[1])[colour])


def guided_filter(photo: Rgb, rough: Mask, radius: int, fine: Rgb) -> Mask:
    """He, Sun and Tang's filter: in each window, the linear function of colour that best fits the mask.

    It is fitted on `photo`, and applied to `fine`, the same picture in more pixels.
    """

    def mean(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(plane, (2 * radius + 1,) * 2)

    planes = cv2.split(photo.astype(np.float32) / 255)
    means, level = [mean(plane) for plane in planes], mean(rough)
    along = [mean(plane * rough) - middle * level for plane, middle in zip(planes, means, strict=True)]
    rr, rg, rb, gg, gb, bb = (
        mean(planes[i] * planes[j]) - means[i] * means[j] + _FLAT * (i == j)
        for i in range(3)
        for j in range(i, 3)
    )
    a, b, c = gg * bb - gb * gb, rb * gb - rg * bb, rg * gb - rb * gg  # the covariance's adjugate
    d, e, f = rr * bb - rb * rb, rg * rb - rr * gb, rr * gg - rg * rg
    determinant = rr * a + rg * b + rb * c
    rows = (a, b, c), (b, d, e), (c, e, f)
    slopes = [(x * along[0] + y * along[1] + z * along[2]) / determinant for x, y, z in rows]
    offset = level - slopes[0] * means[0] - slopes[1] * means[1] - slopes[2] * means[2]
    result = cv2.resize(mean(offset), size_of(fine))
    for slope, channel in zip(slopes, cv2.split(fine), strict=True):
        result += cv2.resize(mean(slope) / 255, size_of(fine)) * channel
    return result


def in_one_piece(mask: Mask, anchors: np.ndarray, unit: float) -> Mask:
    """The mask without scraps that touch no anchor, and without pinholes. `unit` is an eye distance."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((mask > 0.5).astype(np.uint8), connectivity=4)
    kept = (np.bincount(pieces[anchors], minlength=len(stats)) > 0) & (
        stats[:, cv2.CC_STAT_AREA] > unit**2 / 2
    )
    kept[0] = False
    body = kept[pieces].astype(np.uint8)
    _, gaps, stats, _ = cv2.connectedComponentsWithStats(1 - body)
    small = stats[:, cv2.CC_STAT_AREA] < unit**2 / 12
    small[0] = False
    return np.maximum(mask * cv2.dilate(body, np.ones((3, 3), np.uint8)), small[gaps])
