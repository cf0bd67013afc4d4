import json
import os
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facesketch import Style, StyleError
from facesketch.imaging import images
from facesketch.imaging.geometry import CANVAS, resizing
from facesketch.runtime.files import cache_folder
from facesketch.style import manifest
from facesketch.style.builtin import STYLES
from facesketch.style.cache import derived
from facesketch.style.manifest import BUILTIN, BUILTIN_FOLDER
from facesketch.style.pair import Crop
from facesketch.style.pairing import pair_names


def paired(photos, sketches):
    found = pair_names([Path(name) for name in photos], [Path(name) for name in sketches])
    return {str(photo): str(sketch) for photo, sketch in found}


@pytest.mark.parametrize(
    ("photos", "sketches"),
    [
        (["Ann.JPG", "Zoe\u0301.jpg"], ["ann.png", "Zoé.png"]),
        (["a/1.jpg", "b/1.jpg"], ["a/1.png", "b/1.png"]),
        (["ann.jpg", "bo_photo.jpg"], ["ann_sketch.jpg", "bo sketch.jpg"]),
        (["IMG_0001.jpg", "IMG_0010.jpg"], ["1.png", "10.png"]),
        (
            ["f-005-01.jpg", "m-005-01.jpg", "m-008-01.jpg"],
            ["F2-005-01-sz1.jpg", "M2-005-01-sz1.jpg", "M2-008-01-sz1.jpg"],
        ),
    ],
)
def test_names_pair_as_people_have_them(photos, sketches):
    assert paired(photos, sketches[::-1]) == dict(zip(photos, sketches, strict=True))


@pytest.mark.parametrize(
    ("photos", "sketches"),
    [
        (["ann-1.jpg", "ann-2.jpg"], ["bob-1.jpg", "cy-2.jpg"]),
        (["f-1.jpg", "f-2.jpg"], ["m-3.jpg", "m-4.jpg"]),
        (["ann.jpg"], ["bob.jpg"]),
    ],
)
def test_strangers_do_not_pair(photos, sketches):
    assert paired(photos, sketches) == {}


def test_an_ambiguous_pairing_names_the_files():
    with pytest.raises(StyleError, match=r"a\.jpg, a\.png.*a\.tif"):
        paired(["a.jpg", "a.png"], ["a.tif"])


@given(st.sets(st.integers(0, 60), min_size=3), st.sets(st.integers(0, 60), min_size=3))
def test_numbered_files_pair_by_their_numbers(photos, sketches):
    found = paired([f"p-{n:03}-01.jpg" for n in photos], [f"P2-{n}-sz1.png" for n in sketches])
    assert found == {f"p-{n:03}-01.jpg": f"P2-{n}-sz1.png" for n in photos & sketches}


@pytest.fixture(scope="module")
def small():
    pairs = Style.load("pencil").pairs
    extras = {"strokes": {"width": 3, "colour": "sepia"}, "drawings": [pairs[3].sketch]}
    return Style("small", pairs[:3], weights={"network": b"w"}, inherited=["0" * 64], **extras)


def test_build_aligns_pairs_and_lists_what_it_left_out(small, tmp_path, command):
    for folder in "photos", "sketches":
        (tmp_path / folder).mkdir()
        Image.new("L", (200, 250), "white").save(tmp_path / folder / "blank.png")
    Image.new("L", (9, 9)).save(tmp_path / "photos/alone.png")
    pair = small.pairs[0]
    Image.fromarray(pair.canvas_photo).resize((400, 500)).save(tmp_path / "photos/a.jpg")
    images.to_image(pair.canvas_sketch).rotate(12, Image.BICUBIC, True, fillcolor=255).save(
        tmp_path / "sketches/A.png"
    )
    arguments = "style", "build", tmp_path / "photos", tmp_path / "sketches", "-o", tmp_path / "mine.style"
    built = command(*arguments)
    assert built.returncode == 0
    assert "alone.png: it has no partner" in built.stderr
    assert "blank.png: no face" in built.stderr
    (read,) = Style.load(tmp_path / "mine.style").pairs
    assert np.abs(read.canvas_sketch - pair.canvas_sketch).mean() < 0.04
    assert images.read_photo(read.photo.png).shape == (500, 400, 3)
    assert command(*arguments).returncode == 1
    assert command(*arguments[:-1], tmp_path / "photos/a.jpg", "--overwrite").returncode == 2


def test_a_cameras_resolution_is_cut_to_four_times_the_canvas(small):
    photo = small.pairs[0].canvas_photo
    large = np.asarray(Image.fromarray(photo).resize((2000, 2500)))
    crop = Crop.of(large, resizing((2000, 2500), CANVAS))
    assert images.read_photo(crop.png).shape == (1000, 800, 3)
    assert np.abs(replace(small.pairs[0], photo=crop).canvas_photo.astype(int) - photo).mean() < 1


def test_cuhk_pairs_as_it_is_distributed(data):
    style = Style.from_folders(*sorted((data / "cuhk-as-distributed").iterdir()))
    assert (len(style.pairs), style.skipped) == (88, {})


def test_a_saved_style_is_the_same_style(small, tmp_path):
    small.save(tmp_path / "s.style")
    read = Style.load(tmp_path / "s.style")
    assert (read.name, read.digest, read.fingerprints) == (small.name, small.digest, small.fingerprints)
    assert (read.strokes, small.to_bytes()) == (small.strokes, (tmp_path / "s.style").read_bytes())
    assert len({small.digest, replace(small, strokes={}).digest, replace(small, drawings=()).digest}) == 3


def test_a_file_of_the_first_format_has_the_default_strokes_and_no_drawings():
    read = Style.load(Path(__file__).parents[1] / "released/0.1.0/sample.style")
    assert (read.strokes, read.drawings) == ({}, [])


def with_manifest(style, path, change):
    style.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | change)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 3}, "newer"),
        ({"pairs": [{}] * 20_001}, "limit"),
        ({"strokes": {"width": 99}}, "damaged.*width"),
        ({"name": 3}, "damaged"),
        ({"inherited": [" ".join(["00"] * 32)]}, "damaged"),
        ({"weights": ["x"]}, "damaged"),
    ],
)
def test_a_bad_manifest_is_refused(small, tmp_path, change, cause):
    with pytest.raises(StyleError, match=cause):
        Style.load(with_manifest(small, tmp_path / "s.style", change))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
)


@given(
    st.sampled_from(["format", "name", "method", "weights", "inherited", "pairs", "strokes", "drawings"]),
    JSON,
)
def test_any_manifest_is_refused_or_can_be_saved_again(small, tmp_path_factory, key, value):
    path = with_manifest(small, tmp_path_factory.getbasetemp() / "changed.style", {key: value})
    try:
        read = Style.load(path)
    except StyleError as error:
        assert str(path) in str(error)
    else:
        read.save(path)
        assert Style.load(path).digest == read.digest


@pytest.mark.parametrize(
    ("packing", "cause"), [(zipfile.ZIP_DEFLATED, "limit"), (zipfile.ZIP_BZIP2, "unusual")]
)
def test_a_file_that_unpacks_without_bound_is_refused(small, tmp_path, monkeypatch, packing, cause):
    small.save(path := tmp_path / "s.style")
    monkeypatch.setattr(manifest, "MAX_UNPACKED", path.stat().st_size + 10**5)
    with zipfile.ZipFile(path, "a", packing) as archive:
        archive.writestr("padding", bytes(10**6 if cause == "limit" else 1))
    with pytest.raises(StyleError, match=cause):
        Style.load(path)


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(small, tmp_path_factory, where, flip, cut):
    path = tmp_path_factory.getbasetemp() / "damaged.style"
    small.save(path)
    content = bytearray(path.read_bytes())
    at = len(content) - 1 - int(where**6 * len(content))  # mostly in the directory at the end
    content[at] ^= flip
    path.write_bytes(content[:at] if cut else content)
    with suppress(StyleError):
        assert Style.load(path).digest == small.digest


def test_the_cache_is_reused_and_rebuilt_when_damaged(small):
    made = []

    def rows():
        made.append(1)
        return [{"testrows": np.full(3, n, np.float32)} for n in range(2)]

    for _ in range(2):
        assert derived(small, "test", rows)["testrows"].tolist() == [[0, 0, 0], [1, 1, 1]]
    assert len(made) == 1
    next(cache_folder().rglob("*.testrows.bin")).write_bytes(b"\1" * 24)
    assert derived(small, "test", rows)["testrows"].tolist() == [[0, 0, 0], [1, 1, 1]]
    derived(replace(small, pairs=small.pairs[:2]), "test", rows)
    assert len(made) == 3


def test_what_a_killed_process_left_in_the_cache_goes(small):
    derived(small, "first", lambda: [{"rows": np.zeros(1)}])
    old, in_use = (cache_folder() / "derived" / name for name in (".old.part", ".new.part"))
    old.touch(), in_use.touch(), os.utime(old, (0, 0))
    derived(small, "second", lambda: [{"rows": np.zeros(1)}])
    assert (old.exists(), in_use.exists()) == (False, True)


def test_built_in_styles_are_small_and_state_their_terms(command):
    listed = [json.loads(line) for line in command("style", "list", "--json").stdout.splitlines()]
    assert [row["name"] for row in listed] == list(BUILTIN)
    for row in listed:
        style = Style.load(row["name"])
        assert ("research" in row["licence"]) == bool(style.weights or style.pairs)
        assert (style.licence, style.strokes) == (row["licence"], STYLES[style.name]["strokes"])
    assert sum(path.stat().st_size for path in BUILTIN_FOLDER.iterdir()) < 15e6
    assert len(Style.load("pencil").pairs) >= 40
