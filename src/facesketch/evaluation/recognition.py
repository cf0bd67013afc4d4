"""Whether the artist's sketch of a person finds the synthesized sketch of that person among the others.

Both arguments of each function are N×D: one flattened picture a row, the same person in the same row.
"""

from collections.abc import Iterator

import numpy as np

NLDA_SPLITS = 20
NLDA_FEWEST = 6
_TRAINING_SHARE = 150 / 338  # as on CUFS
_TIE = 1e-6
_COLUMNS = 2048


def pca_hits(synthesized: np.ndarray, artist: np.ndarray) -> np.ndarray:
    """N×N: at [i, k], whether probe i finds its person within rank k + 1. Column means are the
    cumulative match curve.

    The gallery is the synthesized sketches, and each side loses its own mean. A PCA that keeps all of the
    gallery's components changes only a probe's length, so its cosine ranks need no decomposition.
    """
    products, squares = np.zeros((len(artist), len(artist))), np.zeros((2, len(artist)))
    for probes, gallery in zip(_centred(artist), _centred(synthesized), strict=True):
        products += probes @ gallery.T
        squares += np.vecdot(probes, probes), np.vecdot(gallery, gallery)
    return _hits(products, *np.sqrt(squares))


def nlda_rates(synthesized: np.ndarray, artist: np.ndarray, seed: int = 0) -> np.ndarray:
    """Each person's rate at rank 1 under null-space LDA (Chen et al. 2000), over those of the random
    splits that tested that person. A split learns from both sketches of 150 people in 338."""
    count = len(artist)
    # Coordinates in the pictures' own span keep every distance, and make the splits cheap.
    values, vectors = np.linalg.eigh(sum(part @ part.T for part in _centred(synthesized, artist)))
    gallery, probes = np.split(vectors * np.sqrt(values.clip(0)), 2)
    rng = np.random.default_rng(seed)
    right, tested = np.zeros((2, count))
    for _ in range(NLDA_SPLITS):
        train, test = np.split(rng.permutation(count), [round(count * _TRAINING_SHARE)])
        mean = (gallery[train] + probes[train]).mean(axis=0) / 2
        axes = _null_space_axes(gallery[train] - mean, probes[train] - mean)
        asked, known = (probes[test] - mean) @ axes, (gallery[test] - mean) @ axes
        right[test] += _hits(asked @ known.T, *np.linalg.norm([asked, known], axis=2))[:, 0]
        tested[test] += 1
    return right[tested > 0] / tested[tested > 0]


def _null_space_axes(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The directions along which people differ while each person's two pictures coincide."""
    within = _span((one - other).T, np.linalg.norm(one - other, 2))
    centres = (one + other).T / 2
    return _span(centres - within @ (within.T @ centres), np.linalg.norm(centres))


def _span(columns: np.ndarray, scale: np.floating) -> np.ndarray:
    """An orthonormal basis, without the directions that are rounding errors beside `scale`."""
    axes, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return axes[:, sizes > _TIE * scale]


def _centred(*stacks: np.ndarray) -> Iterator[np.ndarray]:
    """The pictures less their common mean, a few pixels at a time: whole, in float64, they take gigabytes."""
    for start in range(0, stacks[0].shape[1], _COLUMNS):
        part = np.concatenate([stack[:, start : start + _COLUMNS] for stack in stacks], dtype=np.float64)
        yield part - part.mean(axis=0)


def _hits(products: np.ndarray, probe_lengths: np.ndarray, gallery_lengths: np.ndarray) -> np.ndarray:
    """By cosine. Ties share their ranks, so that a gallery of equal pictures scores exactly chance."""
    cosines = products / (np.outer(probe_lengths, gallery_lengths) + 1e-12)
    lead = cosines - np.diag(cosines)[:, None]
    better, tied = (np.sum(test, axis=1, keepdims=True) for test in (lead > _TIE, np.abs(lead) <= _TIE))
    return np.clip((np.arange(1, len(cosines) + 1) - better) / tied, 0, 1)
