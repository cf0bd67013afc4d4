"""The `histogram` method: the photo's own lines and shading, matched part by part to an artist's drawings.

It learns how dark each part is drawn and how much of that is line, but not where lines go. So a few drawings
are enough, they need no photos, and the likeness is the photo's.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from facesketch.errors import StyleError
from facesketch.face import anatomy
from facesketch.face.portrait import Sitter
from facesketch.face.scene import FLOOR, Scene
from facesketch.imaging.arrays import Mask, Points, Size
from facesketch.imaging.filters import masked_blur, opened
from facesketch.imaging.flow import valleys
from facesketch.imaging.geometry import Grid, apply, blur, smoothstep
from facesketch.methods.base import Job, Method, Tone
from facesketch.methods.lines import Lines
from facesketch.runtime.settings import Settings
from facesketch.style.cache import derived
from facesketch.style.exemplar import ZOOM, Exemplar, sample, shade_of
from facesketch.style.parts import FEATURES, PARTS, Parts, parts_of
from facesketch.style.style import Style

_VERSION = 2
_QUANTILES = 1 - np.linspace(1, 0.06, 32) ** 2  # closer together among the lines, which are few
_FIRM = int(np.searchsorted(_QUANTILES, 0.95))
_LEVELS = np.linspace(0, 1, 256)
_FEWEST_PIXELS = 20
_USUAL_SHADE = 0.45  # of brown hair, or a jacket
_OWN_SHARE = 0.6  # of a face's tone. How dark the brows are beside the lips is part of a likeness
# For shade and for lines: what is added to their range, so that an even part stays even instead of showing
# its noise, and the quantile that it then gets.
_SPREADS, _FEATURE_SPREADS, _EVEN = (0.2, 0.07), (0.08, 0.01), (0.4, 0.2)

type Layers = tuple[Mask, Mask]
"""Shade and lines."""


class Histogram(Method):
    def __init__(self, style: Style, settings: Settings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        drawings, self._plain = style.sketches, Lines(style, Lines.Settings(), device)
        self._chosen = np.array(sample(range(len(drawings))))

        def rows() -> Iterator[dict[str, np.ndarray]]:
            for each in (Exemplar.of(drawings[index]) for index in self._chosen):
                yield {"quantiles": _quantiles(_layers(each.ink), each.parts)}

        self._quantiles = derived(style, ("histograms", _VERSION), rows)["quantiles"]

    def tone(self, sitter: Sitter, region: Grid, job: Job) -> Tone:
        wanted, plain = self._wanted(job), self._plain.tone(sitter, region, job)
        grid, own = plain.grid, 1 - plain.values
        scene, zoom = Scene.of(sitter, grid), sitter.zoom(grid)
        unit, y = max(0.6, zoom / 2), scene.places()[1]
        mesh = apply(grid.from_photo, sitter.face.landmarks) if sitter.face else None
        face = smoothstep(blur(scene.oval, 4 * zoom), 0.6, 0.95)
        layers = shade_of(own, zoom), _valleys(scene, unit)
        hair = (
            _dark_hair(layers[0], scene.oval, y, zoom)
            if job.hair is None
            else cv2.resize(job.hair(), grid.size)
        )
        parts = parts_of(mesh, np.ones_like(own) if job.background else scene.person, y, zoom, hair)
        # An artist sees through a shadow over half of a face, and draws the forms within it.
        cast = masked_blur(layers[0], parts["skin"].astype(np.float32), 14 * zoom)
        own = (own - 0.6 * face * cast).clip(0)
        layers = (layers[0] - 0.6 * face * cast).clip(0), layers[1]
        shade, lines = _matched(layers, parts, wanted, zoom)

        ink = shade + lines
        gain = min(1.5, 1.1 * (ink * face).sum() / ((own * face).sum() + 1))
        ink += _OWN_SHARE * face * (gain * own - shade - lines / 2)

        # An artist closes the figure, jaw, lips and brows, whether or not the light shows them.
        person = blur(smoothstep(scene.person, 0.3, 0.7), 2.2 * unit) ** 2  # a little inside the mask
        closed = {"outline": (4 * person * (1 - person)) ** 3}
        if mesh is not None:
            brows = blur(anatomy.filled(grid.size, *(mesh[each] for each in anatomy.BROWS)), 1.5 * unit)
            closed |= {
                "jaw": _traced(mesh[anatomy.JAW[2:-2]], grid.size, unit) * (1 - hair),
                "lips": 0.6 * _traced(mesh[[*anatomy.LIPS, anatomy.LIPS[0]]], grid.size, unit),
                "brows": 0.5 * brows * smoothstep(blur(own, zoom), 0.02, 0.15),
            }
        for name, line in closed.items():
            ink += line * (wanted[PARTS.index(name), :, _FIRM].sum(dtype=np.float32) - ink).clip(0)
        return Tone(1 - ink.clip(0, 1), grid)

    def _wanted(self, job: Job) -> np.ndarray:
        """The mean of the drawings' quantiles. A part that no drawing shows is drawn like the others."""
        kept = self._quantiles[self._chosen != job.without]
        if not np.isfinite(kept).any():
            raise StyleError(f"the style {self.style.name} has no drawing that histogram can use")
        counts = np.isfinite(kept).sum(axis=0)
        return (np.nansum(kept, axis=0) + 1e-6 * np.nanmean(kept, axis=(0, 1))) / (counts + 1e-6)


def _layers(ink: Mask) -> Layers:
    """Of a drawing. Hatching counts as shade, which the renderer will hatch again."""
    shade = blur(opened(blur(ink, ZOOM), 6 * ZOOM), ZOOM)
    return shade, (ink - shade).clip(0)


def _quantiles(layers: Layers, parts: Parts) -> np.ndarray:
    """By part, layer and quantile. Those of a part that is hardly seen are NaN."""
    found = np.full((len(PARTS), len(layers), len(_QUANTILES)), np.nan)
    for index, name in enumerate(PARTS):
        if (count := np.count_nonzero(parts[name])) >= _FEWEST_PIXELS:
            found[index] = [
                np.quantile(each[parts[name]][:: 1 + count // 20_000], _QUANTILES) for each in layers
            ]
    return found


def _matched(layers: Layers, parts: Parts, wanted: np.ndarray, zoom: float) -> np.ndarray:
    """Each layer, with the `wanted` quantiles in each part."""
    levels = [cv2.convertScaleAbs(layer, alpha=255) for layer in layers]
    fair = ((blur(layers[0], 8 * zoom) + 0.1) / (_USUAL_SHADE + 0.1)) ** 0.4  # fair hair, or a white shirt
    matched = np.zeros((2, *fair.shape), np.float32)
    for name, own, artists in zip(PARTS, _quantiles(layers, parts), wanted, strict=True):
        if np.isnan(own).any():
            continue
        weight = blur(parts[name].astype(np.float32), 0.7 * zoom)
        if name in ("hair", "neck", "body"):
            weight *= fair
        for layer, spread in enumerate(_FEATURE_SPREADS if name in FEATURES else _SPREADS):
            curve = np.interp(_LEVELS, own[layer] + spread * (_QUANTILES - _EVEN[layer]), artists[layer])
            if name == "hair":  # the strands that the photo is too dark to show are the renderer's to draw
                curve += max(
                    0, np.trapezoid(artists[layer] - np.interp(own[layer], _LEVELS, curve), _QUANTILES)
                )
            matched[layer] += weight * cv2.LUT(levels[layer], curve.astype(np.float32))
    return matched


def _valleys(scene: Scene, unit: float) -> Mask:
    """How plainly each place lies on a line. They are broader and longer than those of `lines`."""
    light, hue = scene.relative()
    brightness = cv2.log(np.minimum(light, 2.5) + 3 * FLOOR) - 0.7 * hue[..., 0]
    return 3 * valleys(brightness, (1.1 * unit, 2.6 * unit), 3.5 * unit, (1.2 * unit, 2.5 * unit, 4 * unit))


def _traced(points: Points, size: Size, unit: float) -> Mask:
    path = np.round(anatomy.spline(points, 80) * 16).astype(np.int32)
    drawn = cv2.polylines(np.zeros(size[::-1], np.uint8), [path], False, 255, 1, cv2.LINE_AA, shift=4)
    return blur(drawn * np.float32(2.2 * unit / 255), 1.3 * unit)


def _dark_hair(shade: Mask, face: Mask, y: np.ndarray, zoom: float) -> Mask:
    """Of an aligned sitter, for whom the renderer looks for none."""
    return smoothstep(blur(shade, 2 * zoom), 0.2, 0.4) * np.maximum(1 - face, y < 115) * (y < 190)
