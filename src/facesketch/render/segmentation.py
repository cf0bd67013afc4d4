"""Tells skin, hair and beards apart by colour, texture and place. `x` and `y` are on the canvas."""

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.imaging.arrays import Mask
from facesketch.imaging.filters import masked_blur
from facesketch.imaging.flow import value_noise
from facesketch.imaging.geometry import apply, shift, smoothstep, warp
lazy from facesketch.render.regions import Regions

_DARK_SKIN = 0.3  # from here, shadows on skin are as dark as hair, and pores as rough
_TURNED = 25  # degrees


def skin_of(regions: Regions) -> Mask:
    """Smooth and of the face's hue, or in the face and no beard or fringe."""
    textured, stranded, alike, y = regions.textured, regions.stranded, regions.alike, regions.y
    light, deep = regions.blur(regions.light, 3), regions.sitter.skin_darkness > _DARK_SKIN
    dark, black = 1 - smoothstep(light, 0.3, 0.55), 1 - smoothstep(light, 0.16, 0.3)

    beard = dark * textured * np.maximum(regions.bearded * _on_both_sides(regions, dark), stranded * black)
    beard *= 1 - alike * np.maximum(smoothstep(regions.blur(regions.eyes, 22), 0.05, 0.2), 0.7 * (1 - black))
    fringe = (
        black * stranded
        if deep
        else np.maximum(black, textured * stranded * (1 - smoothstep(light, 0.7, 0.9)))
    )
    in_face = regions.face * (1 - np.maximum(beard, fringe * (1 - smoothstep(y, 105, 118))))

    throat = smoothstep(y, 165, 185) * (1 - smoothstep(np.abs(regions.x - 100), 35, 55))
    neck = np.maximum(throat, smoothstep(y, 130, 150) * (1 - black))
    rough = textured * np.maximum(stranded, max(regions.bearded, 1 - deep))
    smooth = alike * (1 - rough) * (1 - dark * (1 - neck))

    # The mesh ends below the hairline, and a forehead's shine is not of the skin's hue.
    scalp = smoothstep(regions.blur(regions.face, 45), 0.05, 0.15) * (1 - smoothstep(y, 95, 110))
    lit = np.maximum(smoothstep(light, 0.55, 0.75), alike * (1 - black) * deep)
    return np.maximum(np.maximum(smooth, scalp * (1 - textured * stranded) * lit), in_face)


def beardedness(regions: Regions) -> float:
    """From 0 to 1: whether the chin and the upper lip are dark and rough."""
    hairy = (1 - smoothstep(regions.blur(regions.light, 3), 0.4, 0.7)) * regions.textured
    zones = [regions.part(zone, soft=1) for zone in (anatomy.CHIN, anatomy.MOUSTACHE)]
    return float(
        np.interp(np.mean([(hairy * zone).sum() / (zone.sum() + 1) for zone in zones]), (0.2, 0.4), (0, 1))
    )


def _on_both_sides(regions: Regions, mask: Mask) -> Mask:
    """Where the other cheek has it too, as it has a beard but not a shadow."""
    face = regions.sitter.face
    if face is None or abs(face.yaw) > _TURNED:
        return np.ones_like(mask)
    to_canvas = regions.grid.to(regions.sitter.canvas)
    middle = apply(regions.sitter.canvas.from_photo, face.landmarks[anatomy.JAW]).mean(axis=0)[0]
    mirror = np.linalg.inv(to_canvas) @ shift(2 * middle, 0) @ np.diag([-1, 1, 1]) @ to_canvas
    other = warp(smoothstep(regions.blur(mask * regions.face, 14), 0.1, 0.35), mirror, regions.grid.size)
    return np.maximum(other.clip(0, 1), 1 - smoothstep(regions.y, 115, 135))


def hair_of(regions: Regions) -> Mask:
    """On the head, all that is not skin. Below it, what has that hair's colours and joins it."""
    if regions.mesh is None:  # fur, grass and leaves
        return 0.6 * regions.textured * (1 - regions.features)
    other = regions.person * (1 - regions.skin)
    near = 1 - smoothstep(cv2.magnitude(regions.x - 100, regions.y - 100), 140, 180)  # not a raised arm
    on_head = other * np.maximum(regions.face, near * (1 - smoothstep(regions.y, 160, 200)))
    hair = np.maximum(on_head, _long_hair(regions, on_head * (1 - regions.face) > 0.5) * other)
    # Over the clothes its edge is a guess, and a soft one does not show when it is wrong.
    firm = smoothstep(regions.blur(hair, 5), 0.2, 0.65)
    soft = smoothstep(masked_blur(hair, other, regions.pixels(20)), 0.2, 0.8) * regions.blur(other, 5)
    return (firm + smoothstep(regions.y, 185, 220) * (soft - firm)) * (1 - regions.features)


def _long_hair(regions: Regions, known: np.ndarray) -> Mask:
    beside = known & (np.abs(regions.y - 160) < 15) & (np.abs(regions.x - 100) < 95)
    if beside.sum() < 280 * regions.sitter.zoom(regions.grid) ** 2:
        return np.zeros_like(regions.person)
    colours = [regions.blur(each, 3) for each in (0.15 * regions.brightness, *cv2.split(regions.hue))]
    channels, ranges = [0, 1, 2], [-0.4, 0.4, -1, 1, -1, 1]
    seen = cv2.calcHist(colours, channels, (known & (regions.y < 165)).view(np.uint8), [8, 20, 20], ranges)
    usual = cv2.Mat(np.minimum(seen / (0.01 * seen.sum() + 1), 1), wrap_channels=False)
    alike = smoothstep(regions.blur(cv2.calcBackProject(colours, channels, usual, ranges, 1), 5), 0.2, 0.6)
    # Strands that hang are hair, far down. With none to be seen, hair ends raggedly at the shoulders.
    level, slanted = cv2.split(regions.structure[1])
    strands = smoothstep(regions.blur(cv2.magnitude(level, slanted), 12), 0.002, 0.006)
    y = regions.y + 12 * value_noise(
        regions.grid.size, regions.pixels(14), np.random.default_rng(0), stretch=8
    )
    likely = alike * np.maximum(strands * (1 - smoothstep(y, 300, 400)), 1 - smoothstep(y, 195, 270))
    likely *= 1 - smoothstep(regions.blur(level, 12), 0.001, 0.005)
    _, labels = cv2.connectedComponents((likely * regions.person > 0.3).view(np.uint8))
    joined = np.bincount(labels[beside], minlength=labels.max() + 1) > 0
    joined[0] = False
    return likely * smoothstep(regions.blur(joined[labels].astype(np.float32), 6), 0.1, 0.5)
