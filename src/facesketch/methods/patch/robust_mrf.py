"""The MRF made robust to lighting and pose (Zhang, Wang and Tang 2010)."""

import dataclasses
from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.face.landmarks import fit_face
from facesketch.imaging.arrays import Grey, Points, Rgb
from facesketch.imaging.geometry import CANVAS, Pyramid, blur
from facesketch.imaging.images import to_grey
from facesketch.methods.base import Job
from facesketch.methods.patch import base, sift
from facesketch.methods.patch.grid import PatchGrid
from facesketch.methods.patch.mrf import Mrf, MrfSettings
from facesketch.methods.patch.neighbours import Matches
from facesketch.runtime.settings import setting
from facesketch.style.style import Style

_FACE = np.s_[100:200, 60:140]
_SKIN = 0.7  # every face's mean lightness is remapped to this, and the picture's darks to 0
_LIGHTING_SIGMA = 4
_LEAST_VARIANCE = 0.05**2  # of the tone at a landmark, which few pairs would underestimate

# Points of the face mesh on the lines that artists draw.
_JAW = [234, 132, 172, 150, 176, 152, 400, 379, 397, 361, 454]
_BROWS = [63, 105, 66, 107, 336, 296, 334, 293]
_EYES = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
_NOSE = [129, 98, 97, 2, 326, 327, 358]
_LIPS = [61, 40, 37, 0, 267, 270, 291, 321, 17, 91, 81, 13, 311]


@dataclass(frozen=True)
class RobustSettings(MrfSettings):
    smoothness: float = base.smoothness_setting(1.0)
    luminance: float = setting(
        0.5, "The share of remapped luminance in the photo distance; the rest is DoG.", 0, 1
    )
    sift: float = setting(0.003, "The weight of the SIFT distance from the photo to a sketch patch.", 0, 10)
    prior: float = setting(0.02, "The weight of the tone expected at each landmark.", 0, 100)


class RobustMrf(Mrf):
    Settings = RobustSettings

    def __init__(self, style: Style, settings: RobustSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self.directions = np.stack([sift.direction_maps(pair.canvas_sketch) for pair in style.pairs])
        if settings.prior:
            self._tones = self._measure_tones()

    def features(self, photo: Rgb) -> np.ndarray:
        """Luminance remapped to a standard face, and its difference of Gaussians. Neither changes with
        the photo's brightness or contrast, and the second hardly changes with soft shadows."""
        grey = to_grey(photo)
        # Not by the face's deviation, which side light inflates until hair looks as light as the backdrop.
        darks = float(np.quantile(grey, 0.05))
        remapped = (grey - darks) * _SKIN / max(grey[_FACE].mean() - darks, 0.05)
        share = self.settings.luminance
        return np.stack(
            [remapped * share**0.5, (remapped - blur(remapped, _LIGHTING_SIGMA)) * (1 - share) ** 0.5]
        )

    def strokes(self, sketch: Grey) -> np.ndarray:
        """Neighbours are to agree in their gradients as well as their tones."""
        return np.stack([sketch, *np.gradient(sketch)])

    def candidates(self, photo: Rgb, grid: PatchGrid, job: Job) -> Matches:
        settings = self.settings
        pool = min(2 * settings.neighbours, len(self.style.pairs) - (job.without is not None))
        matches = self.photos.search(self.features(photo), grid, settings.radius, pool, job)
        cost = matches.distance + settings.sift * grid.patch**2 * self.sift_distance(photo, grid, matches)
        if settings.prior:
            cost += settings.prior * self.shape_prior(photo, grid, matches, job.without)
        return dataclasses.replace(matches, distance=cost).take(cost.argsort()[..., : settings.neighbours])

    def sift_distance(self, photo: Rgb, grid: PatchGrid, matches: Matches) -> np.ndarray:
        """From each photo patch straight to its candidates' sketches."""
        own, x = sift.direction_maps(to_grey(photo))[None], grid.lefts[:, None] + grid.patch // 2
        distance = np.empty_like(matches.distance)
        for row, y in enumerate(grid.tops + grid.patch // 2):
            found = matches[row]
            theirs = sift.descriptors(self.directions, found.pair, y + found.dy, x + found.dx)
            distance[row] = np.square(theirs - sift.descriptors(own, 0, y, x)).sum(axis=-1)
        return distance

    def shape_prior(self, photo: Rgb, grid: PatchGrid, matches: Matches, without: int | None) -> np.ndarray:
        """How unusual, in the artist's sketches, each candidate's tone would be at the photo's landmarks."""
        tones, at_landmarks = self._tones
        known = np.delete(at_landmarks, [] if without is None else [without], axis=0)
        variances = np.maximum(known.var(axis=0), _LEAST_VARIANCE)
        cost = np.zeros_like(matches.distance)
        for (x, y), mean, variance in zip(_landmarks(photo), known.mean(axis=0), variances, strict=True):
            starts = (grid.tops, y), (grid.lefts, x)
            over = np.ix_(*((start <= at) & (at < start + grid.patch) for start, at in starts))
            found = matches[over]
            rows, columns = (y + found.dy).clip(0, CANVAS[1] - 1), (x + found.dx).clip(0, CANVAS[0] - 1)
            cost[over] += np.square(tones[found.pair, rows, columns] - mean) / variance
        return cost

    def _measure_tones(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sketch's local mean, and its values at the sketch's own landmarks."""
        sketches = [pair.canvas_sketch for pair in self.style.pairs]
        tones = np.stack([cv2.blur(sketch, (3, 3)) for sketch in sketches])
        points = np.stack([_landmarks(np.dstack([sketch * 255] * 3).astype(np.uint8)) for sketch in sketches])
        return tones, tones[np.arange(len(tones))[:, None], points[..., 1], points[..., 0]]


def _landmarks(picture: Rgb) -> Points:
    points = fit_face(Pyramid(picture), np.eye(3), passes=2).landmarks[_JAW + _BROWS + _EYES + _NOSE + _LIPS]
    return points.round().astype(np.int64).clip(0, np.subtract(CANVAS, 1))
