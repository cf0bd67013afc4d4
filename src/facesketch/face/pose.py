"""One person's skeleton and whole-body mask, from MediaPipe's pose model, aimed by their face."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from facesketch.face.landmarks import Face
from facesketch.imaging.arrays import Mask, Points
from facesketch.imaging.geometry import (
    Grid,
    Pyramid,
    apply,
    blur,
    scale_of,
    sigmoid,
    similarity,
    smoothstep,
    warp,
)
from facesketch.nets import models, tflite

_INPUT = 256
_HIPS_AND_CROWN = np.array([[127.5, 127.5], [127.5, 25.0]])  # where the model wants them
_HIPS_BELOW, _CROWN_ABOVE = 10.5, 2.5  # the eyes of a standing adult, in eye distances
_IN_FRONT = 2.0  # eye distances by which a face is lower than those that its body hides
_EYES, _NEXT_VIEW = [2, 5], [33, 34]
_SHOULDERS, _HIPS = [11, 12], [23, 24]
_LIMBS = [(11, 13), (13, 15), (15, 19), (12, 14), (14, 16), (16, 20)]  # shoulder, elbow, wrist, finger
_LIMBS += [(23, 25), (25, 27), (27, 31), (24, 26), (26, 28), (28, 32)]  # hip, knee, ankle, toe


@dataclass(frozen=True, eq=False)
class Pose:
    face: Face
    view: Grid
    body: Mask  # on the view
    joints: Points  # in the photo
    presence: float  # the probability that the model saw a person

    @cached_property
    def astray(self) -> float:
        """How far its eyes are from the face's, in eye distances."""
        return (
            math.dist(self.joints[_EYES].mean(axis=0), self.face.eyes.mean(axis=0)) / self.face.eye_distance
        )

    @property
    def trust(self) -> float:
        """That it is this person's pose."""
        return self.presence * min(1, max(0, 3 - self.astray))

    @property
    def reach(self) -> Points:
        """Points of the photo around the whole body."""
        ys, xs = np.nonzero(cv2.dilate(self.body, np.ones((21, 21), np.uint8))[::4, ::4] > 0.1)
        return apply(np.linalg.inv(self.view.from_photo), 4 * np.column_stack([xs, ys]))

    def on(self, grid: Grid) -> Mask:
        return warp(self.body, self.view.to(grid), grid.size, fill=0).clip(0, 1)

    def distance(self, grid: Grid) -> np.ndarray:
        """From the skeleton, in eye distances, the thinner limbs counting as further away."""
        face = self.face
        if self.trust < 0.15:
            return _from_column(face, grid)
        neck, hips = (self.joints[part].mean(axis=0) for part in (_SHOULDERS, _HIPS))
        trunk = [(face.eyes.mean(axis=0), face.head_centre), (face.head_centre, neck), (neck, hips)]
        distances = []
        for bones in np.array(trunk), self.joints[_LIMBS]:
            drawn = np.ones(grid.size[::-1], np.uint8)
            cv2.polylines(drawn, list(apply(grid.from_photo, bones).round().astype(np.int32)), False, 0)
            distances.append(cv2.distanceTransform(drawn, cv2.DIST_L2, 5).clip(max=1e4))
        unit = face.eye_distance * scale_of(grid.from_photo)
        return np.minimum(distances[0] / unit, distances[1] / unit + 0.7)


def fit_pose(photo: Pyramid, face: Face, others: list[Face]) -> Pose:
    """It starts from an upright adult, and looks again if the body proves to lie otherwise."""
    down = face.eye_distance * (np.linalg.inv(face.quarter_turn)[:2, 1])
    ends = face.eyes.mean(axis=0) + np.outer([_HIPS_BELOW, -_CROWN_ABOVE], down)
    first = _fit(photo, face, others, ends)
    better = first.joints[_NEXT_VIEW]
    if np.linalg.norm(better - ends, axis=1).max() < 4.5 * face.eye_distance or np.allclose(*better):
        return first
    second = _fit(photo, face, others, better)
    return second if second.trust > first.trust - 0.05 else first


def _fit(photo: Pyramid, face: Face, others: list[Face], ends: Points) -> Pose:
    view = Grid((_INPUT, _INPUT), similarity(ends, _HIPS_AND_CROWN))
    picture = photo.view(view, fill=0).astype(np.float32) / 255
    lit = _spotlight(face, others, view)
    _, body, marks, _, present = tflite.run(models.POSE_LANDMARKS, picture * lit[..., None])
    marks = marks.reshape(-1, 5)  # x, y, depth, visibility, presence
    joints = apply(np.linalg.inv(view.from_photo), marks[:, :2] - 0.5)
    return Pose(face, view, lit * sigmoid(body.reshape(_INPUT, _INPUT)), joints, float(present[0]))


def hides(front: Face, back: Face) -> bool:
    """In rows, as on stairs or on a lap, the lower face is the nearer."""
    across, down = apply(back.quarter_turn, front.centre - back.centre) / back.eye_distance
    return bool(_IN_FRONT < down < 25 and abs(across) < 12)


def _spotlight(face: Face, others: list[Face], view: Grid) -> Mask:
    """Dark over the others' heads and trunks, or the model would take them for parts of this person."""
    grid = view.resized(0.5)
    lit, own, from_head = np.ones(grid.size[::-1], np.float32), _from_column(face, grid), face.distance(grid)
    for other in others:
        theirs = _from_column(other, grid)
        lit[(hides(other, face) | (theirs < own)) & (theirs < 2.2) & (from_head > 1.9)] = 0
    return cv2.resize(blur(lit, 0.7), view.size)


def _from_column(face: Face, grid: Grid) -> np.ndarray:
    """Eye distances from a line that hangs from the head, where a trunk would be."""
    x, y = face.places(grid)
    return cv2.magnitude(x, y - y.clip(0, 9)) + 0.6 * (1 - smoothstep(y, 1.5, 3))
