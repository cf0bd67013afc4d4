"""The `lines` method: tone from the photo alone, with nothing learned from any artist."""

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.face.portrait import Sitter
from facesketch.face.scene import FLOOR, Scene
from facesketch.imaging.arrays import Grey, Mask
from facesketch.imaging.filters import guided_filter, masked_blur
from facesketch.imaging.flow import valleys
from facesketch.imaging.geometry import Grid, apply, blur, bounds, scale_of, size_of, smoothstep
from facesketch.methods.base import Job, Method, Tone

_FACE_RANGE = 0.22  # of log brightness, between the lit and the shaded skin of a well-modelled face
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
        stressed = brightness - _features(sitter, grid, brightness, hue, unit)
        paper = _shading(
            stressed, person, scene.oval, _neck(scene, hue, unit), _cloth(scene, job), unit
        ) * _lines(light, hue, max(unit, 0.8 * scale_of(grid.from_photo)))
        return Tone(1 - (1 - paper) * smoothstep(person, 0.1, 0.5), grid)


def _features(sitter: Sitter, grid: Grid, brightness: np.ndarray, hue: np.ndarray, unit: float) -> np.ndarray:
    """How much darker than in the photo to draw brows, which may be fair, and lips, which may differ from
    the skin in colour alone."""
    added = np.zeros_like(brightness)
    if sitter.face is None:
        return added
    mesh = apply(grid.from_photo, sitter.face.landmarks)
    left, top, right, bottom = bounds(mesh, grid.size)
    box, mesh = np.s_[top:bottom, left:right], mesh - (left, top)

    def part(*outlines: list[int], soft: float) -> Mask:
        return blur(
            anatomy.filled((right - left, bottom - top), *(mesh[each] for each in outlines)), soft * unit
        )

    brows = smoothstep(part(*anatomy.BROWS, soft=3), 0.08, 0.5)
    darker = blur(brightness[box], 7 * unit) - blur(brightness[box], unit)
    lips = part(anatomy.LIPS, soft=1.3) * (1 - part(anatomy.MOUTH, soft=0.7))
    red = blur(hue[box][..., 0] + 0.6 * hue[box][..., 1], unit)
    redder = red - masked_blur(red, 1 - lips, 12 * unit)
    added[box] = brows * (1.3 * darker).clip(0, 0.13) + lips * (0.04 + 1.3 * redder).clip(0, 0.17)
    return added


def _neck(scene: Scene, hue: np.ndarray, unit: float) -> Mask:
    x, y = scene.places()
    alike = 1 - smoothstep(cv2.magnitude(*cv2.split(blur(hue, 2 * unit))), 0.15, 0.35)
    return alike * smoothstep(y, 175, 200) * (1 - smoothstep(np.abs(x - 100), 30, 50)) * scene.oval.max()


def _cloth(scene: Scene, job: Job) -> Mask:
    """All that is neither head nor hair."""
    if job.hair is None or not scene.oval.any():
        return np.zeros_like(scene.oval)
    return smoothstep(scene.places()[1], 175, 215) * (1 - cv2.resize(job.hair(), size_of(scene.oval)))


def _shading(brightness: np.ndarray, person: Mask, face: Mask, neck: Mask, cloth: Mask, unit: float) -> Grey:
    """The forms of a face are drawn as fully in flat light as in harsh, and a shadow over half of it is
    drawn lighter than the forms within that."""
    forms = guided_filter(brightness, brightness, 2.5 * unit, 0.08)
    broad = guided_filter(brightness, brightness, 14 * unit, 0.35)
    depth = -0.85 * broad - 1.1 * (forms - broad)
    depth -= 0.4 * neck * depth.clip(0)  # in the chin's shadow, it would outweigh the face
    on_face = smoothstep(blur(face, 9 * unit), 0.15, 0.8)
    if (inside := on_face > 0.9).any():
        modelled = -0.4 * broad - 1.2 * (forms - broad)
        middle, lit, shaded = np.quantile(modelled[inside], (0.5, 0.1, 0.8))
        gain = float(np.clip(_FACE_RANGE / (shaded - lit + 1e-3), 0.65, 2.1))
        modelled -= np.float32(0.85 * lit + 0.15 * middle)
        modelled += (gain - 1) * 0.25 * np.tanh(modelled / 0.25)  # eyes and brows stay as dark as they are
        depth += on_face * (modelled - depth)
    # Pale hair, and clothes that are white or black, have their forms too.
    folds = masked_blur(forms, person * (1 - face), 12 * unit) - forms
    depth = np.maximum(depth, 1.1 * folds * (1 - on_face)).clip(0)
    depth += cloth * (0.42 * np.tanh(depth / 0.42) * (1 + 3 * folds.clip(-0.2, 0.15)) - depth)
    return cv2.exp(-1.45 * depth * depth / (depth + 0.22 - 0.1 * on_face))


def _lines(light: np.ndarray, hue: np.ndarray, unit: float) -> np.ndarray:
    # Lips may differ from skin in colour alone.
    reddened = cv2.log(np.minimum(light, 2.5) + 2 * FLOOR) - 0.7 * hue[..., 0]
    depth = valleys(reddened, (0.7 * unit, 2 * unit), 2.5 * unit, (unit, 2 * unit, 3 * unit))
    return cv2.exp(-5.5 * depth * smoothstep(depth, 0.004, 0.03))
