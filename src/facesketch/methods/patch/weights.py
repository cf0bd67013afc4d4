"""Weights that rebuild a patch from its candidates, and the sketch patches that they mix."""

import numpy as np

from facesketch.methods.patch.grid import PatchGrid
from facesketch.methods.patch.neighbours import Bank, Matches
from facesketch.runtime.kernel import kernel

TINY = 1e-6  # keeps a system solvable when candidates are equal, or equal to the patch


def error_gram(picture: np.ndarray, bank: Bank, grid: PatchGrid, matches: Matches) -> np.ndarray:
    """G, rows×columns×K×K: with weights w that sum to 1, wᵀGw is the squared error of the mixed patch."""
    grams = []
    for row, patches in enumerate(grid.split(picture)):  # all rows of a dense grid would not fit in memory
        errors = bank.read(grid, matches, row)
        errors -= np.ascontiguousarray(patches)[:, None]
        errors = errors.reshape(*errors.shape[:2], -1)
        grams.append(errors @ errors.mT)
    return np.array(grams, np.float64)


def affine_weights(gram: np.ndarray, ridge: float) -> np.ndarray:
    """The w that sums to 1 and minimises wᵀGw + ridge · trace(G) · |w|² (Roweis and Saul 2000)."""
    count = gram.shape[-1]
    damping = ridge * np.trace(gram, axis1=-2, axis2=-1) + TINY
    weights = np.linalg.solve(gram + damping[..., None, None] * np.eye(count), np.ones(count))
    return weights / weights.sum(axis=-1, keepdims=True)


def mix(sketches: Bank, grid: PatchGrid, matches: Matches, weights: np.ndarray) -> np.ndarray:
    """Each patch as the weighted sum of its candidates' sketches: rows×columns×side×side."""
    tops = grid.tops[:, None, None] + matches.dy + sketches.margin
    lefts = grid.lefts[:, None] + matches.dx + sketches.margin
    pairs, tops, lefts = (np.ascontiguousarray(index, np.int64) for index in (matches.pair, tops, lefts))
    return _mix(sketches.padded, pairs, tops, lefts, np.ascontiguousarray(weights, np.float32), grid.patch)


@kernel
def _mix(
    pictures: np.ndarray,
    pairs: np.ndarray,
    tops: np.ndarray,
    lefts: np.ndarray,
    weights: np.ndarray,
    side: int,
) -> np.ndarray:
    rows, columns, count = weights.shape
    mixed = np.zeros((rows, columns, side, side), np.float32)
    for row in range(rows):
        for column in range(columns):
            for k in range(count):
                at = row, column, k
                picture, weight = pictures[pairs[at], 0], weights[at]
                for y in range(side):
                    total, line = mixed[row, column, y], picture[tops[at] + y, lefts[at] :]
                    for x in range(side):
                        total[x] += weight * line[x]
    return mixed


@kernel
def simplex_weights(quadratic: np.ndarray, linear: np.ndarray, start: np.ndarray) -> np.ndarray:
    """For N problems, the w ≥ 0 that sums to 1 and minimises wᵀQw + 2 lᵀw, from a feasible start.

    Each step moves the best amount of weight from the candidate with the steepest slope to the one with
    the least, until the two slopes agree, which is the condition for the optimum.
    """
    weights = start.copy()
    count = weights.shape[1]
    slope = np.empty(count)
    for problem in range(len(weights)):
        q, w = quadratic[problem], weights[problem]
        for i in range(count):
            slope[i] = linear[problem, i]
            for j in range(count):
                slope[i] += q[i, j] * w[j]
        for _ in range(100 * count):
            giver, taker = -1, 0
            for i in range(count):
                if w[i] > 0 and (giver < 0 or slope[i] > slope[giver]):
                    giver = i
                if slope[i] < slope[taker]:
                    taker = i
            gap = slope[giver] - slope[taker]
            if gap < TINY:
                break
            curvature = q[giver, giver] + q[taker, taker] - 2 * q[giver, taker]
            moved = min(w[giver], gap / max(curvature, TINY))
            w[giver] -= moved
            w[taker] += moved
            for i in range(count):
                slope[i] += moved * (q[taker, i] - q[giver, i])
    return weights
