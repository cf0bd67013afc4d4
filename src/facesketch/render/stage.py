"""The one stage that turns any method's tone into a drawing."""

from collections.abc import Callable
from functools import partial

import numpy as np

from facesketch.errors import NoFaceError
from facesketch.face.portrait import Portrait, Sitter
from facesketch.imaging.arrays import Mask
from facesketch.imaging.geometry import Grid, apply, bounds, resizing
from facesketch.methods.base import Tone
from facesketch.render.drawing import Drawing
from facesketch.render.passes import marks_for
from facesketch.render.regions import COARSE, Regions
from facesketch.render.strokes import Strokes
from facesketch.style.strokes import StrokeSettings

type ToneOf = Callable[[Sitter, Grid, Callable[[], Mask] | None], Tone]
"""Of a sitter over a region, given a way to ask where the hair is."""

_PAGE_AREA, _LONGEST_PAGE = 800 * 1000, 6000
_SMALL_ZOOM, _FINEST_PAGE = 1.7, 1.8  # smaller faces get a finer pencil, but at most so many times finer
_CELL = 2 * COARSE  # the coarsest of the grids that lie on a page


def draw(portrait: Portrait, tone_of: ToneOf, pencil: StrokeSettings, seed: int) -> Drawing:
    if portrait.options.aligned:
        return _untouched(portrait, tone_of(portrait.sitters[0], portrait.grid, None))
    page, rng = _page(portrait), np.random.default_rng(seed)
    half = page.resized(1 / COARSE)
    smudge = np.zeros(page.size[::-1], np.float32)
    subject, fade = np.zeros((2, *half.size[::-1]), np.float32)
    drawn = []
    for sitter in portrait.sitters:
        cells = np.array(portrait.extent(sitter, page.resized(1 / _CELL)))
        left, top, right, bottom = (_CELL * cells).tolist()
        region = page.cropped(left, top, right, bottom)
        regions = Regions(portrait, sitter, region)
        strokes, rubbed = marks_for(regions, partial(tone_of, sitter, region), pencil, rng)
        _require_face(portrait, sitter, region, strokes)
        drawn.append(strokes.moved(left, top))
        smudge[top:bottom, left:right] += rubbed
        part = np.s_[top // COARSE : bottom // COARSE, left // COARSE : right // COARSE]
        subject[part] += regions.coverage
        fade[part] = np.maximum(fade[part], regions.fade)
    strokes = Strokes.joined(drawn)
    strokes = strokes.taken(np.argsort(strokes.stages, kind="stable"))
    photo = portrait.photo.view(half)
    return Drawing(strokes, smudge, pencil, portrait.grid.size, photo, subject.clip(0, 1), fade, seed)


def _untouched(portrait: Portrait, tone: Tone) -> Drawing:
    """The tone as a smudge of ink, which neither fills up nor shows the paper's tooth."""
    paper = tone.values.clip(0, 1) ** np.float32(portrait.options.darkness)  # as if gone over that many times
    whole = np.ones_like(paper)
    photo = portrait.photo.view(tone.grid)
    return Drawing(Strokes.none(), 1 - paper, StrokeSettings(pen=True), tone.grid.size, photo, whole, whole)


def _page(portrait: Portrait) -> Grid:
    """The frame in the units of the strokes, which do not depend on the photo's pixels or the output's."""
    frame = portrait.grid
    scale = (_PAGE_AREA / (frame.size[0] * frame.size[1])) ** 0.5
    zoom = scale * float(np.median([sitter.zoom(frame) for sitter in portrait.sitters]))
    scale = min(scale * np.clip(_SMALL_ZOOM / zoom, 1, _FINEST_PAGE), _LONGEST_PAGE / max(frame.size))
    width, height = (_CELL * max(4, round(side * scale / _CELL)) for side in frame.size)
    return Grid((width, height), resizing(frame.size, (width, height)) @ frame.from_photo)


def _require_face(portrait: Portrait, sitter: Sitter, region: Grid, strokes: Strokes) -> None:
    if sitter.face is None:
        return
    left, top, right, bottom = bounds(apply(region.from_photo, sitter.face.landmarks), region.size)
    if not ((strokes.points >= (left, top)) & (strokes.points <= (right, bottom))).all(axis=1).any():
        raise NoFaceError(
            f"face {portrait.faces.index(sitter.face) + 1} was found, but nothing of it was drawn"
        )
