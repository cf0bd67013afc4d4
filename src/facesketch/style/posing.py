"""Brings one face into the pose and shape of another, by their meshes."""

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.imaging.arrays import Points, Size
from facesketch.imaging.geometry import coordinates, resizing

_OUTLINES = (*anatomy.UPPER_LIDS, *anatomy.LOWER_LIDS, *anatomy.BROWS, anatomy.NOSE_BASE, anatomy.LIPS)
_BRIDGE, _LIP_MIDDLES = [168, 197], [13, 14, 81, 178, 311, 402]
_GUIDES = sorted(
    {point for each in (*_OUTLINES, anatomy.JAW, anatomy.FOREHEAD) for point in each[::2]}
    | {*_BRIDGE, *_LIP_MIDDLES}
)
_RING = 2.0 * np.exp(2j * np.pi * np.arange(12) / 12).view(float).reshape(-1, 2)  # in the face's heights
_CELLS = 32  # of the coarse grid, to a face's height


def mesh_offsets(here: Points, there: Points, size: Size, stiffness: float = 2e-3) -> np.ndarray:
    """The offset field for `moved` that shows the face at `there` as it lies at `here`: a thin-plate spline,
    which comes to rest well away from the head. A stiff one follows the pose alone, and not the features."""
    centre, height = here.mean(axis=0), np.ptp(here, axis=0).max()
    knots = np.vstack([(here[_GUIDES] - centre) / height, _RING])
    steps = np.vstack([there[_GUIDES] - here[_GUIDES], np.zeros((len(_RING) + 3, 2))])
    rows = _basis(knots, knots)
    system = np.vstack([rows, np.hstack([rows[:, -3:].T, np.zeros((3, 3))])])
    system[np.diag_indices(len(knots))] += stiffness
    weights = np.linalg.solve(system, steps)
    columns, lines = (int(np.clip(side * _CELLS / height, 2, 96)) for side in size)
    coarse = columns, lines
    places = (cv2.merge(coordinates(resizing(coarse, size), coarse)) - centre) / height
    field = (_basis(places.reshape(-1, 2), knots) @ weights).reshape(places.shape)
    field *= (2.4 - np.linalg.norm(places, axis=2, keepdims=True)).clip(0, 1)
    return cv2.resize(field.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)


def _basis(points: Points, knots: Points) -> np.ndarray:
    squares = (points**2).sum(axis=1)[:, None] + (knots**2).sum(axis=1) - 2 * points @ knots.T
    return np.column_stack([squares * np.log(np.abs(squares) + 1e-12) / 2, points, np.ones(len(points))])
