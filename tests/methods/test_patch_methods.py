"""The patch methods whole, on a small style made from the sample portrait."""

import dataclasses
import functools

import numpy as np
import pytest

from facesketch import Sketcher, Style
from facesketch.errors import SettingError, StyleError
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.imaging.geometry import CANVAS, blur, shift, warp
from facesketch.methods.base import Job
from facesketch.methods.patch import blending
from facesketch.options import DrawOptions
from facesketch.style.pair import Pair

SMALL = {
    "lle": {"neighbours": 3, "radius": 3},
    "mrf": {"neighbours": 3, "radius": 3},
    "robust-mrf": {"neighbours": 2, "radius": 3},
    "mwf": {"neighbours": 3, "radius": 3, "rounds": 2},
    "ssd": {"neighbours": 2, "radius": 2, "patch": 5, "window": 5},
    "rslcr": {"samples": 60, "nearest": 20, "components": 8, "radius": 2, "overlap": 5},
    "sgrs": {"neighbours": 3, "atoms": 16, "sparsity": 2, "pool": 40, "overlap": 3},
    "spline": {"crude": "lle", "rank": 4, "iterations": 20},
}
each_method = pytest.mark.parametrize("name", SMALL)


def artist(photo):
    """A negative, so that no method passes by returning the photo."""
    return 1 - blur(images.to_grey(photo), 1.5)


@pytest.fixture(scope="module")
def face(astronaut):
    portrait = Portrait.of(astronaut, DrawOptions())
    return portrait.photo.view(portrait.sitters[0].canvas)


@pytest.fixture(scope="module")
def style(face):
    moves = [(2, 0), (-2, 1), (0, 2), (1, -2), (-1, -1), (2, 2), (-2, -2)]
    photos = [warp(face, shift(*move), CANVAS) for move in moves]
    return Style("small", [Pair.of(str(n), photo, artist(photo), True) for n, photo in enumerate(photos)])


@pytest.fixture(scope="module")
def prepared(style):
    return functools.cache(lambda name: Sketcher(style, name, SMALL[name]).prepare())


@each_method
def test_it_draws_as_the_artist_would_and_reports_progress(name, prepared, face):
    heard = []
    sketch = prepared(name).draw_canvas(face, Job(progress=lambda fraction, drawing: heard.append(fraction)))
    assert sketch.shape == (250, 200) and sketch.dtype == np.float32
    assert np.abs(sketch - artist(face)).mean() < 0.025
    assert len(heard) > 5 and np.diff(heard).min() > -1e-9 and heard[-1] == 1


@each_method
def test_a_left_out_sketch_has_no_effect(name, prepared, style):
    photo = style.pairs[2].canvas_photo
    pairs = [*style.pairs[:2], Pair.of("other", photo, 1 - artist(photo), True), *style.pairs[3:]]
    methods = prepared(name), Sketcher(dataclasses.replace(style, pairs=pairs), name, SMALL[name]).prepare()
    assert np.array_equal(*(method.draw_canvas(photo, Job(without=2)) for method in methods))
    assert not np.array_equal(*(method.draw_canvas(photo, Job()) for method in methods))


@each_method
def test_a_black_photo_is_drawn(name, prepared):
    sketch = prepared(name).draw_canvas(np.zeros((250, 200, 3), np.uint8), Job())
    assert 0 <= sketch.min() <= sketch.max() <= 1


@pytest.mark.parametrize("name", ["rslcr", "sgrs", "spline"])
def test_one_seed_gives_one_sketch(name, prepared, style, face, tmp_path, monkeypatch):
    first, other = (prepared(name).draw_canvas(face, Job(seed)) for seed in (0, 1))
    monkeypatch.setenv("FACESKETCH_CACHE", str(tmp_path))
    assert np.array_equal(first, Sketcher(style, name, SMALL[name]).prepare().draw_canvas(face, Job()))
    assert not np.array_equal(first, other)


def test_the_robust_mrf_ignores_dim_light(prepared, face):
    def error(name):
        return np.abs(prepared(name).draw_canvas(face // 3, Job()) - artist(face)).mean()

    assert error("robust-mrf") < 0.01 and error("robust-mrf") < error("mrf") / 2


def test_side_light_leaves_the_robust_mrf_its_dark_hair(prepared):
    method, photo = prepared("robust-mrf"), Style.load("pencil").pairs[0].canvas_photo
    shadowed = photo.copy()
    shadowed[100:200, 60:100] //= 3
    even, uneven = (method.features(each)[0, 35:50, 80:120].mean() for each in (photo, shadowed))
    assert uneven == pytest.approx(even, abs=0.05)


def test_the_robust_mrf_prefers_the_sketch_with_the_photos_edges_and_the_usual_tones(style, face):
    sketches = [images.to_grey(face)] * 6 + [images.to_grey(face)[::-1] * 0.3]
    same_photos = Style("odd", [Pair.of("", face, sketch, True) for sketch in sketches[::-1]])

    def share_of_the_odd_one(**weights):
        method = Sketcher(same_photos, "robust-mrf", {"neighbours": 1, "radius": 0} | weights).prepare()
        return (method.candidates(face, method.settings.grid, Job()).pair[22:38, 12:28] == 0).mean()

    assert share_of_the_odd_one(sift=0, prior=0) == 1
    assert share_of_the_odd_one(sift=1, prior=0) == 0
    assert 0.2 < share_of_the_odd_one(sift=0, prior=1) < 0.8  # only patches on a landmark change


def test_sgrs_finds_patches_far_from_their_place(style):
    method = Sketcher(style, "sgrs", SMALL["sgrs"] | {"prior": 0}).prepare()
    matches = method.candidates(np.roll(style.pairs[0].canvas_photo, 70, axis=1), Job())
    best = matches.take(matches.distance.argmin(axis=-1, keepdims=True))[:, 10:-1]
    assert ((best.pair == 0) & (best.dx == -70) & (best.dy == 0)).mean() > 0.95


def test_the_stages_of_spline_add_up_to_its_sketch(prepared, face):
    method = prepared("spline")
    assert method.atoms(Job()).shape == (24, 19, 4, 20, 20) and method.atoms(Job()).min() >= 0
    patches = method.refine(method.crude.draw_canvas(face, Job()), Job())
    passes = blending.full_coverage(method.settings.grid, patches)
    assert np.array_equal(passes[-1].clip(0, 1), method.draw_canvas(face, Job()))


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("lle", {"patch": 10}, "overlap must be at most 7 with patch=10"),
        ("mrf", {"scales": 9}, "scales must be"),
        ("ssd", {"window": 4}, "window must be odd"),
        ("spline", {"patch": 15}, "patch must be even"),
        ("spline", {"crude": "spline"}, "crude must be one of"),
        ("rslcr", {"samples": 20}, "components must be at most 20"),
        ("rslcr", {"components": 400}, "past the limit"),
    ],
)
def test_a_bad_setting_is_named(style, name, settings, message):
    with pytest.raises(SettingError, match=message):
        Sketcher(style, name, settings)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("mwf", {}, "neighbours=10 needs 10 pairs, but the style small has 7"),
        ("spline", {}, "rank=20 needs 20 pairs"),
        ("spline", {"rank": 2}, "crude=mrf: neighbours=15 needs 15 pairs"),
        ("rslcr", {"radius": 1}, "samples=800 with radius=1 needs 89 pairs"),
        ("sgrs", {"patch": 50, "overlap": 1, "pool": 2000}, "pool=2000 needs 67 pairs"),
    ],
)
def test_too_few_pairs_name_the_setting(style, name, settings, message):
    with pytest.raises(StyleError, match=message):
        Sketcher(style, name, settings).prepare()


def test_the_left_out_pair_does_not_count(style, face):
    with pytest.raises(StyleError, match="needs 7 pairs, but the style small has 6"):
        Sketcher(style, "lle", {"neighbours": 7}).prepare().draw_canvas(face, Job(without=0))


def test_the_command_draws_an_ordinary_photo(style, photo_file, tmp_path, command):
    style.save(tmp_path / "small.style")
    call = "draw", photo_file, "--style", tmp_path / "small.style", "--method", "lle", "--set", "neighbours=2"
    assert command(*call).returncode == 0
    assert images.read_grey(tmp_path / "me.sketch.png").std() > 0.1
