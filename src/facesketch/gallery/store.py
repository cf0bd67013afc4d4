"""A gallery's file: SQLite, with one transaction a photo.

It keeps a rollback journal rather than a write-ahead log, so that at rest it is one file, can be read from
a read-only folder, and leaves no removed data in a second file.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from facesketch.errors import GalleryError
from facesketch.runtime.sqlite import database_uri

type Box = tuple[int, int, int, int]  # left, top, right, bottom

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
# Version 0.1 knows nothing of these, so a file may lack them, and any face may lack its row.
_ADDITIONS = (
    """CREATE TABLE IF NOT EXISTS {}.boxes (
        face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
        x0 INTEGER NOT NULL, y0 INTEGER NOT NULL, x1 INTEGER NOT NULL, y1 INTEGER NOT NULL)""",
    """CREATE TABLE IF NOT EXISTS {}.embeddings (
        face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
        model TEXT NOT NULL, from_thumbnail INTEGER NOT NULL, embedding BLOB NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS {}.embeddings_by_model ON embeddings (model, from_thumbnail)",
)


class StoredFace(NamedTuple):
    descriptor: bytes
    thumbnail: bytes
    box: Box | None = None
    embedding: bytes | None = None


class Found(NamedTuple):
    sha256: bytes
    photo: str
    number: int
    thumbnail: bytes
    box: Box | None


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

    def digests(self, model: str | None = None) -> dict[str, bytes]:
        """The SHA-256 of each photo, or of each that one model indexed. The newest comes first."""
        rows = self._run(
            "SELECT path, sha256 FROM photos WHERE ifnull(model = ?, 1) ORDER BY id DESC", [model]
        )
        return {_decoded(path): sha256 for path, sha256 in rows}

    def digest(self, photo: str) -> bytes | None:
        row = self._run("SELECT sha256 FROM photos WHERE path = ?", [os.fsencode(photo)]).fetchone()
        return row and row[0]

    def paths(self) -> dict[int, str]:
        return {key: _decoded(path) for key, path in self._run("SELECT id, path FROM photos")}

    def incomplete(self, embedder: str | None) -> set[str]:
        """The photos with a face that lacks its box, or an embedding that `embedder` made of the photo."""
        rows = self._run(
            "SELECT path FROM photos JOIN faces ON photo = photos.id "
            "WHERE faces.id NOT IN (SELECT face FROM boxes) OR :model NOT NULL AND "
            "faces.id NOT IN (SELECT face FROM embeddings WHERE model = :model AND NOT from_thumbnail)",
            {"model": embedder},
        )
        return {_decoded(path) for (path,) in rows}

    def count_embeddings(self, embedder: str) -> tuple[int, int]:
        """How many faces have one, and how many of those were made from thumbnails."""
        query = "SELECT count(*), count(nullif(from_thumbnail, 0)) FROM embeddings WHERE model = ?"
        return self._run(query, [embedder]).fetchone()

    def unembedded(self, embedder: str) -> list[int]:
        query = "SELECT id FROM faces WHERE id NOT IN (SELECT face FROM embeddings WHERE model = ?)"
        return [key for (key,) in self._run(query, [embedder])]

    def thumbnail(self, face: int) -> bytes | None:
        """None if the face has been removed."""
        query = "SELECT jpeg FROM faces LEFT JOIN thumbnails ON face = id WHERE id = ?"
        if (row := self._run(query, [face]).fetchone()) and type(row[0]) is not bytes:
            raise sqlite3.DatabaseError("a thumbnail is malformed")
        return row and row[0]

    def embed(self, face: int, embedder: str, embedding: bytes, from_thumbnail: bool) -> None:
        row = face, embedder, from_thumbnail, embedding
        self._run("INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?, ?)", row)

    def count_by_model(self) -> dict[str, int]:
        return dict(self._run("SELECT model, count(*) FROM photos GROUP BY model"))

    def count_faces(self) -> int:
        return self._run("SELECT count(*) FROM faces").fetchone()[0]

    def entries(self) -> list[Entry]:
        rows = self._run(
            "SELECT path, count(*) FROM photos JOIN faces ON photo = photos.id GROUP BY path ORDER BY path"
        )
        return [Entry(_decoded(path), faces) for path, faces in rows]

    def put(self, photo: str, sha256: bytes, model: str, embedder: str, faces: Sequence[StoredFace]) -> bool:
        """True if it takes the place of an earlier entry."""
        replaced = self.delete(photo)
        row = os.fsencode(photo), sha256, model
        owner = self._run("INSERT INTO photos VALUES (NULL, ?, ?, ?)", row).lastrowid
        for number, face in enumerate(faces, 1):
            values = owner, number, face.descriptor
            (key,) = self._run("INSERT INTO faces VALUES (NULL, ?, ?, ?) RETURNING id", values).fetchone()
            self._run("INSERT INTO thumbnails VALUES (?, ?)", (key, face.thumbnail))
            if face.box:
                self._run("INSERT INTO boxes VALUES (?, ?, ?, ?, ?)", (key, *face.box))
            if face.embedding:
                self.embed(key, embedder, face.embedding, from_thumbnail=False)
        return replaced

    def delete(self, photo: str) -> bool:
        return self._run("DELETE FROM photos WHERE path = ?", [os.fsencode(photo)]).rowcount > 0

    def rename(self, old: str, new: str) -> None:
        """If `new` has an entry, that one stays."""
        self._run("UPDATE OR IGNORE photos SET path = ? WHERE path = ?", (os.fsencode(new), os.fsencode(old)))
        self.delete(old)

    def within(self, path: str) -> list[str]:
        """The photo with this path, or those in this folder and its subfolders."""
        folder = os.fsencode(path.rstrip(os.sep) + os.sep)
        past_folder = folder[:-1] + bytes([folder[-1] + 1])
        query = "SELECT path FROM photos WHERE path = ? OR path > ? AND path < ? ORDER BY path"
        return [_decoded(found) for (found,) in self._run(query, (os.fsencode(path), folder, past_folder))]

    def rewrite(self) -> None:
        """Outside a transaction. Deleting zeroes a row, but not the copies left where pages were split."""
        self._run("VACUUM")

    def descriptors(self, size: int) -> Iterator[tuple[Sequence[int], Sequence[int], bytes]]:
        """All faces by key, a few at a time: their keys, their photos' keys, and their descriptors joined."""
        cursor = self._run("SELECT id, CAST(photo AS INTEGER), descriptor FROM faces ORDER BY id")
        while rows := cursor.fetchmany(_SCAN_ROWS):
            faces, photos, descriptors = zip(*rows, strict=True)
            yield faces, photos, _joined(descriptors, size)

    def embeddings(self, size: int, faces: Sequence[int]) -> Iterator[bytes]:
        """Those of all `faces`, whose keys are in order, joined many at a time."""
        cursor = self._run("SELECT face, embedding FROM embeddings ORDER BY face")
        for wanted in batched(faces, 16 * _SCAN_ROWS, strict=False):
            rows = cursor.fetchmany(len(wanted))
            keys, embeddings = zip(*rows, strict=True) if rows else ((), ())
            if keys != wanted:
                raise sqlite3.DatabaseError("the embeddings do not fit the faces")
            yield _joined(embeddings, size)

    def face(self, key: int) -> Found:
        row = self._run(
            "SELECT sha256, path, number, jpeg, x0, y0, x1, y1 FROM faces JOIN photos ON photo = photos.id "
            "JOIN thumbnails ON thumbnails.face = faces.id LEFT JOIN boxes ON boxes.face = faces.id "
            "WHERE faces.id = ?",
            [key],
        ).fetchone()
        if row is None or tuple(map(type, row[:4])) != (bytes, bytes, int, bytes):
            raise sqlite3.DatabaseError("an entry is malformed")
        box = row[4:] if set(map(type, row[4:])) == {int} else None
        return Found(row[0], _decoded(row[1]), row[2], row[3], box)


def _joined(blobs: Sequence[bytes], size: int) -> bytes:
    if set(map(type, blobs)) != {bytes} or set(map(len, blobs)) != {size}:
        raise sqlite3.DatabaseError("a descriptor is malformed")
    return b"".join(blobs)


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
        address = database_uri(path, "rwc" if create else "rw")
        with closing(
            sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
        ) as connection:
            for setting in "foreign_keys = ON", "secure_delete = ON", "page_size = 65536":
                connection.execute(f"PRAGMA {setting}")
            # SQLite takes a file of one byte for an empty one too.
            if create and _is_empty(connection) and path.stat().st_size != 1:
                _create(connection)
            _check_format(path, connection)
            _extend(connection)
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


def _extend(connection: sqlite3.Connection) -> None:
    """A file that lacks the later tables and cannot be written gets empty ones in memory."""
    try:
        for statement in _ADDITIONS:
            connection.execute(statement.format("main"))
    except sqlite3.OperationalError as error:
        if not is_unwritable(error):
            raise
        for statement in _ADDITIONS:
            connection.execute(statement.format("temp"))
        connection.execute("PRAGMA query_only = ON")


def is_unwritable(error: BaseException | None) -> bool:
    return _code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


def _code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _check_format(path: Path, connection: sqlite3.Connection) -> None:
    application, version = connection.execute(
        "SELECT * FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != _APPLICATION:
        raise GalleryError(f"{path} is {'not a gallery' if path.stat().st_size else 'empty'}")
    if version > FORMAT:
        raise GalleryError(f"{path} has format {version}, from a newer facesketch; upgrade")


def _explained(path: Path, error: Exception) -> str:
    if _code(error) == sqlite3.SQLITE_BUSY:
        return f"{path} is busy: another process has held it for {_BUSY_SECONDS} s"
    if is_unwritable(error) or _code(error) == sqlite3.SQLITE_IOERR:
        return f"cannot use {path}: {error}; check the free space and the permissions"
    return f"{path} is damaged, or not a gallery ({error})"
