"""What an examiner does with a search."""

import hashlib
import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from made_people import NAMES
from PIL import Image

from facesketch import Gallery, NoFaceError, OutputError, SettingError
from facesketch.gallery import faces, matcher
from facesketch.gallery.candidates import LIMITS
from facesketch.gallery.faces import Sketch
from facesketch.gallery.report import case_report
from facesketch.gallery.sheet import ContactSheet
from facesketch.imaging import images
from facesketch.imaging.records import read_record


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text


def test_the_verdict_says_whether_anybody_stands_out(gallery, folder):
    found = gallery.search(folder / "sketches/ada.png")
    assert found.size == 4 and found[0].chance < found[1].chance
    for chances, words in ((0.004, 0.5), "The first candidate stands out"), ((0.1, 0.5), "Nobody stands out"):
        found[:] = [replace(match, chance=chance) for match, chance in zip(found, chances, strict=False)]
        assert found.verdict.startswith(words) and found.stands_out == (chances[0] < 0.1)
        assert found[0].chance_text in found.verdict


def test_a_match_marks_its_face_in_the_whole_photo(gallery, folder):
    (match,) = gallery.search(folder / "sketches/ada.png", top=1)
    left, top, right, bottom = match.box
    assert gallery.picture(match.photo).shape == (256, 256, 3)
    assert left < 100 < 150 < right < left + 130 and top < 100 < 150 < bottom < top + 150


def test_several_sketches_are_one_search(gallery, folder):
    sketches = [folder / f"sketches/{name}.png" for name in NAMES[:2]]
    alone = [{match.photo: match.score for match in gallery.search(sketch)} for sketch in sketches]
    together = gallery.search([sketches[0], Sketch(sketches[1].read_bytes())])
    assert len(together.boxes) == 2
    for match in together:
        assert match.score == pytest.approx(np.mean([each[match.photo] for each in alone]), abs=1e-6)
    with pytest.raises(NoFaceError, match="sketch 2"):
        gallery.search([sketches[0], Image.new("L", (99, 99))])
    for wrong in (
        {"sketch": []},
        {"sketch": sketches, "eyes": "1,1,50,1"},
        {"sketch": sketches, "insist": True},
    ):
        with pytest.raises(SettingError):
            gallery.search(**wrong)


def test_a_persons_folder_is_one_candidate(folder, tmp_path):
    places = {"ada": "ada/1.png", "bea": "ada/2.png", "cleo": "loose.png", "dora": "unsorted.png"}
    (tmp_path / "all/ada").mkdir(parents=True)
    for name, place in places.items():
        shutil.copy(folder / f"photos/{name}.png", tmp_path / "all" / place)
    gallery = Gallery(tmp_path / "g")
    gallery.add(tmp_path / "all")
    found = gallery.search(folder / "sketches/bea.png", by_folder=True)
    assert (found[0].photo, found[0].person) == (str(tmp_path / "all/ada/2.png"), str(tmp_path / "all/ada"))
    assert [match.photos for match in found] == [2, 1, 1] and found.size == 3


def test_eyes_can_be_insisted_on(gallery, folder, run, monkeypatch):
    sketch = folder / "sketches/cleo.png"
    eyes = ",".join(map(str, faces.main_face(sketch)[1].eyes[::-1].ravel()))
    fit = faces.fit_face
    monkeypatch.setattr(faces, "fit_face", lambda *given, passes: replace(fit(*given, passes), confidence=-9))
    refused = run("search", gallery.path, sketch, "--eyes", eyes)
    assert refused.exit_code == 1 and "--insist" in refused.stderr
    insisted = run("search", gallery.path, sketch, "--eyes", eyes, "--insist", "--json")
    assert json.loads(insisted.stdout)["matches"][0]["photo"].endswith("cleo.png")


def test_insisted_eyes_are_not_traded_for_a_face_nearby(folder):
    sketch, shape = folder / "sketches/cleo.png", matcher.built_in().shape
    eyes = faces.main_face(sketch)[1].eyes + np.array([0, 30])
    landmarks = faces.sketched_face(Sketch(sketch, eyes, insist=True), shape)[1]
    assert np.abs(landmarks[[159, 386]] - eyes).max() < 8


def test_the_report_is_self_contained_and_names_stay_text(gallery, folder):
    name, content = "<script>alert(1)</script>\udcff.png", (folder / "sketches/ada.png").read_bytes()
    found = gallery.search(Sketch(content, name=name), top=3)
    found[0] = replace(found[0], photo='"><img src=x onerror=alert(1)>')
    page = Page(case_report([found]).encode().decode())
    sources = [attributes["src"] for tag, attributes in page.tags if tag == "img"]
    assert len(sources) == 4 and all(source.startswith("data:image/jpeg") for source in sources)
    assert not {tag for tag, _ in page.tags} & {"script", "link", "a"}
    facts = [found.verdict, found.model, f"{found.date:%Y-%m-%d}", "4 candidates", name[:25], *LIMITS]
    facts += [hashlib.sha256(content).hexdigest(), *(m.photo for m in found), *(m.chance_text for m in found)]
    assert [fact for fact in facts if fact not in page.text] == []


def test_a_report_replaces_only_a_report(gallery, folder, tmp_path, run):
    search = "search", gallery.path, folder / "sketches/ada.png", "--report"
    for top in 1, 2:
        assert run(*search, tmp_path / "case.html", "--top", top).exit_code == 0
    assert (tmp_path / "case.html").read_text("utf-8").count("<img") == 3
    (tmp_path / "mine.html").write_text("<p>my notes")
    with pytest.raises(OutputError, match="--overwrite"):
        run(*search, tmp_path / "mine.html")
    with pytest.raises(SettingError, match=r"\.html"):
        run(*search, tmp_path / "case.pdf")


def test_a_contact_sheet_replaces_only_a_contact_sheet(gallery, folder, tmp_path):
    sketch, path = folder / "sketches/ada.png", tmp_path / "sheet.jpg"
    found, heights = gallery.search(Sketch(sketch, name="a long name\n" * 9)), []
    for _ in range(2):
        sheet = ContactSheet(path, 1, len(found))
        sheet.add(found)
        sheet.save()
        heights.append(images.read_photo(path).shape[0])
        found *= 3
    assert heights[1] > heights[0] + 150
    with pytest.raises(OutputError, match="--overwrite"):
        ContactSheet(sketch, 1, 10)
    with pytest.raises(SettingError, match="limit"):
        ContactSheet(path, 100, 10)


def test_the_commands(run, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    file, sheet = tmp_path / "people.gallery", tmp_path / "sheet.png"
    photos = [str(folder / f"photos/{name}.png") for name in NAMES]
    added = run("add", file, "photos", "coffee.png", "--json")
    assert added.exit_code == 1 and "coffee.png: no face was found" in added.stderr
    assert [json.loads(line)["status"] for line in added.stdout.splitlines()] == ["added"] * 4 + ["failed"]

    batch = run("search", file, "coffee.png", "sketches", "--top", 2, "--json", "--sheet", sheet)
    failure, *lines = map(json.loads, batch.stdout.splitlines())
    assert batch.exit_code == 1 and "--eyes" in batch.stderr and failure["matches"] == []
    assert [line["matches"][0]["photo"] for line in lines] == photos
    assert read_record(sheet) == "contact sheet"

    # Alone, and with no name at all, a sketch gets what it got in the batch.
    alone = run("search", file, "-", "--top", 2, input=Path("sketches/dora.png").read_bytes())
    heading, _, *rows, verdict = alone.stdout.splitlines()
    assert alone.exit_code == 0 and "not identifications" in heading and verdict == lines[-1]["verdict"]
    for row, match in zip(rows, lines[-1]["matches"], strict=True):
        assert row.endswith(match["photo"]) and 0 <= match["chance"] <= 1
        assert float(row.split()[1]) == pytest.approx(match["score"], abs=6e-4)

    together = run("search", file, "sketches/ada.png", "sketches/bea.png", "--together", "--json")
    assert {match["photo"] for match in json.loads(together.stdout)["matches"][:2]} == set(photos[:2])

    assert run("remove", file, "photos/ada.png").exit_code == 0
    assert run("list", file).stdout.splitlines() == photos[1:]
    assert json.loads(run("info", file, "--json").stdout)["photos"] == 3
    with pytest.raises(SettingError, match="once for each"):
        run("search", file, "sketches", "--eyes", "1,2,30,2")
    with pytest.raises(OutputError, match="inputs"):
        run("search", file, sheet, "--sheet", sheet, "--overwrite")
