"""Locally linear embedding (Liu et al. 2005): the weights that rebuild a photo patch also mix its sketch."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from facesketch.imaging.arrays import Rgb
from facesketch.methods.base import Job
from facesketch.methods.patch import base
from facesketch.methods.patch.weights import affine_weights, error_gram, mix


@dataclass(frozen=True)
class LleSettings(base.GridSettings):
    patch: int = base.patch_setting(20)
    overlap: int = base.overlap_setting(14)
    blend: Literal["average", "cut"] = base.blend_setting("average")
    radius: int = base.radius_setting(5)
    neighbours: int = base.neighbours_setting(5)
    ridge: float = base.ridge_setting(0.001)


class Lle(base.SearchMethod):
    Settings = LleSettings

    def patches(self, photo: Rgb, job: Job) -> np.ndarray:
        settings, grid, features = self.settings, self.settings.grid, self.features(photo)
        matches = self.photos.search(features, grid, settings.radius, settings.neighbours, job)
        weights = affine_weights(error_gram(features, self.photos, grid, matches), settings.ridge)
        return mix(self.sketches, grid, matches, weights)
