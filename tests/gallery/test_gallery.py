import hashlib
import io
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from made_people import NAMES, statuses, stranger
from PIL import Image

from facesketch import Gallery, GalleryError, NoFaceError, SettingError
from facesketch.evaluation import search
from facesketch.evaluation.plan import Plan
from facesketch.gallery import faces, matcher, protocol
from facesketch.imaging import images
from facesketch.imaging.geometry import apply


def test_each_scanned_sketch_finds_its_photo(gallery, folder):
    for name in NAMES:
        matches = gallery.search(folder / f"sketches/{name}.png", top=3)
        assert matches[0].photo == str(folder / f"photos/{name}.png")
        assert len(matches) == 3 and matches[0].score > matches[1].score >= matches[2].score
    with Image.open(io.BytesIO(matches[0].thumbnail)) as thumbnail:
        assert (thumbnail.format, thumbnail.size) == ("JPEG", (120, 150))


def test_a_sketch_photographed_sideways_in_poor_light_finds_its_photo(gallery, folder):
    page = images.read_photo(folder / "sketches/bea.png")
    lit = page * np.linspace(0.3, 0.8, page.shape[1])[:, None] * [1, 0.9, 0.7]
    slant = np.array([[1, 0.1, 0], [0, 1, 0], [0, 2e-4, 1]])
    seen = cv2.warpPerspective(lit.astype(np.uint8), slant, (700, 800))
    assert gallery.search(np.rot90(seen))[0].photo.endswith("bea.png")


def test_adding_is_incremental(folder, tmp_path):
    photos, gallery = shutil.copytree(folder / "photos", tmp_path / "photos"), Gallery(tmp_path / "new/g")
    (photos / "notes.txt").write_text("not a photo")
    (photos / "ours.png").write_bytes(images.encode(Image.open(photos / "ada.png"), record="a drawing"))
    assert statuses(gallery.add([photos, photos / "ada.png"])) == {f"{name}.png": "added" for name in NAMES}
    shutil.copy(photos / "ada.png", photos / "bea.png")
    shutil.copy(folder / "coffee.png", photos / "cleo.png")
    (photos / "dora.png").write_bytes((photos / "dora.png").read_bytes()[:500])
    assert list(statuses(gallery.add(photos)).values()) == ["unchanged", "replaced", "failed", "failed"]
    # A photo that shows nobody now is gone. One that cannot be read keeps its entry.
    matches = gallery.search(folder / "sketches/ada.png")
    assert [match.photo for match in matches] == [
        str(photos / f"{name}.png") for name in ("ada", "bea", "dora")
    ]
    assert matches[0].score == matches[1].score


def test_bad_photos_are_reported_and_never_indexed(gallery, folder, tmp_path):
    (tmp_path / "empty").mkdir()
    outcomes = gallery.add([folder / "coffee.png", tmp_path / "missing.jpg", tmp_path / "empty"])
    for outcome, cause in zip(outcomes, ("no face", "No such file", "no pictures"), strict=True):
        assert outcome.status == "failed" and cause in outcome.error
    assert gallery.info().photos == len(NAMES)
    for wrong in "", b"\x89PNG", [Image.new("L", (9, 9))]:
        with pytest.raises(SettingError, match="paths"):
            gallery.add(wrong)


def test_every_face_of_a_group_is_indexed_and_the_photo_listed_once(astronaut, folder, tmp_path):
    group = tmp_path / os.fsdecode(b"gr\xffoup 'of' two?.png")
    Image.fromarray(np.hstack([stranger(astronaut, 0), stranger(astronaut, 1)])).save(group)
    gallery = Gallery(tmp_path / "what?mode=ro#100%.gallery")
    gallery.add(group)
    assert gallery.entries() == [(str(group), 2)]
    for number, name in enumerate(NAMES[:2], 1):
        assert [(m.photo, m.face) for m in gallery.search(folder / f"sketches/{name}.png")] == [
            (str(group), number)
        ]


def test_a_picture_with_no_face_matches_nobody(gallery, folder):
    for picture in folder / "coffee.png", Image.new("L", (200, 250), 255):
        for eyes in None, [(75, 125), (125, 125)]:
            with pytest.raises(NoFaceError):
                gallery.search(picture, eyes=eyes)


def test_given_eyes_stand_in_for_detection(gallery, folder, monkeypatch):
    sketch = folder / "sketches/cleo.png"
    face = faces.main_face(sketch)[1]
    monkeypatch.setattr(faces, "find_faces", lambda *given: [])
    with pytest.raises(NoFaceError):
        gallery.search(sketch)
    for eyes in face.eyes + 2, face.eyes[::-1]:
        assert gallery.search(sketch, eyes=eyes)[0].photo.endswith("cleo.png")
    monkeypatch.setattr(faces, "_CLEAR_FACE", np.inf)  # the mesh is not trusted, so the eyes alone decide
    shape = matcher.built_in().shape
    laid = apply(face.to_canvas, faces.sketched_face(faces.Sketch(sketch, face.eyes), shape)[1])
    assert np.abs(laid - shape).max() < 4


@pytest.mark.parametrize("eyes", [[1, 2, 3], "left", [5, 5, 6, 6], [5, 5, 900, 5], [5, 5, np.nan, 50]])
def test_impossible_eyes_are_refused(gallery, folder, eyes):
    with pytest.raises(SettingError, match="eyes"):
        gallery.search(folder / "sketches/ada.png", eyes=eyes)


@pytest.mark.parametrize("top", [0, -1, 2.5, 10**6])
def test_an_impossible_top_is_refused(gallery, folder, top):
    with pytest.raises(SettingError, match="top"):
        gallery.search(folder / "sketches/ada.png", top)


def test_descriptors_of_another_model_are_never_compared(gallery, folder):
    sketch = folder / "sketches/ada.png"
    before = gallery.search(sketch)
    with closing(sqlite3.connect(gallery.path)) as connection, connection:
        connection.execute("UPDATE photos SET model = 'older' WHERE id = 2")
    assert gallery.info().outdated == 1
    with pytest.raises(GalleryError, match=r"another model indexed 1 .* gallery reindex"):
        gallery.search(sketch)
    assert list(statuses(gallery.reindex()).values()) == ["unchanged", "replaced", "unchanged", "unchanged"]
    assert gallery.search(sketch) == before


def test_equal_scores_are_ordered_by_content_not_by_name(folder, tmp_path):
    content = (folder / "photos/ada.png").read_bytes()
    twins = sorted((content, content + b"\0"), key=lambda twin: hashlib.sha256(twin).digest())
    (tmp_path / "z.png").write_bytes(twins[0])
    (tmp_path / "a.png").write_bytes(twins[1])
    gallery = Gallery(tmp_path / "g")
    gallery.add(tmp_path)
    assert gallery.search(folder / "sketches/ada.png", top=1)[0].photo == str(tmp_path / "z.png")


def test_the_protocol_ranks_as_a_search_does(gallery, folder):
    sketch, coffee = folder / "sketches/ada.png", folder / "coffee.png"
    photos = protocol.describe_photos([*(folder / f"photos/{name}.png" for name in NAMES), coffee])
    query, nothing = protocol.describe_sketches([sketch, coffee])
    own, other, *unusable = protocol.trials(photos, [query, query, query, nothing], [0, 1, 4, 2])
    found = gallery.search(sketch)
    assert (own.rank, other.rank) == (1, [Path(match.photo).stem for match in found].index("bea") + 1)
    assert unusable == [(None, None, None)] * 2
    gallery.remove(found[0].photo)
    assert own[1:] == pytest.approx([found[0].chance, gallery.search(sketch)[0].chance])
    assert protocol.trials([photos[0]] * 2, [query], [0])[0].rank == 2


def test_a_table_is_measured_across_photos_and_by_group(folder, tmp_path):
    rows = (
        ("ada", "ada", "ada", "f"),
        ("ada", "bea", "ada", "f"),
        ("cleo", "cleo", "ada", ""),
        ("cleo", "dora", "cleo", ""),
    )
    lines = [
        f"{who},{folder}/photos/{photo}.png,{folder}/sketches/{sketch}.png,{sex}"
        for who, photo, sketch, sex in rows
    ]
    (tmp_path / "t.csv").write_text("\n".join(["person,photo,sketch,sex", *lines]), "utf-8-sig")
    found = search.search([tmp_path / "t.csv"], [], Plan())
    assert found.size == 2 and found.ranks == {"t.csv": {"row 3": 1, "row 5": 1}}
    results = search.summarise(found, 0).record["results"]
    assert list(results) == ["t.csv", "t.csv, sex f", "t.csv, sex unknown"]
    assert results["t.csv"]["rank_1"]["mean"] == 1 and "mean" in results["t.csv"]["false_leads"]
    (tmp_path / "t.csv").write_text("person;photo;sketch\na;b;c")
    with pytest.raises(SettingError, match="columns"):
        search.search([tmp_path / "t.csv"], [], Plan())


def test_a_small_face_beside_a_large_one_is_indexed(astronaut, folder, tmp_path):
    group = Image.new("RGB", (1100, 800), "grey")
    group.paste(Image.fromarray(stranger(astronaut, 0)).resize((800, 800)))
    group.paste(Image.fromarray(stranger(astronaut, 1)).resize((150, 150)), (900, 300))
    group.save(tmp_path / "group.png")
    gallery = Gallery(tmp_path / "g")
    gallery.add(tmp_path / "group.png")
    (match,) = gallery.search(folder / "sketches/bea.png")
    assert gallery.info().faces == 2 and match.face == 2 and match.box[0] > 900


def test_a_dog_is_nobody(data, tmp_path):
    assert Gallery(tmp_path / "g").add(data / "hard/dog.jpg")[0].error == "no face was found"


def test_an_unchanged_photo_keeps_its_entry_where_no_face_is_found_any_more(gallery, monkeypatch):
    with closing(sqlite3.connect(gallery.path)) as connection, connection:
        connection.execute("DELETE FROM boxes")
    monkeypatch.setattr(faces, "find_faces", lambda *given: [])
    assert set(statuses(gallery.reindex()).values()) == {"failed"} and gallery.info().photos == len(NAMES)


def test_want_of_memory_fails_one_photo(folder, tmp_path, monkeypatch):
    read, (ada, bea) = images.read_photo, (folder / f"photos/{name}.png" for name in NAMES[:2])
    monkeypatch.setattr(
        images, "read_photo", lambda given: bytes(2**60) if given == ada.read_bytes() else read(given)
    )
    first, second = Gallery(tmp_path / "g").add([ada, bea])
    assert (first.status, second.status) == ("failed", "added") and "memory" in first.error


def test_a_photo_that_kills_its_workers_fails_alone(folder, tmp_path, monkeypatch):
    def killed_by_the_first(function, tasks, *, setup, cluster, lost):
        return [lost(tasks[0]), function(setup(), tasks[1])]

    monkeypatch.setattr("facesketch.gallery.gallery.map_tasks", killed_by_the_first)
    first, second = Gallery(tmp_path / "g").add(folder / "photos", cluster="local")
    assert (first.status, second.status) == ("failed", "added") and "died" in first.error


def test_a_cluster_stores_what_one_process_does(gallery, folder, tmp_path):
    other, sketch = Gallery(tmp_path / "other"), folder / "sketches/bea.png"
    other.add(folder / "photos", cluster="local:1")
    for ours, theirs in zip(gallery.search(sketch), other.search(sketch), strict=True):
        assert ours.photo == theirs.photo and ours.score == pytest.approx(theirs.score, abs=1e-3)


def test_an_artists_sketches_find_their_people(data):
    ranks = search.search([data / "cufsf"], [], Plan(limit=10)).ranks
    assert list(ranks["cufsf"].values()).count(1) >= 9


def test_sketches_find_other_photos_of_their_people(data):
    (ranks,) = search.search([data / "people/test.csv"], [], Plan(limit=16)).ranks.values()
    assert len(ranks) > 10 and np.mean([rank == 1 for rank in ranks.values()]) > 0.6
