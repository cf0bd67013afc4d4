"""One of an artist's drawings, laid out for measuring: at one scale, with its face's mesh and its parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from facesketch.face.landmarks import Face, fit_face
from facesketch.imaging import images
from facesketch.imaging.arrays import Mask, Points
from facesketch.imaging.filters import opened
from facesketch.imaging.geometry import (
    Grid,
    Pyramid,
    apply,
    blur,
    coordinates,
    scale_of,
    shift,
    size_of,
    warp,
)
from facesketch.style.pair import Crop
from facesketch.style.parts import Parts, parts_of

ZOOM = 2  # pixels to a canvas pixel
VIEW = Grid((280, 300), shift(40, 20)).resized(ZOOM)  # from the canvas: a head with its hair and shoulders
_MOST = 24  # more drawings would hardly change any measurement
_WIDEST_LINE = 4.5  # canvas pixels


@dataclass(frozen=True)
class Exemplar:
    """All on `VIEW`."""

    ink: Mask  # 0 on bare paper, and on whatever is no part of the figure
    mesh: Points
    parts: Parts
    sharpness: float  # the source's pixels to a canvas pixel

    @classmethod
    def of(cls, drawing: Crop) -> Exemplar:
        picture, to_view = images.read_photo(drawing.png), VIEW.from_photo @ drawing.to_canvas
        face = fit_face(Pyramid(picture), drawing.to_canvas, passes=2)
        grey = warp(images.to_grey(picture), to_view, VIEW.size, fill=1)
        inside = VIEW.inside(size_of(picture), to_view, feather=8 * ZOOM)
        known = inside > 0.1
        paper = float(np.quantile(blur(grey, ZOOM)[known], 0.8))
        ink = (1 - grey / max(0.5, paper - 0.01)).clip(0, 1) * known
        figure = _figure(ink, known, face, Grid(VIEW.size, to_view))
        mesh, y = apply(to_view, face.landmarks), coordinates(np.linalg.inv(VIEW.from_photo), VIEW.size)[1]
        parts = {name: part & (inside > 0.9) for name, part in parts_of(mesh, figure, y, ZOOM).items()}
        return cls(ink * np.any(list(parts.values()), axis=0), mesh, parts, 1 / scale_of(drawing.to_canvas))

    @cached_property
    def shade(self) -> Mask:
        return shade_of(self.ink, ZOOM)


def shade_of(ink: Mask, zoom: float) -> Mask:
    """What lies under the lines."""
    return np.minimum(ink, blur(opened(blur(ink, 0.4 * zoom), _WIDEST_LINE * zoom), 0.5 * zoom))


def sample[T](items: Sequence[T]) -> Sequence[T]:
    return items[:: -(-len(items) // _MOST)] if items else []


def _figure(ink: Mask, known: np.ndarray, face: Face, grid: Grid) -> Mask:
    """The marks that hang together with the face, and what they enclose. A signature stands apart."""
    marks = ((blur(ink, 0.5 * ZOOM) > 0.1) | (face.oval(grid) > 0.5)).astype(np.uint8)
    joined = cv2.dilate(marks, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (8 * ZOOM + 1,) * 2))
    labels = cv2.connectedComponents(joined)[1]
    own = (labels == np.bincount(labels[face.oval(grid) > 0.5], minlength=1).argmax()) & (marks > 0)
    # Shoulders are open below, so each row is filled from its first mark to its last.
    rows = np.maximum.accumulate(own, axis=1) & np.maximum.accumulate(own[:, ::-1], axis=1)[:, ::-1]
    filled = rows & np.maximum.accumulate(own, axis=0)
    return blur((filled | (~known & np.maximum.accumulate(filled, axis=0))).astype(np.float32), ZOOM)
