"""Turns a face's appearance, with its hair, pose and collar, into bits that a photo and its sketch share."""

import functools
import hashlib
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import safetensors.numpy

from facesketch.imaging import images
from facesketch.imaging.arrays import Grey, Points
from facesketch.imaging.geometry import Grid, Pyramid, shift
from facesketch.nets import models
lazy from facesketch.nets import dino

FILE = Path(__file__).with_name("matcher.safetensors")
_VERSION = 1  # raise it with any change to the code that changes descriptors

_VIEW = (182, 224)  # 13×16 patches of the canvas, from the hair to the collar
_CANVAS_TO_VIEW = shift(-9, -22)
_SKIN = np.s_[88:168, 56:126]
_BLOCK = 7  # later blocks know more of what a thing is, and less of its shape
_CHANNELS = 256
_PLACE_WHITENING = 0.375  # a power of the variances: 0 is none and 0.5 is full
DESCRIPTOR_BYTES = 13 * 16 * _CHANNELS // 8


class Side(IntEnum):
    PHOTO = 0
    SKETCH = 1


def head_view(picture: Pyramid, landmarks: Points, shape: Points) -> Grey:
    """The head in grey, with the skin at one brightness.

    It is stretched so that its landmarks best fit the mean `shape`, which undoes much of an artist's
    exaggeration.
    """
    fit = np.linalg.lstsq(np.column_stack([shape, np.ones(len(shape))]), landmarks)[0]
    to_canvas = np.linalg.inv(np.vstack([fit.T, [0, 0, 1]]))
    grey = images.to_grey(picture.view(Grid(_VIEW, _CANVAS_TO_VIEW @ to_canvas)))
    return np.tanh(0.9 * grey / (np.median(grey[_SKIN]) + 0.01))


def view_tokens(view: Grey) -> np.ndarray:
    """Places × channels, standardised at each place."""
    tokens = dino.patch_tokens(view, _BLOCK)
    return (tokens - tokens.mean(axis=1, keepdims=True)) / tokens.std(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Matcher:
    """Means and covariances over many people. Nothing in it belongs to one of them."""

    shape: Points  # the mean landmarks, on the canvas
    channels: np.ndarray  # whitens a token, and keeps its main components
    means: np.ndarray  # of the whitened tokens, by side and place
    places: np.ndarray  # takes out what places have in common, such as the artist's stroke

    @classmethod
    def learn(cls, shape: Points, tokens: np.ndarray) -> Matcher:
        """`tokens` is people × sides × places × channels."""
        means = tokens.mean(axis=0)
        centred = tokens - means
        variances, axes = _principal(centred.reshape(-1, centred.shape[-1]))
        channels = axes[:, :_CHANNELS] / np.sqrt(variances[:_CHANNELS])
        count = centred.shape[2]
        variances, axes = _principal((centred @ channels).swapaxes(2, 3).reshape(-1, count))
        places = (axes * variances**-_PLACE_WHITENING) @ axes.T @ (np.eye(count) - 1 / count)
        return cls(*(part.astype(np.float32) for part in (shape, channels, means @ channels, places)))

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({key: part.astype(np.float16, "C") for key, part in vars(self).items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> Matcher:
        return cls(**{key: part.astype(np.float32) for key, part in safetensors.numpy.load(content).items()})

    def bits(self, tokens: np.ndarray, side: Side) -> bytes:
        return np.packbits(self.places @ (tokens @ self.channels - self.means[side]) > 0).tobytes()

    def describe(self, picture: Pyramid, landmarks: Points, side: Side) -> bytes:
        return self.bits(view_tokens(head_view(picture, landmarks, self.shape)), side)


def _principal(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances and axes of centred rows, largest first."""
    variances, axes = np.linalg.eigh(samples.T @ samples / len(samples))
    return variances[::-1], axes[:, ::-1]


@functools.cache
def built_in() -> Matcher:
    return Matcher.from_bytes(FILE.read_bytes())


@functools.cache
def name() -> str:
    """Names all that decides a descriptor. Only descriptors of one name may be compared."""
    sources = models.DINOV2, models.FACE_DETECTOR, models.FACE_LANDMARKS
    digest = hashlib.sha256(FILE.read_bytes() + repr([model.sha256 for model in sources]).encode())
    return f"dinov2-bits-{_VERSION}-{digest.hexdigest()[:16]}"


def similarities(query: bytes, descriptors: bytes) -> np.ndarray:
    """With each of some joined descriptors: 1 when all bits agree, and near 0 between strangers."""
    words = np.frombuffer(query, np.uint64)
    differing = np.bitwise_count(np.frombuffer(descriptors, np.uint64).reshape(-1, len(words)) ^ words)
    return 1 - differing.sum(axis=1, dtype=np.uint16) / (4 * len(query))
