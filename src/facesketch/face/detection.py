"""Finds every face in a picture: BlazeFace over ever smaller tiles, each find confirmed by the mesh."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facesketch.face.landmarks import Face, fit_face
from facesketch.imaging.arrays import Size, Transform
from facesketch.imaging.geometry import CANVAS_EYES, Grid, Pyramid, apply, resizing, shift, similarity
from facesketch.nets import models, tflite

_INPUT = 128
_SMALLEST_TILE = 200  # pixels; it shows faces down to about 30
_MOST_TILES = 1500  # in one level, which bounds the time for a picture with no face
_TILE_IN_EYE_DISTANCES = 4.5  # smaller tiles only add passers-by, under a third of the largest face
_LEAST_DETECTION, _LEAST_MESH, _LEAST_SUM = -0.5, 0.0, 1.0  # logits
_HOPELESS_MESH = -5.0  # after one pass; most false detections end there
_LIKELY_DETECTION, _LIKELY_MESH = 0.0, 4.0
_SURE_DETECTION, _SURE_MESH = 0.8, 8.0
_CERTAIN_MESH = 16.0  # a face read upside down can seem sure, but not certain
_TURN_HANDICAP = 4.0

_ANCHORS = np.array(
    [
        ((x + 0.5) * stride, (y + 0.5) * stride)
        for stride, count in ((8, 2), (16, 6))
        for y in range(_INPUT // stride)
        for x in range(_INPUT // stride)
        for _ in range(count)
    ]
)


class _Find(NamedTuple):
    face: Face
    score: float
    turned: bool

    @property
    def certain(self) -> bool:
        return self.sure and self.face.confidence > _CERTAIN_MESH

    @property
    def sure(self) -> bool:
        return self.score > _SURE_DETECTION and self.face.confidence > _SURE_MESH

    @property
    def likely(self) -> bool:
        return self.score > _LIKELY_DETECTION and self.face.confidence > _LIKELY_MESH

    @property
    def quarters(self) -> int:
        """How many quarter turns set the face upright."""
        cosine, sine = self.face.to_canvas[:2, 0]
        return round(np.arctan2(sine, cosine) / (np.pi / 2)) % 4

    @property
    def possible(self) -> bool:
        return self.face.confidence > max(_LEAST_MESH, _LEAST_SUM - self.score)


def find_faces(photo: Pyramid) -> list[Face]:
    """The faces from left to right. A picture that lies on its side or upside down is searched turned."""
    finds: list[_Find] = []
    side = float(max(photo.size))
    for level in range(16):
        tiles = _tiles(photo.size, side)
        if len(tiles) > _MOST_TILES:
            break
        undecided = level < 3 and not any(find.sure for find in finds)
        for turn in range(4):
            lying = {find.quarters for find in finds if find.certain}  # the others will lie the same way
            if turn and not (turn in lying if lying else undecided):
                continue
            for tile in tiles:
                finds = _search(photo, tile, turn, finds, only_sure=turn > 0 or level > 2)
        side /= 2
        largest = max((find.face.eye_distance for find in finds if find.likely), default=0)
        if side < max(_SMALLEST_TILE, _TILE_IN_EYE_DISTANCES * largest):
            break
    if any(find.sure for find in finds):  # beside a clear face, a faint one is mostly a pattern
        finds = [find for find in finds if find.likely]
    if any(find.certain and find.turned for find in finds):  # the picture is turned, so those were misread
        finds = [find for find in finds if find.certain or find.turned]
    if not finds:  # a face that fills the frame needs room around it
        room = shift(32, 32) @ resizing((2, 2), (1, 1)) @ _tiles(photo.size, max(photo.size))[0]
        finds = _search(photo, room, 0, finds, only_sure=False)
    return sorted((find.face for find in finds), key=lambda face: face.centre[0])


def largest_face(faces: list[Face]) -> Face:
    return max(faces, key=lambda face: face.eye_distance)


def _tiles(size: Size, side: float) -> list[Transform]:
    """Transforms to the detector's input, for squares that cover the picture and overlap by a quarter."""
    xs, ys = (
        np.linspace(0, length - side, 1 + int(np.ceil((length - side) / (side * 3 / 4))))
        if length > side
        else [(length - side) / 2]
        for length in size
    )
    return [resizing((side, side), (_INPUT, _INPUT)) @ shift(-x, -y) for y in ys for x in xs]


def _turned(quarters: int) -> Transform:
    return np.linalg.matrix_power(np.array([[0.0, -1, _INPUT - 1], [1, 0, 0], [0, 0, 1]]), quarters)


def _search(
    photo: Pyramid, to_tile: Transform, turn: int, finds: list[_Find], only_sure: bool
) -> list[_Find]:
    """`finds` with what one tile adds. Of two finds of one face, the better is kept."""
    for score, rough in _detect(photo, _turned(turn) @ to_tile):
        nose = apply(np.linalg.inv(rough), np.array([100.0, 145.0]))
        if any(find.certain and _covers(find.face, nose) for find in finds):
            continue
        if score <= _SURE_DETECTION and (only_sure or fit_face(photo, rough, 1).confidence < _HOPELESS_MESH):
            continue
        new = _Find(fit_face(photo, rough), score, turn > 0)
        if not (new.sure if only_sure else new.possible):
            continue
        same = [_covers(old.face, new.face.centre) or _covers(new.face, old.face.centre) for old in finds]
        if all(_rank(new) > _rank(old) for old, overlaps in zip(finds, same, strict=True) if overlaps):
            finds = [old for old, overlaps in zip(finds, same, strict=True) if not overlaps] + [new]
    return finds


def _rank(find: _Find) -> tuple[bool, float]:
    return find.sure, find.face.confidence - _TURN_HANDICAP * find.turned


def _covers(face: Face, point: np.ndarray) -> bool:
    return bool(np.linalg.norm(point - face.centre) < 1.1 * face.eye_distance)


def _detect(photo: Pyramid, to_tile: Transform) -> Iterator[tuple[float, Transform]]:
    """Each detection's logit and rough transform to the canvas, best first."""
    tile = photo.view(Grid((_INPUT, _INPUT), to_tile), fill=0)
    boxes, scores = tflite.run(models.FACE_DETECTOR, tile.astype(np.float32) / 127.5 - 1)
    boxes = boxes.reshape(-1, 8, 2)  # centre, size, two eyes, nose, mouth, two ears
    centres = boxes[:, 0] + _ANCHORS
    while scores.max() > _LEAST_DETECTION:
        best = scores.argmax()
        width = max(float(boxes[best, 1, 0]), 1.0)
        eyes = boxes[best, 2:4] + _ANCHORS[best] - 0.5
        # The eyes close up in profile, so the box gives the scale and they give the tilt alone.
        angle = np.arctan2(*(eyes[1] - eyes[0])[::-1])
        half = 0.21 * width * np.array([np.cos(angle), np.sin(angle)])
        ends = eyes.mean(axis=0) + np.stack([-half, half])
        yield float(scores[best]), similarity(ends, CANVAS_EYES) @ to_tile
        scores[np.linalg.norm(centres - centres[best], axis=1) < width / 2] = -np.inf
