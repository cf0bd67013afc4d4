"""The lids and the iris of each eye, from MediaPipe's iris model."""

from typing import NamedTuple

import numpy as np

from facesketch.face.landmarks import Face
from facesketch.imaging.arrays import Points
from facesketch.imaging.geometry import Grid, Pyramid, apply, similarity
from facesketch.nets import models, tflite

_INPUT = 64
_CORNERS = [33, 133], [362, 263]  # of the mesh, from left to right in the picture
_CORNERS_IN_INPUT = (_INPUT - 1) / 2 + np.array([[-1, 0], [1, 0]]) * _INPUT / 2.3 / 2
_MIRROR = np.array([[-1.0, 0, _INPUT - 1], [0, 1, 0], [0, 0, 1]])
_LOWER_LID, _UPPER_LID = list(range(9)), [0, *range(9, 16), 8]
_HIDDEN_YAW = 50  # degrees


class Eye(NamedTuple):
    """In the photo's pixels. Each lid has 9 points, from the outer corner to the inner."""

    upper_lid: Points
    lower_lid: Points
    centre: np.ndarray  # of the iris
    radius: float

    @property
    def openness(self) -> float:
        """Its height over its width: about 0.33 when open, and under 0.15 when shut."""
        height = np.linalg.norm(self.upper_lid - self.lower_lid, axis=1).max()
        return float(height / np.linalg.norm(self.upper_lid[0] - self.upper_lid[-1]))


def fit_eyes(photo: Pyramid, face: Face) -> list[Eye]:
    """From left to right in the picture. In profile, the far one is left out."""
    eyes = []
    for right, corners in enumerate(_CORNERS):
        if (face.yaw if right else -face.yaw) > _HIDDEN_YAW:
            continue
        to_input = similarity(face.landmarks[corners], _CORNERS_IN_INPUT)
        if right:  # the model knows one eye
            to_input = _MIRROR @ to_input
        crop = photo.view(Grid((_INPUT, _INPUT), to_input)).astype(np.float32) / 255
        lids, iris = (
            apply(np.linalg.inv(to_input), output.reshape(-1, 3)[:, :2] - 0.5)
            for output in tflite.run(models.IRIS_LANDMARKS, crop)
        )
        radius = float(np.linalg.norm(iris[1:] - iris[0], axis=1).mean())
        eyes.append(Eye(lids[_UPPER_LID], lids[_LOWER_LID], iris[0], radius))
    return eyes
