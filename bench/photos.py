"""Hard photos: finding faces, close-ups, groups, and dim or faded copies."""

import csv
import itertools
import statistics
from pathlib import Path

import cv2
import numpy as np

from bench.harness import data, median_seconds, report
from facesketch import NoFaceError, Sketcher
from facesketch.face.detection import find_faces, largest_face
from facesketch.face.landmarks import Face
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.geometry import Pyramid, bounds, size_of
from facesketch.options import DrawOptions

_BROWS = [105, 334]  # of the mesh
_DRAWN = 0.02  # the least mean ink over a face that was drawn
_TILE = 500


def run() -> None:
    sketcher, portraits = Sketcher(), images.find_pictures(data() / "portraits")
    annotated(sketcher)
    single(sketcher, [*portraits, *images.find_pictures(data() / "headshots")])
    close_ups(sketcher, portraits)
    two_by_two(sketcher, portraits)
    exposure(sketcher, portraits)
    photo = images.read_photo(portraits[0])
    report(
        "finding, evening, masking and framing one sitter, ms",
        1000 * median_seconds(lambda: Portrait.of(photo, DrawOptions())),
    )


def ink(sketcher: Sketcher, portrait: Portrait) -> Grey:
    return 1 - images.read_grey(sketcher.sketch_portrait(portrait).image())


def is_drawn(face: Face, portrait: Portrait, drawing: Grey) -> bool:
    return bool(drawing[face.oval(portrait.grid) > 0.5].mean() > _DRAWN)


def draws(sketcher: Sketcher, photo: Rgb, options: DrawOptions) -> bool:
    try:
        portrait = Portrait.of(photo, options)
    except NoFaceError:
        return False
    return is_drawn(largest_face(portrait.faces), portrait, ink(sketcher, portrait))


def annotated(sketcher: Sketcher) -> None:
    with (data() / "hard/faces.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    drawn = 0
    for name, boxes in itertools.groupby(rows, key=lambda row: row[0]):
        portrait = Portrait.of(images.read_photo(data() / "hard" / name), DrawOptions(face="all"))
        drawing = ink(sketcher, portrait)
        centres = np.array([face.centre for face in portrait.faces if is_drawn(face, portrait, drawing)])
        for box in np.array([row[1:] for row in boxes], int):
            drawn += ((centres > box[:2]) & (centres < box[:2] + box[2:])).all(axis=1).any()
    report("annotated faces in groups, found and drawn", drawn, at_least=len(rows))
    report(
        "faces in dog.jpg", len(find_faces(Pyramid(images.read_photo(data() / "hard/dog.jpg")))), at_most=0
    )


def single(sketcher: Sketcher, paths: list[Path]) -> None:
    drawn = sum(draws(sketcher, images.read_photo(path), DrawOptions()) for path in paths)
    report("portraits and headshots, found and drawn", drawn, at_least=len(paths))


def close_ups(sketcher: Sketcher, paths: list[Path]) -> None:
    drawn = 0
    for photo in map(images.read_photo, paths):
        points = largest_face(find_faces(Pyramid(photo), 1)).landmarks
        left, top, right, bottom = bounds(points[points[:, 1] >= points[_BROWS, 1].min()], size_of(photo))
        drawn += draws(sketcher, photo[top:bottom, left:right].copy(), DrawOptions(frame="photo"))
    report("eyebrow-to-chin crops, drawn", drawn, at_least=len(paths))


def two_by_two(sketcher: Sketcher, paths: list[Path]) -> None:
    """Each person's ink in a pasted group, against that of each portrait drawn alone."""
    kept, taken = [], []
    corners = [(x, y) for y in (0, _TILE) for x in (0, _TILE)]
    for four in itertools.batched(paths[: len(paths) // 4 * 4], 4, strict=True):
        tiles = [
            cv2.resize(images.read_photo(path), (_TILE, _TILE), interpolation=cv2.INTER_AREA) for path in four
        ]
        alone = [ink(sketcher, Portrait.of(tile, DrawOptions(frame="photo"))).sum() for tile in tiles]
        group = Pyramid(np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])]))
        faces = find_faces(group)
        for own, corner in enumerate(corners):
            inside = [face for face in faces if (face.centre // _TILE * _TILE == corner).all()]
            sums = np.zeros(4)
            if inside:
                options = DrawOptions(frame="photo", face=str(faces.index(largest_face(inside)) + 1))
                drawing = ink(sketcher, Portrait.framed(group, faces, options))
                sums = np.array([drawing[y : y + _TILE, x : x + _TILE].sum() for x, y in corners])
            kept.append(sums[own] / alone[own])
            taken.append(np.delete(sums / alone, own).max())
    met = sum(own >= 0.9 and other <= 0.05 for own, other in zip(kept, taken, strict=True))
    report("two by two: people who keep 90% and take at most 5%", met, at_least=len(kept))
    report("two by two: least share of own ink kept", min(kept), at_least=0.9)
    report("two by two: most of a neighbour's ink taken", max(taken), at_most=0.05)


def exposure(sketcher: Sketcher, paths: list[Path]) -> None:
    def coarse(photo: np.ndarray) -> Grey:
        drawing = ink(sketcher, Portrait.of(photo.round().astype(np.uint8), DrawOptions()))
        return cv2.resize(drawing, (40, 50), interpolation=cv2.INTER_AREA)

    dim, faded = [], []
    for photo in map(images.read_photo, paths):
        clean = coarse(photo)
        for differences, copy in (dim, photo * 0.3), (faded, 120 + photo * (90 / 255)):
            differences.append(float(np.abs(coarse(copy) - clean).sum() / clean.sum()))
    for name, differences, target in ("dim", dim, 0.15), ("faded", faded, 0.2):
        report(f"the {name} copy's difference in ink, median", statistics.median(differences))
        report(f"the {name} copy's difference in ink, worst", max(differences), at_most=target)
