"""Intervals of means, tests of differences, and a distance between sets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.stats import wilcoxon

RESAMPLES = 4000
_BATCH = 500


class Estimate(NamedTuple):
    """A mean and its 95% interval. One value alone gives no interval."""

    mean: float
    low: float | None = None
    high: float | None = None


def estimate(values: ArrayLike, seed: int = 0) -> Estimate:
    """The mean with its percentile bootstrap interval."""
    sample = np.asarray(values, np.float64)
    if len(sample) < 2:
        return Estimate(float(sample.mean()))
    rng = np.random.default_rng(seed)  # not SciPy's bootstrap, so that a study is analysed without it
    means = [rng.choice(sample, (_BATCH, len(sample))).mean(axis=1) for _ in range(RESAMPLES // _BATCH)]
    return Estimate(float(sample.mean()), *map(float, np.quantile(means, [0.025, 0.975])))


def kernel_distance(first: np.ndarray, second: np.ndarray, seed: int = 0) -> Estimate:
    """The squared maximum mean discrepancy of two N×D sets, with KID's kernel (x·y / D + 1)³.

    Row i of both shows the same person, so no term joins the two: that keeps the estimate unbiased, and
    makes it 0 for a copy. The interval resamples its jackknife pseudo-values.
    """

    def kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (a.astype(np.float64) @ b.T / a.shape[1] + 1) ** 3

    across, count = kernel(first, second), len(first)
    terms = (kernel(first, first) - across) + (kernel(second, second) - across.T)
    np.fill_diagonal(terms, 0)
    total = terms.sum()
    if count < 3:
        return Estimate(float(total / 2))
    return estimate(total / (count - 1) - (total - 2 * terms.sum(axis=1)) / (count - 2), seed)


def paired_p(differences: Sequence[float]) -> float:
    """Wilcoxon's two-sided signed-rank test. Pairs that do not differ are no evidence, and are dropped."""
    changed = [difference for difference in differences if difference]
    return float(wilcoxon(changed).pvalue) if len(changed) > 1 else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for making all these tests at once."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1)[np.argsort(order)].tolist()
