"""A gallery's file: SQLite, with one transaction a photo.

It keeps a rollback journal rather than a write-ahead log, so that at rest it is one file, can be read from
a read-only folder, and leaves no removed data in a second file.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from facesketch.errors import GalleryError

FORMAT = 1
_APPLICATION = int.from_bytes(b"FSKG")
_BUSY_SECONDS = 60
_SCAN_ROWS = 64  # few enough to stay in the processor's cache

# Paths are bytes, because a file's name need not be valid text. Thumbnails lie apart, so a scan skips them.
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
    """CREATE TABLE photos (
        id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, sha256 BLOB NOT NULL, model TEXT NOT NULL)""",
    """CREATE TABLE faces (
        id INTEGER PRIMARY KEY, photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        number INTEGER NOT NULL, descriptor BLOB NOT NULL)""",
    """CREATE TABLE thumbnails (
        face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, jpeg BLOB NOT NULL)""",
    "CREATE INDEX photos_by_model ON photos (model)",
    "CREATE INDEX faces_by_photo ON faces (photo)",
)


class StoredFace(NamedTuple):
    descriptor: bytes
    thumbnail: bytes


class Entry(NamedTuple):
    photo: str
    faces: int


class Store:
    """An open gallery. Call its methods inside `reading` or `writing`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._run = connection.execute

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All that is read inside belongs to one state of the file."""
        with self._connection:
            self._run("BEGIN")
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._connection:
            self._run("BEGIN IMMEDIATE")
            yield

    def digests(self, model: str) -> dict[str, bytes]:
        """The SHA-256 of each photo that a model indexed."""
        rows = self._run("SELECT path, sha256 FROM photos WHERE model = ?", [model])
        return {_decoded(path): sha256 for path, sha256 in rows}

    def count_by_model(self) -> dict[str, int]:
        return dict(self._run("SELECT model, count(*) FROM photos GROUP BY model"))

    def count_faces(self) -> int:
        return self._run("SELECT count(*) FROM faces").fetchone()[0]

    def entries(self) -> list[Entry]:
        rows = self._run(
            "SELECT path, count(*) FROM photos JOIN faces ON photo = photos.id GROUP BY path ORDER BY path"
        )
        return [Entry(_decoded(path), faces) for path, faces in rows]

    def put(self, photo: str, sha256: bytes, model: str, faces: Sequence[StoredFace]) -> bool:
        """True if it takes the place of an earlier entry."""
        replaced = self.delete(photo)
        row = os.fsencode(photo), sha256, model
        owner = self._run("INSERT INTO photos VALUES (NULL, ?, ?, ?)", row).lastrowid
        for number, face in enumerate(faces, 1):
            key = self._run("INSERT INTO faces VALUES (NULL, ?, ?, ?)", (owner, number, face.descriptor))
            self._run("INSERT INTO thumbnails VALUES (?, ?)", (key.lastrowid, face.thumbnail))
        return replaced

    def delete(self, photo: str) -> bool:
        return self._run("DELETE FROM photos WHERE path = ?", [os.fsencode(photo)]).rowcount > 0

    def within(self, path: str) -> list[str]:
        """The photo with this path, or those in this folder and its subfolders."""
        folder = os.fsencode(path.rstrip(os.sep) + os.sep)
        past_folder = folder[:-1] + bytes([folder[-1] + 1])
        query = "SELECT path FROM photos WHERE path = ? OR path > ? AND path < ? ORDER BY path"
        return [_decoded(found) for (found,) in self._run(query, (os.fsencode(path), folder, past_folder))]

    def rewrite(self) -> None:
        """Outside a transaction. Deleting zeroes a row, but not the copies left where pages were split."""
        self._run("VACUUM")

    def scan(self, descriptor_bytes: int) -> Iterator[tuple[Sequence[int], Sequence[int], bytes]]:
        """All faces, a few at a time: their keys, their photos' keys, and their descriptors joined."""
        cursor = self._run("SELECT id, photo, descriptor FROM faces")
        while rows := cursor.fetchmany(_SCAN_ROWS):
            faces, photos, descriptors = zip(*rows, strict=True)
            if not all(
                type(photo) is int and type(descriptor) is bytes and len(descriptor) == descriptor_bytes
                for _, photo, descriptor in rows
            ):
                raise sqlite3.DatabaseError("a descriptor is malformed")
            yield faces, photos, b"".join(descriptors)

    def face(self, key: int) -> tuple[bytes, str, int, bytes]:
        """Its photo's SHA-256 and path, its number in that photo, and its thumbnail."""
        row = self._run(
            "SELECT sha256, path, number, jpeg FROM faces JOIN photos ON photo = photos.id "
            "JOIN thumbnails ON face = faces.id WHERE faces.id = ?",
            [key],
        ).fetchone()
        if row is None or tuple(map(type, row)) != (bytes, bytes, int, bytes):
            raise sqlite3.DatabaseError("an entry is malformed")
        return row[0], _decoded(row[1]), row[2], row[3]


@contextmanager
def opened(path: Path, create: bool = False) -> Iterator[Store]:
    """Whatever goes wrong with the file inside the block is raised as a GalleryError."""
    try:
        if path.is_dir():
            raise GalleryError(f"{path} is a folder, not a gallery")
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise GalleryError(f"there is no gallery at {path}; `facesketch gallery add` makes one")
        # Readers too open it for writing where they may, to roll back what a killed writer left.
        address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        with closing(
            sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
        ) as connection:
            for setting in "foreign_keys = ON", "secure_delete = ON", "page_size = 65536":
                connection.execute(f"PRAGMA {setting}")
            # SQLite takes a file of one byte for an empty one too.
            if create and _is_empty(connection) and path.stat().st_size != 1:
                _create(connection)
            _check_format(path, connection)
            yield Store(connection)
    except OSError as error:
        raise GalleryError(f"cannot use {path}: {error.strerror or error}") from error
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise GalleryError(_explained(path, error)) from error


def _decoded(path: object) -> str:
    if not isinstance(path, bytes) or b"\0" in path:
        raise sqlite3.DatabaseError("a path is malformed")
    return os.fsdecode(path)


def _is_empty(connection: sqlite3.Connection) -> bool:
    return not connection.execute("PRAGMA schema_version").fetchone()[0]


def _create(connection: sqlite3.Connection) -> None:
    with Store(connection).writing():
        if _is_empty(connection):  # another process may have come first
            for statement in _SCHEMA:
                connection.execute(statement)


def _check_format(path: Path, connection: sqlite3.Connection) -> None:
    application, version = connection.execute(
        "SELECT * FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != _APPLICATION:
        raise GalleryError(f"{path} is {'not a gallery' if path.stat().st_size else 'empty'}")
    if version > FORMAT:
        raise GalleryError(f"{path} has format {version}, from a newer facesketch; upgrade")


def _explained(path: Path, error: Exception) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_BUSY:
        return f"{path} is busy: another process has held it for {_BUSY_SECONDS} s"
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        return f"cannot use {path}: {error}; check the free space and the permissions"
    return f"{path} is damaged, or not a gallery ({error})"
