"""The parts of a portrait that an artist treats differently, alike for a photo and for a drawing."""

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.imaging.arrays import Mask, Points
from facesketch.imaging.geometry import size_of

FEATURES = "eyes", "brows", "lips", "nose"
PARTS = *FEATURES, "jaw", "outline", "hair", "skin", "neck", "body"

type Parts = dict[str, np.ndarray]


def parts_of(
    mesh: Points | None, figure: Mask, y: np.ndarray, zoom: float, hair: Mask | None = None
) -> Parts:
    """Boolean masks by the names in `PARTS`, of which no two overlap. `y` is each pixel's on the canvas, and
    `zoom` the pixels to a canvas pixel. Unless `hair` is known, it is what surrounds the upper face."""

    def grown(mask: np.ndarray, by: float) -> np.ndarray:
        return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3) <= by * zoom

    def around(*outlines: list[int], by: float) -> np.ndarray:
        drawn = [mesh[each] for each in outlines] if mesh is not None else []
        return grown(anatomy.filled(size_of(figure), *drawn) > 0.5, by)

    face, inside = around(anatomy.JAW + anatomy.FOREHEAD, by=0), figure > 0.5
    forehead = around(anatomy.FOREHEAD[4:-4], by=22)  # the mesh ends below the hairline
    hairy = inside & (y < 150) & ~forehead & ~grown(face, 6) if hair is None else hair > 0.5
    claims = (
        around(*anatomy.EYE_SOCKETS, by=1),
        around(*anatomy.BROWS, by=2),
        around(anatomy.LIPS, by=2.5),
        around(anatomy.NOSE_BASE, by=3),
        grown(face, 3) & grown(~face, 3) & (y > 150) & ~hairy,
        grown(inside, 2) & grown(~inside, 2.5),
        hairy,
        face | (inside & (y < 150) & (hair is not None)),
        inside & around(anatomy.JAW[8:-8], by=24),
        inside & ((y >= 150) | (hair is not None)),
    )
    first = np.argmax([*claims, np.ones_like(face)], axis=0)
    return {name: first == index for index, name in enumerate(PARTS)}
