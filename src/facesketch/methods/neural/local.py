"""The fast search: exact, but only near each patch's own place, since the faces are aligned."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facesketch.methods.base import Job, Method
from facesketch.methods.neural import kernels
from facesketch.methods.neural.bank import Bank, projected
from facesketch.methods.neural.columns import LEVEL, columns
from facesketch.methods.neural.matches import Matches, places_of, starts
from facesketch.methods.neural.settings import LAYERS, SearchSettings

SHORTLIST = 96
_COARSE = 4  # cells to a side of the shortlist's cells
_REGIONS = 4  # to a side of the canvas


def usable_pairs(method: Method, job: Job) -> np.ndarray:
    method.require_pairs(1, "the search", job)
    return np.array([index for index in range(len(method.style.pairs)) if index != job.without])


class ColumnSearch:
    """The local search among a style's photos, given a photo's maps from conv2_1 on."""

    def __init__(self, bank: Bank, settings: SearchSettings) -> None:
        self._settings, self._cosine = settings, settings.metric == "correlation"
        self._axes, photos = bank.columns(LAYERS[1:], self._cosine)
        self._search = LocalSearch(photos)

    def __call__(self, maps: Sequence[Tensor], exemplars: np.ndarray) -> Matches:
        return self._search(projected(columns(maps, self._cosine), self._axes), exemplars, self._settings)


class LocalSearch:
    def __init__(self, columns: np.ndarray) -> None:
        """`columns` is N×D×H×W."""
        self._columns = columns
        self._coarse = torch.stack([_coarse(each) for each in columns]) if len(columns) > SHORTLIST else None

    def __call__(self, query: np.ndarray, exemplars: np.ndarray, settings: SearchSettings) -> Matches:
        """The best patch of each exemplar within the radius, and of those the `neighbours` best."""
        size, stride = settings.patch >> LEVEL, max(1, settings.stride >> LEVEL)
        ys, xs = starts(query.shape[1], size, stride), starts(query.shape[2], size, stride)
        exemplars, radius = self._shortlist(query, exemplars), settings.radius >> LEVEL
        parts = kernels.in_parallel(
            lambda some: kernels.nearest_nearby(query, self._columns, some, ys, xs, size, radius),
            np.array_split(exemplars, torch.get_num_threads()),
        )
        costs, sources = (np.concatenate(part) for part in zip(*parts, strict=True))
        order = np.argsort(costs.reshape(len(exemplars), -1).T, axis=1, kind="stable")[
            :, : settings.neighbours
        ]
        best = sources.reshape(len(exemplars), -1, 3)[order, np.arange(len(order))[:, None]]
        return Matches(LEVEL, size, places_of(ys, xs), best)

    def _shortlist(self, query: np.ndarray, exemplars: np.ndarray) -> np.ndarray:
        """In a large style, each region of the canvas names the exemplars that look most like it."""
        if self._coarse is None:
            return exemplars
        distances = (self._coarse - _coarse(query)).square().sum(1)[exemplars]
        by_region = functional.adaptive_avg_pool2d(distances, _REGIONS).flatten(1)
        best_rank = by_region.argsort(dim=0).argsort(dim=0).amin(dim=1)
        return exemplars[best_rank.argsort(stable=True)[:SHORTLIST].numpy()]


def _coarse(columns: np.ndarray) -> Tensor:
    return functional.avg_pool2d(torch.from_numpy(columns), _COARSE, ceil_mode=True)
