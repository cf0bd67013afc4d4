"""Markov weight fields (Zhou, Kuang and Wong 2012): each patch is a convex mix of its candidates, and
neighbouring mixes agree where they overlap."""

from dataclasses import dataclass

import numpy as np

from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.geometry import CANVAS
from facesketch.methods.base import Job
from facesketch.methods.patch import base
from facesketch.methods.patch.blending import cut
from facesketch.methods.patch.grid import PatchGrid
from facesketch.methods.patch.weights import error_gram, mix, simplex_weights
from facesketch.runtime.settings import setting


@dataclass(frozen=True)
class MwfSettings(base.GridSettings):
    radius: int = base.radius_setting(8)
    neighbours: int = base.neighbours_setting(10)
    smoothness: float = base.smoothness_setting(0.25)
    consistency: float = setting(
        0.08, "The weight of agreement with a first sketch on patches twice the size; 0 skips it.", 0, 100
    )
    coarse_radius: int = setting(5, "The search radius for that first sketch.", 0, 30)
    rounds: int = setting(10, "Rounds of quadratic programs over the whole grid.", 1, 200)


class Mwf(base.SearchMethod):
    Settings = MwfSettings

    @property
    def reach(self) -> int:
        return max(super().reach, 2 * self.settings.patch + self.settings.coarse_radius)

    def patches(self, photo: Rgb, job: Job) -> np.ndarray:
        settings, features, first = self.settings, self.features(photo), None
        if settings.consistency:
            coarse = PatchGrid(CANVAS, 2 * settings.patch, settings.overlap)
            first = cut(
                coarse, self._stage(features, coarse, settings.coarse_radius, None, base.part(job, 0, 0.3))
            )
            job.progress(0.3, first)
        return self._stage(features, settings.grid, settings.radius, first, base.part(job, 0.3, 1))

    def _stage(
        self, features: np.ndarray, grid: PatchGrid, radius: int, first: Grey | None, job: Job
    ) -> np.ndarray:
        settings = self.settings
        matches = self.photos.search(features, grid, radius, settings.neighbours, job)
        gram = error_gram(features, self.photos, grid, matches)
        if first is not None:
            gram += settings.consistency * error_gram(first[None], self.sketches, grid, matches)
        candidates = self.sketches.read(grid, matches)
        weights = weight_field(grid, gram, candidates, settings.smoothness, settings.rounds)
        return mix(self.sketches, grid, matches, weights)


def weight_field(
    grid: PatchGrid, gram: np.ndarray, candidates: np.ndarray, smoothness: float, rounds: int
) -> np.ndarray:
    """Weights on the simplex, rows×columns×K, that minimise Σ wᵀGw plus `smoothness` times the squared
    differences of neighbouring mixed candidates where they overlap.

    The problem is convex. With the black squares of a checkerboard held, each white one is a small
    quadratic program of its own, and the other way round.
    """
    count = gram.shape[-1]
    quadratic = gram.reshape(-1, count, count).astype(np.float64)
    couplings = []
    for ends, a, b in grid.overlaps(candidates):
        a, b = a.astype(np.float64), b.astype(np.float64)
        for ours, theirs, (node, neighbour) in (a, b, ends.T), (b, a, ends.T[::-1]):
            quadratic[node] += smoothness * ours @ ours.mT
            couplings.append((node, neighbour, smoothness * ours @ theirs.mT))
    weights = np.full((len(quadratic), count), 1 / count)
    black = np.indices(grid.shape).sum(axis=0).ravel() % 2 == 0
    for squares in [black, ~black] * rounds:
        linear = np.zeros_like(weights)
        for node, neighbour, cross in couplings:
            linear[node] -= np.einsum("ekl,el->ek", cross, weights[neighbour])
        weights[squares] = simplex_weights(quadratic[squares], linear[squares], weights[squares])
    return weights.reshape(*grid.shape, count)
