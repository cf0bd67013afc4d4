"""The gallery's file under faults. Made-up descriptors stand in for faces, so no model runs."""

import hashlib
import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

from facesketch import Gallery, GalleryError
from facesketch.gallery import identity, indexing, matcher, scoring, store


def made_up(_, task):
    source = random.Random(os.fsencode(task.photo))
    face = store.StoredFace(
        source.randbytes(matcher.DESCRIPTOR_BYTES),
        source.randbytes(source.randint(99, 9000)),
        (1, 2, 3, 4),
        source.randbytes(identity.EMBEDDING_BYTES),
    )
    return indexing.Indexed(task.photo, hashlib.sha256(face.thumbnail).digest(), (face,))


def stored(photo):
    return made_up(None, indexing.Task(photo, None))


def query(photo):
    (face,) = stored(photo).faces
    embedding = np.frombuffer(face.embedding, np.int8).astype(np.float32)
    return scoring.Query(face.descriptor, embedding / np.linalg.norm(embedding), face.box)


def names(count, folder="/people"):
    return [f"{folder}/person-{number:04}.jpg" for number in range(count)]


@pytest.fixture
def gallery(tmp_path, monkeypatch):
    """Holds 30 people. A photo's name serves as its sketch."""
    monkeypatch.setattr(indexing, "index", made_up)
    monkeypatch.setattr(scoring, "describe_sketch", lambda sketch: query(sketch.picture))
    monkeypatch.setattr(identity, "lack", lambda: None)
    gallery = Gallery(tmp_path / "people.gallery")
    gallery.add(names(30))
    return gallery


def in_another_process(gallery, code):
    start = "from test_store import *\nindexing.index = made_up\ngallery = Gallery(sys.argv[1])\n"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [sys.executable, "-c", start + code, gallery.path], cwd=Path(__file__).parent, **pipes
    )


def assert_sound(gallery, photos):
    assert [entry.photo for entry in gallery.entries()] == sorted(photos)
    for photo in photos[0], photos[-1]:
        best = gallery.search(photo)[0]
        assert (best.photo, best.thumbnail) == (photo, stored(photo).faces[0].thumbnail)
    with closing(sqlite3.connect(gallery.path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_search_agrees_with_sorting_every_score(gallery):
    gallery.add(names(200))
    asked = query("a stranger").embedding
    expected = sorted(
        map(stored, names(200)), key=lambda s: -asked @ np.frombuffer(s.faces[0].embedding, np.int8)
    )
    for top in 1, 97, 500:
        assert [match.photo for match in gallery.search("a stranger", top)] == [
            s.photo for s in expected[:top]
        ]


def die_while_replacing():
    put = store.Store.put

    def fatal(self, photo, sha256, model, embedder, faces):
        put(
            self, photo, sha256, model, embedder, [store.StoredFace(b"half", bytes(8 * 2**20))]
        )  # spills into the file
        os.kill(os.getpid(), signal.SIGKILL)

    store.Store.put = fatal


def test_a_kill_during_add_loses_nothing(gallery):
    size = gallery.path.stat().st_size
    code = "gallery.add(names(3, '/new')); die_while_replacing(); gallery.add(names(1))"
    with in_another_process(gallery, code) as writer:
        assert writer.wait() == -signal.SIGKILL
    assert gallery.path.stat().st_size > size + 2**20
    assert_sound(gallery, names(30) + names(3, "/new"))


def fill_the_disk_at(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_during_add_loses_nothing(gallery):
    code = (
        f"fill_the_disk_at({gallery.path.stat().st_size + 300_000})\n"
        "gallery.add(names(200, '/new'), report=lambda outcome: print(outcome.photo))"
    )
    with in_another_process(gallery, code) as writer:
        reported, error = writer.communicate()
    assert f"GalleryError: cannot use {gallery.path}" in error and "free space" in error
    assert 0 < len(reported.split()) < 200
    assert_sound(gallery, names(30) + reported.split())


def test_searching_and_adding_work_while_another_process_adds(gallery):
    # The writer stops after every tenth photo until told to go on, so it cannot finish ahead of the searches.
    code = "gallery.add(names(100, '/new'), report=lambda done: done.photo[-5] == '0' and input('\\n'))"
    counts = []
    with in_another_process(gallery, code) as writer:
        for turn in range(10):
            writer.stdout.readline()
            print(file=writer.stdin, flush=True)
            matches = gallery.search(names(30)[turn], top=1000)
            assert matches[0].photo == names(30)[turn]
            counts.append(len(matches))
            gallery.add(names(10, "/ours")[turn])
        assert writer.wait() == 0
    assert counts == sorted(counts) and counts[0] < 50 < 120 < counts[-1]
    assert_sound(gallery, names(30) + names(100, "/new") + names(10, "/ours"))


def test_removal_leaves_no_bytes_behind(gallery):
    photos = random.Random(0).sample(names(300, "/many"), 300)
    gallery.add(photos)

    def traces(photo):
        content = b"".join(path.read_bytes() for path in gallery.path.parent.iterdir())
        entry = stored(photo)
        descriptor, thumbnail, _, embedding = entry.faces[0]
        parts = [
            blob[at : at + 16]
            for blob in (descriptor, thumbnail, embedding)
            for at in (0, len(blob) // 2, -17)
        ]
        return [part in content for part in (photo.encode(), entry.sha256, *parts)]

    assert all(traces(photos[0]))
    assert gallery.remove(photos[::10]) == photos[::10]
    assert not any(any(traces(photo)) for photo in photos[::10])
    assert_sound(gallery, names(30) + [photo for photo in photos if photo not in photos[::10]])


def test_a_folder_is_removed_without_its_namesakes(gallery):
    namesakes = ["/people-2/a.jpg", "/people0/a.jpg", "/peoples/a.jpg"]
    gallery.add([*namesakes, "/people/below/a.jpg"])
    with pytest.raises(GalleryError, match="does not hold /peop%; nothing was removed"):
        gallery.remove(["/people", "/peop%"])
    assert len(gallery.remove("/people")) == 31
    assert_sound(gallery, namesakes)
    gallery.remove(namesakes)
    assert gallery.search("anyone") == []


def test_a_file_that_stays_locked_is_reported(gallery, monkeypatch):
    monkeypatch.setattr(store, "_BUSY_SECONDS", 0)
    with closing(sqlite3.connect(gallery.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(GalleryError, match="busy"):
            gallery.info()


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b"\xff\xd8 a photo" * 99), "not a gallery"),
        (lambda path: path.write_bytes(b"x"), "not a gallery"),
        (lambda path: path.write_bytes(path.read_bytes()[:200_000]), "damaged"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "not a gallery"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "newer facesketch"),
    ],
)
def test_other_files_are_refused_and_left_alone(gallery, spoil, cause):
    spoil(gallery.path)
    content = gallery.path.read_bytes()
    for call in gallery.add, gallery.remove, gallery.search, lambda _: gallery.info():
        with pytest.raises(GalleryError, match=cause):
            call(names(1)[0])
    assert gallery.path.read_bytes() == content


def test_only_add_makes_a_gallery(tmp_path):
    gallery = Gallery(tmp_path / "typo.gallery")
    for call in gallery.info, gallery.entries, gallery.reindex, lambda: gallery.search(b""):
        with pytest.raises(GalleryError, match="there is no gallery"):
            call()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE faces SET descriptor = x'00' WHERE id = 3",
        "DELETE FROM thumbnails",
        "UPDATE embeddings SET embedding = 7",
        "UPDATE embeddings SET face = face + 100 WHERE face = 3",
    ],
)
def test_a_malformed_entry_is_reported(gallery, statement):
    run_sql(gallery.path, statement)
    with pytest.raises(GalleryError, match="damaged"):
        gallery.search("anyone")


def test_random_damage_raises_nothing_but_gallery_errors(gallery):
    sound, source = gallery.path.read_bytes(), random.Random(0)
    used = [at for at in range(0, len(sound), 8) if any(sound[at : at + 8]) and not 200 < at % 2**16 < 62_000]
    refused = 0
    for _ in range(100):
        damaged = bytearray(sound)
        for at in source.sample(used, 5):
            damaged[at + source.randrange(8)] = source.randrange(256)
        gallery.path.write_bytes(damaged)
        refused += 1
        with suppress(GalleryError):
            gallery.info(), gallery.entries(), gallery.search("anyone", 30), gallery.reindex()
            refused -= 1
    assert refused > 10
