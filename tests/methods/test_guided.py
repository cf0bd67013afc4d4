from dataclasses import replace

import numpy as np
import pytest

from facesketch import Sketcher, Style
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.imaging.flow import noise
from facesketch.imaging.geometry import CANVAS, blur, shift, warp
from facesketch.imaging.metrics import ssim
from facesketch.imaging.optical_flow import moved, offsets
from facesketch.methods.base import Job
from facesketch.methods.guided.strokes import Strokes, roughness
from facesketch.methods.neural.matches import Matches, places_of, starts
from facesketch.options import DrawOptions
from facesketch.style.pair import Pair

FACE = np.s_[100:200, 60:140]


@pytest.fixture(scope="module")
def pencil():
    return Style.load("pencil")


@pytest.fixture(scope="module")
def few(pencil):
    return replace(pencil, pairs=pencil.pairs[:4])


def drawn(style, photo, method="guided", **settings):
    return images.read_grey(Sketcher(style, method, settings).draw(photo, aligned=True))


def displaced(style, steps):
    """The style of an artist who puts each face this far off its photo."""
    sketches = (
        warp(pair.canvas_sketch, shift(*step), CANVAS) for pair, step in zip(style.pairs, steps, strict=True)
    )
    pairs = [
        Pair.of(p.name, p.canvas_photo, s, aligned=True) for p, s in zip(style.pairs, sketches, strict=True)
    ]
    return replace(style, pairs=pairs)


def test_a_displaced_sketch_is_found_and_moved_back(pencil):
    sketch = pencil.pairs[0].canvas_sketch
    off = warp(sketch, shift(4, -3), CANVAS)
    field = offsets(sketch, off)
    assert field[FACE].mean((0, 1)) == pytest.approx([4, -3], abs=0.3)
    assert ssim(moved(off, field)[FACE], sketch[FACE]) > 0.95


def test_an_unsteady_hand_votes_as_sharply_as_a_steady_one(pencil, few):
    photo, unsteady = pencil.pairs[20].canvas_photo, displaced(few, [(4, 0), (-4, 0), (0, 4), (0, -4)])

    def kept(method, **settings):
        return ssim(*(drawn(style, photo, method, **settings)[FACE] for style in (few, unsteady)))

    assert kept("guided", prior=0) > 0.9 > 0.75 > kept("neural")


@pytest.mark.parametrize("freehand", [0, 1])
def test_the_artists_usual_distortion_is_put_back_on_request(pencil, few, freehand):
    photo = pencil.pairs[20].canvas_photo
    plain, low = (drawn(style, photo, freehand=freehand) for style in (few, displaced(few, [(0, 4)] * 4)))
    assert offsets(plain, low)[FACE].mean((0, 1)) == pytest.approx([0, 4 * freehand], abs=0.5)


def test_a_pair_that_is_left_out_has_no_say(few):
    first = few.pairs[0]
    spoiled = Pair.of(first.name, first.canvas_photo, first.canvas_sketch[::-1].copy(), aligned=True)
    portrait = Portrait.of(first.canvas_photo, DrawOptions(aligned=True))
    one, other = (
        images.read_grey(
            Sketcher(replace(few, pairs=[pair, *few.pairs[1:]]), "guided").render(portrait, without=0)
        )
        for pair in (first, spoiled)
    )
    assert np.abs(one - other).mean() < 1e-4


def test_other_weights_do_not_reuse_the_prepared_sketches(pencil, few):
    photo, bold = pencil.pairs[20].canvas_photo, Style.load("bold").weights
    drawn(few, photo)
    unprepared = replace(few, pairs=few.pairs[::-1], weights=bold)
    assert np.abs(drawn(replace(few, weights=bold), photo) - drawn(unprepared, photo)).mean() < 0.01


def test_guided_leans_on_the_network_as_far_as_its_prior_says(pencil, few):
    photo = pencil.pairs[20].canvas_photo
    network, near, far = drawn(few, photo, "network"), *(drawn(few, photo, prior=p) for p in (0.9, 0))
    assert 1 > ssim(near, network) > ssim(far, network) + 0.05


def same_places(size=24):
    places = places_of(starts(250, size, 12), starts(200, size, 12))
    return Matches(0, size, places, np.pad(places, ((0, 0), (1, 0)))[:, None])


def test_a_blurred_sketch_gets_its_own_strokes_back_from_a_displaced_copy(few):
    sketch, one = few.pairs[0].canvas_sketch, replace(few, pairs=few.pairs[:1])
    soft = blur(sketch, 1)
    stroked = Strokes(displaced(one, [(5, -4)])).added(soft, same_places(), roughness(sketch), 1)
    lost, added = ((each - soft)[FACE].ravel() for each in (sketch, stroked))
    assert np.corrcoef(lost, added)[0, 1] > 0.6


@pytest.mark.parametrize("amount", [0.7, 1.3])
def test_hair_is_as_rough_as_is_asked(few, amount):
    flat = np.full((250, 200), 0.3, np.float32)
    hair = flat + 0.05 * noise(CANVAS, 0.6, 0)
    style = Style("hair", [Pair.of("one", few.pairs[0].canvas_photo, hair, aligned=True)])
    stroked = Strokes(style).added(flat, same_places(), roughness(hair), amount)
    assert roughness(stroked).mean() == pytest.approx(amount * roughness(hair).mean(), rel=0.1)
    assert stroked.mean() == pytest.approx(0.3, abs=0.004)


def test_on_an_ordinary_photo_guided_deepens_the_face_and_leaves_the_paper_clean(few, astronaut):
    portrait = Portrait.of(astronaut, DrawOptions())
    (sitter,), methods = portrait.sitters, (Sketcher(few, name).prepare() for name in ("network", "guided"))
    tones = (method.tone(sitter, portrait.grid, Job()) for method in methods)
    network, guided = (1 - warp(tone.values, tone.grid.to(sitter.canvas), CANVAS, fill=1) for tone in tones)
    assert guided[FACE].mean() > 1.03 * network[FACE].mean()
    assert guided[blur(network, 3) < 0.002].max() < 0.03
