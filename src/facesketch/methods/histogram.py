"""The `histogram` method: the photo's own lines and shading, matched part by part to an artist's drawings.

It learns how dark each part is drawn and how much of that is line, and only a hint of where lines go. So a
few drawings are enough, they need no photos, and the likeness is the photo's.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from facesketch.errors import StyleError
from facesketch.face import anatomy
from facesketch.face.portrait import Sitter
from facesketch.face.scene import FLOOR, Scene
from facesketch.imaging.arrays import Mask, Points
from facesketch.imaging.filters import opened
from facesketch.imaging.flow import LineIntegral, edge_flow
from facesketch.imaging.geometry import Grid, apply, blur, smoothstep, warp
from facesketch.imaging.optical_flow import moved
from facesketch.methods.base import Job, Method, Tone
from facesketch.methods.lines import Lines
from facesketch.runtime.settings import Settings
from facesketch.style.cache import derived
from facesketch.style.exemplar import VIEW, ZOOM, Exemplar, sample, shade_of
from facesketch.style.parts import FEATURES, PARTS, Parts, parts_of
from facesketch.style.posing import mesh_offsets
from facesketch.style.style import Style

_VERSION = 2
_QUANTILES = 1 - np.linspace(1, 0.06, 32) ** 2  # closer together among the lines, which are few
_LEVELS = np.linspace(0, 1, 256)
_FEWEST_PIXELS = 20
# For shade and for lines: what is added to their range, so that an even part stays even instead of showing
# its noise, and the quantile that it then gets.
_SPREADS = dict.fromkeys(FEATURES, (0.08, 0.01)) | {"jaw": (0.25, 0.01), "outline": (0.25, 0.01)}
_USUAL_SPREADS, _EVEN = (0.2, 0.04), (0.45, 0.25)
_FACE = VIEW.cropped(100, 140, 460, 540)
_USUAL_SHADE = 0.45  # of brown hair, or a jacket


class Histogram(Method):
    def __init__(self, style: Style, settings: Settings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        drawings = style.sketches
        if not drawings:
            raise StyleError(
                f"histogram draws from an artist's drawings, and the style {style.name} holds none"
            )
        self._plain = Lines(style, Lines.Settings(), device)
        self._chosen = np.array(sample(range(len(drawings))))

        def rows() -> Iterator[dict[str, np.ndarray]]:
            exemplars = [Exemplar.of(drawings[index]) for index in self._chosen]
            usual = apply(VIEW.to(_FACE), np.mean([each.mesh for each in exemplars], axis=0))
            yield {"mesh": usual}
            for each in exemplars:
                face = warp(each.ink, VIEW.to(_FACE), _FACE.size)
                field = mesh_offsets(usual, apply(VIEW.to(_FACE), each.mesh), _FACE.size)
                yield {
                    "quantiles": _quantiles(_layers(each.ink), each.parts),
                    "faces": moved(face, field).astype(np.float16),
                }

        learned = derived(style, ("histograms", _VERSION), rows)
        self._quantiles, self._faces, self._mesh = learned["quantiles"], learned["faces"], learned["mesh"][0]
        self._usual = self._median_face(None)

    def tone(self, sitter: Sitter, region: Grid, job: Job) -> Tone:
        wanted_by_part, plain = self._wanted(job), self._plain.tone(sitter, region, job)
        grid = plain.grid
        scene, zoom = Scene.of(sitter, grid), sitter.zoom(grid)
        mesh = apply(grid.from_photo, sitter.face.landmarks) if sitter.face else None
        shade, lines = shade_of(1 - plain.values, zoom), _lines(scene, mesh, max(0.6, zoom / 2))
        figure, y = np.ones_like(shade) if job.background else scene.person, scene.places()[1]
        dark = smoothstep(blur(shade, 2 * zoom), 0.2, 0.4) * np.maximum(1 - scene.oval, y < 115) * (y < 190)
        parts = parts_of(mesh, figure, y, zoom, dark if job.hair is None else cv2.resize(job.hair, grid.size))
        fair = ((blur(shade, 8 * zoom) + 0.1) / (_USUAL_SHADE + 0.1)) ** 0.4  # fair hair, or a white shirt
        if mesh is not None:  # the artist's habits lend weight to what the photo shows
            usual = self._usual_face(sitter, grid, mesh, job)
            inside, broad = smoothstep(blur(scene.oval, 4 * zoom), 0.6, 0.95), blur(usual, 1.5 * zoom)
            shade += 0.6 * inside * broad
            lines += inside * (2 * lines * (broad - 0.2) + 0.3 * (blur(usual, 0.5 * zoom) - broad).clip(0))
        levels = [cv2.convertScaleAbs(layer, alpha=255) for layer in (shade, lines)]
        ink = np.zeros_like(figure)
        for name, own, wanted in zip(PARTS, _quantiles((shade, lines), parts), wanted_by_part, strict=True):
            if np.isnan(own).any():
                continue
            weight = blur(parts[name].astype(np.float32), 0.7 * zoom) * (
                fair if name in ("hair", "neck", "body") else 1
            )
            for layer, spread in enumerate(_SPREADS.get(name, _USUAL_SPREADS)):
                curve = np.interp(_LEVELS, own[layer] + spread * (_QUANTILES - _EVEN[layer]), wanted[layer])
                if (
                    name == "hair"
                ):  # the strands that the photo is too dark to show are the renderer's to draw
                    missing = wanted[layer] - np.interp(own[layer], _LEVELS, curve)
                    curve += max(0, np.trapezoid(missing, _QUANTILES))
                ink += weight * cv2.LUT(levels[layer], curve.astype(np.float32))
        return Tone(1 - ink.clip(0, 1), grid)

    def _usual_face(self, sitter: Sitter, grid: Grid, mesh: Points, job: Job) -> Mask:
        """What most of the artist's faces have in common, in the sitter's shape."""
        usual = self._usual if job.without is None else self._median_face(job.without)
        to_grid = sitter.canvas.to(grid) @ np.linalg.inv(_FACE.from_photo)
        placed = warp(usual, to_grid, grid.size, fill=0)
        return moved(placed, mesh_offsets(mesh, apply(to_grid, self._mesh), grid.size))

    def _median_face(self, without: int | None) -> Mask:
        return np.median(self._faces[self._chosen != without].astype(np.float32), axis=0)

    def _wanted(self, job: Job) -> np.ndarray:
        """The mean of the drawings' quantiles. A part that no drawing shows is drawn like the others."""
        kept = self._quantiles[self._chosen != job.without]
        if not np.isfinite(kept).any():
            raise StyleError(f"the style {self.style.name} has no drawing that histogram can use")
        counts = np.isfinite(kept).sum(axis=0)
        return (np.nansum(kept, axis=0) + 1e-6 * np.nanmean(kept, axis=(0, 1))) / (counts + 1e-6)


def _layers(ink: Mask) -> tuple[Mask, Mask]:
    """A drawing's shade and its lines. Hatching counts as shade, which the renderer will hatch again."""
    shade = blur(opened(blur(ink, ZOOM), 6 * ZOOM), ZOOM)
    return shade, (ink - shade).clip(0)


def _quantiles(layers: tuple[Mask, Mask], parts: Parts) -> np.ndarray:
    """By part, layer and quantile. Those of a part that is hardly seen are NaN."""
    found = np.full((len(PARTS), len(layers), len(_QUANTILES)), np.nan)
    for index, name in enumerate(PARTS):
        if (count := np.count_nonzero(parts[name])) >= _FEWEST_PIXELS:
            found[index] = [
                np.quantile(each[parts[name]][:: 1 + count // 20_000], _QUANTILES) for each in layers
            ]
    return found


def _lines(scene: Scene, mesh: Points | None, unit: float) -> np.ndarray:
    """How plainly each place lies on a line: the photo's valleys, the jaw and the figure's outline."""
    light, hue = scene.relative()
    brightness = cv2.log(np.minimum(light, 2.5) + 3 * FLOOR) - 0.7 * hue[..., 0]
    valleys = blur(brightness, 2.6 * unit) - blur(brightness, 1.1 * unit)
    valleys = LineIntegral(edge_flow(brightness, 3.5 * unit))(valleys, (1.2 * unit, 2.5 * unit, 4 * unit))
    drawn = np.zeros(light.shape, np.uint8)
    if mesh is not None:
        jaw = np.round(anatomy.spline(mesh[anatomy.JAW], 80) * 16).astype(np.int32)
        cv2.polylines(drawn, [jaw], False, 255, 1, cv2.LINE_AA, shift=4)
    person = blur(smoothstep(scene.person, 0.3, 0.7), 2 * unit)
    rim = (4 * person * (1 - person)) ** 2
    return 3 * valleys.clip(0) + blur(drawn * np.float32(1.0 * unit / 255), 1.5 * unit) + 0.6 * rim
