"""Yang's method: a crude sketch, redrawn in larger patches from the artist's NMF dictionaries, and joined
by a multiresolution spline."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from facesketch.errors import SettingError, StyleError
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.geometry import CANVAS
from facesketch.methods import find_method
from facesketch.methods.base import Job
from facesketch.methods.patch import base, nmf
from facesketch.methods.patch.grid import PatchGrid
from facesketch.runtime import progress
from facesketch.runtime.settings import Settings, setting
from facesketch.style.cache import derived
from facesketch.style.style import Style

_FOLDS = 5


@dataclass(frozen=True)
class SplineSettings(Settings):
    crude: Literal["mrf", "robust-mrf", "mwf", "ssd", "lle", "rslcr", "sgrs"] = setting(
        "mrf", "The method that draws the crude sketch, with its default settings."
    )
    patch: int = setting(20, "A larger patch's side in pixels; even. Patches overlap by half.", 6, 100)
    blend: Literal["spline", "average", "cut"] = base.blend_setting("spline")
    rank: int = setting(20, "Atoms in each place's dictionary.", 1, 100)
    iterations: int = setting(200, "Multiplicative updates for each dictionary.", 1, 5000)
    projection: Literal["nonnegative", "free"] = setting("nonnegative", "Whether atoms may be subtracted.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.patch % 2:
            raise SettingError(f"patch must be even, not {self.patch}")

    @property
    def grid(self) -> PatchGrid:
        return PatchGrid(CANVAS, self.patch, self.patch // 2)


class Spline(base.PatchMethod):
    """The stages can be called one by one: `crude.draw_canvas`, `refine`, and `blending.full_coverage`."""

    Settings = SplineSettings

    def __init__(self, style: Style, settings: SplineSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self._require_rank()
        kind = find_method(settings.crude).load()
        assert issubclass(kind, base.PatchMethod)
        try:
            self.crude = kind(style, kind.Settings(), device)
        except StyleError as error:
            raise StyleError(f"crude={settings.crude}: {error}") from error
        self._dictionaries = functools.lru_cache(_FOLDS + 1)(self._load_dictionaries)
        self.atoms(Job())

    def _require_rank(self, job: Job | None = None) -> None:
        self.require_pairs(self.settings.rank, f"rank={self.settings.rank}", job)

    def patches(self, photo: Rgb, job: Job) -> np.ndarray:
        self._require_rank(job)
        crude = self.crude.draw_canvas(photo, base.part(job, 0, 0.9))
        return self.refine(crude, job)

    def refine(self, crude: Grey, job: Job) -> np.ndarray:
        """Each larger patch of any 200×250 sketch, projected on its place's atoms."""
        patches, atoms = self.settings.grid.split(crude), self.atoms(job)
        nonnegative = self.settings.projection == "nonnegative"
        refined = np.empty(patches.shape, np.float32)
        for place in np.ndindex(self.settings.grid.shape):
            dictionary = atoms[place].reshape(self.settings.rank, -1).T
            refined[place].flat[:] = nmf.project(dictionary, patches[place].ravel(), nonnegative)
        return refined

    def atoms(self, job: Job) -> np.ndarray:
        """The dictionaries: rows×columns×rank×side×side. Leaving a pair out leaves out its whole fold,
        so that five sets of dictionaries serve for all pairs."""
        return self._dictionaries(job.seed, None if job.without is None else job.without % _FOLDS)

    def _load_dictionaries(self, seed: int, fold: int | None) -> np.ndarray:
        settings = self.settings
        recipe = "spline", 1, settings.patch, settings.rank, settings.iterations, seed, fold
        return derived(self.style, recipe, lambda: self._learn(seed, fold))["atoms"]

    def _learn(self, seed: int, fold: int | None) -> Iterator[dict[str, np.ndarray]]:
        settings, random = self.settings, np.random.default_rng(seed)
        kept = [pair.canvas_sketch for index, pair in enumerate(self.style.pairs) if index % _FOLDS != fold]
        for row in progress.track(list(settings.grid.split(np.stack(kept))), "Learning dictionaries"):
            data = row.reshape(len(row), len(kept), -1).mT
            atoms = [nmf.factorise(place, settings.rank, settings.iterations, random)[0].T for place in data]
            yield {"atoms": np.reshape(atoms, (len(row), settings.rank, settings.patch, settings.patch))}
