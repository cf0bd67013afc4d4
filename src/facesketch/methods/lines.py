"""The `lines` method: tone from the photo alone, with nothing learned from any artist."""

import cv2
import numpy as np

from facesketch.face.portrait import Sitter
from facesketch.face.scene import FLOOR, Scene
from facesketch.imaging.filters import guided_filter, masked_blur
from facesketch.imaging.flow import LineIntegral, edge_flow
from facesketch.imaging.geometry import Grid, blur, smoothstep
from facesketch.methods.base import Job, Method, Tone

_ZOOM = 2.0  # pixels to a canvas pixel: the finest that lines are looked for on


class Lines(Method):
    """Shading that leaves lit skin as paper, under flow-based difference-of-Gaussians lines (Kang et al.
    2007). Both work on the logarithm of brightness, so that shadows are drawn as fully as lights."""

    def tone(self, sitter: Sitter, region: Grid, job: Job) -> Tone:
        grid = region.resized(min(1, _ZOOM / sitter.zoom(region)))
        scene, unit = Scene.of(sitter, grid), max(0.6, sitter.zoom(grid) / _ZOOM)
        light, hue = scene.relative()
        person = np.ones_like(light) if job.background else scene.person
        brightness = cv2.log(np.minimum(light, 2.5) + 3 * FLOOR) - np.float32(np.log(1 + 3 * FLOOR))
        paper = _shading(brightness, person, scene.oval, unit) * _lines(brightness, hue, unit)
        return Tone(1 - (1 - paper) * smoothstep(person, 0.1, 0.5), grid)


def _shading(brightness: np.ndarray, person: np.ndarray, face: np.ndarray, unit: float) -> np.ndarray:
    """A shadow that covers half a face is drawn lighter than the forms within it."""
    forms = guided_filter(brightness, brightness, 2.5 * unit, 0.09)
    broad = guided_filter(brightness, brightness, 14 * unit, 0.35)
    on_face = blur(face, 6 * unit)
    depth = -(0.85 - 0.35 * on_face) * broad - 1.1 * (forms - broad)
    # Pale hair and white clothes are lighter than any skin, and have their forms too.
    depth = np.maximum(depth, 0.7 * (masked_blur(forms, person, 9 * unit) - forms) * (1 - on_face))
    depth = np.maximum(depth, 0)
    return cv2.exp(-1.45 * depth * depth / (depth + 0.22))


def _lines(brightness: np.ndarray, hue: np.ndarray, unit: float) -> np.ndarray:
    reddened = brightness - 0.7 * hue[..., 0]  # lips may differ from skin in colour alone
    valleys = blur(reddened, 2 * unit) - blur(reddened, 0.7 * unit)
    valleys = LineIntegral(edge_flow(reddened, 2.5 * unit))(valleys, (unit, 2 * unit, 3 * unit))
    valleys = np.maximum(valleys, 0)
    return cv2.exp(-6 * valleys * smoothstep(valleys, 0.004, 0.03))
