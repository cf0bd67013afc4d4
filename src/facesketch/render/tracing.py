"""Paths through fields of directions, many at once. A bundle of paths is N×K×2."""

import cv2
import numpy as np

from facesketch.imaging.arrays import Points, Size

_MOST_ROWS = 32_000  # that `cv2.remap` takes


def sample(picture: np.ndarray, paths: np.ndarray, step: int = 1) -> np.ndarray:
    """A picture's values along paths. It may be `step` times coarser than their units."""
    if not paths.size:
        return np.zeros(paths.shape[:2] + picture.shape[2:], picture.dtype)
    places = np.ascontiguousarray(paths if step == 1 else (paths + 0.5) / step - 0.5, np.float32)
    parts = [
        cv2.remap(picture, part, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        for part in np.split(places, range(_MOST_ROWS, len(places), _MOST_ROWS))
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def sample_points(picture: np.ndarray, points: Points, step: int = 1) -> np.ndarray:
    return sample(picture, points[:, None], step)[:, 0]


def streamlines(
    flow: np.ndarray,
    seeds: Points,
    steps: int,
    stride: float,
    step: int = 1,
    inertia: float = 0,
    drift: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Paths of `steps` strides both ways from each seed, and the cosine of the turn that the flow asked
    for at each point. `drift` turns each path off the flow, in radians. A flow with two more channels
    also pulls a path sideways by them, as onto a ridge."""
    count = len(seeds)
    here = np.tile(seeds.astype(np.float32).view(np.complex64)[:, 0], 2)
    turn = np.float32(0) if drift is None else np.tile(drift, 2).astype(np.float32)
    places, cosines = (
        np.empty((steps + 1, 2 * count), np.complex64),
        np.ones((steps + 1, 2 * count), np.float32),
    )
    heading = np.zeros_like(here)
    for index in range(steps + 1 if count else 0):
        found = sample(flow, here.view(np.float32).reshape(2, count, 2), step).reshape(2 * count, -1)
        angle = np.arctan2(found[:, 1], found[:, 0]) / 2 + turn
        wanted = np.cos(angle) + 1j * np.sin(angle)
        if not index:
            heading = np.concatenate([wanted[:count], -wanted[count:]])
        agreement = (wanted * heading.conj()).real
        cosines[index] = np.abs(agreement)
        heading = inertia * heading + np.copysign(1 - inertia, agreement) * wanted
        heading /= np.abs(heading)
        if flow.shape[2] == 4:
            here += np.tanh(found[:, 2:]).view(np.complex64)[:, 0]
        places[index] = here
        here = here + stride * heading
    paths, turns = (
        np.ascontiguousarray(np.concatenate([each[:0:-1, count:], each[:, :count]]).T)
        for each in (places, cosines)
    )
    return paths.view(np.float32).reshape(count, 2 * steps + 1, 2), turns


def normals(paths: np.ndarray) -> np.ndarray:
    """Unit vectors across one path, or across each of a bundle."""
    heading = np.gradient(paths, axis=-2) if len(paths) else paths
    return heading[..., ::-1] * (1, -1) / (np.linalg.norm(heading, axis=-1, keepdims=True) + 1e-6)


def on_page(paths: np.ndarray, page: Size) -> np.ndarray:
    x, y = paths[..., 0], paths[..., 1]
    return (x > 0) & (x < page[0] - 1) & (y > 0) & (y < page[1] - 1)


def from_middle(allowed: np.ndarray) -> np.ndarray:
    """Of N×K points, those that can be reached from each path's seed through allowed ones."""
    middle = allowed.shape[1] // 2
    before = np.logical_and.accumulate(allowed[:, middle::-1], axis=1)
    return np.hstack([before[:, :0:-1], np.logical_and.accumulate(allowed[:, middle:], axis=1)])


def smoothed(values: np.ndarray, sigma: float) -> np.ndarray:
    """Along each path, over `sigma` points."""
    if not values.size:
        return values.astype(np.float32)
    size = 2 * int(np.ceil(2.5 * sigma)) + 1
    return cv2.GaussianBlur(values.astype(np.float32), (size, 1), sigma, borderType=cv2.BORDER_REPLICATE)


def unclaimed(paths: np.ndarray, live: np.ndarray, spacing: float) -> np.ndarray:
    """The live points whose cell of that size no earlier path's live point lies in."""
    cells = np.floor(paths[live] / spacing)
    cells = (cells - cells.min(axis=0, initial=0)).astype(np.intp)
    keys = cells[:, 1] * (cells[:, 0].max(initial=0) + 1) + cells[:, 0]
    rows = np.nonzero(live)[0].astype(np.int32)
    owners = np.full(keys.max(initial=0) + 1, len(paths), np.int32)
    np.minimum.at(owners, keys, rows)
    free = np.zeros_like(live)
    free[live] = owners[keys] == rows
    return free


def scattered(density: np.ndarray, spacing: float, rng: np.random.Generator, step: int = 1) -> Points:
    """Evenly spread points in random order: one to each square of that side where `density` is 1."""
    height, width = (side * step for side in density.shape)
    y, x = np.mgrid[0:height:spacing, 0:width:spacing]
    points = (np.dstack([x, y]) + spacing * rng.random((*x.shape, 2))).astype(np.float32)
    return rng.permutation(points[sample(density, points, step) > rng.random(x.shape)])
