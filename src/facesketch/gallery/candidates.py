"""What a search returns, and what may be said of it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from facesketch.gallery import identity, matcher, scoring
from facesketch.gallery.faces import Sketch
from facesketch.gallery.scoring import LEAD, Query
from facesketch.gallery.store import Box, Store

LIMITS = (
    "These are candidates for a person to examine, never identifications. Somebody always comes first.",
    "Chance is the probability that a gallery of this size, without the person in it, has a candidate who "
    "scores as high. It is an estimate. It is not the probability that a candidate is the wrong person.",
    f"About one search in {1 / LEAD:.0f} for a person who is not in the gallery still has a candidate who "
    "stands out. The right person often does not stand out, and may not be listed.",
    "It was measured on sketches that artists drew from photos. Sketches from a witness's memory were not "
    "measured, and must be expected to do far worse.",
    "The rates differ by sex and skin tone. A candidate may stand out only because few in the gallery share "
    "the sketch's sex, age or origin.",
)


@dataclass(frozen=True)
class Match:
    """A candidate for a person to examine. It is not an identification."""

    photo: str
    score: float  # higher is more alike; not a probability
    thumbnail: bytes = field(repr=False)  # JPEG
    face: int = 1  # which face of the photo, counted from the left
    chance: float = 1  # that a gallery of this size, without the person in it, has a candidate as good
    box: Box | None = None  # of that face in the upright photo; None in an entry of version 0.1
    person: str | None = None  # the folder, where folders say who is who
    photos: int = 1  # how many the candidate has

    @property
    def chance_text(self) -> str:
        if self.chance < 0.001:
            return "<0.001"
        return ">0.99" if self.chance > 0.99 else f"{self.chance:.{3 if self.chance < LEAD else 2}f}"


class Candidates(list[Match]):
    """The matches, best first, with the facts of the search."""

    def __init__(
        self,
        matches: Iterable[Match],
        *,
        sketches: Sequence[Sketch],
        boxes: Sequence[Box],
        gallery: Path,
        size: int,
        model: str,
        notes: Sequence[str],
    ) -> None:
        super().__init__(matches)
        self.sketches = tuple(sketches)
        self.boxes = tuple(boxes)  # of the face that was used in each sketch
        self.gallery = gallery
        self.size = size  # how many candidates the gallery has
        self.model = model
        self.notes = tuple(notes)  # what this search lacked
        self.date = datetime.now(UTC)

    @property
    def stands_out(self) -> bool:
        return bool(self) and self[0].chance < LEAD

    @property
    def verdict(self) -> str:
        if not self:
            return "The gallery holds no photos."
        first = (
            f"The chance that a gallery of {self.size:,} strangers has one who scores as high as the first"
        )
        if not self.stands_out:
            return (
                f"Nobody stands out. {first} is {self[0].chance_text}. The person may or may not be listed."
            )
        leads = sum(match.chance < LEAD for match in self)
        who = "The first candidate stands out" if leads == 1 else f"The first {leads} candidates stand out"
        return f"{who}. {first} is {self[0].chance_text}. That is a lead to examine, not an identification."

    def as_json(self) -> dict[str, Any]:
        matches = [
            {key: value for key, value in vars(match).items() if key != "thumbnail"}
            | {"score": round(match.score, 5), "chance": float(f"{match.chance:.4g}")}
            for match in self
        ]
        facts = {"stands_out": self.stands_out, "gallery_size": self.size, "model": self.model}
        return {"matches": matches, "verdict": self.verdict, **facts, "notes": list(self.notes)}


def best_matches(
    store: Store, queries: Sequence[Query], top: int, with_identity: bool, by_folder: bool
) -> tuple[list[Match], int]:
    """An exact scan, and the number of candidates. Equal scores are ordered by the photos' content."""
    parts = [
        (faces, photos, [matcher.similarities(query.descriptor, descriptors) for query in queries])
        for faces, photos, descriptors in store.descriptors(matcher.DESCRIPTOR_BYTES)
    ]
    if not parts:
        return [], 0
    faces, photos, appearances = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    identities = None
    if with_identity:
        scanned = store.embeddings(identity.EMBEDDING_BYTES, faces.tolist())
        identities = np.hstack([scoring.identities(queries, embeddings) for embeddings in scanned])
    scores = scoring.scores(appearances, identities)

    folders = _people(store.paths()) if by_folder else {}
    members: dict[str, list[int]] = {}
    for key, folder in folders.items():
        members.setdefault(folder, []).append(key)
    owners = (
        [members[folders[key]][0] if key in folders else key for key in photos.tolist()]
        if folders
        else photos
    )
    order = scoring.best_faces(scores, owners)
    chances = scoring.chances(scores[order], with_identity)

    ranked = []
    for at, chance in zip(order[scores[order] >= scores[order[:top][-1]]], chances, strict=False):
        found, person = store.face(int(faces[at])), folders.get(photos[at])
        count = len(members[person]) if person else 1
        facts = found.photo, float(scores[at]), found.thumbnail, found.number, float(chance), found.box
        ranked.append(((-scores[at], found.sha256, found.photo), Match(*facts, person, count)))
    return [match for _, match in sorted(ranked)[:top]], len(order)


def _people(paths: Mapping[int, str]) -> dict[int, str]:
    """The photos in people's folders. A folder that holds other folders, or all photos, is nobody's."""
    folders = {key: os.path.dirname(path) for key, path in paths.items()}  # noqa: PTH120  (Path is slow)
    distinct = set(folders.values())
    above = {str(parent) for folder in distinct for parent in Path(folder).parents}
    return {key: folder for key, folder in folders.items() if folder not in above and len(distinct) > 1}
