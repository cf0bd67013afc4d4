"""What the patch methods have in common: settings, exemplars, and the way from patches to a sketch."""

import dataclasses
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np

from facesketch.errors import SettingError
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.geometry import CANVAS
from facesketch.methods.base import Job
from facesketch.methods.canvas import CanvasMethod
from facesketch.methods.patch.blending import BLENDS
from facesketch.methods.patch.grid import PatchGrid
from facesketch.methods.patch.neighbours import Bank
from facesketch.runtime.settings import Settings, setting
from facesketch.style.style import Style


def patch_setting(default: int) -> int:
    return setting(default, "A patch's side in pixels.", 6, 50)


def overlap_setting(default: int) -> int:
    return setting(default, "Pixels that neighbouring patches share; at most 3/4 of patch.", 1, 37)


def radius_setting(default: int) -> int:
    return setting(default, "How far from its own place a patch is sought, in pixels.", 0, 30)


def neighbours_setting(default: int) -> int:
    return setting(default, "Candidates for each patch.", 1, 40)


def smoothness_setting(default: float) -> float:
    return setting(default, "The weight of agreement between overlapping sketch patches.", 0, 100)


def ridge_setting(default: float) -> float:
    return setting(default, "Pulls the weights towards equal shares.", 1e-5, 10)


def blend_setting[T](default: T) -> T:
    return setting(default, "How overlapping patches are joined.")


@dataclass(frozen=True)
class GridSettings(Settings):
    patch: int = patch_setting(10)
    overlap: int = overlap_setting(5)
    blend: Literal["average", "cut"] = blend_setting("cut")

    def __post_init__(self) -> None:
        super().__post_init__()
        if 4 * self.overlap > 3 * self.patch:  # denser grids need gigabytes
            most = 3 * self.patch // 4
            raise SettingError(f"overlap must be at most {most} with patch={self.patch}, not {self.overlap}")

    @property
    def grid(self) -> PatchGrid:
        return PatchGrid(CANVAS, self.patch, self.overlap)


class PatchMethod(CanvasMethod):
    """Makes a sketch patch for each place on a grid, and blends them as `settings.blend` says."""

    @abstractmethod
    def patches(self, photo: Rgb, job: Job) -> np.ndarray:
        """rows×columns×side×side, on `settings.grid`."""

    def draw_canvas(self, photo: Rgb, job: Job) -> Grey:
        patches = self.patches(photo, part(job, 0, 0.95))
        sketch = BLENDS[self.settings.blend](self.settings.grid, patches).clip(0, 1)
        job.progress(1, sketch)
        return sketch


class SearchMethod(PatchMethod):
    """Takes its candidates from near each patch's own place, one from each of `settings.neighbours` pairs."""

    def __init__(self, style: Style, settings: Any, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self.require_neighbours()
        self.photos = Bank([self.features(pair.canvas_photo) for pair in style.pairs], self.reach)
        self.sketches = Bank([self.strokes(pair.canvas_sketch) for pair in style.pairs], self.reach)

    @property
    def reach(self) -> int:
        """How far past the canvas a candidate may lie."""
        return self.settings.patch + self.settings.radius

    def features(self, photo: Rgb) -> np.ndarray:
        """The channels in which photos are compared."""
        return luv(photo)

    def strokes(self, sketch: Grey) -> np.ndarray:
        """The channels in which sketches are compared, the first being the sketch itself."""
        return sketch[None]

    def require_neighbours(self, job: Job | None = None) -> None:
        self.require_pairs(self.settings.neighbours, f"neighbours={self.settings.neighbours}", job)

    def draw_canvas(self, photo: Rgb, job: Job) -> Grey:
        self.require_neighbours(job)
        return super().draw_canvas(photo, job)


def luv(photo: Rgb) -> np.ndarray:
    """CIE L*u*v* as 3×H×W, scaled so that lightness runs from 0 to 1."""
    return np.moveaxis(cv2.cvtColor(photo.astype(np.float32) / 255, cv2.COLOR_RGB2Luv), 2, 0) / 100


def photo_bank(style: Style, margin: int) -> Bank:
    return Bank([luv(pair.canvas_photo) for pair in style.pairs], margin)


def sketch_bank(style: Style, margin: int) -> Bank:
    return Bank([pair.canvas_sketch[None] for pair in style.pairs], margin)


def part(job: Job, start: float, end: float) -> Job:
    """The job of a stage that takes the whole from one fraction to another."""
    return dataclasses.replace(
        job, progress=lambda fraction, drawing: job.progress(start + fraction * (end - start), drawing)
    )
