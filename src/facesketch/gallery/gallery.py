"""A collection of photos that can be searched with a sketch."""

import numbers
import os
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from facesketch.batch.cluster import map_tasks
from facesketch.errors import GalleryError, SettingError
from facesketch.gallery import indexing, matcher
from facesketch.gallery.faces import sketched_face
from facesketch.gallery.store import FORMAT, Entry, Store, opened
from facesketch.imaging import images
from facesketch.runtime import progress

type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
MAX_TOP = 10_000


@dataclass(frozen=True)
class Match:
    """A candidate for a person to examine. It is not an identification."""

    photo: str
    score: float  # higher is more alike; not a probability
    thumbnail: bytes = field(repr=False)  # JPEG
    face: int = 1  # which face of the photo, counted from the left


@dataclass(frozen=True)
class Outcome:
    photo: str
    status: Literal["added", "replaced", "unchanged", "failed"]
    error: str | None = None


@dataclass(frozen=True)
class Info:
    photos: int
    faces: int
    outdated: int  # photos that another model indexed
    model: str
    format: int
    bytes: int


class Gallery:
    """One SQLite file, which `add` makes. Threads and processes may share it.

    Faults of the file raise `GalleryError`.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def add(
        self, photos: Paths, cluster: str | None = None, report: Callable[[Outcome], None] | None = None
    ) -> list[Outcome]:
        """Index every face in some files and folders. A photo that fails does not stop the others.

        `report` gets each outcome as soon as it is stored.
        """
        outcomes = []
        with opened(self.path, create=True) as store:
            known = store.digests(matcher.identity())
            tasks = [indexing.Task(photo, known.get(photo)) for photo in indexing.photos_in(_many(photos))]
            with progress.bar("Indexing", len(tasks)) as update:
                for indexed in map_tasks(indexing.index, tasks, setup=matcher.built_in, cluster=cluster):
                    outcomes.append(_stored(store, indexed))
                    if report:
                        report(outcomes[-1])
                    update(advance=1)
        return outcomes

    def reindex(
        self, cluster: str | None = None, report: Callable[[Outcome], None] | None = None
    ) -> list[Outcome]:
        """Read again the photos that have changed, or that another model indexed."""
        return self.add([entry.photo for entry in self.entries()], cluster, report)

    def remove(self, photos: Paths) -> list[str]:
        """Erase some photos, or all those of some folders, from the file. If one is unknown, none goes."""
        with opened(self.path) as store, store.writing():
            named = {given: store.within(indexing.stored_name(given)) for given in _many(photos)}
            if unknown := [str(given) for given, found in named.items() if not found]:
                raise GalleryError(f"{self.path} does not hold {', '.join(unknown)}; nothing was removed")
            removed = [photo for found in named.values() for photo in found if store.delete(photo)]
        try:
            with opened(self.path) as store:
                store.rewrite()
        except GalleryError as error:
            raise GalleryError(
                f"the photos were removed, but {self.path} could not be rewritten ({error.__cause__}) and "
                "may keep traces of them; the next removal clears those"
            ) from error
        return removed

    def entries(self) -> list[Entry]:
        with opened(self.path) as store:
            return store.entries()

    def info(self) -> Info:
        with opened(self.path) as store, store.reading():
            photos, size = sum(store.count_by_model().values()), self.path.stat().st_size
            return Info(photos, store.count_faces(), _outdated(store), matcher.identity(), FORMAT, size)

    def search(self, sketch: images.Picture, top: int = 10, eyes: ArrayLike | None = None) -> list[Match]:
        """The photos most like the sketch's largest face, best first.

        Raises `NoFaceError` if no face is found. `eyes` then points it out, as two (x, y) in pixels
        or as the text "X1,Y1,X2,Y2".
        """
        if not isinstance(top, numbers.Integral) or not 1 <= top <= MAX_TOP:
            raise SettingError(f"top must be a whole number from 1 to {MAX_TOP}, not {top!r}")
        with opened(self.path) as store:
            self._check_comparable(store)  # before the slow part
        query = describe_sketch(sketch, eyes)
        with opened(self.path) as store, store.reading():
            self._check_comparable(store)
            return _best(store, query, top)

    def _check_comparable(self, store: Store) -> None:
        if outdated := _outdated(store):
            raise GalleryError(
                f"another model indexed {outdated} of the photos in {self.path}, so they cannot be compared; "
                f"run: facesketch gallery reindex {shlex.quote(str(self.path))}"
            )


def describe_sketch(sketch: images.Picture, eyes: ArrayLike | None = None) -> bytes:
    model = matcher.built_in()
    return model.describe(*sketched_face(sketch, eyes, model.shape), matcher.Side.SKETCH)


def _many(paths: Paths) -> Iterable[str | os.PathLike[str]]:
    listed = [paths] if isinstance(paths, str | bytes) or not isinstance(paths, Iterable) else list(paths)
    for path in listed:
        # An empty name would stand for the working folder, with every photo in it.
        if not isinstance(path, str | os.PathLike) or path == "":
            raise SettingError(f"a gallery takes the paths of photos and folders, not {path!r:.40}")
    return listed


def _outdated(store: Store) -> int:
    return sum(count for model, count in store.count_by_model().items() if model != matcher.identity())


def _stored(store: Store, indexed: indexing.Indexed) -> Outcome:
    if indexed.faces:
        with store.writing():
            replaced = store.put(indexed.photo, indexed.sha256, matcher.identity(), indexed.faces)
        return Outcome(indexed.photo, "replaced" if replaced else "added")
    if indexed.error is None:
        return Outcome(indexed.photo, "unchanged")
    if indexed.sha256:  # it was read and shows nobody, so an earlier entry no longer describes it
        with store.writing():
            if store.delete(indexed.photo):
                return Outcome(indexed.photo, "failed", f"{indexed.error}; its earlier entry was removed")
    return Outcome(indexed.photo, "failed", indexed.error)


def _best(store: Store, query: bytes, top: int) -> list[Match]:
    """An exact scan. A photo counts by its best face, and equal scores are ordered by the photos' content."""
    parts = [
        (faces, photos, matcher.similarities(query, descriptors))
        for faces, photos, descriptors in store.scan(len(query))
    ]
    if not parts:
        return []
    faces, photos, scores = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(-scores, kind="stable")
    order = order[np.sort(np.unique(photos[order], return_index=True)[1])]
    order = order[scores[order] >= scores[order[:top][-1]]]
    ranked = sorted((-float(scores[at]), *store.face(int(faces[at]))) for at in order)
    return [Match(photo, -negated, jpeg, number) for negated, _, photo, number, jpeg in ranked[:top]]
