"""Coloured pencil: a drawing's strokes in the photo's colours, over hatching from a box of pencils."""

from dataclasses import replace

import cv2
import numpy as np

from facesketch.imaging.arrays import Mask, Rgb
from facesketch.imaging.geometry import blur, smoothstep
from facesketch.render.hatching import patches
from facesketch.render.layers import Layers
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.tracing import on_page, sample, sample_points, smoothed

_STRENGTH = 0.5  # of the photo's colours, since pencil is paler than film
_CHANGE = 0.3  # a difference of pigment at which another pencil is taken up


def in_colour(layers: Layers, photo: Rgb, subject: Mask, rng: np.random.Generator) -> Layers:
    """`photo` and `subject` cover the page, a whole number of times coarser."""
    pencil, step = layers.pencil, round(layers.page[1] / len(photo))
    colours = blur(photo.astype(np.float32) / 255, 0.8)
    brightest = colours.max(axis=2, keepdims=True)
    # What a colour absorbs beyond its darkness, which is drawn already. Near black it is mostly noise.
    tint = (brightest - colours) / (brightest + 0.12)
    saturation = tint.max(axis=2, keepdims=True)
    # The darkest marks stay near black, and lighter ones take the local colour.
    leads = (
        1
        - (0.1 + 0.75 * smoothstep(brightest, 0.1, 0.8))
        * smoothstep(saturation, 0.02, 0.35)
        * (1 - tint / (saturation + 0.02))
        * 0.8
    )
    wanted = _STRENGTH * (tint + 0.12 * saturation) * subject[..., None]
    rubbed = 0 if pencil.pen else pencil.smudge * smoothstep(subject, 0.7, 1)[..., None]
    hatched, pigments = _hatched(wanted * (1 - rubbed), step, layers, rng)
    strokes = layers.strokes
    return replace(
        layers,
        strokes=Strokes.joined([strokes, hatched]),
        pigments=np.concatenate(
            [strokes.means(sample_points(leads, strokes.points, step)), pigments], dtype="f"
        ),
        smudge=layers.smudge[..., None] * cv2.resize(leads, layers.page)
        + cv2.resize(wanted * rubbed, layers.page),
    )


def _hatched(
    wanted: np.ndarray, step: int, layers: Layers, rng: np.random.Generator
) -> tuple[Strokes, np.ndarray]:
    pencil, amounts = layers.pencil, wanted.max(axis=2)
    spacing = 2.2 * pencil.width
    parts = []
    for turn in 0.4, -0.7:
        paths, force = patches(
            layers.page,
            pencil.angle + turn * pencil.crossing,
            spacing,
            0.8 * pencil.length,
            rng,
            0.15 if pencil.pen else 1,
        )
        here, amount = sample(wanted, paths, step), sample(amounts, paths, step)
        hue = here / (amount[..., None] + 0.01)
        changes = np.abs(np.diff(hue, axis=1, prepend=hue[:, :1])).max(axis=2) > _CHANGE
        down = (amount > rng.uniform(0.01, 0.04, force.shape)) & on_page(paths, layers.page)
        pressures = down * force * smoothed(amount, 0.6) * 0.6 * spacing / pencil.width
        parts.append(Strokes.along(paths, pressures, pencil.width, Stage.SHADING, 2, changes))
    strokes = Strokes.joined(parts)
    means = strokes.means(sample_points(wanted, strokes.points, step))
    pigments = means / (means.max(axis=1, keepdims=True) + 1e-6)
    if pencil.pen:  # a pen cannot be pressed lightly, so its ink is paler
        return strokes.in_pen(pencil.width), pigments * strokes.means(strokes.pressures).clip(0, 1)[:, None]
    return strokes.tapered(), pigments
