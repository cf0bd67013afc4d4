"""Intervals of means, and tests of differences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.stats
from numpy.typing import ArrayLike

RESAMPLES = 4000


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
    result = scipy.stats.bootstrap(
        [sample], np.mean, n_resamples=RESAMPLES, batch=500, method="percentile", rng=seed
    )
    return Estimate(float(sample.mean()), *map(float, result.confidence_interval))


def paired_p(differences: Sequence[float]) -> float:
    """Wilcoxon's two-sided signed-rank test. Pairs that do not differ are no evidence, and are dropped."""
    changed = [difference for difference in differences if difference]
    return float(scipy.stats.wilcoxon(changed).pvalue) if len(changed) > 1 else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for making all these tests at once."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1)[np.argsort(order)].tolist()
