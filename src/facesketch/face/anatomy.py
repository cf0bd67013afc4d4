"""Which points of the face mesh outline what. Left and right are as seen in the picture."""

import cv2
import numpy as np

from facesketch.imaging.arrays import Mask, Points, Size

# Each lid runs from the outer corner to the inner.
UPPER_LIDS = [33, 246, 161, 160, 159, 158, 157, 173, 133], [263, 466, 388, 387, 386, 385, 384, 398, 362]
LOWER_LIDS = [33, 7, 163, 144, 145, 153, 154, 155, 133], [263, 249, 390, 373, 374, 380, 381, 382, 362]
EYE_SOCKETS = (
    [226, 113, 225, 224, 223, 222, 221, 189, 244, 112, 26, 22, 23, 24, 110, 25],
    [446, 342, 445, 444, 443, 442, 441, 413, 464, 341, 256, 252, 253, 254, 339, 255],
)
UNDER_EYES = (
    [25, 110, 24, 23, 22, 26, 112, 245, 114, 47, 100, 101, 50, 123, 116, 143, 35],
    [255, 339, 254, 253, 252, 256, 341, 465, 343, 277, 329, 330, 280, 352, 345, 372, 265],
)
BROWS = [70, 63, 105, 66, 107, 55, 65, 52, 53, 46], [300, 293, 334, 296, 336, 285, 295, 282, 283, 276]
NOSE_BASE = [129, 49, 220, 4, 440, 279, 358, 327, 326, 2, 97, 98]
LIPS = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
MOUTH = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
JAW = [234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361, 323, 454]
FOREHEAD = [356, 389, 251, 284, 332, 297, 338, 10, 109, 67, 103, 54, 21, 162, 127]
CHIN = [84, 17, 314, 421, 428, 396, 175, 171, 208, 201]
MOUSTACHE = [98, 2, 327, 322, 269, 0, 39, 92]


def filled(size: Size, *outlines: Points) -> Mask:
    drawn = np.zeros(size[::-1], np.uint8)
    for outline in outlines:
        cv2.fillPoly(drawn, [np.round(outline * 16).astype(np.int32)], 255, cv2.LINE_AA, shift=4)
    return drawn * np.float32(1 / 255)


def spline(points: Points, count: int) -> Points:
    """`count` points on the Catmull-Rom spline through some."""
    padded = np.vstack([2 * points[0] - points[1], points, 2 * points[-1] - points[-2]])
    at = np.linspace(0, len(points) - 1 - 1e-6, count)
    t = (at % 1)[:, None]
    a, b, c, d = (padded[at.astype(int) + k] for k in range(4))
    return b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2
