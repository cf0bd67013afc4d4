"""An artist who draws freehand puts each line a few pixels off the photo's, and differently every time.

Averaging such sketches, by votes or by training, gives a blur. Moved onto one geometry first, they agree.
An offset field is H×W×2: for each pixel, the (x, y) step to where its content lies in another picture.
"""

import cv2
import numpy as np

from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import blur, coordinates, size_of


def offsets(guide: Grey, sketch: Grey) -> np.ndarray:
    """Where each part of `guide` lies in `sketch`. The field is smooth, so that strokes move whole."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(1)
    search.setPatchSize(8)
    search.setPatchStride(2)
    first, second = (cv2.convertScaleAbs(blur(each.clip(0, 1), 1), alpha=255) for each in (guide, sketch))
    return blur(search.calc(first, second, None), 6)


def moved(picture: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Each pixel fetched from its offset. Lanczos keeps most of the paper's grain."""
    places = cv2.merge(coordinates(np.eye(3), size_of(field))) + field
    return cv2.remap(picture, places, None, cv2.INTER_LANCZOS4, None, cv2.BORDER_REFLECT)
