"""How high each sketch's person ranks, as `Gallery.search` would place them, with no file to keep."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facesketch.errors import ImageError, NoFaceError, SettingError
from facesketch.gallery import indexing, matcher, scoring
from facesketch.gallery.faces import Sketch
from facesketch.gallery.scoring import Query
from facesketch.gallery.store import StoredFace
from facesketch.runtime import progress

_COLUMNS = "person", "photo", "sketch"


@dataclass(frozen=True)
class Row:
    person: str
    photo: Path
    sketch: Path
    groups: Mapping[str, str] = field(default_factory=dict)  # any further columns, such as sex


def read_table(path: Path) -> list[Row]:
    """A CSV file of people's photos and sketches. Its paths start from its own folder."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = list(csv.DictReader(file, restval=""))
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise SettingError(f"cannot read {path} as a CSV file in UTF-8: {error}") from error
    if not lines or not all(None not in line and all(map(line.get, _COLUMNS)) for line in lines):
        raise SettingError(f"{path} needs the columns {', '.join(_COLUMNS)}, filled in every row")
    return [
        Row(line.pop("person"), path.parent / line.pop("photo"), path.parent / line.pop("sketch"), line)
        for line in lines
    ]


class Trial(NamedTuple):
    rank: int | None  # of the person, from 1; None where their photo or the sketch shows no face
    chance: float | None  # of the first candidate
    absent_chance: float | None  # the same, with the person taken out of the gallery


def describe_photos(photos: Sequence[Path]) -> list[Sequence[StoredFace]]:
    tasks = [indexing.Task(str(photo)) for photo in photos]
    return [indexing.index(matcher.built_in(), task).faces for task in progress.track(tasks, "Indexing")]


def describe_sketches(sketches: Sequence[Path]) -> list[Query | None]:
    return [_query(sketch) for sketch in progress.track(sketches, "Reading sketches")]


def _query(sketch: Path) -> Query | None:
    try:
        return scoring.describe_sketch(Sketch(sketch))
    except ImageError, NoFaceError:
        return None


def trials(
    photos: Sequence[Sequence[StoredFace]], queries: Sequence[Query | None], people: Iterable[int]
) -> list[Trial]:
    """`people` has the index of each query's photo. A tie counts against the right photo."""
    owners = np.repeat(np.arange(len(photos)), [len(faces) for faces in photos])
    descriptors = b"".join(face.descriptor for faces in photos for face in faces)
    embeddings = b"".join(face.embedding or b"" for faces in photos for face in faces)

    def trial(query: Query, own: int) -> Trial:
        appearances = matcher.similarities(query.descriptor, descriptors)[None]
        identities = scoring.identities([query], embeddings) if embeddings else None

        def search(kept: np.ndarray) -> tuple[np.ndarray, float]:
            scores = scoring.scores(appearances[:, kept], None if identities is None else identities[:, kept])
            ranked = scores[scoring.best_faces(scores, owners[kept])]
            return scores, float(scoring.chances(ranked, bool(embeddings))[0])

        scores, chance = search(owners >= 0)
        rank = len(np.unique(owners[scores >= scores[owners == own].max()]))
        return Trial(rank, chance, search(owners != own)[1] if (owners != own).any() else None)

    return [
        trial(query, own) if query and photos[own] else Trial(None, None, None)
        for query, own in zip(queries, people, strict=True)
    ]
