"""Where a frame lies on the photo, and how a drawing fades toward its edges.

A frame stands as the photo does, so a head keeps its tilt. Lengths are in eye distances.
"""

import cv2
import numpy as np

from facesketch.face.landmarks import Face
from facesketch.face.mask import Layer
from facesketch.imaging.arrays import Mask, Points, Size, Transform
from facesketch.imaging.geometry import Grid, Pyramid, apply, coordinates, fitting, shift, smoothstep, zooming

SIZES: dict[str, Size] = {"portrait": (800, 1000), "square": (1000, 1000), "round": (1000, 1000)}
_HEIGHT, _EYE_LINE = 6.0, 0.44  # of a portrait, unless the hair needs more; the eyes' share of the way down
_LEAST_AVATAR = 5.4
_HAIR_REACH = 4.0  # from the middle of the head
_MARGIN = 0.3  # around the hair
_NECK = 0.9  # below the chin, which an avatar shows too
_EDGE_FADE = 0.3


def head_outline(face: Face, mask: Layer | None = None) -> Points:
    """Points that a frame must hold: the face, the neck, and with a mask the hair and the hat."""
    down = np.linalg.inv(face.quarter_turn)[:2, 1]
    points = [face.landmarks, face.landmarks + _NECK * face.eye_distance * down]
    if mask:
        grid = Grid((256, 256), zooming(face.head_centre, 2.2 * _HAIR_REACH * face.eye_distance, 256))
        upper = (mask.on(grid) > 0.5) & (face.distance(grid) < _HAIR_REACH) & (face.places(grid)[1] < 0.2)
        _, pieces = cv2.connectedComponents(upper.astype(np.uint8))
        ys, xs = np.nonzero(upper & np.isin(pieces, pieces[face.oval(grid) > 0.5]))  # not a raised hand
        points.append(apply(np.linalg.inv(grid.from_photo), np.column_stack([xs, ys])))
    return np.vstack(points)


def portrait_frame(photo: Pyramid, face: Face, outline: Points) -> Grid:
    """Head and shoulders, further back for a turned head or a tall hat."""
    turn, unit, shape = (
        face.quarter_turn,
        face.eye_distance,
        np.divide(SIZES["portrait"], SIZES["portrait"][1]),
    )
    start, end = _box(turn, photo.corners)
    held = _box(turn, outline[_within(photo, outline)])
    low, high = held[0] - _MARGIN * unit, held[1] + _MARGIN * unit
    usual = _HEIGHT * unit * (1 + 0.3 * np.sin(np.radians(face.yaw)) ** 2)
    middle = (apply(turn, face.head_centre)[0] + (low[0] + high[0]) / 2) / 2
    eyes = apply(turn, face.eyes.mean(axis=0))[1]
    tall = usual + 0.8 * max(0, eyes - _EYE_LINE * usual - low[1])
    height = max(min(tall, 1.06 * ((end - start) / shape).max()), ((high - low) / shape).max())
    size = height * shape
    corner = np.array([middle - size[0] / 2, eyes - _EYE_LINE * height])
    # Where a tight photo leaves bare paper on one side, half of it moves to the other.
    before, after = np.maximum(start - corner, 0), np.maximum(corner + size - end, 0)
    corner += np.clip((before - after) / 2, -unit / 2, unit / 2)
    corner = np.clip(corner, high - size, low)
    return Grid(SIZES["portrait"], fitting(corner, size, SIZES["portrait"]) @ turn)


def avatar_frame(photo: Pyramid, faces: list[Face], outline: Points, frame: str) -> Grid:
    """A square around the heads, large enough that a round frame holds them too."""
    turn, unit = faces[0].quarter_turn, max(face.eye_distance for face in faces)
    points = apply(turn, outline[_within(photo, outline)])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = np.linalg.norm(points - middle, 2 if frame == "round" else np.inf, axis=1).max()
    side = max(2 * (radius + 1.3 * _MARGIN * unit), min(_LEAST_AVATAR * unit, max(photo.grid().size)))
    return Grid(SIZES[frame], zooming(middle, side, SIZES[frame][0]) @ turn)


def middle_square(photo: Size) -> Grid:
    return Grid(SIZES["square"], zooming(np.divide(photo, 2) - 0.5, min(photo), SIZES["square"][0]))


def vignette(frame: Grid, photo: Pyramid, unit: float, round_frame: bool, grid: Grid) -> Mask:
    """Fades out at the frame's edge and where the photo ends. `unit` is an eye distance on the grid."""
    width, height = frame.size
    x, y = coordinates(shift(0.5 - width / 2, 0.5 - height / 2) @ grid.to(frame), grid.size)
    fade = photo.on(grid, _EDGE_FADE * unit)
    if round_frame:
        return fade * (1 - smoothstep(cv2.magnitude(x, y) / (width / 2), 0.9, 0.99))
    # The shoulders end in an oval, as an artist lets them, and not along the photo's straight edge.
    bottom = np.clip(apply(frame.from_photo, photo.corners)[:, 1].max() - height / 2, height / 4, height / 2)
    across, down = np.abs(x) / np.float32(0.56 * width), np.maximum(y, 0) / np.float32(bottom)
    oval = 1 - smoothstep(across * across * across + down * down * down, 0.5, 1.1)
    return fade * oval * grid.inside(frame.size, frame.to(grid), _EDGE_FADE * unit)


def _within(photo: Pyramid, points: Points) -> np.ndarray:
    inside = ((points >= photo.corners[0]) & (points <= photo.corners[2])).all(axis=1)
    return inside if inside.any() else ~inside


def _box(turn: Transform, points: Points) -> tuple[np.ndarray, np.ndarray]:
    turned = apply(turn, points)
    return turned.min(axis=0), turned.max(axis=0)
