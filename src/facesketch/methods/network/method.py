"""The `network` method."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from facesketch.face.portrait import Sitter
from facesketch.face.scene import Scene
from facesketch.face.shading import skin_darkness, skin_shading
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import Grid, scale_of
from facesketch.methods.base import Job, Method, Tone
from facesketch.methods.network.inputs import channels
from facesketch.methods.network.tiles import run_tiled
from facesketch.nets import unet
from facesketch.runtime.process import warm_the_heap
from facesketch.runtime.settings import Settings
from facesketch.style.style import Style

# In pixels to a canvas pixel: what the network draws on directly.
_KNOWN_ZOOMS = 0.7, 1.6
_MOST_PIXELS = 16e6  # which bounds the memory for a small face in a large scene
_STUDIO_PAIRS = 16


def working_grid(sitter: Sitter, grid: Grid) -> Grid:
    """The grid at a scale that the network knows: the photo's own if it can be, since resampling blurs."""
    own = sitter.zoom(grid) / scale_of(grid.from_photo)
    zoom = own if _KNOWN_ZOOMS[0] <= own <= _KNOWN_ZOOMS[1] else 1
    return grid.resized(min(zoom / sitter.zoom(grid), (_MOST_PIXELS / np.prod(grid.size)) ** 0.5))


class Network(Method):
    """Draws each sitter at the scale of the artist's sketches."""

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
        grid = working_grid(sitter, region)
        scene = Scene.of(sitter, grid)
        seen = replace(scene, person=np.ones_like(scene.person)) if job.background else scene
        drawing = self.run(channels(seen, job.seed))
        drawing += self.retouching(sitter, drawing, grid, job)
        # The network sees skin as paper. An aligned tone is not rendered, so it is shaded here.
        if sitter.aligned and (darkness := skin_darkness(scene)):
            drawing *= skin_shading(scene, drawing, darkness - self._studio_darkness)
        return Tone(drawing, grid)
