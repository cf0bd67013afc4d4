import hashlib
import io
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from facesketch import Gallery, GalleryError, NoFaceError, OutputError, SettingError
from facesketch.gallery import faces, matcher
from facesketch.gallery.protocol import search_ranks
from facesketch.gallery.sheet import ContactSheet
from facesketch.imaging import images
from facesketch.imaging.geometry import apply
from facesketch.nets import dino

NAMES = "ada", "bea", "cleo", "dora"


def stranger(astronaut, seed):
    """The sample face, bent into another."""
    head = astronaut[:256, 100:356]
    bends = cv2.resize(np.random.default_rng(seed).normal(0, 3, (10, 10, 2)), (256, 256), interpolation=2)
    grid = np.dstack(np.meshgrid(np.arange(256), np.arange(256)))
    return cv2.remap(head, (grid + bends).astype(np.float32), None, 2, borderMode=cv2.BORDER_REFLECT)


def scanned(photo):
    """A pencil-like rendering, enlarged and askew on a page with a caption."""
    grey = images.to_grey(photo) + 0.02
    page = Image.new("L", (600, 800), 255)
    page.paste(
        images.to_image((grey / cv2.GaussianBlur(grey, (0, 0), 4)) ** 2).resize((380, 380)), (150, 200)
    )
    ImageDraw.Draw(page).text((200, 100), "Case 17, second sitting", 0, font_size=24)
    return page.rotate(8, Image.Resampling.BICUBIC, fillcolor=255)


@pytest.fixture(scope="module")
def folder(astronaut, tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    for side in "photos", "sketches":
        (folder / side).mkdir()
    for seed, name in enumerate(NAMES):
        Image.fromarray(stranger(astronaut, seed)).save(folder / f"photos/{name}.png")
        scanned(stranger(astronaut, seed)).save(folder / f"sketches/{name}.png")
    Image.fromarray(skimage.data.coffee()[::2, ::2]).save(folder / "coffee.png")
    Gallery(folder / "people.gallery").add(folder / "photos")
    return folder


@pytest.fixture
def gallery(folder, tmp_path):
    return Gallery(shutil.copy(folder / "people.gallery", tmp_path))


def statuses(outcomes):
    return {Path(outcome.photo).name: outcome.status for outcome in outcomes}


def test_the_transformer_agrees_with_an_outside_implementation():
    y, x = np.mgrid[:224, :182]
    tokens = dino.patch_tokens(((np.sin(x * y / 300) + 1) / 2).astype(np.float32), 7)
    # hidden_states[7] of Dinov2Model in transformers 5.27.1
    expected = [[0.0161, -0.1243, -0.0921], [-0.0314, 0.1110, -0.0470], [-0.0318, 0.0765, 0.0794]]
    np.testing.assert_allclose(tokens[[0, 96, 207], :3], expected, atol=2e-4)


@given(st.lists(st.binary(min_size=16, max_size=16), min_size=1, max_size=5))
def test_similarity_is_the_cosine_of_the_signs(descriptors):
    signs = [2.0 * np.unpackbits(np.frombuffer(bits, np.uint8)) - 1 for bits in descriptors]
    expected = [signs[0] @ other / 128 for other in signs]
    assert matcher.similarities(descriptors[0], b"".join(descriptors)).tolist() == expected


def test_learning_takes_out_what_each_side_and_each_picture_has_in_common():
    random = np.random.default_rng(0)
    people, sides, strokes = (
        random.normal(size=size) for size in ((60, 1, 8, 256), (1, 2, 8, 256), (60, 2, 1, 256))
    )
    tokens = (people + 9 * sides + 3 * strokes).astype(np.float32)
    learned = matcher.Matcher.from_bytes(matcher.Matcher.learn(np.zeros((468, 2)), tokens[:50]).to_bytes())
    photos = b"".join(learned.bits(photo, matcher.Side.PHOTO) for photo in tokens[50:, 0])
    scores = np.array(
        [matcher.similarities(learned.bits(t, matcher.Side.SKETCH), photos) for t in tokens[50:, 1]]
    )
    assert scores.diagonal().min() > 0.7
    assert np.abs(scores[~np.eye(10, dtype=bool)]).max() < 0.15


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
    face = faces.sitters(sketch)[0].face
    monkeypatch.setattr("facesketch.face.portrait.find_faces", lambda photo: [])
    with pytest.raises(NoFaceError):
        gallery.search(sketch)
    for eyes in face.eyes + 2, face.eyes[::-1]:
        assert gallery.search(sketch, eyes=eyes)[0].photo.endswith("cleo.png")
    monkeypatch.setattr(faces, "_CLEAR_FACE", np.inf)  # the mesh is not trusted, so the eyes alone decide
    shape = matcher.built_in().shape
    laid = apply(face.to_canvas, faces.sketched_face(sketch, face.eyes, shape)[1])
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
    ada, bea, cleo, dora = (folder / f"photos/{name}.png" for name in NAMES)
    sketch, coffee = folder / "sketches/ada.png", folder / "coffee.png"
    order = [match.photo for match in gallery.search(sketch)]
    ranks = search_ranks([ada, bea, coffee, cleo], [sketch, sketch, sketch, coffee], distractors=[dora])
    assert ranks == [1, order.index(str(bea)) + 1, None, None]
    assert search_ranks([ada], [sketch], distractors=[ada]) == [2]


def test_a_contact_sheet_replaces_only_a_contact_sheet(gallery, folder, tmp_path):
    sketch, path = folder / "sketches/ada.png", tmp_path / "sheet.jpg"
    matches, heights = gallery.search(sketch), []
    for shown in matches, matches * 3:
        sheet = ContactSheet(path, 1, len(shown))
        sheet.add("a long name\n" * 9, sketch, shown)
        sheet.save()
        heights.append(images.read_photo(path).shape[0])
    assert heights[1] > heights[0] + 150
    with pytest.raises(OutputError, match="--overwrite"):
        ContactSheet(sketch, 1, 10)
    with pytest.raises(SettingError, match="limit"):
        ContactSheet(path, 100, 10)


def test_the_commands(command, folder, tmp_path):
    file, sheet = tmp_path / "people.gallery", tmp_path / "sheet.png"
    added = command("gallery", "add", file, "photos", "coffee.png", "--json", cwd=folder)
    assert added.returncode == 1 and "coffee.png: no face was found" in added.stderr
    assert [json.loads(line)["status"] for line in added.stdout.splitlines()] == ["added"] * 4 + ["failed"]

    arguments = "coffee.png", "sketches", "--top", 2, "--json", "--sheet", sheet
    batch = command("gallery", "search", file, *arguments, cwd=folder)
    failure, *lines = map(json.loads, batch.stdout.splitlines())
    assert batch.returncode == 1 and "--eyes" in batch.stderr and failure["matches"] == []
    assert [line["matches"][0]["photo"] for line in lines] == [str(folder / f"photos/{n}.png") for n in NAMES]
    assert images.read_record(sheet) == "contact sheet"

    # Alone, and with no name at all, a sketch gets what it got in the batch.
    alone = command(
        "gallery", "search", file, "-", "--top", 2, input=(folder / "sketches/dora.png").read_bytes()
    )
    heading, _, *rows = alone.stdout.decode().splitlines()
    assert alone.returncode == 0 and "not identifications" in heading
    for row, match in zip(rows, lines[-1]["matches"], strict=True):
        assert row.endswith(match["photo"]) and float(row.split()[1]) == pytest.approx(
            match["score"], abs=6e-4
        )

    assert command("gallery", "remove", file, "photos/ada.png", cwd=folder).returncode == 0
    assert command("gallery", "list", file).stdout.splitlines() == [
        str(folder / f"photos/{n}.png") for n in NAMES[1:]
    ]
    assert json.loads(command("gallery", "info", file, "--json").stdout)["photos"] == 3
    assert command("gallery", "search", file, sheet, "--eyes", "1,2").returncode == 2
    assert "inputs" in command("gallery", "search", file, sheet, "--sheet", sheet, "--overwrite").stderr


def test_a_cluster_stores_what_one_process_does(gallery, folder, tmp_path):
    other, sketch = Gallery(tmp_path / "other"), folder / "sketches/bea.png"
    other.add(folder / "photos", cluster="local:1")
    for ours, theirs in zip(gallery.search(sketch), other.search(sketch), strict=True):
        assert ours.photo == theirs.photo and ours.score == pytest.approx(theirs.score, abs=1e-3)


def test_an_artists_sketches_find_their_people(data):
    photos = images.find_pictures(data / "cufsf/test/photos")[:15]
    assert search_ranks(photos, [data / "cufsf/test/sketches" / path.name for path in photos]).count(1) >= 14
