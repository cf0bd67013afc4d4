"""Runs MediaPipe's models in OpenCV."""

import functools
import threading

import cv2
import numpy as np

from facesketch.nets import models, sparse

_lock = threading.Lock()  # a network keeps its input and outputs in itself


@functools.cache
def _network(model: models.Pretrained) -> cv2.dnn.Net:
    content = models.load(model)
    readable = sparse.for_opencv(content) if model == models.FAR_FACE_DETECTOR else content
    return cv2.dnn.readNetFromTFLite(np.frombuffer(readable, np.uint8))


def run(model: models.Pretrained, picture: np.ndarray) -> list[np.ndarray]:
    """The flat outputs for one H×W×3 float32 picture, largest first, since OpenCV's order varies."""
    with _lock:
        network = _network(model)
        network.setInput(np.ascontiguousarray(picture.transpose(2, 0, 1)[None]))
        outputs = network.forward(network.getUnconnectedOutLayersNames())
        return sorted((output.flatten() for output in outputs), key=len, reverse=True)
