"""One drawing, in every size, colour and format."""

import io
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import browser  # noqa: F401
from PIL import Image, ImageSequence

from facesketch import SAMPLE, SettingError, Sketcher, StrokeSettings
from facesketch.imaging import images
from facesketch.imaging.geometry import blur
from facesketch.options import OutputOptions
from facesketch.render.layers import Layers
from facesketch.render.pixels import darkness_of
from facesketch.render.strokes import Stage, Strokes

SVG = "{http://www.w3.org/2000/svg}"
SUIT, CORNER = np.s_[300:340, 50:90], np.s_[:30, :30]


@pytest.fixture(scope="module")
def drawings():
    return {style: Sketcher(style).sketch(SAMPLE) for style in ("graphite", "ink")}


@pytest.fixture(scope="module")
def drawing(drawings):
    return drawings["graphite"]


def correlation(one, other, sigma=0.1):
    return np.corrcoef(*(blur(images.read_grey(each), sigma).ravel() for each in (one, other)))[0, 1]


@pytest.mark.parametrize("style", ["graphite", "ink"])
def test_every_size_is_one_drawing(drawings, style):
    small, usual, large = (drawings[style].image(size=size) for size in (400, 1000, 3000))
    assert correlation(small, usual.resize(small.size, Image.LANCZOS)) > 0.99
    assert correlation(usual, large.reduce(3), 1) > 0.99
    assert np.mean(usual) == pytest.approx(np.mean(large), rel=0.02)
    steepest = [
        np.quantile(np.abs(np.diff(images.read_grey(each))), 0.999)
        for each in (usual.resize(large.size, Image.LANCZOS), large)
    ]
    assert steepest[1] > 1.5 * steepest[0]


@pytest.mark.parametrize(
    ("options", "size", "dpi"),
    [
        ({"paper": "a5"}, (1748, 2480), 300),
        ({"paper": "A3", "dpi": 50}, (585, 827), 50),
        ({"paper": "10x8in", "dpi": 72}, (576, 720), 72),
        ({"paper": "30 × 40 cm", "dpi": 50}, (591, 787), 50),
    ],
)
def test_a_paper_has_its_size_margins_and_resolution(drawing, tmp_path, options, size, dpi):
    drawing.save(tmp_path / "print.png", **options)
    with Image.open(tmp_path / "print.png") as image:
        assert (image.size, round(image.info["dpi"][0])) == (size, dpi)
        assert np.asarray(image)[:, : size[0] // 16].min() == 255 > np.mean(image) + 10


def test_strokes_stay_on_their_smudge_when_the_page_is_stretched():
    smudge = np.zeros((100, 100), np.float32)
    smudge[:40, 90] = 1
    stroke = Strokes.along(np.array([[[90, 60], [90, 95]]]), np.ones((1, 2)), 2, Stage.OUTLINE)
    darkness = darkness_of(Layers(stroke, smudge, StrokeSettings(grain=0)), (1030, 1000)).astype(float)
    above, below = (np.average(np.arange(1030), weights=darkness[row]) for row in (200, 800))
    assert above == pytest.approx(below, abs=1)


@pytest.mark.parametrize(
    ("format", "options"), [("SVG", {}), ("PDF", {"colour": "photo"}), ("GIF", {"timelapse": 1})]
)
def test_an_aligned_tone_with_no_strokes_takes_every_format(format, options):
    sketcher = Sketcher("pencil")
    drawing = sketcher.sketch(sketcher.style.pairs[0].canvas_photo, aligned=True)
    assert len(drawing.encode(format, OutputOptions(**options))) > 20_000


def test_a_paper_turns_for_a_wide_drawing():
    assert OutputOptions(paper="A3").pixel_size((800, 1000)) == (3508, 4961)
    assert OutputOptions(paper="A3").pixel_size((1000, 1000)) == (3508, 4961)
    assert OutputOptions(paper="A3").pixel_size((1001, 1000)) == (4961, 3508)


def test_colours(drawing):
    blue = np.asarray(drawing.image(colour="#203060", paper_colour="cream")).astype(int)
    assert blue[CORNER].reshape(-1, 3).tolist()[0] == [0xF8, 0xF1, 0xDF]
    assert blue.reshape(-1, 3)[blue.sum(axis=2).argmin()] == pytest.approx([0x20, 0x30, 0x60], abs=25)
    coloured = np.asarray(Sketcher("graphite").draw(SAMPLE, frame="photo", colour="photo")).astype(int)
    red, _, blue = coloured[SUIT].mean(axis=(0, 1))
    assert red > blue + 40  # she wears orange
    assert (coloured[..., 0] - coloured[..., 2])[SUIT].std() > 5  # in strokes, not as a wash
    assert coloured[CORNER].min() == 255
    assert drawing.image(colour="none").mode == "L"


@pytest.mark.parametrize("colour", ["none", "sepia", "photo"])
@pytest.mark.parametrize("kind", ["transparent", "cutout"])
def test_missing_paper_on_white_is_the_same_drawing(drawing, colour, kind):
    clear = drawing.image(size=300, colour=colour, **{kind: True})
    opaque = images.read_photo(drawing.image(size=300, colour=colour))
    assert np.abs(images.read_photo(clear) - opaque.astype(int)).max() <= 3
    alpha = np.asarray(clear)[..., 3]
    assert alpha[:15, :15].max() == 0
    assert (alpha[110:160, 100:140].min() == 255) == (kind == "cutout")


def test_ink_is_paths_alone_with_one_pen_in_millimetres(drawings):
    root = ElementTree.fromstring(
        drawings["ink"].encode("SVG", OutputOptions(paper="A4", paper_colour="cream"))
    )
    assert (root.get("width"), root.get("height")) == ("210.00mm", "297.00mm")
    assert {each.tag.removeprefix(SVG) for each in root.iter()} == {"svg", "g", "path"}
    [pen] = root
    assert (pen.get("fill"), len(pen)) == ("none", len(drawings["ink"].strokes))
    assert 0.2 < float(pen.get("stroke-width")) * 210 / float(root.get("viewBox").split()[2]) < 0.5
    assert b"/Image " not in drawings["ink"].encode("PDF", OutputOptions()).replace(b"/ProcSet", b"")


@pytest.mark.parametrize("style", ["graphite", "ink"])
def test_a_browser_shows_the_svg_as_the_pixels(drawings, style, browser, tmp_path):  # noqa: F811
    options = {"paper": "A5", "dpi": 96, "colour": "sepia"}
    drawings[style].save(tmp_path / "me.svg", **options)
    wanted = drawings[style].image(**options)
    page = browser.new_page(viewport={"width": wanted.width, "height": wanted.height})
    page.goto((tmp_path / "me.svg").as_uri())
    shown = page.screenshot()
    page.close()
    assert correlation(shown, wanted, 1.5) > 0.98
    assert images.read_photo(shown).mean(axis=(0, 1)) == pytest.approx(np.mean(wanted, axis=(0, 1)), abs=5)


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="Poppler is not installed")
@pytest.mark.parametrize(("style", "colour"), [("graphite", "none"), ("ink", "photo")])
def test_a_pdf_prints_as_the_pixels(drawings, style, colour):
    options = OutputOptions(paper="A5", dpi=254, colour=colour, paper_colour="cream")
    content = drawings[style].encode("PDF", options, "abc")
    printed = subprocess.run(["pdftoppm", "-r", "254"], input=content, capture_output=True, check=True)
    wanted = drawings[style].render(options)
    shown = Image.open(io.BytesIO(printed.stdout)).crop((0, 0, *wanted.size))
    assert not printed.stderr
    assert correlation(shown, wanted, 4) > 0.97
    assert np.mean(shown, axis=(0, 1)) == pytest.approx(np.mean(wanted, axis=(0, 1)), rel=0.04)


@pytest.mark.parametrize("suffix", ["webp", "gif"])
def test_a_timelapse_grows_into_the_drawing(drawing, tmp_path, suffix):
    drawing.save(tmp_path / f"me.{suffix}", size=250, timelapse=1.5)
    with Image.open(tmp_path / f"me.{suffix}") as animation:
        frames = [(frame.convert("L"), frame.info["duration"]) for frame in ImageSequence.Iterator(animation)]
    lights = [np.mean(frame) for frame, _ in frames]
    assert lights == sorted(lights, reverse=True)
    assert 255 - lights[0] < 0.2 * (255 - lights[-1])
    assert sum(duration for _, duration in frames) == 1500
    assert frames[-1][0].tobytes() == drawing.image(size=250).tobytes()


def test_strokes_come_in_a_persons_order(drawing):
    stages = drawing.strokes.stages.tolist()
    assert stages == sorted(stages)
    assert set(stages) == set(Stage)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("me.tiff", {}, "ends in"),
        ("me.png", {"timelapse": 3}, "WebP or GIF"),
        ("me.gif", {}, "time-lapse"),
        ("me.jpg", {"cutout": True}, "transparency"),
        ("me.webp", {"paper": "2x150cm"}, "16383"),
        ("me.webp", {"paper": "A1", "timelapse": 9}, "megapixels in all"),
        ("me.png", {"paper": "A1", "dpi": 600}, "lower dpi"),
        ("me.png", {"paper": "B9"}, "paper must be"),
        ("me.png", {"paper": "A4", "size": 500}, "both"),
        ("me.svg", {"colour": '"/><script>'}, "colour must be"),
        ("me.svg", {"paper_colour": "#ffffff80"}, "opaque"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(drawing, tmp_path, name, options, cause):
    with pytest.raises(SettingError, match=cause):
        drawing.save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
