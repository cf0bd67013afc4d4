"""The `network` method."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from facesketch.face.portrait import Sitter
from facesketch.face.scene import Scene
from facesketch.face.shading import skin_darkness, skin_shading
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import Grid, blur, warp
from facesketch.methods.base import Job, Method, Tone
from facesketch.methods.network.inputs import channels
from facesketch.methods.network.tiles import run_tiled
from facesketch.nets import unet
from facesketch.runtime.process import warm_the_heap
from facesketch.runtime.settings import Settings
from facesketch.style.style import Style

# In pixels to a canvas pixel: what the network draws on directly.
_KNOWN_ZOOMS = 0.7, 1.6
_MOST_PIXELS = 16e6  # of any stage, which bounds the memory for a small face in a large scene
_STUDIO_PAIRS = 16


def working_grid(sitter: Sitter, grid: Grid) -> Grid:
    """The grid at a scale that the network knows: itself if it can be, since resampling blurs."""
    return grid if _KNOWN_ZOOMS[0] <= sitter.zoom(grid) <= _KNOWN_ZOOMS[1] else _at_zoom(sitter, grid, 1)


def _at_zoom(sitter: Sitter, grid: Grid, zoom: float) -> Grid:
    return grid.resized(min(zoom / sitter.zoom(grid), (_MOST_PIXELS / np.prod(grid.size)) ** 0.5))


class Network(Method):
    """Draws each sitter at the scale of the artist's sketches. For a larger output, passes at each of
    `finer_zooms` times that scale thin the lines."""

    finer_zooms: tuple[float, ...] = (2,)

    def __init__(self, style: Style, settings: Settings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self.model = unet.load(style.weights["network"], device)
        warm_the_heap()

    def run(self, inputs: np.ndarray) -> Grey:
        return run_tiled(self.model, inputs)

    def retouching(self, sitter: Sitter, drawing: Grey, grid: Grid, job: Job) -> np.ndarray:
        """What to add to the network's drawing at the artist's scale. `guided` has something."""
        return np.zeros_like(drawing)

    @cached_property
    def _studio_darkness(self) -> float:
        """How dark most skin looks in the style's own photos. The artist has shown how to draw that."""
        pairs = self.style.pairs
        sample = pairs[:: 1 + len(pairs) // _STUDIO_PAIRS]
        return float(
            np.quantile([skin_darkness(Scene.aligned(each.canvas_photo)) for each in sample] or 0, 0.75)
        )

    def tone(self, sitter: Sitter, region: Grid, job: Job) -> Tone:
        def drawn(scene: Scene) -> Grey:
            if job.background:
                scene = replace(scene, person=np.ones_like(scene.person))
            return self.run(channels(scene, job.seed))

        stage, zoom = working_grid(sitter, region), sitter.zoom(region)
        scene = Scene.of(sitter, stage)
        drawing = drawn(scene)
        change = self.retouching(sitter, drawing, stage, job)
        if sitter.aligned:
            darkness = skin_darkness(scene)
            shade = skin_shading(scene, drawing + change, darkness and darkness - self._studio_darkness)
            return Tone((drawing + change) * shade, stage)
        fine = stage
        for finer in sorted({min(zoom, each) for each in self.finer_zooms if zoom > _KNOWN_ZOOMS[1]}):
            coarse, fine = fine, _at_zoom(sitter, region, finer)
            drawing = _sharpened(warp(drawing, coarse.to(fine), fine.size), drawn(Scene.of(sitter, fine)))
        return Tone(drawing + warp(change, stage.to(fine), fine.size), fine)


def _sharpened(base: Grey, fine: Grey) -> Grey:
    """The base's tones, which come from a wider view, with the fine pass's lines."""
    return base + 0.8 * (fine + blur(base - fine, 4) - base)
