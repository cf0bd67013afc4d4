"""Directions in a picture, and noise combed along them into strokes.

A flow is H×W×2: (cos 2θ, sin 2θ) times a strength. In that form directions can be added and blurred.
"""

import functools
from collections.abc import Iterable

import cv2
import numpy as np

from facesketch.imaging.arrays import Size
from facesketch.imaging.geometry import blur, coordinates

_NOISE_TILE = 768


def gradient(picture: np.ndarray) -> list[np.ndarray]:
    """The change per pixel along x and along y."""
    return [cv2.Scharr(picture, -1, *order, scale=1 / 32) for order in ((1, 0), (0, 1))]


def edge_flow(picture: np.ndarray, reach: float) -> np.ndarray:
    """The direction of edges and lines, averaged over `reach` pixels: the structure tensor."""
    dx, dy = gradient(picture)
    return blur(cv2.merge([dy * dy - dx * dx, -2 * dx * dy]), reach)


class LineIntegral:
    """Smears pictures along a flow."""

    def __init__(self, flow: np.ndarray) -> None:
        angle = cv2.phase(*cv2.split(flow)) / 2
        self._step = cv2.merge(cv2.polarToCart(None, angle))
        self._here = cv2.merge(coordinates(np.eye(3), angle.shape[::-1]))

    def __call__(self, picture: np.ndarray, distances: Iterable[float]) -> np.ndarray:
        """Each pass reaches further from the last one's result, so a stroke bends with the flow."""
        for distance in distances:
            picture = cv2.addWeighted(cv2.add(*self._either_side(picture, distance)), 0.3, picture, 0.4, 0)
        return picture

    def median(self, picture: np.ndarray, distances: Iterable[float]) -> np.ndarray:
        """Along the flow, which takes out whatever thin thing crosses it."""
        around = [side for distance in distances for side in self._either_side(picture, distance)]
        return np.median([picture, *around], axis=0)

    def _either_side(self, picture: np.ndarray, distance: float) -> list[np.ndarray]:
        places = (cv2.scaleAdd(self._step, side, self._here) for side in (distance, -distance))
        return [cv2.remap(picture, at, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT) for at in places]


def valleys(
    picture: np.ndarray, sigmas: tuple[float, float], reach: float, distances: Iterable[float]
) -> np.ndarray:
    """Flow-based difference of Gaussians (Kang et al. 2007): how plainly each place lies on a dark line."""
    difference = blur(picture, sigmas[1]) - blur(picture, sigmas[0])
    return np.maximum(LineIntegral(edge_flow(picture, reach))(difference, distances), 0)


def noise(size: Size, grain: float, seed: int) -> np.ndarray:
    """Noise of unit deviation whose specks are `grain` pixels wide."""
    tile = _noise_tile(round(grain, 2))
    x, y = np.random.default_rng(seed).integers(_NOISE_TILE, size=2)
    return tile.take(np.arange(y, y + size[1]), 0, mode="wrap").take(
        np.arange(x, x + size[0]), 1, mode="wrap"
    )


@functools.lru_cache(maxsize=16)
def _noise_tile(grain: float) -> np.ndarray:
    """It repeats without a seam. The Gaussian is one of frequencies, which stays true below a pixel."""
    white = np.random.default_rng([round(100 * grain), 0]).standard_normal((_NOISE_TILE,) * 2, np.float32)
    frequencies, reach = np.linspace(-0.5, 0.5, 256, endpoint=False), 12
    kernel = np.cos(2 * np.pi * np.outer(np.arange(-reach, reach + 1), frequencies)) @ np.exp(
        -2 * (np.pi * grain * frequencies) ** 2
    )
    return standardised(
        cv2.sepFilter2D(np.pad(white, reach, "wrap"), -1, kernel, kernel)[reach:-reach, reach:-reach]
    )


def value_noise(size: Size, cell: float, rng: np.random.Generator, stretch: float = 1) -> np.ndarray:
    """Smooth noise of about unit deviation, from random values `cell` pixels apart; taller by `stretch`."""
    shape = int(size[1] / cell / stretch) + 2, int(size[0] / cell) + 2
    return cv2.resize(rng.standard_normal(shape, np.float32), size, interpolation=cv2.INTER_CUBIC)


def standardised(values: np.ndarray) -> np.ndarray:
    mean, deviation = cv2.meanStdDev(values)
    return (values - mean.item()) / (deviation.item() + 1e-9)
