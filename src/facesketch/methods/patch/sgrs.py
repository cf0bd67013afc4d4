"""Sparse-representation greedy search (Zhang et al. 2015): candidates from anywhere in any pair, found
through their sparse codes, and then a Markov random field."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facesketch.imaging.arrays import Rgb
from facesketch.methods.base import Job
from facesketch.methods.patch import base, sparse
from facesketch.methods.patch.field import Layer, choose
from facesketch.methods.patch.mrf import FieldSettings
from facesketch.methods.patch.neighbours import Matches
from facesketch.runtime import progress
from facesketch.runtime.kernel import kernel
from facesketch.runtime.settings import setting
from facesketch.style.cache import derived
from facesketch.style.style import Style

_TRAINING_PATCHES = 20_000
_TRAINING_ROUNDS = 8
_MAX_POOL = 2000  # flat patches all share one code; past this many, an even sample is compared


@dataclass(frozen=True)
class SgrsSettings(FieldSettings):
    atoms: int = setting(128, "The size of the dictionary.", 8, 1024)
    sparsity: int = setting(3, "Atoms in a patch's code.", 1, 5)
    pool: int = setting(200, "The search stops narrowing before fewer patches than this are left.", 40, 2000)
    detail: float = setting(1.0, "The extra weight of high frequencies when the pool is refined.", 0, 100)
    prior: float = setting(0.0002, "What a candidate costs for each squared pixel from its own place.", 0, 10)


class Sgrs(base.PatchMethod):
    Settings = SgrsSettings

    def __init__(self, style: Style, settings: SgrsSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self._require_patches()
        self.photos = base.photo_bank(style, settings.patch)
        self.sketches = base.sketch_bank(style, settings.patch)
        self._index = functools.lru_cache(1)(self._load_index)
        self._index(Job().seed)

    def _require_patches(self, job: Job | None = None) -> None:
        pool = self.settings.pool
        self.require_pairs(-(-pool // self.settings.grid.nodes.size), f"pool={pool}", job)

    def patches(self, photo: Rgb, job: Job) -> np.ndarray:
        self._require_patches(job)
        layer = Layer(self.settings.grid, self.candidates(photo, job))
        return choose([layer], self.sketches, self.settings.smoothness, self.settings.sweeps)

    def candidates(self, photo: Rgb, job: Job) -> Matches:
        settings, grid = self.settings, self.settings.grid
        atoms, keys, places = self._index(job.seed)
        if job.without is not None:
            keys, places = keys[places[:, 0] != job.without], places[places[:, 0] != job.without]
        features = base.luv(photo)
        own_keys = self._keys(features, atoms)
        ranges = greedy_ranges(keys, own_keys, 2 * settings.atoms, settings.sparsity, settings.pool)
        found = np.empty((4, *grid.shape, settings.neighbours))
        for row, patches in enumerate(grid.split(features)):
            for column, patch in enumerate(np.array(patches, np.float32, order="C")):
                start, end = ranges[row * len(patches) + column]
                pool = places[start : end : -(-(end - start) // _MAX_POOL)].copy()
                cost = _distances(patch, self.photos.padded, pool, self.photos.margin, settings.detail)
                pool[:, 1:] -= grid.tops[row], grid.lefts[column]
                cost += settings.prior * np.square(pool[:, 1:]).sum(axis=1)
                best = cost.argpartition(settings.neighbours - 1)[: settings.neighbours]
                found[:, row, column] = *pool[best].T, cost[best]
            job.progress((row + 1) / grid.shape[0], None)
        pair, dy, dx = found[:3].astype(np.int64)
        return Matches(pair, dy, dx, found[3])

    def _shapes(self, features: np.ndarray) -> np.ndarray:
        """Each patch's lightness without its mean and its contrast."""
        patches = self.settings.grid.split(features[0]).reshape(-1, self.settings.patch**2)
        return sparse.unit(patches - patches.mean(axis=1, keepdims=True))

    def _keys(self, features: np.ndarray, atoms: np.ndarray) -> np.ndarray:
        """Each patch's code as one number, whose digits are its atoms, with their signs, in their order."""
        order, values = sparse.encode(self._shapes(features), atoms, self.settings.sparsity)
        return np.ravel_multi_index(tuple((2 * order + (values < 0)).T), [2 * len(atoms)] * order.shape[1])

    def _load_index(self, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The atoms, and all the pairs' patches sorted by code: their keys, and (pair, top, left)."""
        grid = self.settings.grid
        recipe = "sgrs", 1, grid, self.settings.atoms, self.settings.sparsity, seed
        stored = derived(self.style, recipe, lambda: self._learn(seed))
        order = np.argsort(stored["keys"], axis=None, kind="stable")
        pair, row, column = np.unravel_index(order, (len(self.style.pairs), *grid.shape))
        places = np.column_stack([pair, grid.tops[row], grid.lefts[column]])
        return stored["atoms"][0], stored["keys"].ravel()[order], places

    def _learn(self, seed: int) -> Iterator[dict[str, np.ndarray]]:
        settings, pairs, random = self.settings, self.style.pairs, np.random.default_rng(seed)
        each = -(-_TRAINING_PATCHES // len(pairs))
        shapes = np.vstack([random.choice(self._shapes(base.luv(pair.canvas_photo)), each) for pair in pairs])
        atoms = sparse.learn_atoms(shapes, settings.atoms, settings.sparsity, _TRAINING_ROUNDS, random)
        yield {"atoms": atoms}
        for pair in progress.track(pairs, "Coding patches"):
            yield {"keys": self._keys(base.luv(pair.canvas_photo), atoms)}


def greedy_ranges(keys: np.ndarray, queries: np.ndarray, radix: int, digits: int, least: int) -> np.ndarray:
    """N×2: for each query, the range of the sorted keys that share its first digit, then its second too,
    and so on for as long as `least` keys remain."""
    ranges = np.tile([0, len(keys)], (len(queries), 1))
    for ignored in reversed(range(digits)):
        width = radix**ignored
        narrower = np.searchsorted(keys, (queries[:, None] // width + [0, 1]) * width)
        enough = narrower[:, 1] - narrower[:, 0] >= least
        ranges[enough] = narrower[enough]
    return ranges


@kernel
def _distances(
    patch: np.ndarray, photos: np.ndarray, places: np.ndarray, margin: int, detail: float
) -> np.ndarray:
    """The squared differences of intensity, plus `detail` times those left when the means are removed."""
    channels, side, _ = patch.shape
    distances = np.zeros(len(places))
    for index in range(len(places)):
        pair, top, left = places[index, 0], places[index, 1] + margin, places[index, 2] + margin
        for channel in range(channels):
            total = squares = np.float32(0)
            for y in range(side):
                ours, theirs = patch[channel, y], photos[pair, channel, top + y, left:]
                for x in range(side):
                    total += ours[x] - theirs[x]
                    squares += (ours[x] - theirs[x]) * (ours[x] - theirs[x])
            distances[index] += squares + detail * (squares - total * total / side**2)
    return distances
