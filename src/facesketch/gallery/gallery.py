"""A collection of photos that can be searched with a sketch."""

import hashlib
import numbers
import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from facesketch.batch.cluster import map_tasks
from facesketch.errors import GalleryError, ImageError, NoFaceError, SettingError
from facesketch.gallery import identity, indexing, matcher, scoring, upgrading
from facesketch.gallery.candidates import Candidates, best_matches
from facesketch.gallery.faces import Sketch
from facesketch.gallery.locations import Locations
from facesketch.gallery.store import FORMAT, Entry, Store, is_unwritable, opened
from facesketch.imaging import images
from facesketch.imaging.arrays import Rgb
from facesketch.runtime import extras, progress

type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
type Sketches = images.Picture | Sketch | Sequence[images.Picture | Sketch]
MAX_TOP = 10_000
MAX_SKETCHES = 20


@dataclass(frozen=True)
class Outcome:
    photo: str
    status: Literal["added", "replaced", "unchanged", "moved", "failed"]
    error: str | None = None


type Report = Callable[[Outcome], None]


@dataclass(frozen=True)
class Info:
    photos: int
    faces: int
    outdated: int  # photos that another model indexed
    model: str
    format: int
    bytes: int
    incomplete: int  # photos that `reindex` would describe better


class Gallery:
    """One SQLite file, which `add` makes. Threads and processes may share it.

    Faults of the file raise `GalleryError`.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def add(self, photos: Paths, cluster: str | None = None, report: Report | None = None) -> list[Outcome]:
        """Index every face in some files and folders. A photo that fails does not stop the others.

        `report` gets each outcome as soon as it is stored.
        """
        _require_networks()
        given = _many(photos)
        with opened(self.path, create=True) as store:
            locations = Locations(store)
            found = locations.photos_in(given)
            locations.follow(found)
            return _index(store, found, store.digests(matcher.name()), cluster, report)

    def reindex(self, cluster: str | None = None, report: Report | None = None) -> list[Outcome]:
        """Read again the photos that have changed, or that another model or an earlier version indexed."""
        _require_networks()
        with opened(self.path) as store:
            Locations(store)
            known = store.digests(matcher.name())
            for photo in store.incomplete(None if identity.lack() else identity.name()):
                known.pop(photo, None)
            return _index(store, [entry.photo for entry in store.entries()], known, cluster, report)

    def relocate(self, folders: Paths) -> list[Outcome]:
        """Find the photos that are no longer at their paths, by their content. Nothing is indexed."""
        given = _many(folders)
        if unknown := [str(path) for path in given if not path.exists()]:
            raise SettingError(f"there is no folder at {', '.join(unknown)}")
        with opened(self.path) as store:
            locations = Locations(store)
            moved = [Outcome(photo, "moved") for photo in locations.follow(locations.photos_in(given))]
            cause = "it is gone, and no file there has its content"
            return moved + [Outcome(photo, "failed", cause) for photo in locations.missing()]

    def remove(self, photos: Paths) -> list[str]:
        """Erase some photos, or all those of some folders, from the file. If one is unknown, none goes."""
        with opened(self.path) as store:
            locations = Locations(store)
            named = {path: locations.entries_of(path) for path in _many(photos)}
            if unknown := [str(path) for path, found in named.items() if not found]:
                raise GalleryError(f"{self.path} does not hold {', '.join(unknown)}; nothing was removed")
            with store.writing():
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

    def copies(self, photos: Paths) -> list[str]:
        """The entries that `remove` would leave, though they are copies of these photos."""
        with opened(self.path) as store:
            locations = Locations(store)
            named, digests = (
                {each for path in _many(photos) for each in locations.entries_of(path)},
                store.digests(),
            )
        contents = set(map(digests.get, named))
        return sorted(photo for photo, sha256 in digests.items() if sha256 in contents and photo not in named)

    def entries(self) -> list[Entry]:
        with opened(self.path) as store:
            return store.entries()

    def info(self) -> Info:
        with opened(self.path) as store, store.reading():
            counts = sum(store.count_by_model().values()), store.count_faces(), _outdated(store)
            incomplete = len(store.incomplete(identity.name()))
            return Info(*counts, _model(with_identity=True), FORMAT, self.path.stat().st_size, incomplete)

    def picture(self, photo: str) -> Rgb:
        """An entry's whole photo, upright, if its file is still what was indexed."""
        with opened(self.path) as store:
            if "\0" in photo or not (sha256 := store.digest(photo)):
                raise GalleryError(f"{self.path} does not hold {photo}")
        try:
            if (
                Path(photo).is_file()
                and hashlib.sha256(content := images.read_bytes(photo)).digest() == sha256
            ):
                return images.read_photo(content)
        except ImageError as error:
            raise GalleryError(str(error)) from error
        raise GalleryError(f"{photo} is gone, or has changed since it was indexed")

    def upgrade(self) -> None:
        """Make the file ready for a search, which otherwise does this first.

        Faces that lack an embedding get one from their thumbnails, if the file can be written.
        """
        _require_networks()
        with opened(self.path) as store:
            self._check_comparable(store)
        if identity.lack():
            return
        try:
            with opened(self.path) as store:
                upgrading.embed_thumbnails(store)
        except GalleryError as error:
            if not is_unwritable(error.__cause__):
                raise

    def search(
        self,
        sketch: Sketches,
        top: int = 10,
        eyes: ArrayLike | None = None,
        *,
        insist: bool = False,
        by_folder: bool = False,
    ) -> Candidates:
        """The photos most like the sketch's largest face, best first. A list is one person's sketches.

        Raises `NoFaceError` if no face is found. `eyes` then points it out, and `insist` is as in `Sketch`.
        With `by_folder`, the photos of one folder are one candidate.
        """
        if not isinstance(top, numbers.Integral) or not 1 <= top <= MAX_TOP:
            raise SettingError(f"top must be a whole number from 1 to {MAX_TOP}, not {top!r}")
        sketches = _sketches(sketch, eyes, insist)
        self.upgrade()
        queries = _queries(sketches)
        with opened(self.path) as store, store.reading():
            self._check_comparable(store)
            with_identity, notes = upgrading.readiness(store)
            matches, size = best_matches(store, queries, top, with_identity, by_folder)
        return Candidates(
            matches,
            sketches=sketches,
            boxes=[query.box for query in queries],
            gallery=self.path.absolute(),
            size=size,
            model=_model(with_identity),
            notes=notes,
        )

    def _check_comparable(self, store: Store) -> None:
        if outdated := _outdated(store):
            raise GalleryError(
                f"another model indexed {outdated} of the photos in {self.path}, so they cannot be compared; "
                f"run: facesketch gallery reindex {shlex.quote(str(self.path))}"
            )


def _require_networks() -> None:
    extras.require("neural", "a gallery")


def _many(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | bytes) or not isinstance(paths, Iterable) else list(paths)
    for path in listed:
        # An empty name would stand for the working folder, with every photo in it.
        if not isinstance(path, str | os.PathLike) or path == "" or "\0" in str(path):
            raise SettingError(f"a gallery takes the paths of photos and folders, not {path!r:.40}")
    return list(map(Path, listed))


def _sketches(given: Sketches, eyes: ArrayLike | None, insist: bool) -> list[Sketch]:
    listed: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if not 1 <= len(listed) <= MAX_SKETCHES:
        raise SettingError(f"a search takes 1 to {MAX_SKETCHES} sketches of one person, not {len(listed)}")
    if eyes is not None and len(listed) > 1:
        raise SettingError("eyes belong to one sketch; give each of several as a Sketch")
    sketches = [each if isinstance(each, Sketch) else Sketch(each) for each in listed]
    if eyes is not None:
        sketches = [replace(sketches[0], eyes=eyes)]
    if insist and all(sketch.eyes is None for sketch in sketches):
        raise SettingError("insist belongs to eyes, and none were given")
    return [replace(sketch, insist=True) for sketch in sketches] if insist else sketches


def _queries(sketches: Sequence[Sketch]) -> list[scoring.Query]:
    queries = []
    for number, sketch in enumerate(sketches, 1):
        try:
            queries.append(scoring.describe_sketch(sketch))
        except (ImageError, NoFaceError) as error:
            if len(sketches) == 1:
                raise
            raise type(error)(f"{sketch.name or f'sketch {number}'}: {error}") from error
    return queries


def _model(with_identity: bool) -> str:
    return f"{identity.name()} + {matcher.name()}" if with_identity else matcher.name()


def _outdated(store: Store) -> int:
    return sum(count for model, count in store.count_by_model().items() if model != matcher.name())


def _index(
    store: Store, photos: list[str], known: Mapping[str, bytes], cluster: str | None, report: Report | None
) -> list[Outcome]:
    tasks, outcomes = [indexing.Task(photo, known.get(photo)) for photo in photos], []
    with progress.bar("Indexing", len(tasks)) as update:
        for indexed in map_tasks(
            indexing.index, tasks, setup=matcher.built_in, cluster=cluster, lost=indexing.lost
        ):
            outcomes.append(_stored(store, indexed))
            if report:
                report(outcomes[-1])
            update(advance=1)
    return outcomes


def _stored(store: Store, indexed: indexing.Indexed) -> Outcome:
    if indexed.faces:
        with store.writing():
            replaced = store.put(
                indexed.photo, indexed.sha256, matcher.name(), identity.name(), indexed.faces
            )
        return Outcome(indexed.photo, "replaced" if replaced else "added")
    if indexed.error is None:
        return Outcome(indexed.photo, "unchanged")
    if indexed.sha256:  # it was read and shows nobody, so an entry of other content no longer describes it
        with store.writing():
            if store.digest(indexed.photo) != indexed.sha256 and store.delete(indexed.photo):
                return Outcome(indexed.photo, "failed", f"{indexed.error}; its earlier entry was removed")
    return Outcome(indexed.photo, "failed", indexed.error)
