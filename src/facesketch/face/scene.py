"""One sitter's surroundings on a grid, measured against their own skin."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from facesketch.face.sitter import Sitter
from facesketch.imaging.arrays import Mask, Rgb, Transform
from facesketch.imaging.geometry import Grid, Pyramid, apply, coordinates, size_of

# Red against green, and blue against both, beside the luma.
_OPPONENT = np.array([[0.299, 0.587, 0.114], [1, -1, 0], [-0.5, -0.5, 1]], np.float32) / 255
FLOOR = 0.06  # keeps the noise of near-black from counting as contrast


@dataclass(frozen=True)
class Scene:
    """One sitter's surroundings on a grid."""

    photo: Rgb
    person: Mask
    oval: Mask
    to_canvas: Transform
    skin: np.ndarray  # N×3: colours sampled over the face
    skin_places: np.ndarray  # N×2: where, on the canvas

    @classmethod
    def of(cls, sitter: Sitter, grid: Grid) -> Scene:
        small = sitter.canvas.resized(0.2) if sitter.face else sitter.photo.grid(48)
        # With no face, the subject is measured against itself.
        ys, xs = np.nonzero(sitter.oval(small) > 0.9 if sitter.face else sitter.mask.on(small) > 0.1)
        if len(ys) < 20:  # a picture that came as aligned with no face in it, or a speck of a mask
            ys, xs = np.mgrid[20:38, 13:27].reshape(2, -1) % np.array(small.size[::-1])[:, None]
        places = apply(small.to(sitter.canvas), np.column_stack([xs, ys])).astype(np.float32)
        photo, skin = sitter.photo.view(grid), sitter.photo.view(small)[ys, xs]
        return cls(photo, sitter.mask.on(grid), sitter.oval(grid), grid.to(sitter.canvas), skin, places)

    @classmethod
    def aligned(cls, photo: Rgb) -> Scene:
        sitter = Sitter(Pyramid(photo), np.eye(3), aligned=True)
        return cls.of(sitter, sitter.canvas)

    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's x and y on the canvas."""
        return coordinates(self.to_canvas, size_of(self.person))

    @cached_property
    def skin_tone(self) -> tuple[float, np.ndarray]:
        """The luma of lit skin, and the skin's hue."""
        skin = self.skin.astype(np.float32) @ _OPPONENT.T
        return float(np.quantile(skin[:, 0], 0.75)), np.median(
            skin[:, 1:] / (skin[:, :1] + 2 * FLOOR), axis=0
        )

    def relative(self) -> tuple[np.ndarray, np.ndarray]:
        """The luma as a share of that of lit skin, and the H×W×2 difference in hue from the skin's."""
        lit, own_hue = self.skin_tone
        colours = cv2.transform(self.photo.astype(np.float32), _OPPONENT)
        luma = colours[..., 0]
        return luma / (lit + 0.02), colours[..., 1:] / (luma[..., None] + 2 * FLOOR) - own_hue
