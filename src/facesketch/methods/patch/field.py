"""A Markov random field over candidate sketch patches, at one scale or several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facesketch.methods.patch.belief import most_likely
from facesketch.methods.patch.grid import PatchGrid
from facesketch.methods.patch.neighbours import Bank, Matches, squared_distances


@dataclass(frozen=True)
class Layer:
    """One scale. Each layer's patches and overlaps are twice those of the one before."""

    grid: PatchGrid
    matches: Matches  # whose distance is the cost of choosing each


def choose(layers: Sequence[Layer], sketches: Bank, smoothness: float, sweeps: int) -> np.ndarray:
    """The finest layer's best sketch patches. A choice costs its distance, plus `smoothness` times its
    squared difference from each neighbour where they overlap, and from the coarser patch around it.

    All channels of `sketches` are compared, and the first is drawn.
    """
    count = layers[0].matches.pair.shape[-1]
    edges, costs, first = [], [], 0
    for layer, coarser in zip(layers, [*layers[1:], None], strict=True):
        grid, nodes = layer.grid, layer.grid.nodes
        candidates = sketches.read(grid, layer.matches)
        for ends, a, b in grid.overlaps(candidates):
            edges.append(ends + first)
            costs.append(squared_distances(a, b))
        if coarser:
            halves = zip(grid.shape, coarser.grid.shape, strict=True)
            parents = np.ix_(*(np.minimum(np.arange(fine) // 2, coarse - 1) for fine, coarse in halves))
            around = sketches.read(grid, coarser.matches[parents])
            parent_nodes = coarser.grid.nodes[parents] + nodes.size
            edges.append(np.column_stack([nodes.ravel(), parent_nodes.ravel()]) + first)
            costs.append(squared_distances(*(p.reshape(nodes.size, count, -1) for p in (candidates, around))))
        first += nodes.size
    unary = np.concatenate([layer.matches.distance.reshape(-1, count) for layer in layers])
    labels = most_likely(unary, np.concatenate(edges), smoothness * np.concatenate(costs), sweeps)
    grid, matches = layers[0].grid, layers[0].matches
    return sketches.read(grid, matches.take(labels[grid.nodes][..., None]))[:, :, 0, 0]
