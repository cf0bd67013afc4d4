import numpy as np
import pytest
import scipy.linalg
from scipy.spatial.distance import cdist

from facesketch.evaluation import recognition
from facesketch.evaluation.statistics import estimate, holm, paired_p


def people(count, noise, seed=0):
    rng = np.random.default_rng(seed)
    faces = rng.normal(size=(count, 120))
    return faces + noise * rng.normal(size=faces.shape), faces + 3 + noise * rng.normal(size=faces.shape)


def test_the_curve_is_that_of_an_explicit_pca():
    gallery, probes = people(30, 2)
    axes = np.linalg.svd(gallery - gallery.mean(0), full_matrices=False)[2][:29].T
    distances = cdist((probes - probes.mean(0)) @ axes, (gallery - gallery.mean(0)) @ axes, "cosine")
    ranks = np.array([list(row.argsort()).index(at) + 1 for at, row in enumerate(distances)])
    assert ranks.min() == 1 and ranks.max() > 3
    assert (recognition.pca_hits(gallery, probes) == (ranks[:, None] <= np.arange(1, 31))).all()


def test_equal_pictures_score_chance():
    probes = people(10, 1)[1]
    assert recognition.pca_hits(np.ones_like(probes), probes).mean(0) == pytest.approx(np.arange(1, 11) / 10)
    assert recognition.nlda_rates(np.ones_like(probes), probes) == pytest.approx(1 / 6)


def test_nlda_is_that_of_explicit_scatter_matrices():
    gallery, probes = people(27, 0.8)
    rng, outcomes = np.random.default_rng(5), [[] for _ in gallery]
    for _ in range(20):
        train, test = np.split(rng.permutation(27), [12])
        mean, centres = np.vstack([gallery[train], probes[train]]).mean(0), (gallery + probes)[train] / 2
        spread = np.vstack([gallery[train] - centres, probes[train] - centres])
        null = scipy.linalg.null_space(spread.T @ spread, 1e-10)
        between = (centres - mean) @ null
        axes = null @ np.linalg.eigh(between.T @ between)[1][:, -11:]
        nearest = cdist((probes[test] - mean) @ axes, (gallery[test] - mean) @ axes, "cosine").argmin(1)
        for at, person in enumerate(test):
            outcomes[person].append(nearest[at] == at)
    expected = [np.mean(each) for each in outcomes]
    assert 0.2 < np.mean(expected) < 0.9
    assert recognition.nlda_rates(gallery, probes, seed=5) == pytest.approx(expected)


def test_an_interval_has_the_width_that_theory_gives():
    values = np.random.default_rng(0).normal(5, 2, 400)
    mean, low, high = estimate(values)
    assert (mean - low, high - mean) == pytest.approx([1.96 * values.std() / 20] * 2, rel=0.08)
    assert estimate(values) == (mean, low, high) != estimate(values, seed=1)
    assert estimate([3]) == (3, None, None)


def test_the_paired_test():
    assert paired_p([1, 2, 3, 4, 5, 6, 0]) == pytest.approx(2 / 2**6)
    assert paired_p([0, 0, 0]) == paired_p([1, -2, -3, 4]) == 1


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.7, 0.8]) == [1, 1]
