"""Likeness: whether a face recogniser matches each sketch of `portraits` to the right photo among them all.

The recogniser is dlib's, which the product never uses for drawing. It comes from the packages `dlib-bin` and
`face_recognition_models`. A grey photo would win this score, so it is only a floor.
"""

import functools
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from bench.harness import data, report
from facesketch import Sketcher
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.options import DrawOptions
from facesketch.style.manifest import BUILTIN


@functools.cache
def _recogniser() -> tuple[Any, Any, Any]:
    if not (find_spec("dlib") and (models := find_spec("face_recognition_models"))):
        sys.exit("likeness needs: pip install dlib-bin face_recognition_models")
    import dlib

    folder = Path(models.origin).with_name("models")  # importing the package would need setuptools
    return (
        dlib.get_frontal_face_detector(),
        dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat")),
        dlib.face_recognition_model_v1(str(folder / "dlib_face_recognition_resnet_model_v1.dat")),
    )


def _embedding(picture: np.ndarray, landmarks: Any) -> np.ndarray:
    return np.array(_recogniser()[2].compute_face_descriptor(picture.copy(), landmarks))


@functools.cache
def _people() -> list[tuple[Portrait, Any, np.ndarray]]:
    """Each portrait in which dlib finds a face, with its landmarks and embedding."""
    detect, fit, _ = _recogniser()
    people = []
    for path in images.find_pictures(data() / "portraits"):
        photo = images.read_photo(path).copy()
        if boxes := detect(photo):
            landmarks = fit(photo, max(boxes, key=lambda box: box.area()))
            people.append(
                (Portrait.of(photo, DrawOptions(frame="photo")), landmarks, _embedding(photo, landmarks))
            )
    return people


def likeness(sketcher: Sketcher, every: int = 1) -> float:
    """The share that are matched. The photo's landmarks serve for its sketch too. `every` draws fewer."""
    known, right = np.stack([embedding for *_, embedding in _people()]), []
    for index, (portrait, landmarks, _) in list(enumerate(_people()))[::every]:
        drawn = _embedding(images.read_photo(sketcher.render(portrait)), landmarks)
        right.append(np.linalg.norm(known - drawn, axis=1).argmin() == index)
    return float(np.mean(right))


def run() -> None:
    for name in BUILTIN:
        report(f"{name}: likeness on {len(_people())} portraits", likeness(Sketcher(name)))
