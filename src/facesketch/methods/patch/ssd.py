"""Spatial sketch denoising (Song et al. 2014): every pixel gets its own weights, and its neighbours'
weights then vote on it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from facesketch.errors import SettingError
from facesketch.imaging.arrays import Rgb
from facesketch.imaging.geometry import CANVAS
from facesketch.methods.base import Job
from facesketch.methods.patch import base
from facesketch.methods.patch.grid import PatchGrid
from facesketch.methods.patch.weights import affine_weights, error_gram, mix
from facesketch.runtime.settings import Settings, setting


@dataclass(frozen=True)
class SsdSettings(Settings):
    patch: int = setting(11, "The side of the photo patch around each pixel; odd.", 3, 31)
    radius: int = base.radius_setting(5)
    neighbours: int = setting(5, "Candidates for each pixel.", 1, 20)
    window: int = setting(17, "The side of the denoising window; odd. 1 gives the rough sketch.", 1, 31)
    ridge: float = base.ridge_setting(0.01)
    blend: ClassVar[str] = "average"

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in "patch", "window":
            if getattr(self, name) % 2 == 0:
                raise SettingError(f"{name} must be odd, not {getattr(self, name)}")

    @property
    def grid(self) -> PatchGrid:
        return PatchGrid.dense(CANVAS, self.window // 2)


class Ssd(base.SearchMethod):
    Settings = SsdSettings

    @property
    def reach(self) -> int:
        return max(self.settings.patch, self.settings.window) // 2 + self.settings.radius

    def patches(self, photo: Rgb, job: Job) -> np.ndarray:
        """What each pixel's weights and matches predict for the window around it."""
        settings, features = self.settings, self.features(photo)
        compared = PatchGrid.dense(CANVAS, settings.patch // 2)
        search = base.part(job, 0, 0.7)
        matches = self.photos.search(features, compared, settings.radius, settings.neighbours, search)
        weights = affine_weights(error_gram(features, self.photos, compared, matches), settings.ridge)
        job.progress(0.85, None)
        return mix(self.sketches, settings.grid, matches, weights)
