"""Pigment on paper: its tooth, and how a deposit darkens it."""

import functools

import cv2
import numpy as np

from facesketch.imaging.flow import standardised
from facesketch.style.strokes import StrokeSettings

_DARKEST = 0.95  # no pencil makes black
_TILE, _TILE_UNITS = 512, 170  # the tooth repeats after so many samples, and so many of the page's units
_LARGEST_TILE = 4096  # pixels, which bounds its memory


def darkening(deposit: np.ndarray) -> np.ndarray:
    """From 0 to nearly 1. Marks add at first, and then the tooth is full."""
    return _DARKEST * np.tanh(deposit * np.float32(1 / _DARKEST))


def deposit_for(darkness: np.ndarray) -> np.ndarray:
    return _DARKEST * np.arctanh(darkness.clip(0, 0.91) * np.float32(1 / _DARKEST))


def firm_deposit(pencil: StrokeSettings) -> float:
    """What one firm stroke leaves."""
    return 1 if pencil.pen else float(deposit_for(np.array(pencil.pressure)))


def on_tooth(deposit: np.ndarray, grain: float, scale: float, top: int = 0) -> np.ndarray:
    """Light marks catch on the peaks alone, and heavy ones are pressed into the valleys too."""
    tile, (height, width) = _tooth(max(8, min(_LARGEST_TILE, round(_TILE_UNITS * scale)))), deposit.shape[:2]
    rows = tile.take(np.arange(top, top + height), 0, mode="wrap") * np.float32(grain)
    tooth = np.tile(rows, (1, -(-width // len(tile))))[:, :width]
    if deposit.ndim == 3:
        tooth = tooth[..., None]
    return np.maximum(deposit + tooth * deposit / (1 + 0.9 * deposit), 0)


@functools.lru_cache(maxsize=4)
def _tooth(side: int) -> np.ndarray:
    """The paper's height, of mean 0, resampled so that every size shows the same sheet."""
    white = np.pad(np.random.default_rng(0).standard_normal((_TILE, _TILE), np.float32), 16, "wrap")
    relief = cv2.GaussianBlur(white, (0, 0), 0.75) + 0.9 * cv2.GaussianBlur(white, (0, 0), 1.9)
    height = np.tanh(0.9 * standardised(relief[16:-16, 16:-16]))
    method = cv2.INTER_AREA if side < _TILE else cv2.INTER_CUBIC
    return cv2.resize(height - height.mean(), (side, side), interpolation=method)
