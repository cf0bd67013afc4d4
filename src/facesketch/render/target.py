"""What one sitter's strokes must add up to: a method's tone, edited as a portraitist would edit it."""

import cv2
import numpy as np

from facesketch.imaging.filters import guided_filter, masked_blur, opened
from facesketch.imaging.geometry import blur, scale_of, smoothstep, warp
from facesketch.methods.base import Tone
from facesketch.render.eyes import OpenEye
from facesketch.render.hair import locks
from facesketch.render.outlines import outlines
from facesketch.render.paper import deposit_for
from facesketch.render.regions import COARSE, Regions
from facesketch.render.teeth import even_teeth
from facesketch.style.strokes import StrokeSettings

_DEEPEST_SKIN, _DEEPEST_SHADOW, _DEEPEST_CLOTH = 0.4, 0.8, 0.7  # lines must still show through each
_SKIN_CURVE = (0, 0.25, 0.42, 0.55, 1), (0, 0.02, 0.6, 0.92, 1.1)  # a tan is left nearly as paper


class Target:
    """Amounts of graphite, by the kind of stroke that will lay them. Open eyes are left bare."""

    def __init__(self, regions: Regions, tone: Tone, eyes: list[OpenEye], pencil: StrokeSettings) -> None:
        self._regions, self._eyes, self._pencil = regions, eyes, pencil
        to_page = tone.grid.to(regions.page)
        fine = warp(deposit_for(1 - tone.values), to_page, regions.page.size, fill=0)
        teeth = even_teeth(regions, fine)
        self._whole = regions.down(fine)
        self._lines = _lines(regions, fine, self._whole, scale_of(to_page), pencil.contour)
        self._rest = np.maximum(self._whole - regions.down(self._lines), 0)
        self._broad = _broad(regions, self._rest, _DEEPEST_SKIN * pencil.skin)
        self._kept = regions.coverage * regions.options.darkness
        if regions.options.background == "drawn":
            self._kept *= 0.55 + 0.45 * regions.person
        self._clear = self._kept * (1 - 0.88 * teeth)
        # The skin's shading runs on under the features, which add only what is darker.
        around = masked_blur(self._broad, 1 - regions.features, regions.pixels(14))
        self._raised = np.maximum(self._broad - around, 0) * regions.features

    def lines(self) -> np.ndarray:
        """At the page's resolution."""
        regions = self._regions
        lines = self._lines * regions.up(self._clear * (1 - 0.6 * regions.brows + 0.4 * regions.mouth))
        added = outlines(regions, self._whole, regions.down(lines) / regions.options.darkness)
        lines = np.maximum(lines, regions.up(added * regions.options.darkness))
        for eye in self._eyes:
            lines[eye.box] *= 1 - smoothstep(blur(eye.opening, 0.2 * eye.radius), 0.05, 0.3)
        return lines

    def features(self, box: tuple[slice, slice]) -> np.ndarray:
        """In a box of the page, with what only the photo's full resolution shows where there is graphite."""
        regions, brightness = self._regions, self._regions.fine_brightness[box]
        detail = (blur(brightness, 4 * regions.unit) - blur(brightness, 0.6 * regions.unit)).clip(-0.4, 0.4)
        drawn = smoothstep(regions.blur(self._whole, 2), 0.02, 0.3)
        gain = regions.up(regions.options.detail * drawn * (1 - 0.8 * regions.mouth))
        kept = regions.up(regions.features * self._clear)
        for eye in self._eyes:
            kept[eye.box] *= 1 - smoothstep(blur(eye.opening, 0.08 * eye.radius), 0.2, 0.7)
        return (
            np.maximum(regions.up(self._raised)[box] + self._lines[box] + detail * gain[box], 0) * kept[box]
        )

    def hair(self, flow: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        drawn = locks(self._regions, self._rest, self._broad, flow, rng)
        trailing = 1 - 0.3 * smoothstep(self._regions.y, 200, 300) * (self._regions.mesh is not None)
        return drawn * trailing * self._regions.hair * self._kept * self._pencil.hair

    def skin_and_clothes(self) -> tuple[np.ndarray, np.ndarray]:
        """Clothes are lighter than hair, and lighter still away from the face."""
        regions = self._regions
        plain = (self._broad - self._raised) * self._clear * (1 - regions.hair) * self._pencil.shading
        if regions.mesh is None:
            return np.zeros_like(plain), 1.1 * np.tanh(plain / 1.1)
        whites = np.zeros_like(self._lines)
        for eye in self._eyes:
            whites[eye.box] = eye.opening
        skin = smoothstep(regions.blur(np.maximum(regions.skin * regions.person, regions.face), 6), 0.3, 0.7)
        calm = plain + (
            masked_blur(plain, self._kept * (1 - regions.hair), regions.pixels(9)) - plain
        ) * regions.textured * self._kept.clip(0, 1) * (1 - regions.hair)
        away = smoothstep(cv2.magnitude(regions.x - 100, regions.y - 135), 70, 190)
        return (
            _DEEPEST_SHADOW * np.tanh(plain / _DEEPEST_SHADOW) * skin * (1 - 0.85 * regions.down(whites)),
            _DEEPEST_CLOTH
            * np.tanh(calm / _DEEPEST_CLOTH)
            * (1 - skin)
            * (1 - (0.25 + 0.5 * max(-0.5, 1 - regions.options.detail)) * away),
        )


def _lines(
    regions: Regions, fine: np.ndarray, whole: np.ndarray, blur_width: float, weight: float
) -> np.ndarray:
    """The tone's thin lines, less soft creases, cloth's pattern, and what the photo lacks."""
    widest = regions.pixels(7) + 3.6 * blur_width / COARSE
    floor = regions.blur(opened(whole, widest), 1.5)
    lines = np.maximum(fine - regions.up(floor), 0)
    coarse, features = regions.down(lines), regions.features
    cheeks = smoothstep(regions.blur(regions.face, 9), 0.8, 0.98)
    crowded = opened(regions.blur(coarse, 5), regions.pixels(30)) * (1 - regions.face)
    plain = coarse[cheeks * (1 - features) > 0.9]
    noise = float(np.quantile(plain, 0.6)) if plain.size else 0  # of film, or of rough skin
    faintest = (
        0.03
        + 4 * noise
        + 0.04 * cheeks
        + 0.2 * regions.under_eyes
        + 2.5 * crowded
        + 0.15 * floor * regions.face
    )
    faintest = faintest * (1 - features) * np.float32(2 ** (1.6 * (1 - regions.options.detail))) + 0.01
    firm = smoothstep(cv2.dilate(coarse, np.ones((3, 3))) / faintest, 0.4, 2.2)
    # However heavy the style's contours are, creases are not.
    creases = np.maximum(cheeks * (1 - features), regions.under_eyes) * (1 - smoothstep(coarse, 0.4, 0.9))
    firm *= 1 - creases * (1 - 1 / max(1, weight) ** 1.5)
    seen = 0.15 + 0.85 * np.maximum(regions.face, regions.edges)
    within_hair = smoothstep(regions.blur(regions.hair, 9), 0.8, 0.98)
    patterned = smoothstep(regions.blur(coarse * (1 - regions.face), 18), 0.05, 0.13) * np.maximum(
        smoothstep(regions.y, 170, 200), 1 - regions.person
    )
    firm *= 1 + 0.35 * (regions.options.detail - 1) * (1 - features)
    return lines * regions.up(firm * seen * (1 - within_hair) * (1 - 0.75 * patterned * (1 - regions.face)))


def _broad(regions: Regions, tone: np.ndarray, deepest: float) -> np.ndarray:
    """The tone without its noise and blemishes, and with the skin's darkness if the method left that out."""
    broad = np.maximum(
        guided_filter(tone, regions.brightness, regions.pixels(8 - 3 * regions.options.detail), 0.05), 0
    )
    broad += (tone - broad) * 0.6 * smoothstep(regions.blur(regions.skin * regions.person, 3), 0.3, 0.8)
    broad *= 1 - 0.5 * regions.under_eyes * (1 - smoothstep(broad, 0.4, 0.8))
    broad *= 1 + 0.4 * (regions.options.detail - 1) * (1 - smoothstep(broad, 0.15, 0.6))  # the half-tones
    face = broad[regions.face > 0.5]
    missing = (
        deepest * np.interp(regions.sitter.skin_darkness, *_SKIN_CURVE) - np.quantile(face, 0.3)
        if face.size
        else 0
    )
    if missing > 0:
        light = guided_filter(regions.light, regions.light, regions.pixels(4), 0.15)
        unlit = 1.05 - 0.6 * smoothstep(light, 0.7, 1.35) - 0.3 * smoothstep(light, 1.35, 2.8)
        # The whole head is shaded, so that hair stays darker than skin, unless the hair is white.
        head = (1 - smoothstep(regions.y, 150, 190)) * (1 - regions.hair * smoothstep(light, 1.1, 1.5))
        drawn = np.maximum(np.maximum(regions.face, head), smoothstep(broad, 0.05, 0.25))
        broad += float(missing) * unlit * regions.person * np.maximum(drawn, regions.blur(regions.alike, 3))
    return broad
