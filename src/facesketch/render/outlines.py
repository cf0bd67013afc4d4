"""The lines that a portraitist draws whether or not the light shows them: round the figure, jaw and lips."""

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.imaging.arrays import Points
from facesketch.imaging.geometry import smoothstep
from facesketch.render.raster import deposit
from facesketch.render.regions import COARSE, Regions
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.tracing import normals, sample, sample_points, smoothed

_CURVES = (  # each with how far the mesh may be off, and its weight
    (anatomy.JAW, 12, 0.42),
    (anatomy.LIPS[:11], 4, 0.24),
    (anatomy.LIPS[11:], 4, 0.22),
    (anatomy.MOUTH[:11], 3, 0.7),
    ([*anatomy.MOUTH[10:], anatomy.MOUTH[0]], 3, 0.3),
)
_POINTS, _OFFSETS = 60, 15


def outlines(regions: Regions, tone: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """A picture of those that the tone and its lines lack. All are at the masks' resolution."""
    if regions.mesh is None:
        return np.zeros_like(tone)
    reach = np.ones((1 + 2 * round(regions.pixels(6)),) * 2, np.uint8)
    unlined = 1 - smoothstep(cv2.dilate(lines, reach), 0.1, 0.35)
    figure = _figure(regions) * (1 + 1.5 * regions.blur(tone * regions.coverage, 6).clip(0, 0.6))
    return np.maximum(figure, _face(regions, regions.mesh) * regions.coverage) * unlined


def _figure(regions: Regions) -> np.ndarray:
    """It closes a lit cheek or a white shirt that would melt into the paper. Hair ends in strands instead."""
    rim = regions.blur(smoothstep(regions.blur(regions.person, 5), 0.45, 0.65), 2.2)
    hairless = 1 - smoothstep(regions.blur(regions.hair, 10), 0.08, 0.3)
    return smoothstep(4 * rim * (1 - rim), 0.55, 1) * (0.16 + 0.2 * regions.edges) * hairless * regions.fade


def _face(regions: Regions, mesh: Points) -> np.ndarray:
    seen = regions.blur(regions.brightness - 2 * regions.hue[..., 0], 1.8)
    width, curves = regions.pixels(3.5), []
    for indices, reach, weight in _CURVES:
        curve = anatomy.spline(mesh[indices], _POINTS)
        path, contrast = _snapped(curve, seen, regions.pixels(reach))
        covered = sample_points(regions.hair, path)
        if indices is anatomy.JAW:  # the far side of a turned head lies behind the cheek
            behind = smoothstep(sample_points(regions.blur(regions.face, 6), curve), 0.72, 0.9)
            covered = np.maximum.reduce([0.7 * covered, behind, 0.8 * sample_points(regions.textured, path)])
        pressures = weight * smoothstep(contrast * regions.unit / COARSE, 0.002, 0.02) * (1 - covered)
        curves.append(Strokes.along(path[None], pressures[None], width, Stage.OUTLINE).tapered(0.15, 0.15))
    return deposit(Strokes.joined(curves), regions.grid.size, width)


def _snapped(curve: Points, picture: np.ndarray, reach: float) -> tuple[Points, np.ndarray]:
    """The curve moved, smoothly, onto the strongest edge within reach, and that edge's steepness."""
    aside = normals(curve)
    offsets = np.linspace(-reach, reach, _OFFSETS)
    across = sample(picture, curve + offsets[:, None, None] * aside)
    steepness = np.abs(smoothed(np.gradient(across, offsets[1] - offsets[0], axis=0), 2))
    votes = (steepness * np.exp(-0.5 * (offsets[:, None] / reach) ** 2)) ** 4 + 1e-14
    moves = smoothed((offsets @ votes / votes.sum(axis=0))[None], 3)[0]
    return curve + moves[:, None] * aside, smoothed(steepness.max(axis=0)[None], 2)[0]
