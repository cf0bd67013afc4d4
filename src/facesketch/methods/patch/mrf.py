"""The multi-scale Markov random field (Wang and Tang 2009): each patch is one real piece of a sketch."""

from dataclasses import dataclass

import numpy as np

from facesketch.imaging.arrays import Rgb
from facesketch.imaging.geometry import CANVAS
from facesketch.methods.base import Job
from facesketch.methods.patch import base
from facesketch.methods.patch.field import Layer, choose
from facesketch.methods.patch.grid import PatchGrid
from facesketch.methods.patch.neighbours import Matches
from facesketch.runtime.settings import setting


@dataclass(frozen=True)
class FieldSettings(base.GridSettings):
    neighbours: int = base.neighbours_setting(15)
    smoothness: float = base.smoothness_setting(1.0)
    sweeps: int = setting(10, "Sweeps of belief propagation; 0 takes each patch's best match.", 0, 200)


@dataclass(frozen=True)
class MrfSettings(FieldSettings):
    smoothness: float = base.smoothness_setting(15.0)
    radius: int = base.radius_setting(7)
    scales: int = setting(2, "Layers of patches, each twice the size of the last.", 1, 3)


class Mrf(base.SearchMethod):
    Settings = MrfSettings

    @property
    def reach(self) -> int:
        return self.settings.patch * 2 ** (self.settings.scales - 1) + self.settings.radius

    def patches(self, photo: Rgb, job: Job) -> np.ndarray:
        settings, layers = self.settings, []
        for scale in range(settings.scales):
            grid = PatchGrid(CANVAS, settings.patch * 2**scale, settings.overlap * 2**scale)
            stage = base.part(job, scale / settings.scales, (scale + 1) / settings.scales)
            layers.append(Layer(grid, self.candidates(photo, grid, stage)))
        return choose(layers, self.sketches, settings.smoothness, settings.sweeps)

    def candidates(self, photo: Rgb, grid: PatchGrid, job: Job) -> Matches:
        return self.photos.search(
            self.features(photo), grid, self.settings.radius, self.settings.neighbours, job
        )
