"""The gallery protocol: one photo of each person forms a gallery, and artists' sketches are the queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facesketch.evaluation.datasets import DataSet, short_names, subset
from facesketch.evaluation.errors import EvaluationError
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.report.page import Block, Chart
from facesketch.evaluation.statistics import RESAMPLES, Estimate
from facesketch.evaluation.tables import Table, interval, to_csv
from facesketch.gallery import identity, protocol
from facesketch.gallery.protocol import Row, Trial
from facesketch.gallery.scoring import LEAD
from facesketch.imaging.images import find_photos
from facesketch.runtime import extras

_RANKS = (1, 5, 10, 50)
_NOTE = (
    "Rates with 95% bootstrap intervals over people. A picture in which no face was found counts as a miss. "
    f"A lead is a first candidate with a chance under {LEAD}. Right leads are the person. False leads are "
    "counted with the person taken out of the gallery."
)


class Search(NamedTuple):
    row: Row
    trial: Trial


@dataclass(frozen=True)
class Searches:
    size: int  # of the gallery, with its distractors
    searches: dict[str, dict[str, Search]]  # by data set and query
    across: set[str]  # the data sets whose sketches were drawn from other photos than the gallery's

    @property
    def ranks(self) -> dict[str, dict[str, int | None]]:
        """None where a picture was unusable."""
        return {
            name: {key: each.trial.rank for key, each in part.items()} for name, part in self.searches.items()
        }

    def groups(self) -> dict[str, list[Search]]:
        """Each data set, its parts by any further columns, and all of them."""
        found: dict[str, list[Search]] = {}
        for name, part in self.searches.items():
            by_value = defaultdict(list)
            for each in part.values():
                for column, value in each.row.groups.items():
                    by_value[f"{name}, {column} {value or 'unknown'}"].append(each)
            found |= {name: list(part.values())} | dict(sorted(by_value.items()))
        return found | {" + ".join(self.searches): [each for name in self.searches for each in found[name]]}


def search(sources: Sequence[Path], distractors: Sequence[Path], plan: Plan) -> Searches:
    """A folder's test photos are searched with their own sketches.

    Of a table, each person's first photo is searched with the sketches of their other photos.
    """
    extras.require("neural", "the gallery protocol")
    photos: dict[str, Path] = {}  # by person
    queries: dict[str, dict[str, Row]] = {}
    names = short_names(sources)
    for source, name in zip(sources, names, strict=True):
        if source.is_file():
            rows = protocol.read_table(source)
            people = set(subset(list(dict.fromkeys(row.person for row in rows)), plan.limit, plan.seed))
            named = {f"row {number}": row for number, row in enumerate(rows, 2) if row.person in people}
        else:
            pairs = subset(DataSet.find(source, name).test, plan.limit, plan.seed)
            named = {files.name: Row(files.name, files.photo, files.sketch) for files in pairs}
        queries[name] = {}
        for key, row in named.items():
            person = f"{name}/{row.person}"
            if photos.setdefault(person, row.photo).resolve() != row.photo.resolve() or not source.is_file():
                queries[name][key] = Row(person, row.photo, row.sketch, row.groups)
        if not queries[name]:
            raise EvaluationError(f"nobody in {source} has a second photo, so there is nothing to search for")
    asked = [row for part in queries.values() for row in part.values()]
    others = _distractors(distractors, [*photos.values(), *(row.photo for row in asked)])
    places = {person: place for place, person in enumerate(photos)}
    trials = iter(
        protocol.trials(
            protocol.describe_photos([*photos.values(), *others]),
            protocol.describe_sketches([row.sketch for row in asked]),
            [places[row.person] for row in asked],
        )
    )
    searches = {
        name: {key: Search(row, next(trials)) for key, row in part.items()} for name, part in queries.items()
    }
    across = {name for source, name in zip(sources, names, strict=True) if source.is_file()}
    return Searches(len(photos) + len(others), searches, across)


def _distractors(folders: Sequence[Path], tested: Sequence[Path]) -> list[Path]:
    others: dict[Path, Path] = {}
    for folder in folders:
        if not (found := find_photos(folder)):
            raise EvaluationError(f"{folder} is not a folder of photos")
        others |= {path.resolve(): path for path in found}
    for path in tested:
        others.pop(path.resolve(), None)
    return list(others.values())


def rates(searches: Sequence[Search], seed: int = 0) -> dict[str, Estimate | None]:
    people, trials = np.array([each.row.person for each in searches]), [each.trial for each in searches]
    ranks, chances, absent = np.array(trials, float).T  # None becomes NaN, which fails every comparison
    hits = {f"rank_{rank}": ranks <= rank for rank in _RANKS} | {
        "right_leads": (ranks == 1) & (chances < LEAD)
    }
    tried = ~np.isnan(absent)
    false_leads = _rate(absent[tried] < LEAD, people[tried], seed) if tried.any() else None
    return {key: _rate(values, people, seed) for key, values in hits.items()} | {"false_leads": false_leads}


def _rate(hits: np.ndarray, people: np.ndarray, seed: int) -> Estimate:
    """One person's sketches succeed or fail together, so the interval resamples people."""
    groups = np.unique(people, return_inverse=True)[1]
    sums, counts = np.bincount(groups, hits), np.bincount(groups)
    if len(counts) < 2:
        return Estimate(float(hits.mean()))
    random = np.random.default_rng(seed)
    draws = (random.integers(len(counts), size=len(counts)) for _ in range(RESAMPLES))
    resampled = [sums[drawn].sum() / counts[drawn].sum() for drawn in draws]
    return Estimate(float(hits.mean()), *map(float, np.quantile(resampled, [0.025, 0.975])))


class Summary(NamedTuple):
    table: Table
    blocks: list[Block]
    record: dict[str, Any]
    sheets: dict[str, str]


def summarise(found: Searches, seed: int) -> Summary:
    depths = np.arange(1, _RANKS[-1] + 1)
    curves, rows, results = {}, [], {}
    for name, searches in found.groups().items():
        measured = rates(searches, seed)
        curve = (np.array([each.trial.rank for each in searches], float)[:, None] <= depths).mean(axis=0)
        rows.append([name, str(len(searches)), *(interval(rate, ".1%") for rate in measured.values())])
        results[name] = {key: rate and rate._asdict() for key, rate in measured.items()}
        results[name] |= {"curve": curve.tolist(), "ranks": found.ranks.get(name, {})}
        curves[name] = curve
    curves["chance"] = np.minimum(depths / found.size, 1)
    rows.append(
        ["chance", "–", *(f"{curves['chance'][rank - 1]:.1%}" for rank in _RANKS), "–", f"{LEAD:.1%}"]
    )
    notes = [_NOTE, identity.lack() or ""]
    if same := [name for name in found.searches if name not in found.across]:
        notes.append(
            f"In {', '.join(same)}, the gallery has the very photo that was drawn, which real work never has."
        )
    header = "data set", "queries", *(f"rank {rank}" for rank in _RANKS), "right leads", "false leads"
    title = f"Artists' sketches searched among {found.size} photos"
    table = Table(title, header, rows, " ".join(filter(None, notes)))
    chart = Chart("Cumulative match", "rank", "found (%)", {k: (depths, 100 * v) for k, v in curves.items()})
    listed = [(name, key, *each.trial) for name, part in found.searches.items() for key, each in part.items()]
    points = [(name, *point) for name, curve in curves.items() for point in enumerate(curve.tolist(), 1)]
    sheets = {
        "ranks.csv": to_csv(["data_set", "pair", *Trial._fields], listed),
        "curves.csv": to_csv(["data_set", "rank", "rate"], points),
    }
    record = {"gallery_size": found.size, "identity_matcher": not identity.lack(), "results": results}
    return Summary(table, [table, chart], record, sheets)
