"""What users stored with a release opens whole. `make_fixtures.py` says what the files hold."""

import csv
import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facesketch
from facesketch import Gallery, Style
from facesketch.study import analysis
from facesketch.study.store import Study

RELEASED = Path(__file__).parent / "0.1.0"
EXPECTED = json.loads((RELEASED / "expected.json").read_text("utf-8"))


@pytest.fixture
def stored(tmp_path):
    """Copies, since opening may migrate them."""
    return shutil.copytree(RELEASED, tmp_path / "stored")


def rows(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_style_keeps_its_words_pairs_and_weights(stored, saved_again):
    if saved_again:
        Style.load(stored / "sample.style").save(stored / "sample.style")
    style = Style.load(stored / "sample.style")
    assert (style.name, style.description, style.licence) == ("sample", "Edges, café", "public domain")
    assert (style.method, list(style.fingerprints)) == ("network", EXPECTED["fingerprints"])
    with zipfile.ZipFile(RELEASED / "sample.style") as archive:
        assert style.weights == {"network": archive.read("weights/network.safetensors")}
        entries = json.loads(archive.read("manifest.json"))["pairs"]
        for number, (pair, entry) in enumerate(zip(style.pairs, entries, strict=True)):
            assert pair.name == entry["name"]
            for side, crop in ("photo", pair.photo), ("sketch", pair.sketch):
                assert crop.png == archive.read(f"pairs/{number}/{side}.png")
                assert crop.to_canvas[:2].tolist() == entry[f"{side}_to_canvas"]


def test_a_style_draws_as_it_did(stored):
    style = Style.load(stored / "sample.style")
    drawn = facesketch.draw(style.pairs[0].canvas_photo, style, aligned=True)
    with Image.open(RELEASED / "aligned.png") as then:
        assert np.abs(np.asarray(drawn, float) - then).mean() < 1
    assert facesketch.draw(facesketch.SAMPLE, style, size=100).size == (80, 100)


def test_a_gallery_is_searched_without_its_photos(stored):
    thumbnails = {jpeg for (jpeg,) in rows(stored / "sample.gallery", "SELECT jpeg FROM thumbnails")}
    gallery = Gallery(stored / "sample.gallery")
    assert [[entry.photo, entry.faces] for entry in gallery.entries()] == EXPECTED["entries"]
    assert (gallery.info().photos, gallery.info().faces) == (2, 3)
    matches = gallery.search(RELEASED / "query.png")
    assert {match.photo for match in matches} == {photo for photo, _ in EXPECTED["entries"]}
    assert {match.thumbnail for match in matches} <= thumbnails
    assert min(match.score for match in matches) > 0.1  # near 0 between strangers


def test_a_gallery_can_be_changed(stored, photo_file):
    gallery, (first, _), (second, _) = Gallery(stored / "sample.gallery"), *EXPECTED["entries"]
    assert gallery.remove(first) == [first]
    assert [outcome.status for outcome in gallery.add(photo_file)] == ["added"]
    assert {entry.photo for entry in gallery.entries()} == {second, str(photo_file)}


def test_a_study_keeps_its_pictures_and_answers(stored):
    pictures = rows(stored / "sample.study", "SELECT person, source, png FROM pictures")
    study = Study(stored / "sample.study")
    assert (study.methods, len(study.people), len(pictures)) == (["thin", "thick"], 6, 24)
    assert all(study.picture(person, source) == png for person, source, png in pictures)
    then = csv.DictReader(io.StringIO((RELEASED / "answers.csv").read_text("utf-8")))
    now = csv.DictReader(io.StringIO(analysis.answers_csv(study)))
    assert all(old.items() <= new.items() for old, new in zip(then, now, strict=True))
    assert [table.title[:7] for table in analysis.tables(study)][:3] == ["Table 3", "Table 4", "Table 5"]


def test_a_studys_participants_carry_on_where_they_were(stored):
    study = Study(stored / "sample.study")
    finished, midway, new = map(study.show, EXPECTED["codes"])
    assert (finished.question, midway.position, new.position) == (None, 17, 0)
    study.answer(EXPECTED["codes"][1], 17, 0, 1.0)
    assert len(study.answers()) == 29 + 17 + 1
