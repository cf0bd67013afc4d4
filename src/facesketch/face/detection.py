"""Finds every face in a picture: detectors propose over ever smaller tiles, and other models confirm."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from facesketch.face.detectors import FAR, NEAR, Detection, Detector
from facesketch.face.exposure import Exposure
from facesketch.face.landmarks import Face, fit_face
from facesketch.face.pose import fit_pose
from facesketch.face.selfie import head_view, segment
from facesketch.imaging.arrays import Size
from facesketch.imaging.geometry import Pyramid, zooming

SMALLEST = 0.1  # of the largest face's size
_SMALLEST_TILE = 300  # pixels; it shows faces down to about 15
_MOST_TILES = 200  # in one level, which bounds the time for a picture with no face
_OVERLAP = 0.15
_SHRINK = 0.55  # from one level's tiles to the next
_TURNED_LEVELS = 3
_LEAST_SCORE, _GOOD_SCORE = 0.0, 1.0  # logits of a detector
_LEAST_MESH, _CERTAIN_MESH = -4.0, 16.0  # a face read upside down can seem clear, but not certain
_MOST_ASTRAY = 0.8  # eye distances between a faint face's eyes and the pose model's
_AGREE = 0.2  # eye distances between two fits
_HUMAN_MESH = 9.0  # dogs and cats have scored under 5
_FILLS_THE_FRAME = 0.6  # makes up for the hair and the neck, which the detectors miss
_LEAST_EVIDENCE, _FAINT_EVIDENCE, _CLEAR_EVIDENCE = 1.3, 2.5, 4.5


class _Find(NamedTuple):
    face: Face
    evidence: float  # the sum of both detectors' logits and an eighth of the mesh's
    turned: bool
    fits: int = 1

    @property
    def faint(self) -> bool:
        return self.evidence < _FAINT_EVIDENCE

    @property
    def clear(self) -> bool:
        return self.evidence > _CLEAR_EVIDENCE

    @property
    def certain(self) -> bool:
        return self.clear and self.face.confidence > _CERTAIN_MESH


def find_faces(photo: Pyramid, smallest: float = SMALLEST) -> list[Face]:
    """The faces from left to right, at least down to `smallest` times the largest one's size.

    A picture that lies on its side or upside down is searched turned.
    """
    photo = Exposure(photo).levelled
    finds: list[_Find] = []
    for level, (detector, side) in enumerate(_levels(photo.size)):
        for turn in range(4):
            lying = {find.face.quarters for find in finds if find.certain}  # the others will lie the same way
            undecided = level < _TURNED_LEVELS and not any(find.clear for find in finds)
            if turn and not (turn in lying if lying else undecided):
                continue
            for centre in _tiles(photo.size, side):
                finds = _search(photo, detector, centre, side, turn, finds)
        # A face that fills the frame needs room around it.
        if not level and not any(find.clear for find in finds):
            finds = _search(photo, NEAR, np.divide(photo.size, 2), 1.8 * side, 0, finds)
        largest = max((find.face.eye_distance for find in finds if find.clear or level), default=0)
        if side / detector.reach < smallest * largest:
            break
    if any(find.certain and find.turned for find in finds):  # the picture is turned, so those were misread
        finds = [find for find in finds if find.certain or find.turned]
    return sorted((find.face for find in finds), key=lambda face: face.centre[0])


def largest_face(faces: list[Face]) -> Face:
    return max(faces, key=lambda face: face.eye_distance)


def _levels(size: Size) -> Iterator[tuple[Detector, float]]:
    """Each detector with the side of its tiles."""
    side = float(max(size))
    yield NEAR, side
    yield FAR, side
    while (side := side * _SHRINK) > _SMALLEST_TILE * _SHRINK and len(_tiles(size, side)) <= _MOST_TILES:
        yield FAR, side


def _tiles(size: Size, side: float) -> list[np.ndarray]:
    """The centres of overlapping squares that cover the picture."""
    xs, ys = (
        np.linspace(side / 2, length - side / 2, 1 + int(np.ceil((length - side) / (side * (1 - _OVERLAP)))))
        if length > side
        else [length / 2]
        for length in size
    )
    return [np.array([x, y]) - 0.5 for y in ys for x in xs]


def _search(
    photo: Pyramid, detector: Detector, centre: np.ndarray, side: float, turn: int, finds: list[_Find]
) -> list[_Find]:
    """`finds` with what one tile adds."""
    quarter = np.array([[0.0, -1, detector.side - 1], [1, 0, 0], [0, 0, 1]])
    to_input = np.linalg.matrix_power(quarter, turn) @ zooming(centre, side, detector.side)
    for detection in detector.detect(photo, to_input, _GOOD_SCORE if turn else _LEAST_SCORE):
        settled = (find.face for find in finds if (find.certain if turn else find.clear))
        if any(_covers(face, detection.nose) for face in settled):
            continue
        if not (new := _confirmed(photo, detector, detection, turn > 0)):
            continue
        same = [
            old for old in finds if _covers(old.face, new.face.centre) or _covers(new.face, old.face.centre)
        ]
        finds = [old for old in finds if old not in same] + [reduce(_merged, same, new)]
    return finds


def _merged(one: _Find, other: _Find) -> _Find:
    """The better of two finds of one face, or the mean of two doubtful ones, whose fits scatter."""
    better = max((one, other), key=lambda find: find.evidence)
    apart = np.linalg.norm(one.face.landmarks - other.face.landmarks, axis=1).mean()
    if apart > _AGREE * better.face.eye_distance or better.clear:
        return better
    mesh = np.average([one.face.mesh, other.face.mesh], axis=0, weights=[one.fits, other.fits])
    face = Face(mesh, better.face.confidence)
    return _Find(face, better.evidence, one.turned and other.turned, one.fits + other.fits)


def _confirmed(photo: Pyramid, detector: Detector, detection: Detection, turned: bool) -> _Find | None:
    if detector is FAR or detection.score < _GOOD_SCORE:
        detection = NEAR.look_closely(photo, detection.to_canvas)
    if detection.score < _LEAST_SCORE:
        return None
    face = fit_face(photo, detection.to_canvas)
    if face.confidence < _LEAST_MESH:
        return None
    find = _Find(face, 2 * detection.score + face.confidence / 8, turned)
    if not find.certain:  # a plain portrait is spared the second detector
        near, far = (each.look_closely(photo, face.to_canvas).score for each in (NEAR, FAR))
        find = find._replace(evidence=min(near, detection.score) + far + face.confidence / 8)
    if face.eye_distance > max(photo.size) / 3:
        find = find._replace(evidence=find.evidence + _FILLS_THE_FRAME)
    if find.evidence < _LEAST_EVIDENCE:
        return None
    if find.clear or face.confidence > _HUMAN_MESH:
        return find
    if not _on_a_person(photo, face):
        return None
    # A hand is on a person too, but not where their head is.
    return None if find.faint and fit_pose(photo, face, []).astray > _MOST_ASTRAY else find


def _on_a_person(photo: Pyramid, face: Face) -> bool:
    """A dog or a pattern can score as well as a half-hidden face, so the segmenter is asked too."""
    view = head_view(face.to_canvas)
    oval = face.oval(view) * photo.on(view, feather=1)
    return bool((segment(photo.view(view, fill=0)) * oval).sum() > 0.7 * oval.sum())


def _covers(face: Face, point: np.ndarray) -> bool:
    return bool(np.linalg.norm(point - face.centre) < 1.1 * face.eye_distance)
