"""One entry a file, wherever it goes. A file's bytes stand in for its face, so no model runs."""

import hashlib
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from made_people import statuses

from facesketch import Gallery, GalleryError, SettingError
from facesketch.gallery import indexing, store
from facesketch.runtime.sqlite import database_uri


@pytest.fixture
def indexed(monkeypatch):
    """The files that were described."""
    described = []

    def index(_, task):
        if not Path(task.photo).is_file():
            return indexing.Indexed(task.photo, error="missing")
        content = Path(task.photo).read_bytes()
        if (sha256 := hashlib.sha256(content).digest()) == task.known_sha256:
            return indexing.Indexed(task.photo, sha256)
        described.append(task.photo)
        return indexing.Indexed(
            task.photo, sha256, (store.StoredFace(content, content, (0, 0, 1, 1), content),)
        )

    monkeypatch.setattr(indexing, "index", index)
    return described


@pytest.fixture
def gallery(tmp_path, monkeypatch, indexed):
    monkeypatch.chdir(tmp_path)
    Path("a").mkdir()
    for name in "xy":
        Path(f"a/{name}.jpg").write_text(f"the face of {name}")
    gallery = Gallery("g")
    gallery.add("a")
    indexed.clear()
    return gallery


def held(gallery):
    return [os.path.relpath(entry.photo) for entry in gallery.entries()]


def rename_and_link():
    Path("a").rename("b")
    Path("a").symlink_to("b")


def rename():
    Path("a").rename("b")


def link_files(link):
    Path("b").mkdir()
    for name in "x.jpg", "y.jpg":
        link(Path("a", name).absolute(), Path("b", name))


CHANGES = [rename_and_link, rename, lambda: link_files(os.symlink), lambda: link_files(os.link)]


@pytest.mark.parametrize("change", CHANGES)
def test_a_file_under_a_new_name_is_not_added_again(gallery, indexed, change):
    change()
    assert statuses(gallery.add("b")) == {"x.jpg": "unchanged", "y.jpg": "unchanged"}
    gallery.reindex()
    assert len(held(gallery)) == 2 and all(map(os.path.exists, held(gallery))) and not indexed


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["a/x.jpg", "b/x.jpg", "a", "b"])
def test_removed_means_gone_under_any_name(gallery, change, name):
    change()
    gallery.reindex()
    gallery.remove(name)
    assert b"the face of x" not in gallery.path.read_bytes()
    assert len(held(gallery)) == name.endswith(".jpg")


@pytest.mark.parametrize("change", [rename_and_link, rename])
def test_entries_that_the_release_doubled_are_both_removed(gallery, change):
    change()
    with store.opened(gallery.path) as opened, opened.writing():
        old = str(Path("a/x.jpg").absolute())
        face = store.StoredFace(b"the face of x", b"")
        opened.put(str(Path("b/x.jpg").absolute()), opened.digest(old), "", "", [face])
    gallery.remove("b/x.jpg")
    assert b"the face of x" not in gallery.path.read_bytes() and len(held(gallery)) == 1


def test_a_file_that_changed_or_went_behind_a_link_is_still_one_entry(gallery):
    rename_and_link()
    Path("b/x.jpg").write_text("retouched")
    Path("b/y.jpg").unlink()
    assert statuses(gallery.add("b")) == {"x.jpg": "replaced"}
    gallery.remove("a/y.jpg")
    assert held(gallery) == ["b/x.jpg"]


def test_a_copy_is_an_entry_of_its_own_and_removal_says_that_it_stays(gallery, run):
    shutil.copytree("a", "backup")
    assert set(statuses(gallery.add("backup")).values()) == {"added"}
    assert f"still holds {Path('backup/x.jpg').absolute()}" in run("remove", "g", "a/x.jpg").stderr
    assert held(gallery) == ["a/y.jpg", "backup/x.jpg", "backup/y.jpg"]


def test_relocating_follows_content_and_indexes_nothing(gallery, indexed, run):
    Path("disk/new").mkdir(parents=True)
    Path("a/x.jpg").rename("disk/new/renamed.jpg")
    Path("a/y.jpg").unlink()
    Path("disk/y.jpg").write_text("a stranger of the same name")
    done = run("relocate", "g", "disk")
    assert done.exit_code == 1 and "1 moved, 1 failed" in done.stderr and "a/y.jpg" in done.stderr
    assert held(gallery) == ["a/y.jpg", "disk/new/renamed.jpg"] and not indexed
    with pytest.raises(SettingError, match="no folder"):
        gallery.relocate("typo")


def test_a_gallery_from_another_system_is_relocated(gallery):
    with closing(sqlite3.connect(gallery.path)) as connection, connection:
        connection.execute("UPDATE photos SET path = CAST('D:\\cases\\' || id || '.jpg' AS BLOB)")
    assert gallery.remove("D:\\cases\\2.jpg") == ["D:\\cases\\2.jpg"]
    assert statuses(gallery.relocate("a")) == {"x.jpg": "moved"}
    assert held(gallery) == ["a/x.jpg"]


def test_only_an_entrys_own_unchanged_file_is_shown(gallery):
    Path("a/x.jpg").write_text("somebody else")
    for photo, cause in ("a/x.jpg", "has changed"), ("g", "does not hold"):
        with pytest.raises(GalleryError, match=cause):
            gallery.picture(str(Path(photo).absolute()))


def test_names_stay_text_in_a_terminal(gallery, run):
    name = "a/\x1b]0;owned\x07\x1b[2J\n\x9b.jpg"
    Path(name).write_text("the face of z")
    Path("elsewhere").mkdir()
    printed = [run("add", "g", "a", "--json"), run("list", "g")]
    Path(name).unlink()
    printed += [run("reindex", "g"), run("relocate", "g", "elsewhere"), run("remove", "g", name)]
    for done in printed:
        assert "owned" in done.output and not set(done.output) & set("\x1b\x07\x9b")


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\server\share\a b.gallery", "file:////server/share/a%20b.gallery"),
        (r"C:\50%?#", "file:///C:/50%25%3F%23"),
    ],
)
def test_an_address_has_no_authority(path, uri):
    assert database_uri(PureWindowsPath(path), "rw") == f"{uri}?mode=rw"


def test_sqlite_opens_a_path_that_starts_with_two_slashes(gallery):
    assert Gallery(f"/{gallery.path.absolute()}").entries() == gallery.entries()
