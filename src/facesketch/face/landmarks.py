"""A face: its 468 mesh points, and from them its place on the canvas."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.imaging.arrays import Mask, Points, Transform
from facesketch.imaging.geometry import (
    CANVAS_EYES,
    EYE_DISTANCE,
    Grid,
    Pyramid,
    apply,
    coordinates,
    scale_of,
    shift,
    similarity,
)
from facesketch.nets import models, tflite

_INPUT = 192
_SETTLED = np.radians(3)  # a fit that still turns this far from its crop gets another pass
_LEFT_EYE = [33, 133, 159, 145, 158, 153]  # left as seen in the picture
_RIGHT_EYE = [263, 362, 386, 374, 385, 380]
_FOREHEAD, _CHIN = 10, 152
_EARS = [234, 454]
_PROFILE_HEIGHT = 2.7  # of a face, in eye distances
_MOST_LEAN = np.radians(65)
_LONGEST_EDGE = 26  # of the mesh's triangles, in canvas pixels
_CANVAS_LIDS = CANVAS_EYES + np.array([0, 0.9])  # where the mesh puts the eyes of aligned training photos

# The mesh model wants the face upright and about two thirds as wide as its input.
_CANVAS_TO_INPUT = similarity(CANVAS_EYES, np.array([[70.0, 76.0], [122.0, 76.0]]))


@dataclass(frozen=True, eq=False)
class Face:
    mesh: np.ndarray  # 468×3: x, y and depth, in the photo's pixels
    confidence: float  # a logit

    @property
    def landmarks(self) -> Points:
        return self.mesh[:, :2]

    @cached_property
    def centre(self) -> np.ndarray:
        return self.landmarks.mean(axis=0)

    @property
    def head_centre(self) -> np.ndarray:
        """Midway between the ears, which is behind the face when the head is turned."""
        return self.landmarks[_EARS].mean(axis=0)

    @cached_property
    def _eyes(self) -> np.ndarray:
        return np.stack([self.mesh[_LEFT_EYE].mean(axis=0), self.mesh[_RIGHT_EYE].mean(axis=0)])

    @property
    def eyes(self) -> Points:
        return self._eyes[:, :2]

    @cached_property
    def yaw(self) -> float:
        """How far the head is turned, in degrees."""
        across = self._eyes[1] - self._eyes[0]
        return float(np.degrees(np.arcsin(across[2] / np.linalg.norm(across))))

    @cached_property
    def to_canvas(self) -> Transform:
        """Puts the eyes on the canvas's. A turned head keeps the size and tilt that it has in depth."""
        across = self._eyes[1] - self._eyes[0]
        down = self.landmarks[_CHIN] - self.landmarks[_FOREHEAD]
        turned = np.sin(np.radians(self.yaw)) ** 2
        level = across[:2] + turned * np.array([down[1], -down[0]])
        # In profile the mesh guesses the far eye too near, so the face's height takes over.
        distance = (1 - turned) * np.linalg.norm(across) + turned * np.linalg.norm(down) / _PROFILE_HEIGHT
        half = level / np.linalg.norm(level) * distance / 2
        middle = self.eyes.mean(axis=0)
        return similarity(np.stack([middle - half, middle + half]), _CANVAS_LIDS)

    @cached_property
    def eye_distance(self) -> float:
        return EYE_DISTANCE / scale_of(self.to_canvas)

    @property
    def quarters(self) -> int:
        """How many quarter turns set the face most nearly upright."""
        cosine, sine = self.to_canvas[:2, 0]
        return round(np.arctan2(sine, cosine) / (np.pi / 2)) % 4

    @cached_property
    def quarter_turn(self) -> Transform:
        """Sets upright a photo that lies on its side or upside down, but not one whose sitter only leans."""
        cosine, sine = self.to_canvas[:2, 0]
        leans = abs(np.arctan2(sine, cosine)) < _MOST_LEAN
        return np.linalg.matrix_power(
            np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]), 0 if leans else self.quarters
        )

    def distance(self, grid: Grid) -> np.ndarray:
        """Of each pixel from the middle of the skull, in eye distances."""
        back, up = self.head_centre - self.centre, self.landmarks[_FOREHEAD] - self.landmarks[_CHIN]
        middle = self.head_centre + 0.4 * back + 0.12 * up
        x, y = coordinates(shift(*-middle) @ np.linalg.inv(grid.from_photo), grid.size)
        return cv2.magnitude(x, y) / np.float32(self.eye_distance)

    def places(self, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        """How far each pixel is beside and below the point between the ears, in eye distances."""
        upright = self.quarter_turn @ shift(*-self.head_centre) @ np.linalg.inv(grid.from_photo)
        return coordinates(upright / self.eye_distance, grid.size)

    @cached_property
    def _outline(self) -> Points:
        """Around the mesh's triangles. Unlike the hull, it follows a profile in under the nose."""
        points = 4 * apply(self.to_canvas, self.landmarks).clip(0, 250).astype(np.float32)
        division = cv2.Subdiv2D((0, 0, 1001, 1001))
        division.insert(points.tolist())
        triangles = np.reshape(division.getTriangleList(), (-1, 3, 2))
        longest = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2).max(axis=1)
        drawn = np.zeros((500, 500), np.uint8)
        for triangle in (triangles[longest < 4 * _LONGEST_EDGE] / 2).round().astype(np.int32):
            cv2.fillConvexPoly(drawn, triangle, 1)
        outlines = cv2.findContours(drawn, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        if not outlines:
            return cv2.convexHull(self.landmarks.astype(np.float32))[:, 0]
        return apply(np.linalg.inv(self.to_canvas), max(outlines, key=cv2.contourArea)[:, 0] / 2)

    def silhouette(self, grid: Grid) -> Mask:
        """What the mesh covers."""
        return anatomy.filled(grid.size, apply(grid.from_photo, self._outline))

    def oval(self, grid: Grid) -> Mask:
        """The face from the forehead to the chin, on a grid."""
        hull = cv2.convexHull(np.round(apply(grid.from_photo, self.landmarks) * 16).astype(np.int32))
        drawn = np.zeros(grid.size[::-1], np.uint8)
        return cv2.fillConvexPoly(drawn, hull, 255, cv2.LINE_AA, shift=4).astype(np.float32) / 255


def fit_face(photo: Pyramid, rough_to_canvas: Transform, passes: int = 7) -> Face:
    """Fit the mesh near a rough alignment, each pass looking through a crop centred on the last fit."""
    to_input = _CANVAS_TO_INPUT @ rough_to_canvas
    for done in range(1, passes + 1):
        crop = photo.view(Grid((_INPUT, _INPUT), to_input))
        mesh, confidence = tflite.run(models.FACE_LANDMARKS, crop.astype(np.float32) / 255)
        mesh = mesh.reshape(-1, 3).astype(np.float64)
        points = apply(np.linalg.inv(to_input), mesh[:, :2] - 0.5)
        face = Face(np.column_stack([points, mesh[:, 2] / scale_of(to_input)]), float(confidence[0]))
        tilt = face.to_canvas @ np.linalg.inv(to_input)
        if done >= 3 and abs(np.arctan2(tilt[1, 0], tilt[0, 0])) < _SETTLED:
            break
        upright = apply(face.to_canvas, points)
        low, high = upright.min(axis=0), upright.max(axis=0)
        zoom = _INPUT / (1.5 * (high - low).max())
        centred = np.diag([zoom, zoom, 1]) @ shift(*-(low + high) / 2)
        to_input = shift(_INPUT / 2, _INPUT / 2) @ centred @ face.to_canvas
    return face
