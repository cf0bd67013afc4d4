"""Algorithm 2: cross-layer cost aggregation, which moves each match to where all layers agree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facesketch.methods.neural import kernels
from facesketch.methods.neural.matches import Matches, map_shape, places_of
from facesketch.methods.neural.settings import NeuralSettings


def mixing_matrix(layers: int, consistency: float) -> np.ndarray:
    """S⁻¹ of Eq. 11. The first and last layers have one neighbour, so their diagonal is 1 + λ."""
    differences = np.diff(np.eye(layers), axis=0)
    return np.linalg.inv(np.eye(layers) + consistency * differences.T @ differences)


def aggregate(
    matches: Matches, queries: Sequence[np.ndarray], banks: Sequence[np.ndarray], settings: NeuralSettings
) -> Matches:
    """`queries` and `banks` hold the photo's and the exemplar photos' features at every level."""
    steps = np.arange(settings.window) - settings.window // 2
    count, neighbours = matches.sources.shape[:2]
    around = np.repeat(matches.sources.reshape(-1, 1, 3), settings.window**2, axis=1)
    around[..., 1:] = (around[..., 1:] + places_of(steps, steps)).clip(
        0, np.subtract(map_shape(matches.level), matches.size)
    )
    region = replace(matches, places=np.repeat(matches.places, neighbours, axis=0), sources=around)
    cosine, total = settings.metric == "correlation", np.zeros(around.shape[:2])
    for level, weight in enumerate(mixing_matrix(len(banks), settings.consistency)[matches.level]):
        seen, query = region.at_level(level), queries[level]
        costs = kernels.costs_at(
            query, banks[level].view(np.uint16), seen.places, seen.sources, seen.size, cosine
        )
        total += weight * (costs if cosine else np.sqrt(costs) / (np.linalg.norm(query) + 1e-12))  # Eq. 6
    best = around[np.arange(len(around)), total.argmin(axis=1)]
    return replace(matches, sources=best.reshape(count, neighbours, 3))
