"""The `network` method."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from facesketch.arrays import Grey, Mask
from facesketch.face.portrait import Portrait, Sitter
from facesketch.geometry import Grid, apply, blur, bounds, ramp, warp
from facesketch.methods.base import Job, Method
from facesketch.methods.network.inputs import Scene
from facesketch.methods.network.shading import silhouette, skin_darkness, skin_shading
from facesketch.methods.network.strokes import in_strokes
from facesketch.methods.network.tiles import run_tiled
from facesketch.methods.network.unet import UNet, load_weights
from facesketch.process import warm_the_heap
from facesketch.settings import Settings
from facesketch.style.style import Style

# In pixels to a canvas pixel: what the network draws on directly, and the finest strokes.
_KNOWN_ZOOMS, _STROKE_ZOOM = (0.7, 1.6), 8.0
_MOST_PIXELS = 16e6  # of any stage, which bounds the memory for a small face in a large scene
_STUDIO_PAIRS = 16


def working_grid(sitter: Sitter, grid: Grid) -> Grid:
    """The grid at a scale that the network knows: itself if it can be, since resampling blurs."""
    return grid if _KNOWN_ZOOMS[0] <= sitter.zoom(grid) <= _KNOWN_ZOOMS[1] else _at_zoom(sitter, grid, 1)


def _at_zoom(sitter: Sitter, grid: Grid, zoom: float) -> Grid:
    return grid.resized(min(zoom / sitter.zoom(grid), (_MOST_PIXELS / np.prod(grid.size)) ** 0.5))


class Network(Method):
    """Draws each sitter at the scale of the artist's sketches. For a larger output, passes at each of
    `finer_zooms` times that scale thin the lines, and pencil strokes are laid over all at full size."""

    finer_zooms: tuple[float, ...] = (2,)

    def __init__(self, style: Style, settings: Settings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self.model = UNet()
        load_weights(self.model, style.weights["network"])
        self.model.to(device)
        warm_the_heap()

    def draw(self, portrait: Portrait, job: Job) -> Grey:
        ink = np.zeros(portrait.grid.size[::-1], np.float32)
        for done, sitter in enumerate(portrait.sitters):
            job.progress(done / len(portrait.sitters), None)
            left, top, right, bottom = _extent(portrait, sitter)
            part = portrait.grid.cropped(left, top, right, bottom)
            ink[top:bottom, left:right] += self._ink(portrait, sitter, part, job)
        return 1 - ink

    def run(self, channels: np.ndarray) -> Grey:
        return run_tiled(self.model, channels)

    def retouching(
        self, portrait: Portrait, sitter: Sitter, drawing: Grey, grid: Grid, job: Job
    ) -> np.ndarray:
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

    def _ink(self, portrait: Portrait, sitter: Sitter, grid: Grid, job: Job) -> Mask:
        options, zoom = portrait.options, sitter.zoom(grid)

        def channels(scene: Scene) -> np.ndarray:
            if options.background == "drawn":
                scene = replace(scene, person=np.ones_like(scene.person))
            return scene.channels(job.seed)

        stage = working_grid(sitter, grid)
        scene = Scene.of(sitter, stage)
        drawing = self.run(channels(scene))
        change = self.retouching(portrait, sitter, drawing, stage, job)
        darkness = skin_darkness(scene)
        if options.aligned and darkness:
            darkness -= self._studio_darkness
        shade = skin_shading(scene, drawing + change, darkness)
        kept = _kept(portrait, sitter, stage)

        def inked(drawn: Grey, scene: Scene) -> Mask:
            ink = (1 - drawn).clip(0, 1)
            return ink * (0.55 + 0.45 * scene.person) if options.background == "drawn" else ink

        if zoom <= _KNOWN_ZOOMS[1]:
            drawing += change + (options.detail - 1) * 0.6 * (drawing - blur(drawing, 1.5))
            ink = inked(drawing * shade, scene) * kept
        else:
            fine = stage
            for finer in sorted({min(zoom, each) for each in self.finer_zooms}):
                coarse, fine = fine, _at_zoom(sitter, grid, finer)
                close, drawing = Scene.of(sitter, fine), warp(drawing, coarse.to(fine), fine.size)
                drawing = _sharpened(drawing, self.run(channels(close)), options.detail)
            change, shade, kept = (warp(each, stage.to(fine), fine.size) for each in (change, shade, kept))
            outline = silhouette(close, drawing, max(1, sitter.zoom(fine) / 2))
            ink = inked(np.minimum(drawing + change, outline) * shade, close)
            stage = _at_zoom(sitter, grid, min(zoom, _STROKE_ZOOM))
            ink = in_strokes(ink, kept, fine, sitter, stage, options.detail, job.seed)
        return ink if stage.size == grid.size else warp(ink, stage.to(grid), grid.size)


def _sharpened(base: Grey, fine: Grey, detail: float) -> Grey:
    """The base's tones, which come from a wider view, with the fine pass's lines."""
    lines = fine + blur(base - fine, 4)
    return base + min(1.0, 0.8 * detail) * (lines - base)


def _kept(portrait: Portrait, sitter: Sitter, grid: Grid) -> Mask:
    """How much of the drawing reaches the paper."""
    if portrait.options.aligned:
        return np.ones(grid.size[::-1], np.float32)
    kept = portrait.share(sitter, grid) * portrait.vignette(sitter, grid)
    if portrait.options.background == "drawn":
        return kept
    # Wider than the mask, which cuts curls: the network itself decides where the hair ends.
    return kept * ramp(blur(ramp(sitter.mask.on(grid), 0.6, 0.9), 5 * sitter.zoom(grid)), 0.01, 0.12)


def _extent(portrait: Portrait, sitter: Sitter) -> tuple[int, int, int, int]:
    """The part of the grid that a sitter reaches, so that a group costs no more than its people."""
    grid = portrait.grid
    if portrait.options.aligned or portrait.options.frame == "portrait":
        return 0, 0, *grid.size
    small = grid.resized(min(1, 256 / max(grid.size)))
    ys, xs = np.nonzero(_kept(portrait, sitter, small) > 0.004)
    points = np.vstack(
        [apply(small.to(grid), np.column_stack([xs, ys])), apply(grid.from_photo, sitter.face.landmarks)]
    )
    return bounds(points, grid.size, margin=24 * sitter.zoom(grid) + grid.size[0] / small.size[0])
