"""MediaPipe's two BlazeFace detectors, each looking at one square of a photo."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facesketch.imaging.arrays import Points, Transform
from facesketch.imaging.geometry import CANVAS_EYES, Grid, Pyramid, apply, similarity, zooming
from facesketch.nets import models, tflite

NOSE = np.array([100.0, 145.0])  # on the canvas


class Detection(NamedTuple):
    score: float  # a logit
    to_canvas: Transform  # roughly

    @property
    def nose(self) -> np.ndarray:
        return apply(np.linalg.inv(self.to_canvas), NOSE)


@dataclass(frozen=True)
class Detector:
    model: models.Pretrained
    side: int  # of its input
    layers: tuple[tuple[int, int], ...]  # of anchors: the stride, and how many share a place
    reach: int  # a square this many eye distances wide still shows it a face
    best_view: int  # the side of the square, in canvas pixels, in which it sees a face best

    @cached_property
    def _anchors(self) -> Points:
        grids = (np.mgrid[s / 2 : self.side : s, s / 2 : self.side : s][::-1] for s, _ in self.layers)
        layers = zip(grids, self.layers, strict=True)
        return np.vstack([grid.reshape(2, -1).T.repeat(count, axis=0) for grid, (_, count) in layers])

    def detect(self, photo: Pyramid, to_input: Transform, least: float) -> Iterator[Detection]:
        """The faces that score more than `least`, best first."""
        tile = photo.view(Grid((self.side, self.side), to_input), fill=0)
        boxes, scores = tflite.run(self.model, tile.astype(np.float32) / 127.5 - 1)
        if self.model == models.FAR_FACE_DETECTOR:  # the depth-to-space that nets/sparse.py leaves out
            boxes, scores = (
                x.reshape(2, 2, -1, 24, 24).transpose(3, 0, 4, 1, 2).ravel() for x in (boxes, scores)
            )
        boxes = boxes.reshape(-1, 8, 2)  # centre, size, two eyes, nose, mouth, two ears
        centres = boxes[:, 0] + self._anchors
        while scores.max() > least:
            best = scores.argmax()
            width = max(float(boxes[best, 1, 0]), 1.0)
            eyes = boxes[best, 2:4] + self._anchors[best] - 0.5
            # The eyes close up in profile, so the box gives the scale and they give the tilt alone.
            angle = np.arctan2(*(eyes[1] - eyes[0])[::-1])
            half = 0.21 * width * np.array([np.cos(angle), np.sin(angle)])
            ends = eyes.mean(axis=0) + np.stack([-half, half])
            yield Detection(float(scores[best]), similarity(ends, CANVAS_EYES) @ to_input)
            scores[np.linalg.norm(centres - centres[best], axis=1) < width / 2] = -np.inf

    def look_closely(self, photo: Pyramid, to_canvas: Transform) -> Detection:
        """What it makes of a supposed face, seen upright and at the best size."""
        least = -1.5
        seen = self.detect(photo, zooming(NOSE, self.best_view, self.side) @ to_canvas, least)
        same = (each for each in seen if np.linalg.norm(apply(to_canvas, each.nose) - NOSE) < 55)
        return next(same, Detection(least, to_canvas))


NEAR = Detector(models.FACE_DETECTOR, 128, ((8, 2), (16, 6)), reach=22, best_view=300)
FAR = Detector(models.FAR_FACE_DETECTOR, 192, ((4, 1),), reach=48, best_view=500)
