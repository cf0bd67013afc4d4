"""What the network sees: the photo relative to the sitter's own skin, and where the person and face are.

Measuring against the skin makes exposure, colour cast and skin tone irrelevant to what is drawn as a
line, a beard or hair. The tone of the skin is put back afterwards, as shading.
"""

import cv2
import numpy as np

from facesketch.face.scene import FLOOR, Scene
from facesketch.imaging.flow import LineIntegral, edge_flow, noise
from facesketch.imaging.geometry import blur, size_of


def channels(scene: Scene, seed: int = 0) -> np.ndarray:
    """The network's input, H×W×10."""
    light, hue = scene.relative()
    logarithm = np.log(light + 2 * FLOOR)
    x, y = scene.places()
    # Ready-made strokes along the hair. Without them the network can only invent a regular weave.
    flow = edge_flow(logarithm, 3) + 0.3 * edge_flow(logarithm + scene.person, 12)
    strokes = LineIntegral(flow)(noise(size_of(light), 0.9, seed), (1.3, 3, 6))
    coarse = cv2.pyrDown(blur(flow, 4))
    sweeps = LineIntegral(coarse)(noise(size_of(coarse), 0.85, seed + 1), (1.3, 3, 6, 9))  # broad and long
    planes = [
        2 * np.minimum(light, 1.6) - 1.4,
        4 * (logarithm - blur(logarithm, 3)),
        2 * hue[..., 0],
        2 * hue[..., 1],
        2 * scene.person - 1,
        scene.oval,
        np.minimum(np.abs(x - 100), 110) / 50 - 1,
        (y.clip(0, 260) - 140) / 70,
        2 * strokes,
        3 * cv2.resize(sweeps, size_of(light), interpolation=cv2.INTER_CUBIC),
    ]
    return cv2.merge(planes)
