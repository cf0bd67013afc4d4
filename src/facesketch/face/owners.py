"""Divides a picture among the people in it, along the photo's edges."""

import cv2
import numpy as np

from facesketch.face.pose import Pose, hides
from facesketch.imaging.arrays import Mask
from facesketch.imaging.geometry import Grid, Pyramid, apply, bounds, corners, smoothstep


def owners(photo: Pyramid, poses: list[Pose], grid: Grid) -> np.ndarray:
    """For each pixel, the number, from 1, of the pose that owns it; background goes to the nearest.

    A pose's mask takes in parts of the neighbours, so it is believed only where no other is as likely.
    From those places, a watershed grows the people together.
    """
    best, second, anyone = np.zeros((3, *grid.size[::-1]), np.float32)
    leader = np.zeros(grid.size[::-1], np.int32)
    claims = [_claim(pose, grid) for pose in poses]
    for number, (pose, (part, body, claim)) in enumerate(zip(poses, claims, strict=True), 1):
        shown = np.ones_like(best)
        for other, (place, front, theirs) in zip(poses, claims, strict=True):
            if hides(other.face, pose.face):
                solid = smoothstep(np.maximum(front, theirs), 0.4, 0.8)
                shown[place] *= 1 - 0.9 * solid * smoothstep(theirs, 0.03, 0.3)
        claim = claim * shown[part]
        anyone[part] = np.maximum(anyone[part], body)
        second[part] = np.maximum(second[part], np.minimum(best[part], claim))
        leader[part][claim > best[part]] = number
        best[part] = np.maximum(best[part], claim)
    background = len(poses) + 1
    markers = np.where((anyone > 0.5) & (second < 0.4 * best), leader, 0)
    markers[anyone < 0.05] = background
    for number, pose in enumerate(poses, 1):
        markers[pose.face.silhouette(grid) > 0] = number
    markers = cv2.watershed(cv2.GaussianBlur(photo.view(grid), (0, 0), 0.7), markers.astype(np.int32))
    return nearest(np.where(markers == background, 0, markers.clip(0)))


def nearest(labels: np.ndarray) -> np.ndarray:
    """The labels, with each 0 replaced by the nearest other."""
    if not labels.any():
        return np.ones_like(labels)
    _, index = cv2.distanceTransformWithLabels(
        (labels == 0).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return labels[labels != 0][index - 1]


def _claim(pose: Pose, grid: Grid) -> tuple[tuple[slice, slice], Mask, Mask]:
    """The part of the grid that a pose reaches, its mask there, and how likely each pixel is its own."""
    left, top, right, bottom = bounds(apply(pose.view.to(grid), corners(pose.view.size)), grid.size)
    part = grid.cropped(left, top, right, bottom)
    from_head = pose.face.distance(part)
    body = np.maximum(pose.on(part), 1 - smoothstep(from_head, 1.1, 1.5))
    claim = (0.15 + 0.85 * body) / (1 + np.square(np.square(pose.distance(part) / 1.8)))
    return np.s_[top:bottom, left:right], body, claim + 1 - smoothstep(from_head, 1.4, 2.4)
