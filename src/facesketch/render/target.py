"""What one sitter's strokes must add up to: a method's tone, edited as a portraitist would edit it."""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.imaging.filters import guided_filter, masked_blur, opened
from facesketch.imaging.flow import LineIntegral, noise, standardised
from facesketch.imaging.geometry import blur, scale_of, smoothstep, warp
from facesketch.methods.base import Tone
from facesketch.render.outlines import outlines
from facesketch.render.paper import deposit_for
from facesketch.render.regions import COARSE, Regions
from facesketch.style.strokes import StrokeSettings

_DEEPEST_SKIN, _DEEPEST_SHADOW = 0.4, 0.8  # lines must still show through either


@dataclass(frozen=True)
class Target:
    """Amounts of graphite, split by the kind of stroke that will lay them."""

    lines: np.ndarray  # this and the next at the page's resolution, the others at the masks'
    features: np.ndarray
    hair: np.ndarray
    skin: np.ndarray
    clothes: np.ndarray

    @classmethod
    def of(cls, regions: Regions, tone: Tone, pencil: StrokeSettings, seed: int) -> Target:
        page, darkness = regions.page, np.float32(regions.options.darkness)
        fine = deposit_for(1 - warp(tone.values, tone.grid.to(page), page.size, fill=1))
        whole = regions.down(fine)
        lines = _lines(regions, fine, whole, scale_of(tone.grid.to(page)))
        rest = np.maximum(whole - regions.down(lines), 0)
        broad = _broad(regions, rest)
        kept: np.ndarray = regions.coverage * darkness
        if regions.options.background == "drawn":
            kept = kept * (0.55 + 0.45 * regions.person)
        clear = kept * (1 - 0.9 * _teeth(regions))
        # The skin's shading runs on under the features, which add only what is darker.
        around = masked_blur(broad, 1 - regions.features, regions.pixels(14))
        raised = np.maximum(broad - around, 0) * regions.features
        plain = (broad - raised) * clear * (1 - regions.hair) * np.float32(pencil.shading)
        skin = smoothstep(regions.blur(np.maximum(regions.skin * regions.person, regions.face), 6), 0.3, 0.7)
        outline = regions.up(outlines(regions, whole, regions.down(lines)) * darkness)
        return cls(
            np.maximum(lines * regions.up(clear * (1 - 0.6 * regions.brows)), outline),
            _crisp(regions, regions.up(raised) + lines, whole) * regions.up(regions.features * clear),
            _locks(regions, rest, broad, seed) * regions.hair * kept * np.float32(pencil.hair),
            _DEEPEST_SHADOW * np.tanh(plain / _DEEPEST_SHADOW) * skin,
            _loosened(regions, plain * (1 - skin)),
        )


def _lines(regions: Regions, fine: np.ndarray, whole: np.ndarray, blur_width: float) -> np.ndarray:
    """The tone's thin lines, less soft creases, cloth's pattern, and what the photo lacks."""
    widest = regions.pixels(7) + 3.6 * blur_width / COARSE
    floor = regions.blur(opened(whole, widest), 1.5)
    lines = np.maximum(fine - regions.up(floor), 0)
    coarse, features = regions.down(lines), regions.features
    cheeks = smoothstep(regions.blur(regions.face, 9), 0.8, 0.98)
    crowded = opened(regions.blur(coarse, 5), regions.pixels(30)) * (1 - regions.face)
    faintest = 0.03 + 0.04 * cheeks + 0.16 * regions.under_eyes + 2.5 * crowded + 0.15 * floor * regions.face
    faintest = faintest * (1 - features) * np.float32(2 ** (1.3 * (1 - regions.options.detail))) + 0.01
    firm = smoothstep(cv2.dilate(coarse, np.ones((3, 3))) / faintest, 0.4, 2.2)
    seen = 0.15 + 0.85 * np.maximum(regions.face, regions.edges)
    within_hair = smoothstep(regions.blur(regions.hair, 9), 0.8, 0.98)
    return lines * regions.up(firm * seen * (1 - within_hair))


def _broad(regions: Regions, tone: np.ndarray) -> np.ndarray:
    """The tone without its noise and blemishes, and with the skin's darkness if the method left that out."""
    broad = np.maximum(guided_filter(tone, regions.brightness, regions.pixels(5), 0.05), 0)
    broad *= 1 - 0.4 * regions.under_eyes * (1 - smoothstep(broad, 0.4, 0.8))
    face = broad[regions.face > 0.5]
    missing = _DEEPEST_SKIN * regions.sitter.skin_darkness - np.quantile(face, 0.3) if face.size else 0
    if missing > 0:
        unlit = 1 - smoothstep(guided_filter(regions.light, regions.light, regions.pixels(4), 0.15), 0.3, 2.2)
        broad += (
            np.float32(missing)
            * unlit
            * regions.person
            * np.maximum.reduce([regions.face, regions.blur(regions.alike, 3), smoothstep(broad, 0.05, 0.25)])
        )
    return broad


def _teeth(regions: Regions) -> np.ndarray:
    """One light shape: what is bright between the lips, across the gaps."""
    mouth = regions.part(anatomy.MOUTH, soft=1.5)
    inside = mouth > 0.8
    if inside.sum() < 12 * regions.pixels(4) ** 2:
        return np.zeros_like(mouth)
    whiteness = regions.light - 1.2 * regions.hue[..., 0].clip(0)
    whitest = float(np.quantile(whiteness[inside], 0.9))
    if whitest < 0.45:
        return np.zeros_like(mouth)
    bright = smoothstep(whiteness, 0.5 * whitest, 0.75 * whitest) * mouth
    across = np.ones((1, 1 + 2 * max(1, round(regions.pixels(5)))), np.uint8)
    return regions.blur(cv2.morphologyEx(bright, cv2.MORPH_CLOSE, across), 1.2) * smoothstep(mouth, 0.3, 0.9)


def _crisp(regions: Regions, tone: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """With what only the photo's full resolution shows, where there is graphite already."""
    brightness, unit = regions.fine_brightness, regions.unit
    detail = (blur(brightness, 4 * unit) - blur(brightness, 0.6 * unit)).clip(-0.4, 0.4)
    gain = np.float32(regions.options.detail) * smoothstep(regions.blur(whole, 2), 0.02, 0.3)
    return np.maximum(tone + detail * regions.up(gain), 0)


def _locks(regions: Regions, tone: np.ndarray, broad: np.ndarray, seed: int) -> np.ndarray:
    """Hair has a sheen and falls in locks, even where the photo is too dark to show them. Combing the
    strands of the tone and of the photo along the hair wipes out what runs across it."""
    hair, brightness, comb = regions.hair, regions.brightness, LineIntegral(regions.flow)
    if not (inside := hair > 0.9).any():
        return broad
    sheen = masked_blur(brightness, hair, regions.pixels(5)) - masked_blur(
        brightness, hair, regions.pixels(35)
    )
    sheen = smoothstep(sheen / (sheen[inside].std() + 0.03), 0, 2.2)
    rim = 1 - smoothstep(regions.blur(regions.person, 9), 0.6, 0.95)  # white hair, too, has an edge
    base = (
        1.5
        * np.tanh(np.maximum(broad, 0.05 + 0.16 * rim) / 1.5)
        * (1.08 - 0.55 * sheen * smoothstep(broad, 0.3, 0.8))
    )
    ridges = (regions.blur(brightness, 5) - brightness).clip(-0.25, 0.25)
    seen = comb(0.6 * (tone - regions.blur(tone, 5)) + 2 * ridges * (0.2 + base), (1, 2, 4, 7))
    made = standardised(comb(noise(regions.grid.size, regions.pixels(2.2), seed), (1.5, 3, 6, 12, 20)))
    lacking = (0.26 * base - 1.2 * regions.blur(np.abs(seen), 10)).clip(0)
    return np.maximum(base + np.float32(regions.options.detail) * seen + lacking * made, 0)


def _loosened(regions: Regions, clothes: np.ndarray) -> np.ndarray:
    """Clothes are lighter than hair, and lighter still away from the face."""
    if regions.mesh is None:
        return clothes
    away = smoothstep(np.hypot(regions.x - 100, regions.y - 135), 70, 190)
    return 0.7 * np.tanh(clothes / 0.7) * (1 - 0.35 * away)
