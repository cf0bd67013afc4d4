"""Galleries that lack embeddings: the release's, and those made without dlib's network."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from made_people import NAMES, statuses

from facesketch import Gallery, MissingExtraError, ModelError
from facesketch.gallery import identity, matcher, store
from facesketch.nets import dlib
from facesketch.runtime import extras

RELEASED = Path(__file__).parents[1] / "released/0.1.0"


@pytest.fixture
def released(tmp_path):
    return Gallery(shutil.copy(RELEASED / "sample.gallery", tmp_path))


@pytest.fixture
def no_network(monkeypatch):
    """Returns the call that brings dlib's network back."""

    def fail():
        raise ModelError("cannot fetch dlib_face_recognition_resnet_model_v1.dat")

    def restore():
        monkeypatch.undo()
        identity.lack.cache_clear()

    monkeypatch.setattr(dlib, "weights", fail)
    identity.lack.cache_clear()
    yield restore
    restore()


def test_a_released_gallery_gains_identity_from_its_thumbnails(released, folder):
    entries, found = released.entries(), released.search(folder / "sketches/ada.png")
    assert (
        identity.name() in found.model
        and "3 of the 3 faces" in found.notes[0]
        and "reindex" in found.notes[0]
    )
    assert all(match.score > 0.3 and match.box is None for match in found)  # they all show the sample's face
    assert set(statuses(released.reindex()).values()) == {"failed"}  # the photos are gone
    assert released.entries() == entries and released.search(folder / "sketches/ada.png") == found


def test_a_released_gallery_that_cannot_be_written_is_searched_as_before(released, monkeypatch):
    address = store.database_uri
    monkeypatch.setattr(
        store, "database_uri", lambda path, mode: address(path, "ro")
    )  # root may write anything
    found = released.search(RELEASED / "query.png")
    then = json.loads((RELEASED / "expected.json").read_text("utf-8"))["matches"]
    assert [match.photo for match in found] == [photo for photo, _, _ in then]
    np.testing.assert_allclose([match.score for match in found], [score for _, _, score in then], atol=0.02)
    assert found.model == matcher.name() and "writable" in found.notes[0]
    assert released.path.read_bytes() == (RELEASED / "sample.gallery").read_bytes()


def test_without_dlibs_network_a_gallery_works_says_so_and_catches_up(
    gallery, folder, tmp_path, run, no_network
):
    plain, sketch = Gallery(tmp_path / "plain"), folder / "sketches/bea.png"
    for arguments in ("add", plain.path, folder / "photos"), ("search", plain.path, sketch):
        done = run(*arguments)
        assert (
            done.exit_code == 0 and identity.WITHOUT in done.stderr and "resnet_model_v1.dat" in done.stderr
        )
    assert set(statuses(plain.reindex()).values()) == {"unchanged"}
    for each in plain, gallery:
        found = each.search(sketch)
        assert found[0].photo.endswith("bea.png") and found.model == matcher.name()

    no_network()
    whole, caught_up = gallery.search(sketch), plain.search(sketch)
    assert caught_up[0].photo == whole[0].photo and caught_up[0].score == pytest.approx(
        whole[0].score, abs=0.15
    )
    assert plain.info().incomplete == len(NAMES) and set(statuses(plain.reindex()).values()) == {"replaced"}
    assert plain.search(sketch) == whole and not plain.search(sketch).notes and not plain.info().incomplete


def test_a_missing_extra_is_named_before_any_work(gallery, tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "installed", lambda extra: False)
    for call in (
        lambda: Gallery(tmp_path / "new").add("x.jpg"),
        gallery.reindex,
        lambda: gallery.search("x.jpg"),
    ):
        with pytest.raises(MissingExtraError, match="neural"):
            call()
    assert not (tmp_path / "new").exists() and len(gallery.entries()) == len(NAMES)
