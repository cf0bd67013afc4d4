"""Where one sitter's face, features, hair and clothes lie on the page.

Masks are `COARSE` times coarser than the page. Lengths are those of a portrait, scaled to the sitter.
"""

from functools import cached_property

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.face.portrait import Portrait, Sitter
from facesketch.face.scene import FLOOR, Scene
from facesketch.imaging.arrays import Mask, Points
from facesketch.imaging.filters import masked_blur, opened
from facesketch.imaging.flow import gradient, value_noise
from facesketch.imaging.geometry import Grid, apply, blur, shift, smoothstep, warp

COARSE = 2
_PORTRAIT_ZOOM = 10 / 3
_SMALLEST_UNIT = 0.45


class Regions:
    def __init__(self, portrait: Portrait, sitter: Sitter, page: Grid) -> None:
        self.sitter, self.page, self.options = sitter, page, portrait.options
        self.grid = page.resized(1 / COARSE)
        self.size = sitter.zoom(page) / _PORTRAIT_ZOOM  # of this face, beside a portrait's
        self.unit = float(np.clip(self.size, _SMALLEST_UNIT, 2.5))
        self.scene = Scene.of(sitter, self.grid)
        self.light, self.hue = self.scene.relative()
        self.x, self.y = self.scene.places()
        self.person = smoothstep(self.scene.person, 0.3, 0.7)
        self.coverage = portrait.coverage(sitter, self.grid)
        self.fade = portrait.fade(sitter, self.grid)
        grey = cv2.cvtColor(sitter.photo.view(page), cv2.COLOR_RGB2GRAY)
        self.fine_brightness = cv2.log(
            grey * np.float32(1 / 255 / (self.scene.skin_tone[0] + 0.02)) + 3 * FLOOR
        )
        self.brightness = self.down(self.fine_brightness)

    def up(self, picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture, self.page.size)

    def down(self, picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture, self.grid.size, interpolation=cv2.INTER_AREA)

    def pixels(self, length: float) -> float:
        """On a mask."""
        return length * self.unit / COARSE

    def blur(self, mask: np.ndarray, length: float) -> np.ndarray:
        return blur(mask, self.pixels(length))

    @cached_property
    def mesh(self) -> Points | None:
        return apply(self.grid.from_photo, self.sitter.face.landmarks) if self.sitter.face else None

    def part(self, *outlines: list[int], soft: float) -> Mask:
        """Of the face, if there is one."""
        if self.mesh is None:
            return np.zeros_like(self.person)
        return self.blur(anatomy.filled(self.grid.size, *(self.mesh[each] for each in outlines)), soft)

    @cached_property
    def face(self) -> Mask:
        return self.blur(self.scene.oval, 3)

    @cached_property
    def eyes(self) -> Mask:
        return self.part(*anatomy.EYE_SOCKETS, soft=4)

    @cached_property
    def under_eyes(self) -> Mask:
        return self.part(*anatomy.UNDER_EYES, soft=7) * (1 - self.eyes)

    @cached_property
    def brows(self) -> Mask:
        return smoothstep(self.part(*anatomy.BROWS, soft=6), 0.05, 0.4)

    @cached_property
    def mouth(self) -> Mask:
        """Between the lips, with their inner edges."""
        return smoothstep(self.part(anatomy.MOUTH, soft=4), 0.1, 0.5)

    @cached_property
    def features(self) -> Mask:
        """Eyes, brows, nostrils and lips. With no face, wherever the photo has strong detail."""
        if self.mesh is None:
            return 0.8 * smoothstep(self.blur(self.structure[0], 5), 0.015, 0.04)
        below = smoothstep(self.part(anatomy.LIPS, anatomy.NOSE_BASE, soft=5), 0.05, 0.4)
        return np.maximum(np.maximum(self.eyes, self.brows), below)

    @cached_property
    def structure(self) -> tuple[np.ndarray, np.ndarray]:
        """The photo's steepness, and its structure tensor in which faint strands count too."""
        dx, dy = gradient(blur(self.fine_brightness, 0.8))
        across, upward = self.down(dx * dx), self.down(dy * dy)
        steepness = cv2.sqrt(across + upward + 1e-6)
        tensor = cv2.merge([(upward - across) / steepness, -2 * self.down(dx * dy) / steepness])
        return steepness * np.float32(self.unit), self.blur(tensor, 6) * np.float32(self.unit)

    @cached_property
    def edges(self) -> Mask:
        """Where the photo has something for a line to stand for."""
        return smoothstep(cv2.dilate(self.blur(self.structure[0], 1.5), np.ones((3, 3))), 0.004, 0.015)

    @cached_property
    def textured(self) -> Mask:
        return smoothstep(opened(self.blur(self.structure[0], 2.5), self.pixels(18)), 0.007, 0.018)

    @cached_property
    def stranded(self) -> Mask:
        """Where the photo's texture runs one way, as that of noise and pores does not."""
        steepness, tensor = self.structure
        return smoothstep(cv2.magnitude(*cv2.split(tensor)) / self.blur(steepness, 6), 0.2, 0.65)

    @cached_property
    def alike(self) -> Mask:
        """Of the skin's hue."""
        return 1 - smoothstep(cv2.magnitude(*cv2.split(self.blur(self.hue, 2))), 0.12, 0.3)

    @cached_property
    def skin(self) -> Mask:
        """Smooth and of the face's hue, or in the face and no beard or fringe."""
        light, textured = self.blur(self.light, 3), self.textured
        dark, black = 1 - smoothstep(light, 0.3, 0.55), 1 - smoothstep(light, 0.16, 0.3)
        throat = smoothstep(self.y, 165, 185) * (1 - smoothstep(np.abs(self.x - 100), 35, 55))
        neck = np.maximum(throat, smoothstep(self.y, 130, 150) * (1 - black))
        sockets = smoothstep(self.blur(self.eyes, 22), 0.05, 0.2)
        beard = (
            dark
            * self._on_both_sides(dark)
            * textured
            * (1 - sockets * self.alike)
            * (1 - 0.7 * self.alike * (1 - black))
        )
        deep = self.sitter.skin_darkness > 0.3  # then shadows on skin are as dark as hair
        strands = textured * self.stranded * (1 - smoothstep(light, 0.7, 0.9)) * (not deep)
        fringe = np.maximum(black * (self.stranded if deep else 1), strands) * (
            1 - smoothstep(self.y, 105, 118)
        )
        rough = textured * np.maximum(self.stranded, max(self.bearded, 1 - deep))
        smooth = self.alike * (1 - rough) * (1 - dark * (1 - neck))
        # The mesh ends below the hairline, and a forehead's shine is not of the skin's hue.
        scalp = smoothstep(self.blur(self.face, 45), 0.05, 0.15) * (1 - smoothstep(self.y, 95, 110))
        lit = np.maximum(smoothstep(light, 0.55, 0.75), self.alike * (1 - black) * deep)
        forehead = scalp * (1 - textured * self.stranded) * lit
        return np.maximum(np.maximum(smooth, forehead), self.face * (1 - np.maximum(beard, fringe)))

    @cached_property
    def bearded(self) -> float:
        """From 0 to 1: whether the chin or the upper lip is dark and rough."""
        hairy = (1 - smoothstep(self.blur(self.light, 3), 0.4, 0.7)) * self.textured
        zones = [self.part(zone, soft=1) for zone in (anatomy.CHIN, anatomy.MOUSTACHE)]
        shares = [(hairy * zone).sum() / (zone.sum() + 1) for zone in zones]
        return float(np.interp(np.mean(shares), (0.2, 0.4), (0, 1)))

    def _on_both_sides(self, mask: Mask) -> Mask:
        """Where the other cheek has it too, as it has a beard but not a shadow."""
        if self.mesh is None or not self.sitter.face or abs(self.sitter.face.yaw) > 25:
            return np.ones_like(mask)
        to_canvas = self.grid.to(self.sitter.canvas)
        middle = apply(to_canvas, self.mesh[anatomy.JAW]).mean(axis=0)[0]
        mirror = np.linalg.inv(to_canvas) @ shift(2 * middle, 0) @ np.diag([-1, 1, 1]) @ to_canvas
        other = warp(smoothstep(self.blur(mask * self.face, 14), 0.1, 0.35), mirror, self.grid.size)
        return np.maximum(other.clip(0, 1), 1 - smoothstep(self.y, 115, 135))

    @cached_property
    def hair(self) -> Mask:
        """On the head, all that is not skin. Below it, what has that hair's colours and joins it."""
        if self.mesh is None:
            return 0.6 * self.textured * (1 - self.features)
        other = self.person * (1 - self.skin)
        on_head = other * np.maximum(self.face, 1 - smoothstep(self.y, 160, 200))
        hair = np.maximum(on_head, self._long_hair(on_head * (1 - self.face)) * other)
        # Over the clothes its edge is a guess, and a soft one does not show when it is wrong.
        firm = smoothstep(self.blur(hair, 5), 0.2, 0.65)
        soft = smoothstep(masked_blur(hair, other, self.pixels(20)), 0.2, 0.8) * self.blur(other, 5)
        return (firm + smoothstep(self.y, 185, 220) * (soft - firm)) * (1 - self.features)

    def _long_hair(self, known: Mask) -> Mask:
        beside = (known > 0.5) & (np.abs(self.y - 160) < 15) & (np.abs(self.x - 100) < 95)
        if beside.sum() < 280 * self.sitter.zoom(self.grid) ** 2:
            return np.zeros_like(known)
        colours = [
            self.blur(each, 3) for each in (0.15 * self.brightness, self.hue[..., 0], self.hue[..., 1])
        ]
        bins, ranges = [0, 1, 2], [-0.4, 0.4, -1, 1, -1, 1]
        seen = cv2.calcHist(
            colours, bins, ((known > 0.5) & (self.y < 165)).astype(np.uint8), [8, 20, 20], ranges
        )
        usual = cv2.Mat(np.minimum(seen / (0.01 * seen.sum() + 1), 1), wrap_channels=False)
        alike = self.blur(cv2.calcBackProject(colours, bins, usual, ranges, 1), 5)
        # Strands that hang are hair, far down. With none to be seen, hair ends at the shoulders.
        hanging = smoothstep(self.blur(cv2.magnitude(*cv2.split(self.structure[1])), 12), 0.002, 0.006)
        ragged = 12 * value_noise(self.grid.size, self.pixels(14), np.random.default_rng(0), stretch=8)
        likely = smoothstep(alike, 0.2, 0.6) * np.maximum(hanging, 1 - smoothstep(self.y + ragged, 195, 270))
        likely *= 1 - smoothstep(self.y + ragged, 300, 400)
        likely *= 1 - smoothstep(self.blur(self.structure[1][..., 0], 12), 0.001, 0.005)
        _, labels = cv2.connectedComponents((likely * self.person > 0.3).astype(np.uint8))
        joined = np.bincount(labels[beside], minlength=labels.max() + 1) > 0
        joined[0] = False
        return likely * smoothstep(self.blur(joined[labels].astype(np.float32), 6), 0.1, 0.5)
