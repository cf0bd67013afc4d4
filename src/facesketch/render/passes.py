"""One sitter's marks, pass by pass: outline, features, hair and shading, each over its share of smudge."""

from dataclasses import replace

import numpy as np

from facesketch.imaging.flow import edge_flow
from facesketch.imaging.geometry import blur, bounds, smoothstep
from facesketch.render.contours import contours
from facesketch.render.eyes import eye_marks, light_of, open_eyes
from facesketch.render.hatching import hatching
from facesketch.render.raster import deposit
from facesketch.render.regions import COARSE, Regions
from facesketch.render.strands import strands
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.target import Target
from facesketch.style.strokes import StrokeSettings

type Marks = tuple[Strokes, np.ndarray]
"""Strokes, and the smudge that goes with them."""


def marks_for(target: Target, regions: Regions, pencil: StrokeSettings, rng: np.random.Generator) -> Marks:
    if pencil.pen:
        pencil = replace(pencil, pressure=1, smudge=0)
    # The hand makes shorter strokes on a small face, though the pencil stays as wide.
    pencil = pencil.scaled(length=min(1, regions.unit) ** 0.5)
    eyes, smudge = _eyes(target, regions, pencil, rng)
    outline = contours(target.lines, regions.unit, pencil)
    features, over_features = _features(target, regions, pencil, rng, Strokes.joined([outline, eyes]))
    hair, over_hair = _hair(target, regions, pencil, rng)
    shading, over_shading = _shading(target, regions, pencil, rng)
    strokes = Strokes.joined([outline, eyes, features, hair, shading])
    if pencil.pen:
        return strokes.in_pen(pencil.width), np.zeros_like(smudge)
    smudge += over_features + regions.up(over_hair + over_shading)
    smudge += target.lines * regions.up(0.5 * pencil.smudge * (1 - regions.features))
    return strokes, np.maximum(smudge, 0)


def _eyes(target: Target, regions: Regions, pencil: StrokeSettings, rng: np.random.Generator) -> Marks:
    """They take the place of the target between the lids."""
    drawn, smudge, lit = [], np.zeros_like(target.lines), np.zeros_like(target.lines)
    for eye in open_eyes(regions):
        strokes, rubbed = eye_marks(eye, light_of(regions), pencil, rng)
        weight = np.float32(min(1.3, regions.options.darkness))
        drawn.append(replace(strokes, pressures=strokes.pressures * weight))
        smudge[eye.box] += rubbed * weight
        target.lines[eye.box] *= 1 - smoothstep(blur(eye.opening, 0.2 * eye.radius), 0.05, 0.3)
        target.features[eye.box] *= 1 - smoothstep(blur(eye.opening, 0.08 * eye.radius), 0.2, 0.7)
        lit[eye.box] = eye.opening
    target.skin[...] *= 1 - 0.85 * regions.down(lit)
    return Strokes.joined(drawn), smudge


def _features(
    target: Target, regions: Regions, pencil: StrokeSettings, rng: np.random.Generator, drawn: Strokes
) -> Marks:
    """Short strokes with a sharper point, for what the contours have left."""
    smudge = np.zeros_like(target.features)
    if regions.mesh is None:
        return Strokes.none(), smudge
    left, top, right, bottom = bounds(COARSE * regions.mesh, regions.page.size, margin=10 * regions.unit)
    box, unit = np.s_[top:bottom, left:right], regions.unit
    laid = deposit(drawn, (right - left, bottom - top), pencil.width, offset=(-left, -top))
    wanted = np.maximum(target.features[box] - blur(laid, 1), 0)
    rubbed = blur(wanted, 1) * np.float32(pencil.smudge)
    sharp = 1 if pencil.pen else min(0.7, 1.8 / pencil.width)
    pencils = [_held(pencil, sharp, length * unit / pencil.length, 1.4) for length in (30, 20, 12)]
    flow, faintest = edge_flow(target.features[box], 3 * unit), 0.17 if pencil.pen else 0.04
    strokes, missing = strands(wanted - rubbed, flow, 1, pencils, faintest, Stage.FEATURES, rng)
    smudge[box] = rubbed + min(1, 1.5 * pencil.smudge) * blur(missing, 1)
    return strokes.moved(left, top), smudge


def _hair(target: Target, regions: Regions, pencil: StrokeSettings, rng: np.random.Generator) -> Marks:
    """Locks with the side of the point, and then ever finer strands."""
    rubbed = blur(target.hair, 1) * np.float32(0.65 * pencil.smudge)
    pencils = [
        _held(pencil, width, length, 1.25)
        for width, length in ((1 + 1.6 / pencil.width, 2.8), (1, 2.5), (1, 1.8), (0.75, 1.2))
    ]
    faintest = 0.06 if pencil.pen else 0.02
    strokes, missing = strands(target.hair - rubbed, regions.flow, COARSE, pencils, faintest, Stage.HAIR, rng)
    return strokes, rubbed + pencil.smudge * blur(missing, 2)


def _shading(target: Target, regions: Regions, pencil: StrokeSettings, rng: np.random.Generator) -> Marks:
    """Skin is hatched lightly and mostly rubbed in; clothes get long, open strokes."""
    relief = (regions.blur(regions.person, 40) + regions.blur(regions.face, 30)) * np.float32(
        28 * regions.unit
    )
    strokes, smudge = [], np.zeros_like(target.skin)
    for wanted, held, rubbing in (
        (target.skin, _held(pencil, 0.85, 0.9, 0.55), 1.3),
        (target.clothes, _held(pencil, 1.3, 1.8, 1.25), 0.7),
    ):
        rubbed = wanted * regions.fade * np.float32(min(0.9, rubbing * pencil.smudge))
        strokes.append(hatching(wanted - rubbed, relief, COARSE, held, rng))
        smudge += rubbed
    return Strokes.joined(strokes), smudge


def _held(pencil: StrokeSettings, width: float, length: float, pressure: float) -> StrokeSettings:
    """The pencil with its settings multiplied. Of a pen's strokes only the length can change."""
    if pencil.pen:
        return pencil.scaled(length=length)
    return pencil.scaled(width=width, length=length, pressure=pressure)
