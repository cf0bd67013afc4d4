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
from facesketch.imaging.filters import opened
from facesketch.imaging.flow import gradient
from facesketch.imaging.geometry import Grid, apply, blur, smoothstep
from facesketch.render import segmentation

COARSE = 2
_PORTRAIT_ZOOM = 10 / 3
_SMALLEST_UNIT = 0.45


class Regions:
    def __init__(self, portrait: Portrait, sitter: Sitter, page: Grid) -> None:
        self.sitter, self.page, self.options = sitter, page, portrait.options
        self.grid = page.resized(1 / COARSE)
        self.size = sitter.zoom(page) / _PORTRAIT_ZOOM  # of this face, beside a portrait's
        self.unit = float(np.clip(self.size, _SMALLEST_UNIT, 2.5))
        self.smallness = float(np.interp(self.size, (0.5, 0.8), (1, 0))) if sitter.face else 0
        self.scene = Scene.of(sitter, self.grid)
        self.light, self.hue = self.scene.relative()
        self.x, self.y = self.scene.places()
        self.person = smoothstep(self.scene.person, 0.3, 0.7)
        self.coverage = portrait.coverage(sitter, self.grid)
        self.fade = portrait.fade(sitter, self.grid)

    @cached_property
    def fine_brightness(self) -> np.ndarray:
        """The logarithm of the photo's, against lit skin, at the page's resolution."""
        grey = cv2.cvtColor(self.sitter.photo.view(self.page), cv2.COLOR_RGB2GRAY)
        return cv2.log(grey * np.float32(1 / 255 / (self.scene.skin_tone[0] + 0.02)) + 3 * FLOOR)

    @cached_property
    def brightness(self) -> np.ndarray:
        return self.down(self.fine_brightness)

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
        return segmentation.skin_of(self)

    @cached_property
    def bearded(self) -> float:
        return segmentation.beardedness(self)

    @cached_property
    def hair(self) -> Mask:
        return segmentation.hair_of(self)
