"""Teeth as one light shape. Drawn one by one, with their gaps, they are fangs."""

import numpy as np

from facesketch.face import anatomy
from facesketch.imaging.arrays import Mask
from facesketch.imaging.flow import LineIntegral, edge_flow
from facesketch.imaging.geometry import blur, bounds, smoothstep
from facesketch.render.regions import COARSE, Regions

_DIMMEST = 0.4  # of teeth, against lit skin
_REACHES = 3, 6, 9, 12  # along the mouth: beyond any gap, and short of two teeth


def even_teeth(regions: Regions, tone: np.ndarray) -> Mask:
    """Where the teeth are, at the masks' resolution. The gaps between them and the gums' scallops are taken
    out of `tone`, which is at the page's, in place."""
    teeth = np.zeros_like(regions.person)
    if regions.mesh is None:
        return teeth
    outline = regions.mesh[anatomy.MOUTH]
    left, top, right, bottom = bounds(outline, regions.grid.size, margin=regions.pixels(14))
    box, size = np.s_[top:bottom, left:right], (COARSE * (right - left), COARSE * (bottom - top))
    fine = np.s_[COARSE * top : COARSE * bottom, COARSE * left : COARSE * right]
    mouth = anatomy.filled(size, COARSE * (outline - (left, top) + 0.5) - 0.5)
    inside = blur(mouth, 1.5 * regions.unit) > 0.8
    whiteness = regions.up(regions.light - 1.2 * regions.hue[..., 0].clip(0))[fine]
    if inside.sum() < 150 * regions.unit**2 or (whitest := np.quantile(whiteness[inside], 0.9)) < _DIMMEST:
        return teeth
    along = LineIntegral(edge_flow(blur(mouth, 4 * regions.unit), 8 * regions.unit))
    reaches = [reach * regions.unit for reach in _REACHES]
    near = smoothstep(blur(mouth, 3.5 * regions.unit), 0.12, 0.35)
    tone[fine] += near * (along.median(tone[fine], reaches) - tone[fine])
    bright = smoothstep(along.median(whiteness, reaches), 0.45 * whitest, 0.75 * whitest)
    shape = blur(bright * smoothstep(blur(mouth, 2 * regions.unit), 0.35, 0.8), regions.unit)
    teeth[box] = shape.reshape(bottom - top, COARSE, right - left, COARSE).mean(axis=(1, 3))
    return teeth
