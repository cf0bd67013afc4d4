"""From what the two matchers say to one score, and to the chance that a stranger scores as high."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy import special

from facesketch.gallery import identity, matcher
from facesketch.gallery.faces import Sketch, sketched_face
from facesketch.gallery.store import Box
from facesketch.imaging.geometry import bounds

LEAD = 0.1  # a candidate stands out with a chance below this

# Appearance tells the very photo that an artist looked at, and little else. So it counts only where it is
# further above the gallery's median than strangers mostly get.
_PLAIN_APPEARANCE, _APPEARANCE_WEIGHT = 0.04, 5
_ASSUMED_FACES = 10  # of appearance 0, which steady the median of a small gallery

_FITTED_RANKS = 200
_LEVEL_WEIGHT, _SPREAD_WEIGHT = 1.5, 100  # of the usual values, in candidates


class Strangers(NamedTuple):
    """How strangers usually score, measured on people whom the matchers had not learned from."""

    level: float
    spread: float
    tail: float  # how much further the best one gets than a normal distribution's would


_WITH_IDENTITY = Strangers(0.03, 0.12, 1.0)
_BY_APPEARANCE = Strangers(0.012, 0.015, 1.07)


class Query(NamedTuple):
    descriptor: bytes
    embedding: np.ndarray | None  # None without dlib's network
    box: Box


def describe_sketch(sketch: Sketch) -> Query:
    model = matcher.built_in()
    picture, landmarks = sketched_face(sketch, model.shape)
    return Query(
        model.describe(picture, landmarks, matcher.Side.SKETCH),
        None if identity.lack() else identity.built_in().of_sketch(picture, landmarks),
        bounds(landmarks, picture.size),
    )


def identities(queries: Sequence[Query], embeddings: bytes) -> np.ndarray:
    """Sketches × faces."""
    known = (query.embedding for query in queries if query.embedding is not None)
    return np.array([identity.similarities(embedding, embeddings) for embedding in known])


def scores(appearances: np.ndarray, identities: np.ndarray | None) -> np.ndarray:
    """One for each face of a gallery, from the similarities of sketches × faces."""
    if identities is None:
        return appearances.mean(axis=0)
    usual = np.median(np.pad(appearances, ((0, 0), (0, _ASSUMED_FACES))), axis=1, keepdims=True)
    striking = np.maximum(appearances - usual - _PLAIN_APPEARANCE, 0)
    return (identities + _APPEARANCE_WEIGHT * striking).mean(axis=0)


def best_faces(face_scores: np.ndarray, candidates: Sequence[int] | np.ndarray) -> np.ndarray:
    """The index of each candidate's best face, the best first."""
    order = np.argsort(-face_scores, kind="stable")
    return order[np.sort(np.unique(np.asarray(candidates)[order], return_index=True)[1])]


def chances(ranked: np.ndarray, with_identity: bool) -> np.ndarray:
    """For all candidates' scores, best first: the chance that the best of as many strangers is as high.

    Strangers score higher where they all look alike, so the gallery's own runners-up say how they score: a
    normal tail is fitted to them. The first few are left out, since they may all be the person.
    """
    usual, count = _WITH_IDENTITY if with_identity else _BY_APPEARANCE, len(ranked)
    last = min(max(count // 4, min(count, 10)), _FITTED_RANKS)
    ranks = np.arange(max(1, last // 5), last)
    normal, seen = -special.ndtri((ranks + 0.625) / (count + 0.25)), ranked[ranks]
    level, spread = usual.level, usual.spread
    if len(ranks) > 1:
        spread += (np.polyfit(normal, seen, 1)[0] - spread) * count / (count + _SPREAD_WEIGHT)
    if len(ranks):
        level += (np.mean(seen - spread * normal) - level) * (count - 1) / (count - 1 + _LEVEL_WEIGHT)
    return -np.expm1(count * special.log_ndtr((ranked - level) / (spread * usual.tail)))
