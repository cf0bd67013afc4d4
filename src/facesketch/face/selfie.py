"""MediaPipe's selfie segmentation, which tells people, seen from near, from what is behind them."""

import numpy as np

from facesketch.face.detectors import NOSE
from facesketch.face.landmarks import Face
from facesketch.face.mask import Layer
from facesketch.imaging.arrays import Mask, Rgb, Transform
from facesketch.imaging.geometry import Grid, Pyramid, apply, corners, fitting, scale_of, zooming
from facesketch.nets import models, tflite

_INPUT = 256
HOLDS = 0.6  # of a face, in a mask that has seen the person
_CLOSE_UP = 4.2  # eye distances across a photo that the head fills
_HEAD_SIDE = 340  # in canvas pixels: the head and shoulders, as in the selfies that the model knows


def head_view(to_canvas: Transform) -> Grid:
    return Grid((_INPUT, _INPUT), zooming(NOSE - 0.5, _HEAD_SIDE, _INPUT) @ to_canvas)


def segment(picture: Rgb) -> Mask:
    return tflite.run(models.PERSON_MASK, picture.astype(np.float32) / 255)[0].reshape(_INPUT, _INPUT)


def near_views(photo: Pyramid, face: Face, around: Grid) -> list[Layer]:
    """The masks of the upright head, and of a wider part of the photo. Their errors differ.

    Amid other people the model can see nobody at all, and such a mask is left out.
    """
    head = head_view(face.to_canvas)
    if max(photo.grid().size) < _CLOSE_UP * face.eye_distance:  # the model wants something around a head
        return [Layer(np.maximum(segment(photo.view(head)), segment(photo.view(head, fill=0))), head)]
    low, high = np.sort(apply(face.quarter_turn, corners(around.size)[::2]), axis=0)
    wide = Grid(head.size, fitting(low, high - low, head.size) @ face.quarter_turn @ around.from_photo)
    views = (Layer(segment(photo.view(view)), view) for view in (head, wide))
    return [view for view in views if view.over(face) > HOLDS]


def weight(view: Grid, grid: Grid) -> Mask:
    """A view's mask is poor at its edge."""
    return grid.inside(view.size, view.to(grid), feather=24 * scale_of(view.to(grid)))
