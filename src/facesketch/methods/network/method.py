"""The `network` method."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from facesketch.face.portrait import Sitter
from facesketch.face.scene import Scene
from facesketch.face.shading import skin_darkness, skin_shading
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import Grid, apply, blur, bounds, scale_of, smoothstep, warp
from facesketch.methods.base import Job, Method, Tone
from facesketch.methods.network.inputs import channels
from facesketch.methods.network.tiles import run_tiled
from facesketch.nets import unet
from facesketch.runtime.process import warm_the_heap
from facesketch.runtime.settings import Settings
from facesketch.style.strokes import StrokeSettings
from facesketch.style.style import Style

# In pixels to a canvas pixel: what the network draws on directly.
_KNOWN_ZOOMS = 0.7, 1.6
_MOST_PIXELS = 16e6  # which bounds the memory for a small face in a large scene
_STUDIO_PAIRS = 16
_FACE = np.array([[30, 70], [170, 70], [170, 220], [30, 220]])  # on the canvas
_ROOM = 0.6  # a closer pass pays below this share of the photo's resolution and the page's
_BLENDED = 0.6  # more smudge than this rubs out what a closer pass adds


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
        self._crisp = StrokeSettings.parse(style.strokes).smudge < _BLENDED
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
        drawing = self._drawn(scene, job)
        drawing += self.retouching(sitter, drawing, grid, job)
        if sitter.aligned:
            # The network sees skin as paper. An aligned tone is not rendered, so it is shaded here.
            if darkness := skin_darkness(scene):
                drawing *= skin_shading(scene, drawing, darkness - self._studio_darkness)
        elif (
            self._crisp and sitter.face and max(scale_of(grid.from_photo), scale_of(region.to(grid))) < _ROOM
        ):
            return self._with_closer_face(sitter, Tone(drawing, grid), job)
        return Tone(drawing, grid)

    def _drawn(self, scene: Scene, job: Job) -> Grey:
        seen = replace(scene, person=np.ones_like(scene.person)) if job.background else scene
        return self.run(channels(seen, job.seed))

    def _with_closer_face(self, sitter: Sitter, tone: Tone, job: Job) -> Tone:
        """At the artist's scale the network draws anyone's features. From twice as near it draws the
        sitter's, and those lines go over the first drawing's tones."""
        grid = tone.grid.resized(2)
        drawing = warp(tone.values, tone.grid.to(grid), grid.size)
        left, top, right, bottom = bounds(apply(sitter.canvas.to(grid), _FACE), grid.size)
        scene = Scene.of(sitter, grid.cropped(left, top, right, bottom))
        change = self._drawn(scene, job) - drawing[top:bottom, left:right]
        drawing[top:bottom, left:right] += (change - blur(change, 6)) * smoothstep(
            blur(scene.oval, 6), 0.55, 0.95
        )
        return Tone(drawing, grid)
