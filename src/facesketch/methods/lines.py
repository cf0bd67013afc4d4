"""The `lines` method: tone from the photo alone, with nothing learned from any artist."""

import cv2
import numpy as np

from facesketch.face.portrait import Sitter
from facesketch.face.scene import FLOOR, Scene
from facesketch.imaging.arrays import Grey, Mask
from facesketch.imaging.filters import guided_filter, masked_blur
from facesketch.imaging.flow import LineIntegral, edge_flow
from facesketch.imaging.geometry import Grid, blur, smoothstep
from facesketch.methods.base import Job, Method, Tone

_FACE_RANGE = 0.23  # of log brightness, between the lit and the shaded skin of a well-modelled face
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
        paper = _shading(brightness - _redness(hue, scene.oval, unit), person, scene.oval, unit) * _lines(brightness, hue, unit)
        return Tone(1 - (1 - paper) * smoothstep(person, 0.1, 0.5), grid)


def _redness(hue: np.ndarray, face: Mask, unit: float) -> np.ndarray:
    """Lips may differ from the skin in colour alone."""
    red = blur(hue[..., 0] + 0.6 * hue[..., 1], unit)
    return 1.6 * (red - masked_blur(red, face, 16 * unit) - 0.015).clip(0, 0.16) * face


def _shading(brightness: np.ndarray, person: Mask, face: Mask, unit: float) -> Grey:
    """The forms of a face are drawn as fully in flat light as in harsh, and a shadow over half of it is
    drawn lighter than the forms within that."""
    forms = guided_filter(brightness, brightness, 2.5 * unit, 0.08)
    broad = guided_filter(brightness, brightness, 14 * unit, 0.35)
    depth = -0.85 * broad - 1.1 * (forms - broad)
    on_face = smoothstep(blur(face, 9 * unit), 0.15, 0.8)
    if (inside := on_face > 0.9).any():
        modelled = -0.55 * broad - 1.1 * (forms - broad)
        middle, lit, shaded = np.quantile(modelled[inside], (0.5, 0.1, 0.8))
        gain = float(np.clip(_FACE_RANGE / (shaded - lit + 1e-3), 0.65, 2))
        modelled -= np.float32(0.7 * lit + 0.3 * middle)
        modelled += (gain - 1) * 0.25 * np.tanh(modelled / 0.25)  # eyes and brows stay as dark as they are
        depth += on_face * (modelled - depth)
    # Pale hair and white clothes are lighter than any skin, and have their forms too.
    depth = np.maximum(depth, 0.9 * (masked_blur(forms, person, 9 * unit) - forms) * (1 - on_face)).clip(0)
    return cv2.exp(-1.45 * depth * depth / (depth + 0.22))


def _lines(brightness: np.ndarray, hue: np.ndarray, unit: float) -> np.ndarray:
    reddened = brightness - 0.7 * hue[..., 0]  # lips may differ from skin in colour alone
    valleys = blur(reddened, 2 * unit) - blur(reddened, 0.7 * unit)
    valleys = LineIntegral(edge_flow(reddened, 2.5 * unit))(valleys, (unit, 2 * unit, 3 * unit))
    valleys = np.maximum(valleys, 0)
    return cv2.exp(-6 * valleys * smoothstep(valleys, 0.004, 0.03))
