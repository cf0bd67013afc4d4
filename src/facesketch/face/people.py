"""Finds each sitter's mask: the selfie model near the head, the pose model for the body and among others.

Lengths are in eye distances, and `unit` is one in a grid's pixels.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facesketch.face import selfie
from facesketch.face.landmarks import Face
from facesketch.face.mask import Layer
from facesketch.face.matting import by_colour, guided_filter, in_one_piece
from facesketch.face.owners import nearest, owners
from facesketch.face.pose import Pose, fit_pose
from facesketch.imaging.arrays import Mask, Points
from facesketch.imaging.geometry import Grid, Pyramid, apply, blur, bounds, corners, scale_of, smoothstep

_NEAR = 5.5  # from the nose: all that a portrait's frame can show
_BODY = 14.0  # how far to the side a body can reach
_PROFILE = 30  # degrees
_NEIGHBOURS = 8
_UNIT = 36  # of the grid on which a mask is refined; it is finished at twice that
_MOST_PIXELS, _MOST_OWNER_PIXELS = 250_000, 1_000_000


class Matte(NamedTuple):
    mask: Layer
    sureness: Layer  # that the body is there


class People:
    """The people of one photo. Unless they are wanted `whole`, masks end a little past the shoulders."""

    def __init__(self, photo: Pyramid, faces: list[Face], chosen: list[Face], whole: bool) -> None:
        self._photo, self._whole, self._chosen = photo, whole, chosen
        self._faces = [face for face in faces if any(self._can_touch(face, own) for own in chosen)]
        self._poses: dict[Face, Pose] = {}

    def matte(self, face: Face) -> Matte:
        reach = _around([face], _NEAR)
        views = selfie.near_views(self._photo, face, self._part(reach))
        pose = self._pose(face) if self._needs_pose(face, views) else None
        if pose and self._whole:
            reach = np.vstack([reach, pose.reach])
        grid = self._grid(reach, face.eye_distance, _MOST_PIXELS)
        photo, unit = self._photo.view(grid), face.eye_distance * scale_of(grid.from_photo)
        rough, core = self._rough(face, views, pose, grid), face.silhouette(grid)
        if not pose:
            rough = _without_passers_by(rough, face.places(grid)[1], unit)
        # The mesh stands out from a turned face, whose line is left to a view that holds it.
        profile = abs(face.yaw) > _PROFILE and any(view.over(face) > selfie.HOLDS for view in views)
        if profile:
            core *= rough > 0.3
        mask = by_colour(photo, np.maximum(rough, core))
        doubt = 4 * rough * (1 - rough) * (1 - smoothstep(blur(mask, 0.6 * unit), 0.75, 0.95))  # at the edge
        if len(self._faces) > 1:
            left_out = self._owned(grid, ~np.isin(self._owners[1], self._numbers(*self._chosen)))
            doubt = np.maximum(doubt, mask * left_out)
            mask *= self._owned(grid, self._owners[1] == self._numbers(face))
        anchors = core > 0.5
        if pose and len(self._faces) == len(self._chosen):  # else a hand beyond a neighbour would float
            anchors |= pose.distance(grid) < 0.9
        mask = in_one_piece(np.maximum(mask, core), anchors, unit)
        fine = grid.resized(2)
        mask = guided_filter(photo, mask, max(1, round(unit / 10)), self._photo.view(fine))
        grain = max(0.8, 0.7 * scale_of(fine.from_photo))  # an enlarged photo's noise must not fray the edge
        mask = np.maximum(smoothstep(blur(mask, grain), 0.25, 0.75), 0 if profile else face.silhouette(fine))
        sureness = self._sureness(face, doubt, grid, unit)
        return Matte(Layer(mask, fine, _limits(grid, corners(self._photo.size))), Layer(sureness, grid))

    def share(self, face: Face, grid: Grid) -> Mask:
        if len(self._chosen) < 2:
            return Layer.whole().on(grid)
        return self._owned(grid, self._nearest_chosen == self._numbers(face))

    def _can_touch(self, one: Face, other: Face) -> bool:
        reach = (_BODY if self._whole else _NEAR) * (one.eye_distance + other.eye_distance)
        return math.dist(one.centre, other.centre) < reach

    def _needs_pose(self, face: Face, views: list[Layer]) -> bool:
        room = np.abs(self._photo.corners - face.centre).max() / face.eye_distance
        return len(self._faces) > 1 or not views or (self._whole and room > _NEAR + 0.5)

    def _neighbours(self, face: Face) -> list[Face]:
        """Only the nearest, so that a crowd costs little more a head."""
        others = (each for each in self._faces if each is not face and self._can_touch(each, face))
        return sorted(others, key=lambda each: math.dist(each.centre, face.centre))[:_NEIGHBOURS]

    def _pose(self, face: Face) -> Pose:
        if face not in self._poses:
            self._poses[face] = fit_pose(self._photo, face, self._neighbours(face))
        return self._poses[face]

    def _numbers(self, *faces: Face) -> list[int]:
        return [self._faces.index(face) + 1 for face in faces]

    def _part(self, points: Points) -> Grid:
        own = self._photo.grid()
        return own.cropped(*bounds(apply(own.from_photo, points), own.size))

    def _grid(self, points: Points, eye_distance: float, most_pixels: int) -> Grid:
        part = self._part(points)
        return part.resized(min(_UNIT / eye_distance, (most_pixels / np.prod(part.size)) ** 0.5))

    @cached_property
    def _owners(self) -> tuple[Grid, np.ndarray]:
        points = _around(self._chosen, 2.2 * _BODY if self._whole else _NEAR)
        usual = float(np.median([face.eye_distance for face in self._chosen]))
        grid = self._grid(points, 1.5 * usual, _MOST_OWNER_PIXELS)
        return grid, owners(self._photo, [self._pose(face) for face in self._faces], grid)

    @cached_property
    def _nearest_chosen(self) -> np.ndarray:
        labels = self._owners[1]
        return nearest(labels * np.isin(labels, self._numbers(*self._chosen)))

    def _owned(self, grid: Grid, where: np.ndarray) -> Mask:
        return Layer(blur(where.astype(np.float32), 1.5), self._owners[0]).on(grid)

    def _rough(self, face: Face, views: list[Layer], pose: Pose | None, grid: Grid) -> Mask:
        """The models' masks of anyone at all, each weighted where it sees well."""
        weights = [selfie.weight(view.grid, grid) for view in views]
        masks = [view.on(grid) for view in views]
        if pose:
            below = (
                apply(face.quarter_turn, self._photo.corners - face.centre)[:, 1].max() / face.eye_distance
            )
            whole_figure = pose.trust * smoothstep(below, 6, 11)  # which is what the pose model knows
            body = smoothstep(face.distance(grid), 2.3, 3.8) * (0.4 + 0.6 * whole_figure)
            weights = [*(weight * (1 - 0.85 * body) for weight in weights), 0.3 + body]
            masks.append(
                np.max([self._pose(each).on(grid) for each in (face, *self._neighbours(face))], axis=0)
            )
        return np.average(masks, axis=0, weights=np.add(weights, np.float32(1e-4)))

    def _sureness(self, face: Face, doubt: Mask, grid: Grid, unit: float) -> Mask:
        from_face = face.distance(grid)
        cut = 1 - self._photo.on(grid, feather=1.2 * unit)
        sure = 1 - smoothstep(blur(doubt, 0.45 * unit), 0.35, 0.85)
        sure *= grid.between(_limits(grid, self._photo.corners), 0.6 * unit)
        sure *= 1 - cut * smoothstep(from_face, _NEAR, _NEAR + 2)  # a close-up may run off the page
        return 1 - (1 - sure) * smoothstep(from_face, 2.3, 3.3)


def _without_passers_by(rough: Mask, below: np.ndarray, unit: float) -> Mask:
    """The segmenter is certain of a sitter, and half so of people behind the shoulders, or of a hat."""
    apart = 1 - smoothstep(blur(smoothstep(rough, 0.9, 0.99), 0.15 * unit), 0.05, 0.4)
    beside_head = smoothstep(below, -1.5, -0.8) * (1 - smoothstep(below, 1.8, 2.6))
    return rough ** (1 + 4 * apart * beside_head)


def _around(faces: list[Face], reach: float) -> Points:
    return np.array([face.centre + side * reach * face.eye_distance for face in faces for side in (-1, 1)])


def _limits(grid: Grid, photo: Points) -> Points:
    """A grid's two corners in the photo, but far off on the sides where these corners end it too."""
    ends = apply(np.linalg.inv(grid.from_photo), corners(grid.size))[::2]
    return np.where(np.abs(ends - photo[::2]) < 0.1, [[-1e6], [1e6]], ends)
