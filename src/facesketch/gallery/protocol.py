"""How high each sketch's own photo ranks, as `Gallery.search` would place it, with no file to keep."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facesketch.errors import ImageError, NoFaceError
from facesketch.gallery import indexing, matcher
from facesketch.gallery.gallery import describe_sketch
from facesketch.runtime import progress

Described = Sequence[Sequence[bytes]]
"""For each photo, the descriptors of its faces."""


def search_ranks(
    photos: Sequence[Path], sketches: Sequence[Path], distractors: Sequence[Path] = ()
) -> list[int | None]:
    """The rank, from 1, of photos[i] for sketches[i]. None where either is unreadable or shows no face."""
    return ranks(describe_photos([*photos, *distractors]), describe_sketches(sketches))


def describe_photos(photos: Sequence[Path]) -> Described:
    return [
        [
            face.descriptor
            for face in indexing.index(matcher.built_in(), indexing.Task(str(photo), None)).faces
        ]
        for photo in progress.track(photos, "Indexing")
    ]


def describe_sketches(sketches: Sequence[Path]) -> list[bytes | None]:
    return [_query(sketch) for sketch in progress.track(sketches, "Reading sketches")]


def _query(sketch: Path) -> bytes | None:
    try:
        return describe_sketch(sketch)
    except ImageError, NoFaceError:
        return None


def ranks(photos: Described, queries: Sequence[bytes | None]) -> list[int | None]:
    """Photos past the last query are distractors. A tie counts against the right photo."""
    owners = np.repeat(np.arange(len(photos)), [len(faces) for faces in photos])
    descriptors = b"".join(face for faces in photos for face in faces)

    def rank(own: int, query: bytes) -> int:
        scores = matcher.similarities(query, descriptors)
        return len(np.unique(owners[scores >= scores[owners == own].max()]))

    return [rank(own, query) if query and photos[own] else None for own, query in enumerate(queries)]
