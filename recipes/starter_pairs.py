"""Pairs of people who do not exist, so that `pencil` can ship exemplars without anyone's picture.

`python -m recipes.starter_pairs` makes them again, and keeps the style's weights.
"""

import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from facesketch import Sketcher, Style
from facesketch.face.portrait import Sitter
from facesketch.imaging import images
from facesketch.imaging.arrays import Points, Rgb
from facesketch.imaging.geometry import CANVAS, Pyramid, blur, coordinates
from facesketch.style.manifest import BUILTIN_FOLDER
from facesketch.style.pair import Pair

COUNT, PEOPLE = 48, 6


def starter_pairs(style: Style) -> list[Pair]:
    """Each photo is the landmark-warped average of six people with similar hair, drawn by `guided`."""
    photos = [pair.canvas_photo for pair in style.pairs if not _has_black_corner(pair.canvas_photo)]
    landmarks = [_landmarks(photo) for photo in photos]
    # With all of the artist's roughness and distortion, since a drawing from these pairs takes a share again.
    sketcher, pairs = Sketcher(style, "guided", {"strokes": 1, "freehand": 1}), []
    for number, group in enumerate(_groups(photos), 1):
        shape = np.mean([landmarks[index] for index in group], axis=0)
        average = np.mean([_warped(photos[index], landmarks[index], shape) for index in group], axis=0)
        photo = (average + 0.8 * (average - blur(average, 1.5))).clip(0, 255).round().astype(np.uint8)
        sketch = images.read_grey(sketcher.draw(photo, aligned=True))
        pairs.append(Pair.of(f"average-{number:02}", photo, sketch, aligned=True))
    return pairs


def _has_black_corner(photo: Rgb) -> bool:
    """Rotation left these in some aligned photos."""
    return bool((photo[[0, 0, -1, -1], [0, -1, 0, -1]].max(axis=1) < 8).any())


def _landmarks(photo: Rgb) -> Points:
    """The face's mesh, and where rays from between the eyes leave the hair."""
    sitter = Sitter(Pyramid(photo), np.eye(3), aligned=True)
    angles = np.radians(np.linspace(155, 385, 200))
    directions, centre = np.column_stack([np.cos(angles), np.sin(angles)]), np.array([100, 125])
    rays = (centre + directions[:, None] * np.arange(125)[:, None]).astype(np.float32)
    lengths = cv2.remap(sitter.mask.on(sitter.canvas), rays, None, cv2.INTER_LINEAR).sum(axis=1)
    return np.vstack([sitter.face.landmarks, centre + directions * lengths[:, None]])


def _groups(photos: list[Rgb]) -> list[frozenset[int]]:
    """Each next group gathers around the person least like those that groups have gathered around."""
    outlines = np.array([blur(images.to_grey(photo), 4)[::4, ::4].ravel() for photo in photos])
    distances = np.linalg.norm(outlines[:, None] - outlines, axis=2)
    groups: dict[frozenset[int], None] = {}
    remoteness = distances[0].copy()
    for _ in photos:
        centre = remoteness.argmax()
        groups[frozenset(distances[centre].argsort()[:PEOPLE].tolist())] = None
        remoteness = np.minimum(remoteness, distances[centre])
    return list(groups)[:COUNT]


def _warped(photo: Rgb, own: Points, wanted: Points) -> Rgb:
    """Each pixel moves as the landmarks near it do."""
    field = np.zeros((*CANVAS[::-1], 3), np.float32)
    x, y = np.round(wanted).astype(int).clip(0, np.subtract(CANVAS, 1)).T
    np.add.at(field, (y, x), np.column_stack([own - wanted, np.ones(len(own))]))
    field = blur(field, 3) + 0.05 * blur(field, 14)
    moves = field[..., :2] / (field[..., 2:] + 2e-5)
    places = cv2.merge(coordinates(np.eye(3), CANVAS)) + moves
    return cv2.remap(photo, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def main() -> None:
    train, pencil = Path(os.environ["FACESKETCH_DATA"], "cuhk/train"), Style.load("pencil")
    real = Style.from_folders(train / "photos", train / "sketches", aligned=True)
    pairs = starter_pairs(replace(real, weights=pencil.weights))
    replace(pencil, pairs=pairs).save(BUILTIN_FOLDER / "pencil.style")


if __name__ == "__main__":
    main()
