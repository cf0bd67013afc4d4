"""Turns a smooth drawing into pencil strokes at print size.

No training sketch is large enough to show a single stroke's grain, so that is modelled: the graphite
is gathered into strokes that follow the drawing's lines and the photo's hair, fall back to a
right-handed hatching where neither has a direction, and break on the tooth of the paper.
"""

import cv2
import numpy as np

from facesketch.face.portrait import Sitter
from facesketch.imaging.arrays import Mask
from facesketch.imaging.flow import LineIntegral, edge_flow, noise, standardised
from facesketch.imaging.geometry import Grid, blur, smoothstep, warp

_USUAL_ZOOM = 10 / 3  # lengths here are in pixels of an 800×1000 portrait
_HATCHING, _CROSS_HATCHING = -55, -25  # degrees


def in_strokes(
    ink: Mask, kept: Mask, drawn_on: Grid, sitter: Sitter, grid: Grid, detail: float, seed: int
) -> Mask:
    """`ink`, which lies on `drawn_on`, redrawn on the finer `grid`. It trails off where `kept` falls."""
    unit = round(4 * sitter.zoom(grid) / _USUAL_ZOOM) / 4  # few values, so the noise is made once
    flow, directed = _flow(ink, sitter, drawn_on)
    tone = blur(ink, 1.2 * sitter.zoom(drawn_on))
    flow, directed, tone, ink, kept = (
        warp(each, drawn_on.to(grid), grid.size) for each in (flow, directed, tone, ink, kept)
    )
    comb = LineIntegral(flow)

    # Strands and lashes that only the full-resolution photo has, where there is already graphite.
    light = _log_light(sitter, grid)
    ridges = (blur(light, 2.0 * unit) - blur(light, 0.6 * unit)).clip(-0.2, 0.2)
    ink += np.float32(1.2 * detail) * ridges * smoothstep(tone, 0.03, 0.4) * (0.35 + 0.65 * directed)
    ink = comb(ink, [1.1 * unit])
    ink += 0.9 * (ink - blur(ink, 1.8 * unit))
    ink = ((ink - 0.02) / 0.98).clip(0, 0.93)

    width = 0.65 * max(1, unit**0.75)
    strands = standardised(comb(noise(grid.size, width, seed), [reach * unit for reach in (1.4, 3, 6.5, 12)]))
    hatching = 0.9 * noise(grid.size, width, seed, 9 * unit, _HATCHING)
    hatching += 0.4 * noise(grid.size, width, seed, 7 * unit, _CROSS_HATCHING)
    strokes = hatching + directed * (strands - hatching)
    # Light shading is a few distinct strokes on bare paper, dark shading many that overlap.
    shading = np.minimum(1, 1.15 * tone / (ink + 0.01))
    spread = 0.12 + shading * (0.36 - 0.22 * smoothstep(tone, 0.08, 0.45))
    pressure = cv2.exp(spread * (strokes - spread / 2) + 0.14 * noise(grid.size, 0.7 * width, seed))
    # A pencil does not fade: each stroke ends somewhere else.
    early = cv2.exp(
        (0.4 * noise(grid.size, 3 * width, seed, 14 * unit, _HATCHING) - 0.8 * strokes).clip(-1.3, 3)
    )
    return (1 - cv2.exp(cv2.log(1 - ink) * pressure)) * cv2.exp(cv2.log(kept.clip(1e-30, 1)) * early)


def _log_light(sitter: Sitter, grid: Grid) -> np.ndarray:
    return cv2.log(cv2.cvtColor(sitter.photo.view(grid), cv2.COLOR_RGB2GRAY).astype(np.float32) + 25)


def _flow(ink: Mask, sitter: Sitter, grid: Grid) -> tuple[np.ndarray, Mask]:
    """The strokes' direction, and how far it is clear enough to follow. On skin only lines are."""
    zoom = sitter.zoom(grid)
    skin = blur(sitter.face.oval(grid), 3 * zoom)
    hair = smoothstep(blur(ink, 2 * zoom), 0.12, 0.45) * (1 - skin)
    flow = edge_flow(ink, zoom) + (0.1 + hair)[..., None] * edge_flow(_log_light(sitter, grid), 2.5 * zoom)
    strength = cv2.magnitude(*cv2.split(blur(flow, 1.5 * zoom))) * np.float32(zoom**2)
    return flow, smoothstep(strength * (0.35 + 3 * hair), 2e-4, 1.4e-3)
