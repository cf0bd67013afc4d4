"""One sitter's marks, pass by pass: outline, features, hair and shading, each over its share of smudge."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from facesketch.imaging.arrays import Mask
from facesketch.imaging.flow import edge_flow
from facesketch.imaging.geometry import blur, bounds, corners, smoothstep
from facesketch.methods.base import Tone
from facesketch.render.contours import contours
from facesketch.render.eyes import OpenEye, eye_marks, light_of, open_eyes
from facesketch.render.hair import hair_flow, stray_hairs
from facesketch.render.hatching import hatching
from facesketch.render.raster import deposit
from facesketch.render.regions import COARSE, Regions
from facesketch.render.strands import strands
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.target import Target
from facesketch.render.tracing import sample_points
from facesketch.style.strokes import StrokeSettings

type Marks = tuple[Strokes, np.ndarray]
"""Strokes, and the smudge that goes with them."""


def marks_for(
    regions: Regions,
    tone_of: Callable[[Callable[[], Mask]], Tone],
    pencil: StrokeSettings,
    rng: np.random.Generator,
) -> Marks:
    """Half of the work is done on a second thread, with random numbers of its own."""
    if pencil.pen:
        pencil = replace(pencil, pressure=1, smudge=0)
    # The hand makes shorter strokes on a small face, and less detail takes a blunter pencil.
    pencil = _held(pencil, 1.35 ** (1 - regions.options.detail), min(1, regions.unit) ** 0.5, 1)
    # Rubbed in, a small figure would be a grey photograph. It gets lines instead.
    pencil = pencil.scaled(smudge=1 - 0.45 * regions.smallness, contour=1 + 0.35 * regions.smallness)
    aside = rng.spawn(1)[0]
    with ThreadPoolExecutor(1) as thread:
        found_hair = thread.submit(lambda: regions.hair)
        finding, flow = thread.submit(open_eyes, regions), thread.submit(hair_flow, regions, aside)
        target = Target(regions, tone_of(found_hair.result), finding.result(), pencil)
        shaded = thread.submit(
            lambda: (
                _hair(target, regions, flow.result(), pencil, aside),
                _shading(target, regions, pencil, aside),
            )
        )
        lines = target.lines()
        outline = _outline(lines, regions, pencil)
        smudge = lines * regions.up(0.85 * pencil.smudge * (1 - regions.features))
        eyes = _eyes(finding.result(), regions, pencil, rng, smudge)
        features = _features(target, regions, pencil, rng, Strokes.joined([outline, eyes]), smudge)
        (hair, over_hair), (shading, over_shading) = shaded.result()
    strokes = Strokes.joined([outline, eyes, features, hair, shading])
    if pencil.pen:
        return strokes.in_pen(pencil.width), np.zeros_like(smudge)
    return strokes, np.maximum(smudge + regions.up(over_hair + over_shading), 0)


def _outline(lines: np.ndarray, regions: Regions, pencil: StrokeSettings) -> Strokes:
    """Away from the features, a short line is the photo's grain or the cloth's."""
    strokes = contours(lines, regions.unit, pencil.scaled(contour=1 - 0.6 * pencil.smudge))
    near = strokes.means(sample_points(regions.blur(regions.features, 25), strokes.points, COARSE)) > 0.03
    shortest = 30 / max(0.5, regions.options.detail) ** 0.5
    return strokes.taken(np.flatnonzero(near | (strokes.lengths > shortest)))


def _eyes(
    eyes: list[OpenEye],
    regions: Regions,
    pencil: StrokeSettings,
    rng: np.random.Generator,
    smudge: np.ndarray,
) -> Strokes:
    """Their smudge is added in place."""
    drawn, weight, light = [], min(1.3, regions.options.darkness), light_of(regions)
    for eye in eyes:
        strokes, rubbed = eye_marks(eye, light, pencil, rng)
        drawn.append(replace(strokes, pressures=strokes.pressures * weight))
        smudge[eye.box] += rubbed * weight
    return Strokes.joined(drawn)


def _features(
    target: Target,
    regions: Regions,
    pencil: StrokeSettings,
    rng: np.random.Generator,
    drawn: Strokes,
    smudge: np.ndarray,
) -> Strokes:
    """Short strokes with a sharper point, for what those `drawn` have left. Smudge is added in place."""
    around = corners(regions.page.size) if regions.mesh is None else COARSE * regions.mesh
    left, top, right, bottom = bounds(around, regions.page.size, margin=10 * regions.unit)
    box, unit = np.s_[top:bottom, left:right], regions.unit
    whole = target.features(box)
    laid = deposit(drawn, (right - left, bottom - top), pencil.width, offset=(-left, -top))
    wanted = np.maximum(whole - blur(laid, 1), 0)
    rubbed = blur(wanted, 1) * pencil.smudge
    sharp = min(0.7, 1.8 / pencil.width)
    lengths = (34, 26) if pencil.pen else (30, 20, 14, 10)
    pencils = [_held(pencil, sharp, length * unit / pencil.length, 1.4) for length in lengths]
    flow, faintest = edge_flow(whole, 3 * unit), 0.17 if pencil.pen else 0.04
    strokes, missing = strands(wanted - rubbed, flow, 1, pencils, faintest, Stage.FEATURES, rng)
    smudge[box] += rubbed + min(1, (0.4 + pencil.smudge) / min(1, unit)) * blur(missing, min(1, unit))
    return strokes.moved(left, top)


def _hair(
    target: Target, regions: Regions, flow: np.ndarray, pencil: StrokeSettings, rng: np.random.Generator
) -> Marks:
    """Locks with the side of the point, and then ever finer strands."""
    wanted = target.hair(flow, rng)
    rubbed = blur(wanted, 1) * (0.65 * pencil.smudge)
    pencils = [
        _held(pencil, width, length, 1.25)
        for width, length in ((1 + 1.6 / pencil.width, 2.8), (1, 2.5), (1, 1.8), (0.75, 1.2))
    ]
    faintest = 0.06 if pencil.pen else 0.02
    strokes, missing = strands(wanted - rubbed, flow, COARSE, pencils, faintest, Stage.HAIR, rng)
    strays = stray_hairs(regions, wanted, flow, pencil, rng)
    return Strokes.joined([strokes, strays]), rubbed + pencil.smudge * blur(missing, 2)


def _shading(target: Target, regions: Regions, pencil: StrokeSettings, rng: np.random.Generator) -> Marks:
    """Skin is hatched lightly and mostly rubbed in; clothes get long, open strokes."""
    relief = (regions.blur(regions.person, 40) + regions.blur(regions.face, 30)) * np.float32(
        28 * regions.unit
    )
    skin, clothes = target.skin_and_clothes()
    if pencil.pen:  # a few stray lines on a cheek are dirt, not shade
        skin *= smoothstep(regions.blur(skin, 8), 0.07, 0.14)
    bolder = 1 + 0.5 * regions.smallness  # a small face has a finer page, but clothes need none
    strokes, smudge = [], np.zeros_like(skin)
    for wanted, held, rubbing in (
        (skin, _held(pencil, 0.85, 0.9, 0.55), 1.3),
        (clothes, _held(pencil, 1.3 * bolder, 1.8 * bolder, 1.25 * bolder**0.5), 0.7),
    ):
        # A tone too pale for a stroke is rubbed in whole.
        share = min(0.6, rubbing * pencil.smudge)
        rubbed = (wanted * share + np.minimum(wanted * (1 - share), 0.06 * share)) * regions.fade
        strokes.append(hatching(wanted - rubbed, relief, COARSE, held, rng))
        smudge += rubbed
    return Strokes.joined(strokes), smudge


def _held(pencil: StrokeSettings, width: float, length: float, pressure: float) -> StrokeSettings:
    """The pencil with its settings multiplied. Of a pen's strokes only the length can change."""
    if pencil.pen:
        return pencil.scaled(length=length)
    return pencil.scaled(width=width, length=length, pressure=pressure)
