"""Random sampling with a locality constraint (Wang, Gao and Li 2018): no search, but many candidates drawn
at random beforehand, of which the near ones get the weight."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from facesketch.errors import SettingError
from facesketch.imaging.arrays import Rgb
from facesketch.methods.base import Job
from facesketch.methods.patch import base
from facesketch.methods.patch.neighbours import Matches
from facesketch.methods.patch.weights import TINY, mix
from facesketch.runtime import progress
from facesketch.runtime.settings import setting
from facesketch.style.cache import derived
from facesketch.style.style import Style

_MAX_BYTES = 1.2e9


@dataclass(frozen=True)
class RslcrSettings(base.GridSettings):
    patch: int = base.patch_setting(20)
    overlap: int = base.overlap_setting(14)
    blend: Literal["average", "cut"] = base.blend_setting("average")
    radius: int = base.radius_setting(5)
    samples: int = setting(800, "Patches drawn at random for each place.", 10, 2000)
    nearest: int = setting(200, "How many of them the fast form keeps; 0 keeps all.", 0, 2000)
    components: int = setting(48, "Principal components kept for each place.", 1, 400)
    locality: float = setting(0.5, "λ: how much a distant sample's weight costs.", 0.001, 1000)

    def __post_init__(self) -> None:
        super().__post_init__()
        most = min(self.samples, 3 * self.patch**2)
        if self.components > most:
            raise SettingError(f"components must be at most {most} with these samples, not {self.components}")
        size = 4 * self.grid.nodes.size * (self.components + 4) * (self.samples + 3 * self.patch**2)
        if size > _MAX_BYTES:
            raise SettingError(
                f"these samples would take {size / 1e9:.1f} GB, past the limit of {_MAX_BYTES / 1e9} GB; "
                "lower samples, components or overlap"
            )


class Rslcr(base.PatchMethod):
    Settings = RslcrSettings

    def __init__(self, style: Style, settings: RslcrSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self._require_samples()
        self.sketches = base.sketch_bank(style, settings.patch + settings.radius)
        self._samples = functools.lru_cache(1)(self._load_samples)
        self._samples(Job().seed)

    def _require_samples(self, job: Job | None = None) -> None:
        samples, radius = self.settings.samples, self.settings.radius
        self.require_pairs(
            -(-samples // (2 * radius + 1) ** 2), f"samples={samples} with radius={radius}", job
        )

    def patches(self, photo: Rgb, job: Job) -> np.ndarray:
        self._require_samples(job)
        settings, grid, stored = self.settings, self.settings.grid, self._samples(job.seed)
        pair, dy, dx = stored["places"].swapaxes(0, 1)
        samples = Matches(pair, dy, dx, np.empty(pair.shape, np.float32))
        count = min(settings.nearest or settings.samples, settings.samples)
        kept, weights = np.empty((*grid.shape, count), np.int64), np.empty((*grid.shape, count), np.float32)
        for row, patches in enumerate(grid.split(base.luv(photo))):
            errors = stored["codes"][row] - patches.reshape(len(patches), 1, -1) @ stored["basis"][row]
            distance = np.vecdot(errors, errors, out=samples.distance[row])
            if job.without is not None:
                distance[pair[row] == job.without] = np.inf
            kept[row] = distance.argpartition(count - 1)[:, :count]
            nearest = np.arange(len(patches))[:, None], kept[row]
            weights[row] = local_weights(errors[nearest], distance[nearest], settings.locality)
            job.progress((row + 1) / len(kept), None)
        return mix(self.sketches, grid, samples.take(kept), weights)

    def _load_samples(self, seed: int) -> dict[str, np.ndarray]:
        settings = self.settings
        recipe = "rslcr", 1, settings.grid, settings.radius, settings.samples, settings.components, seed
        return derived(self.style, recipe, lambda: self._sample(seed))

    def _sample(self, seed: int) -> Iterator[dict[str, np.ndarray]]:
        """For each row of the grid: where its samples lie, their principal axes, and their coordinates."""
        settings, grid, random = self.settings, self.settings.grid, np.random.default_rng(seed)
        photos = base.photo_bank(self.style, self.sketches.margin)
        span = 2 * settings.radius + 1
        choices = len(self.style.pairs), span, span
        for row in progress.track(range(grid.shape[0]), "Sampling patches"):
            drawn = [random.choice(np.prod(choices), settings.samples, replace=False) for _ in grid.lefts]
            pair, y, x = np.unravel_index(np.sort(drawn), choices)
            places = np.array([pair, y - settings.radius, x - settings.radius], np.int32)
            bases, codes = [], []
            for left, (pair, dy, dx) in zip(grid.lefts, places.swapaxes(0, 1), strict=True):
                patches = photos.at(pair, grid.tops[row] + dy, left + dx, grid.patch).reshape(len(pair), -1)
                bases.append(principal_axes(patches, settings.components, random))
                codes.append(patches @ bases[-1])
            yield {"places": places, "basis": np.array(bases), "codes": np.array(codes)}


def principal_axes(points: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """D×count, orthonormal: close to the span of the first principal components of N×D points, found by
    one step of subspace iteration from random mixes of the points (Halko et al. 2011)."""
    centred = points - points.mean(axis=0)
    axes = centred.T @ random.standard_normal((len(points), count), np.float32)
    axes = centred.T @ (centred @ np.linalg.qr(axes).Q)
    return np.linalg.qr(axes).Q


def local_weights(errors: np.ndarray, distance: np.ndarray, locality: float) -> np.ndarray:
    """The w that sums to 1 and minimises |Σ wₖ errorsₖ|² + locality · Σ distanceₖ wₖ², for N×K×D errors.

    Woodbury's identity makes the K×K system D×D, and a sample at an infinite distance gets no weight.
    """
    freedom = 1 / (locality * (distance + TINY))
    scaled = errors * freedom[..., None]
    system = scaled.mT @ errors + np.eye(errors.shape[-1])
    pull = np.linalg.solve(system, scaled.sum(axis=1)[..., None]).astype(errors.dtype)
    weights = freedom - (scaled @ pull)[..., 0]
    return weights / weights.sum(axis=1, keepdims=True)
