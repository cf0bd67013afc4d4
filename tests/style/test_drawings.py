"""Styles from drawings alone. The artists here are the renderer with known settings."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from facesketch import Sketcher, Style, StyleError
from facesketch.imaging import images
from facesketch.options import rgb
from facesketch.style.cleaning import Colours, cleaned
from facesketch.style.exemplar import Exemplar

BROAD = {"width": 4, "pressure": 0.8, "smudge": 0.05, "length": 120, "angle": 30, "contour": 2}
BLENDED = {"width": 1, "pressure": 0.3, "smudge": 0.8, "length": 30, "angle": 130, "hair": 0.3}


@pytest.fixture(scope="module")
def drawings(astronaut):
    graphite = Style.load("graphite")
    return [
        images.read_grey(Sketcher(replace(graphite, strokes=strokes)).draw(astronaut, size=600))
        for strokes in (BROAD, BLENDED)
    ]


@pytest.fixture(scope="module")
def styles(drawings):
    return [Style.from_drawings({"a": images.to_image(each)}) for each in drawings]


def photographed(drawing, paper=(0.93, 0.85, 0.7), pencil=(0, 0, 0), table=(0.3, 0.2, 0.1)):
    """Signed, on tinted paper that lies on a table, and lit from one side."""
    page = np.pad((255 * drawing).astype(np.uint8), 70, constant_values=255)
    cv2.putText(page, "A. Painter", (420, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2)
    picture = np.full((len(page) + 160, page.shape[1] + 160, 3), table, np.float32)
    picture[80:-80, 80:-80] = pencil + np.subtract(paper, pencil) * page[..., None] / 255
    return (255 * picture * np.linspace(1, 0.6, picture.shape[1])[:, None]).astype(np.uint8)


@pytest.mark.parametrize(
    "scene",
    [{}, {"table": (1, 1, 1), "paper": (0.75, 0.82, 0.9)}, {"paper": (0.8,) * 3, "pencil": (0.1, 0.15, 0.5)}],
)
def test_a_photographed_drawing_reads_as_the_clean_one(drawings, scene):
    grey, _ = cleaned(photographed(drawings[0], **scene))
    assert np.abs(grey[150:-150, 150:-150] - drawings[0]).mean() < 0.025
    assert grey[:, :85].min() > 0.95  # the table and the sheet's edge


def test_a_clean_scan_is_left_as_it_is(drawings):
    grey, colours = cleaned(images.read_photo(images.to_image(drawings[1])))
    assert (np.array_equal(grey, drawings[1]), colours) == (True, Colours())


def test_a_photographed_drawing_gives_its_colours_and_the_clean_ones_strokes(drawings, styles):
    style = Style.from_drawings({"a": photographed(drawings[0], pencil=(0.45, 0.2, 0.1))})
    assert rgb(style.strokes["paper_colour"]) == pytest.approx((237, 217, 178), abs=14)
    assert rgb(style.strokes["colour"]) == pytest.approx((115, 51, 26), abs=30)
    assert not {"colour", "paper_colour"} & set(styles[0].strokes)
    for name in "width", "pressure", "length", "angle":
        assert style.strokes[name] == pytest.approx(styles[0].strokes[name], rel=0.25)


def test_a_signature_is_no_part_of_the_figure(drawings):
    signed = (255 * drawings[0]).astype(np.uint8)
    cv2.putText(signed, "Ann", (2, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 3)
    (drawing,) = Style.from_drawings({"a": signed}).drawings
    assert images.read_grey(drawing.png)[:25, :60].min() < 0.1
    assert not Exemplar.of(drawing).ink[:100, :130].any()


def test_the_strokes_are_measured_as_they_were_drawn(styles):
    broad, blended = (style.strokes for style in styles)
    assert broad["angle"] == pytest.approx(BROAD["angle"], abs=15)
    assert broad["width"] == pytest.approx(BROAD["width"], rel=0.4)
    assert blended["width"] < 0.6 * broad["width"]
    assert blended["length"] < broad["length"]
    assert broad["smudge"] < 0.3 < 0.5 < blended["smudge"]


def test_a_sitter_gets_each_artists_tones_and_keeps_their_own_lines(styles):
    pairs = Style.load("pencil").pairs
    broad, blended, other = (
        images.read_grey(Sketcher(styles[artist]).draw(pairs[sitter].canvas_photo, aligned=True))
        for artist, sitter in ((0, 0), (1, 0), (0, 30))
    )
    hair = pairs[0].canvas_sketch < 0.5
    assert broad[hair].mean() + 0.1 < blended[hair].mean()
    assert np.corrcoef(broad.ravel(), blended.ravel())[0, 1] > np.corrcoef(broad.ravel(), other.ravel())[0, 1]


@pytest.mark.parametrize("options", [{"face": "none"}, {"background": "drawn"}, {"frame": "photo"}])
def test_every_kind_of_picture_is_drawn(styles, astronaut, options):
    assert images.read_grey(Sketcher(styles[0]).draw(astronaut, size=200, **options)).std() > 0.05


def test_the_command_names_what_it_left_out_and_writes_a_preview(drawings, tmp_path, command):
    folder, file = tmp_path / "drawings", tmp_path / "mine.style"
    folder.mkdir()
    Image.fromarray(photographed(drawings[0])).save(folder / "ann.jpg")
    Image.new("L", (1, 1)).save(folder / "dot.png")
    (folder / "cut.jpg").write_bytes(b"\xff\xd8")
    built = command("style", "build", "--drawings", folder, "-o", file)
    assert (built.returncode, built.stdout.strip()) == (0, str(file))
    assert "dot.png: no face" in built.stderr
    assert "cut.jpg: " in built.stderr
    style = Style.load(file)
    assert (len(style.drawings), style.weights, style.fingerprints) == (1, {}, [])
    assert "research" not in style.licence
    assert images.read_photo(tmp_path / "mine.style.preview.png").shape == (1000, 1200, 3)
    assert command("style", "build", folder, "--drawings", folder, "-o", tmp_path / "b.style").returncode == 2


def test_no_usable_drawing_is_an_error_that_says_why():
    with pytest.raises(StyleError, match=r"blank\.png: no face"):
        Style.from_drawings({"blank.png": Image.new("L", (60, 60), "white")})


def test_a_style_in_memory_leaves_nothing_in_the_cache(styles, tmp_path, monkeypatch):
    monkeypatch.setenv("FACESKETCH_CACHE", str(tmp_path))
    Sketcher(replace(styles[0], in_memory=True)).prepare()
    assert not any(tmp_path.iterdir())
