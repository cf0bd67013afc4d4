"""The paper's searches, on one layer's full features: Figure 6 compares them."""

import numpy as np
import torch
from torch.nn import functional

from facesketch.methods.neural import kernels
from facesketch.methods.neural.matches import Matches, places_of, starts
from facesketch.methods.neural.settings import NeuralSettings


def search(
    query: np.ndarray,
    bank: np.ndarray,
    exemplars: np.ndarray,
    level: int,
    settings: NeuralSettings,
    seed: int,
) -> Matches:
    """The best patch among `exemplars` of the bank, for each patch of the H×W×C query."""
    size, stride = settings.patch >> level, max(1, settings.stride >> level)
    ys, xs = (starts(length, size, stride) for length in query.shape[:2])
    places, cosine = places_of(ys, xs), settings.metric == "correlation"
    if settings.search == "none":  # every exemplar votes with its patch at the same place
        sources = np.empty((len(places), len(exemplars), 3), np.int64)
        sources[..., 0], sources[..., 1:] = exemplars, places[:, None]
        return Matches(level, size, places, sources)

    # The 3D search moves among all exemplars at once. The others go through them one by one.
    best, lowest = np.zeros((len(places), 3), np.int64), np.full(len(places), np.inf)
    for group in [exemplars] if settings.search == "patchmatch-3d" else exemplars[:, None]:
        if settings.search == "brute-force":
            field, costs = brute_force(query, bank, int(group[0]), places, size, cosine)
        else:
            rng, bits = np.random.default_rng([seed, level, *group]), bank.view(np.uint16)
            field, costs = kernels.patchmatch(query, bits, group, ys, xs, size, cosine, settings.rounds, rng)
        better = costs.ravel() < lowest
        best[better], lowest[better] = field.reshape(-1, 3)[better], costs.ravel()[better]
    return Matches(level, size, places, best[:, None])


def brute_force(
    query: np.ndarray, bank: np.ndarray, exemplar: int, places: np.ndarray, size: int, cosine: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each patch against every patch of one exemplar, as a convolution."""
    maps = torch.from_numpy(bank[exemplar]).float().permute(2, 0, 1)[None]
    power = functional.avg_pool2d(maps.square().sum(1), size, 1, divisor_override=1)[0]
    found, costs = [], []
    for chunk in np.array_split(places, -(-len(places) // 256)):
        patches = torch.from_numpy(np.stack([query[y : y + size, x : x + size] for y, x in chunk]))
        products = functional.conv2d(maps, patches.permute(0, 3, 1, 2))[0]
        own = patches.square().sum((1, 2, 3))[:, None, None]
        cost = 1 - products / (own * power).sqrt().add(1e-12) if cosine else own + power - 2 * products
        lowest = cost.flatten(1).min(1)
        costs.append(lowest.values.numpy())
        found.append(lowest.indices.numpy())
    v, u = np.divmod(np.concatenate(found), power.shape[1])
    return np.column_stack([np.full_like(v, exemplar), v, u]), np.concatenate(costs)
