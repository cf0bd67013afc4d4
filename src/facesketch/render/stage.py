"""The one stage that turns any method's tone into a drawing."""

from collections.abc import Callable

import numpy as np

from facesketch.face.portrait import Portrait, Sitter
from facesketch.face.scene import Scene
from facesketch.face.shading import silhouette, skin_darkness, skin_shading
from facesketch.imaging.geometry import Grid, warp
from facesketch.methods.base import Tone
from facesketch.render.drawing import Drawing
from facesketch.render.texture import in_strokes


def draw(portrait: Portrait, tone_of: Callable[[Sitter, Grid], Tone], seed: int) -> Drawing:
    if portrait.options.aligned:
        return Drawing(tone_of(portrait.sitters[0], portrait.grid).values)
    paper = np.ones(portrait.grid.size[::-1], np.float32)
    for sitter in portrait.sitters:
        left, top, right, bottom = portrait.extent(sitter, portrait.grid)
        region = portrait.grid.cropped(left, top, right, bottom)
        tone = tone_of(sitter, region)
        scene, kept = Scene.of(sitter, tone.grid), portrait.coverage(sitter, tone.grid)
        outlined = np.minimum(tone.values, silhouette(scene, tone.values, 1))
        ink = (1 - outlined * skin_shading(scene, tone.values, skin_darkness(scene))).clip(0, 1)
        if sitter.zoom(tone.grid) > 1.6:
            ink = in_strokes(ink, kept, tone.grid, sitter, region, portrait.options.detail, seed)
        else:
            ink = warp(ink * kept, tone.grid.to(region), region.size, fill=0)
        paper[top:bottom, left:right] -= ink
    return Drawing(paper)
