"""Keeps a gallery's paths true to the disk: one entry a file, through links, renames and moves."""

import functools
import hashlib
import operator
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from facesketch.errors import ImageError
from facesketch.gallery.store import Store
from facesketch.imaging import images
from facesketch.runtime import progress


class Locations:
    """A gallery's entries beside the disk. Making it renames and merges those that links have changed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._real = functools.cache(os.path.realpath)
        self._names: dict[Hashable, str] = {}  # by file
        self._digests: dict[str, bytes] = {}  # by entry
        self._gone: dict[bytes, list[str]] = defaultdict(list)  # the entries with no file, by content
        doubled, renamed = [], []
        for photo, sha256 in store.digests().items():  # the newest of one file's entries stays
            path = Path(photo)
            name = self._own_name(path) if path.is_absolute() else photo  # another system's path is left
            file = _file(name)
            if (file or name) in self._names:
                doubled.append(photo)
                continue
            self._names[file or name], self._digests[name] = name, sha256
            if name != photo:
                renamed.append((photo, name))
            if file is None:
                self._gone[sha256].append(name)
        if doubled or renamed:
            with store.writing():
                for photo in doubled:
                    store.delete(photo)
                for photo, name in renamed:
                    store.rename(photo, name)

    def _own_name(self, path: Path) -> str:
        """Absolute, and the same from any working folder. A link to a photo keeps its own name."""
        return str(Path(self._real(path.parent), path.name))

    def name(self, path: Path) -> str:
        """That under which the gallery holds a file or a folder, or would hold it."""
        own = self._real(path) if path.is_dir() else self._own_name(path)
        return self._names.setdefault(_file(own) or own, own)

    def photos_in(self, paths: Iterable[Path]) -> list[str]:
        """Each file once, without facesketch's own drawings. A folder with none stands for itself."""
        found = (path for given in paths for path in images.find_photos(given) or [given])
        return list(dict.fromkeys(map(self.name, found)))

    def entries_of(self, path: Path) -> list[str]:
        """Those of a photo or a folder, under whatever names they were added."""
        photos = self.photos_in([path])
        while self.follow(photos):
            pass
        found = (self._store.within(name) for name in (self.name(path), str(path), *photos))
        return list(dict.fromkeys(entry for entries in found for entry in entries))

    def missing(self) -> list[str]:
        return sorted(photo for photos in self._gone.values() for photo in photos)

    def follow(self, photos: list[str]) -> list[str]:
        """Give each photo an entry whose file is gone and had its content. Returns those that got one."""
        moved = []
        for photo in progress.track(photos if self._gone else [], "Looking for moved photos"):
            if Path(photo).is_file() and (lost := self._gone.get(sha256 := self._digest(photo))):
                old = max(lost, key=lambda old: _shared_ending(old, photo))
                with self._store.writing():
                    self._store.rename(old, photo)
                lost.remove(old)
                self._digests[photo] = sha256
                moved.append(photo)
        return moved

    def _digest(self, photo: str) -> bytes:
        with suppress(ImageError, MemoryError):
            return self._digests.get(photo) or hashlib.sha256(images.read_bytes(photo)).digest()
        return b""


def _shared_ending(first: str, second: str) -> int:
    """In letters. It tells apart the entries of several copies."""
    return len(list(takewhile(bool, map(operator.eq, first[::-1], second[::-1], strict=False))))


def _file(path: str) -> Hashable:
    """Equal for all names of one file, and None if there is no such file."""
    try:
        found = Path(path).stat()
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError:
        return path
    # Some network drives give their files no number, or the same one.
    return (found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns) if found.st_ino else path
