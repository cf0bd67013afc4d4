"""Transforms between pixel grids, and resampling along them without aliasing."""

import copy
from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.imaging.arrays import Mask, Points, Size, Transform

CANVAS: Size = (200, 250)
CANVAS_EYES: Points = np.array([[75.0, 125.0], [125.0, 125.0]])
EYE_DISTANCE = 50.0


def size_of(picture: np.ndarray) -> Size:
    return picture.shape[1], picture.shape[0]


def shift(x: float, y: float) -> Transform:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def resizing(old: tuple[float, float], new: tuple[float, float]) -> Transform:
    """The transform of a plain resize, in which the pictures' outer edges coincide."""
    return shift(-0.5, -0.5) @ np.diag([new[0] / old[0], new[1] / old[1], 1]) @ shift(0.5, 0.5)


def similarity(source: Points, target: Points) -> Transform:
    """The rotation, scale and shift that take two points to two others."""
    (a, b), (c, d) = source @ [1, 1j], target @ [1, 1j]
    turn = (d - c) / (b - a)
    offset = c - turn * a
    return np.array([[turn.real, -turn.imag, offset.real], [turn.imag, turn.real, offset.imag], [0, 0, 1]])


def fitting(corner: np.ndarray, extent: np.ndarray, size: Size) -> Transform:
    """Takes the rectangle that starts at a corner to the whole of a picture."""
    return shift(-0.5, -0.5) @ np.diag([*np.divide(size, extent), 1]) @ shift(*-corner)


def zooming(centre: np.ndarray, side: float, pixels: int) -> Transform:
    """The same for the square around a point."""
    return fitting(centre - side / 2, np.full(2, side), (pixels, pixels))


def apply(transform: Transform, points: Points) -> Points:
    return points @ transform[:2, :2].T + transform[:2, 2]


def coordinates(transform: Transform, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """Where a transform takes each pixel: x and y, H×W each."""
    x, y = np.arange(size[0], dtype=np.float32), np.arange(size[1], dtype=np.float32)[:, None]
    u, v = (row[0] * x + (row[1] * y + row[2]) for row in transform[:2].astype(np.float32))
    return u, v


def scale_of(transform: Transform) -> float:
    return float(np.sqrt(abs(np.linalg.det(transform[:2, :2]))))


def corners(size: Size) -> Points:
    return np.array([[0, 0], [size[0], 0], size, [0, size[1]]]) - 0.5


def bounds(points: Points, size: Size, margin: float = 0) -> tuple[int, int, int, int]:
    """(left, top, right, bottom) of the pixels around some points: inside a picture, and never empty."""
    low = np.clip(np.floor(points.min(axis=0) + 0.5 - margin), 0, np.subtract(size, 1))
    high = np.clip(np.ceil(points.max(axis=0) + 0.5 + margin), low + 1, size)
    return int(low[0]), int(low[1]), int(high[0]), int(high[1])


def warp(picture: np.ndarray, transform: Transform, size: Size, fill: float | None = None) -> np.ndarray:
    """Resample a picture. Outside it lies `fill`, or by default its nearest edge."""
    scale = scale_of(transform)
    if scale < 0.75:
        seen = apply(np.linalg.inv(transform), corners(size))
        left, top, right, bottom = bounds(seen, size_of(picture), margin=3 / scale)
        crop = picture[top:bottom, left:right]
        small = max(1, round(crop.shape[1] * scale)), max(1, round(crop.shape[0] * scale))
        picture = cv2.resize(crop, small, interpolation=cv2.INTER_AREA)
        transform = transform @ shift(left, top) @ resizing(small, size_of(crop))
    border = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
    return cv2.warpAffine(
        picture, transform[:2], size, flags=cv2.INTER_CUBIC, borderMode=border, borderValue=[fill or 0] * 4
    )


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with sigma."""
    step = int(sigma / 2)
    if step < 2:
        return cv2.GaussianBlur(picture, (0, 0), sigma)
    width, height = size_of(picture)
    small = cv2.resize(picture, (-(-width // step), -(-height // step)), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), (width, height))


def smoothstep(values: np.ndarray, low: float, high: float) -> Mask:
    """0 up to `low`, 1 from `high`, and a smooth step between."""
    t = np.clip((values - low) / (high - low), 0, 1).astype(np.float32, copy=False)
    return t * t * (3 - 2 * t)


def sigmoid(logits: np.ndarray) -> Mask:
    return 0.5 + 0.5 * np.tanh(logits / 2)


@dataclass(frozen=True, eq=False)
class Grid:
    """Pixels to draw on, and where they lie on the photo."""

    size: Size
    from_photo: Transform

    def to(self, other: Grid) -> Transform:
        return other.from_photo @ np.linalg.inv(self.from_photo)

    def resized(self, factor: float) -> Grid:
        size = max(1, round(self.size[0] * factor)), max(1, round(self.size[1] * factor))
        return Grid(size, resizing(self.size, size) @ self.from_photo)

    def cropped(self, left: int, top: int, right: int, bottom: int) -> Grid:
        return Grid((right - left, bottom - top), shift(-left, -top) @ self.from_photo)

    def inside(self, source: Size, to_grid: Transform, feather: float) -> Mask:
        """1 well inside a picture laid on this grid, falling to 0 at its edge over `feather` pixels."""
        return Grid(self.size, to_grid).between(corners(source)[::2], feather)

    def between(self, limits: Points, feather: float) -> Mask:
        """The same for the rectangle between two corners in the photo."""
        to_photo, (width, height) = np.linalg.inv(self.from_photo), self.size
        if to_photo[0, 1] == to_photo[1, 0] == 0:  # a row and a column say it all
            u, v = coordinates(to_photo, (width, 1))[0], coordinates(to_photo, (1, height))[1]
        else:
            u, v = coordinates(to_photo, self.size)
        (left, top), (right, bottom) = limits.astype(np.float32)
        reach = feather / scale_of(self.from_photo)
        across, down = np.minimum(u - left, right - u), np.minimum(v - top, bottom - v)
        return np.minimum(smoothstep(across, 0, reach), smoothstep(down, 0, reach))


class Pyramid:
    """A photo with its halvings, so that many small views of a large photo stay cheap."""

    def __init__(self, photo: np.ndarray) -> None:
        self.size = size_of(photo)
        self.box = 0, 0, *self.size  # the part that is seen: left, top, right, bottom
        self._levels = {0: photo}
        self.table: np.ndarray | None = None

    def toned(self, table: np.ndarray | None) -> Pyramid:
        """The same pixels, seen through a 256×3 look-up table in place of any earlier one."""
        other = copy.copy(self)
        other.table = table
        return other

    def within(self, left: int, top: int, right: int, bottom: int) -> Pyramid:
        """A part of the photo as if there were no more, in the same coordinates."""
        other, (x, y) = copy.copy(self), self.box[:2]
        other.box = left, top, right, bottom
        other._levels = {0: self._levels[0][top - y : bottom - y, left - x : right - x]}
        return other

    def _level(self, index: int) -> np.ndarray:
        if index not in self._levels:
            above = self._level(index - 1)
            even = above[: above.shape[0] // 2 * 2, : above.shape[1] // 2 * 2]
            self._levels[index] = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return self._levels[index]

    def view(self, grid: Grid, fill: float | None = None) -> np.ndarray:
        halvings = min(-np.log2(scale_of(grid.from_photo) * 0.75), np.log2(min(size_of(self._levels[0]))))
        index = max(0, int(halvings))
        to_photo = shift(*self.box[:2]) @ resizing((1, 1), (2**index, 2**index))
        seen = warp(self._level(index), grid.from_photo @ to_photo, grid.size, fill)
        return seen if self.table is None else cv2.LUT(seen, self.table[None])

    def grid(self, longest: int | None = None) -> Grid:
        """The photo's own grid, shrunk if it has a side longer than `longest`."""
        own = Grid(self.size, np.eye(3)).cropped(*self.box)
        return own.resized(min(1, longest / max(own.size))) if longest else own

    @property
    def corners(self) -> Points:
        return corners(self.grid().size) + self.box[:2]

    def on(self, grid: Grid, feather: float) -> Mask:
        """1 where a grid is well inside the photo, falling to 0 at its edge."""
        return grid.between(self.corners[::2], feather)
