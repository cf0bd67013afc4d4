"""The figures of an evaluation: each method's scores, their means, recognition and paired differences."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import numpy as np

from facesketch.evaluation import recognition
from facesketch.evaluation.datasets import Case
from facesketch.evaluation.scoring import PAIR_SCORES, Comparison, dino_distance
from facesketch.evaluation.statistics import Estimate, estimate, holm, paired_p
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey, Size


@dataclass(frozen=True)
class Scored:
    """One method's sketch of one case."""

    load: Callable[[], Grey]
    comparison: Comparison
    seconds: float | None = None
    megabytes: float | None = None
    resized_from: Size | None = None

    @property
    def scores(self) -> dict[str, float]:
        return self.comparison.scores


@dataclass(frozen=True)
class Row:
    """One method on one data set."""

    label: str
    scored: dict[Case, Scored]
    means: dict[str, Estimate]  # the pairs' scores, and "dino", "pca" and "nlda" where they can be had
    curve: list[float]  # of cumulative matches under PCA, from rank 1
    seconds: float | None
    megabytes: float | None
    baseline: bool

    @property
    def resized(self) -> Counter[str]:
        """How many of its outputs were resized, by their own size."""
        return Counter("{}×{}".format(*one.resized_from) for one in self.scored.values() if one.resized_from)

    @classmethod
    def of(cls, label: str, scored: dict[Case, Scored], seed: int, baseline: bool = False) -> Row:
        each = scored.values()
        means = {name: estimate([one.scores[name] for one in each], seed) for name in next(iter(each)).scores}
        if distance := dino_distance([one.comparison for one in each], seed):
            means["dino"] = distance
        drawn = np.stack([_levels(case, one.load()) for case, one in scored.items()])
        artist = np.stack([_levels(case, case.artist) for case in scored])
        curve = []
        if len(scored) > 1:
            hits = recognition.pca_hits(drawn, artist)
            means["pca"], curve = estimate(hits[:, 0], seed), hits.mean(axis=0).tolist()
        if len(scored) >= recognition.NLDA_FEWEST:
            means["nlda"] = estimate(recognition.nlda_rates(drawn, artist, seed), seed)
        timed = [one for one in each if one.seconds is not None]
        warm = [one for one in timed if one.megabytes is None] or timed
        seconds = median(one.seconds or 0 for one in warm) if warm else None
        megabytes = max((one.megabytes for one in each if one.megabytes), default=None)
        return cls(label, scored, means, curve, seconds, megabytes, baseline)


def _levels(case: Case, picture: Grey) -> np.ndarray:
    """In 8 bits, or the rounding errors of resampling would tell one blank page from another."""
    return np.asarray(images.to_image(case.on_canvas(picture))).ravel()


@dataclass(frozen=True)
class Difference:
    """The first method's score less the second's, on the cases that both have."""

    first: str
    second: str
    score: str
    count: int
    difference: Estimate
    p: float  # after Holm's correction, over all pairs of rows for this score


@dataclass(frozen=True)
class Result:
    """All methods on one data set."""

    name: str
    rows: list[Row]
    differences: list[Difference]
    facts: dict[str, Any]  # the protocol as it was carried out; none where data sets were pooled
    failed: dict[str, str] = field(default_factory=dict)  # by file
    missing: dict[str, str] = field(default_factory=dict)  # why no row has some score

    @property
    def pair_scores(self) -> list[str]:
        return [name for name in PAIR_SCORES if name not in self.missing]

    @property
    def left_out(self) -> dict[str, str]:
        """What was not tested, though nothing is wrong with it, and why."""
        unpaired = dict.fromkeys(self.facts.get("unpaired", ()), "it has no partner")
        return unpaired | dict.fromkeys(self.facts.get("leaked", ()), "the style learned from it")


def differences(rows: Sequence[Row], seed: int) -> list[Difference]:
    found = []
    for name in (name for name in PAIR_SCORES if name in rows[-1].means):
        gaps = {
            (a.label, b.label): [
                one.scores[name] - b.scored[case].scores[name]
                for case, one in a.scored.items()
                if case in b.scored
            ]
            for a, b in itertools.combinations(rows, 2)
            if not a.baseline and a.scored.keys() & b.scored.keys()
        }
        corrected = holm([paired_p(gap) for gap in gaps.values()]) if gaps else []
        for (labels, gap), p in zip(gaps.items(), corrected, strict=True):
            found.append(Difference(*labels, name, len(gap), estimate(gap, seed), p))
    return found


def pooled(results: Sequence[Result], seed: int) -> Result:
    """The data sets as one, for the methods that have all of them. Recognition gets harder this way."""
    tables = [{row.label: row for row in result.rows} for result in results]
    rows = [
        Row.of(label, {c: one for t in tables for c, one in t[label].scored.items()}, seed, row.baseline)
        for label, row in tables[0].items()
        if all(label in table for table in tables)
    ]
    return Result(
        " + ".join(result.name for result in results),
        rows,
        differences(rows, seed),
        {},
        {},
        results[0].missing,
    )
