"""Turns a face, photographed or sketched, into an embedding that holds across photos of one person.

Photos go through dlib's network as it is. Sketches go through a copy that was tuned to give a sketch the
activations of its photo.
"""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
lazy import torch

from facesketch.errors import ModelError
from facesketch.imaging.arrays import Points, Rgb
from facesketch.imaging.geometry import Grid, Pyramid
lazy from facesketch.nets import dlib

FILE = Path(__file__).with_name("identity.safetensors")
_VERSION = 1  # raise it with any change to the code that changes embeddings
WITHOUT = "Without the matcher of identity, a search seldom finds any photo but the one that the artist drew"

# The corners of the eyes, the foot of the nose and the corners of the mouth, and where dlib wants them.
_ANCHORS = [33, 133, 362, 263, 2, 61, 291]
_ANCHOR_PLACES = np.array(
    [37.5 + 46j, 59 + 47.5j, 90 + 47.5j, 111.5 + 46j, 74.5 + 87.5j, 51 + 102.5j, 98 + 102.5j]
)
_CROP = 150
_SKETCH_ZOOMS = 0.94, 1, 1.06
_MIDDLE_BLOCK = 9  # it still knows the shapes of the face's parts, which the last layer sums up
LAST, MIDDLE = np.s_[..., :128], np.s_[..., 128:]
MIDDLE_AXES = 256
_LEVELS = 300  # a stored byte is this many times its number
EMBEDDING_BYTES = 128 + MIDDLE_AXES


def crop(picture: Pyramid, landmarks: Points, zoom: float = 1, margin: int = 0) -> Rgb:
    """The face as dlib's network wants it."""
    middle = (_CROP - 1) / 2 * (1 + 1j)
    wanted = (_ANCHOR_PLACES - middle) * zoom + middle + margin * (1 + 1j)
    turn, move = np.polyfit(landmarks[_ANCHORS] @ [1, 1j], wanted, 1)
    to_crop = np.array([[turn.real, -turn.imag, move.real], [turn.imag, turn.real, move.imag], [0, 0, 1]])
    return picture.view(Grid((_CROP + 2 * margin,) * 2, to_crop))


def whitened_paper(sketch: Rgb) -> np.ndarray:
    """In grey, from 0 to 255."""
    grey = sketch.mean(axis=2, dtype=np.float32)
    return np.minimum(grey * (255 / max(float(np.quantile(grey, 0.95)), 1)), 255)


def outlined(photo: np.ndarray, width: float = 4, lines: float = 3, shading: float = 0.2) -> np.ndarray:
    """A crop as a plain pencil filter draws it. It has lost much of what a sketch loses."""
    grey = photo.mean(axis=2, dtype=np.float32) + 5
    skin = np.median(grey[57:97, 42:107])
    detail = np.minimum(grey / cv2.GaussianBlur(grey, (0, 0), width), 1)
    return 255 * detail**lines * np.minimum(grey / skin, 1) ** shading


def batch(crops: list[np.ndarray]) -> torch.Tensor:
    """From crops in colour or in grey."""
    return (
        torch.from_numpy(np.array(crops, np.float32)).view(len(crops), _CROP, _CROP, -1).permute(0, 3, 1, 2)
    )


def features(crops: list[np.ndarray], weights: dlib.Weights) -> np.ndarray:
    """The last layer and the middle one, joined. Each is a mean over the crops and their mirror images."""
    faces = batch(crops)
    with torch.inference_mode():
        found = dlib.activations(torch.cat([faces, faces.flip(3)]), weights)
        middle = torch.nn.functional.avg_pool2d(found[_MIDDLE_BLOCK], 2).flatten(1)
        return torch.cat([found[-1], middle], dim=1).mean(dim=0).numpy()


def tuned(changes: dict[str, np.ndarray]) -> dlib.Weights:
    return {key: part + torch.as_tensor(changes.get(key, 0)) for key, part in dlib.weights().items()}


@dataclass(frozen=True, eq=False)
class IdentityMatcher:
    changes: dict[str, np.ndarray]  # added to dlib's weights, for sketches
    means: np.ndarray  # of the features of photos, outlined photos and sketches
    last: np.ndarray  # partly whitens the last layer
    middle: np.ndarray  # takes pose and light out of the middle layer, and keeps its main components

    def to_bytes(self) -> bytes:
        parts = self.changes | {"means": self.means, "last": self.last, "middle": self.middle}
        return safetensors.numpy.save({key: part.astype(np.float16, "C") for key, part in parts.items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> IdentityMatcher:
        parts = {key: part.astype(np.float32) for key, part in safetensors.numpy.load(content).items()}
        means, last, middle = map(parts.pop, ("means", "last", "middle"))
        return cls(parts, means, last, middle)

    @functools.cached_property
    def _tuned(self) -> dlib.Weights:
        return tuned(self.changes)

    def of_photo(self, picture: Pyramid, landmarks: Points) -> bytes:
        face = crop(picture, landmarks)
        return self.stored(features([face], dlib.weights()), features([outlined(face)], self._tuned))

    def of_sketch(self, picture: Pyramid, landmarks: Points) -> np.ndarray:
        crops = [whitened_paper(crop(picture, landmarks, zoom)) for zoom in _SKETCH_ZOOMS]
        return self.query(features(crops, self._tuned))

    def stored(self, photo: np.ndarray, outline: np.ndarray) -> bytes:
        (last, middle), (outline_last, _) = self._parts(photo, 0), self._parts(outline, 1)
        joined = np.concatenate([(last + outline_last) / 2, middle])
        return np.clip(np.round(joined * _LEVELS), -127, 127).astype(np.int8).tobytes()

    def query(self, sketch: np.ndarray) -> np.ndarray:
        return np.concatenate(self._parts(sketch, 2)) / 2

    def _parts(self, found: np.ndarray, kind: int) -> tuple[np.ndarray, np.ndarray]:
        centred = found - self.means[kind]
        last, middle = centred[LAST] @ self.last, centred[MIDDLE] @ self.middle
        return last / np.linalg.norm(last), middle / np.linalg.norm(middle)


def similarities(query: np.ndarray, embeddings: bytes) -> np.ndarray:
    """With each of some joined embeddings: a mean of cosines, near 0 between strangers."""
    stored = np.frombuffer(embeddings, np.int8).reshape(-1, EMBEDDING_BYTES)
    return (
        np.einsum("ij,j->i", stored.astype(np.float32), query) / _LEVELS
    )  # BLAS rounds equal rows unequally


@functools.cache
def built_in() -> IdentityMatcher:
    return IdentityMatcher.from_bytes(FILE.read_bytes())


@functools.cache
def name() -> str:
    """Only embeddings of one name may be compared."""
    return f"dlib-tuned-{_VERSION}-{hashlib.sha256(FILE.read_bytes()).hexdigest()[:16]}"


@functools.cache
def lack() -> str | None:
    """What to tell the user if dlib's network cannot be had. A process tries to fetch it once."""
    try:
        dlib.weights()
    except ModelError as error:
        return (
            f"{WITHOUT}: {error}. It is also at dlib.net/files, to be unpacked into that folder. "
            "Galleries then gain it with no new indexing."
        )
    return None
