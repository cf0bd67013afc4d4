"""What the renderer makes of a face, whatever the method's tone."""

from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest

from facesketch import NoFaceError, Sketcher, StrokeSettings
from facesketch.face import anatomy
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.imaging.geometry import apply, blur
from facesketch.methods.base import Tone
from facesketch.options import DrawOptions
from facesketch.render import stage
from facesketch.render.strokes import Strokes
from facesketch.style.manifest import BUILTIN


@pytest.fixture(scope="module")
def portrait(astronaut):
    return Portrait.of(astronaut, DrawOptions())


@pytest.fixture(scope="module")
def mesh(portrait):
    return apply(portrait.grid.from_photo, portrait.sitters[0].face.landmarks)


def rendered(portrait, tone):
    drawing = stage.draw(
        portrait, lambda sitter, region, hair: Tone(tone, portrait.grid), StrokeSettings(), 0
    )
    return 1 - images.read_grey(drawing.image())


def paper():
    return np.ones((1000, 800), np.float32)


def test_gaps_between_teeth_are_not_drawn(portrait, mesh):
    tone, (x, y) = paper(), mesh[[13, 14]].mean(axis=0).astype(int)
    for shift in 0, 110:  # the same bars on the teeth and on the chin
        for offset in -20, 0, 20:
            cv2.line(tone, (x + offset, y + shift // 2 - 9), (x + offset, y + shift // 2 + 9), 0.2, 3)
    drawn = rendered(portrait, blur(tone, 1))
    assert (
        drawn[y - 5 : y + 1, x - 25 : x + 25].max()
        < 0.25
        < 0.4
        < drawn[y + 50 : y + 60, x - 25 : x + 25].max()
    )


def test_a_soft_line_under_an_eye_is_played_down_but_a_spectacle_rim_stays(portrait, mesh):
    x, y = mesh[anatomy.UNDER_EYES[0]].mean(axis=0).astype(int)
    kept = []
    for grey in 0.85, 0.15:
        tone = blur(cv2.line(paper(), (x - 30, y), (x + 30, y), grey, 4), 1)
        kept.append(
            rendered(portrait, tone)[y - 4 : y + 5, x - 15 : x + 15].mean()
            / (1 - tone)[y - 4 : y + 5, x - 15 : x + 15].mean()
        )
    assert kept[0] < 0.6 < 0.7 < kept[1]


def test_each_eye_gets_a_dark_iris_with_a_catchlight(portrait):
    drawn = rendered(portrait, paper())
    for eye in portrait.sitters[0].eyes:
        x, y = apply(portrait.grid.from_photo, eye.centre).round().astype(int)
        iris = drawn[y - 7 : y + 8, x - 9 : x + 10]
        assert np.median(iris) > 0.5
        assert iris.min() < 0.15


def test_a_face_that_got_no_strokes_is_an_error(portrait, monkeypatch):
    monkeypatch.setattr(stage, "marks_for", lambda *given: (Strokes.none(), 0))
    with pytest.raises(NoFaceError, match="nothing of it was drawn"):
        rendered(portrait, paper())


@pytest.mark.parametrize("style", BUILTIN)
def test_detail_darkness_and_seed_act_in_every_style(portrait, style):
    def ink(seed=0, **options):
        changed = replace(portrait, options=DrawOptions(**options))
        return 1 - images.read_grey(Sketcher(style, seed=seed).render(changed))

    usual = ink()
    assert ink(darkness=0.5).mean() < 0.8 * usual.mean() < 0.7 * ink(darkness=2).mean()
    assert np.abs(ink(seed=1) - usual).mean() > 0.2 * usual.mean()
    plain, rich = ink(detail=0), ink(detail=2)
    assert rich.mean() > 1.1 * plain.mean()
    assert np.abs(blur(rich - plain, 2)).mean() > 0.2 * usual.mean()


def test_the_styles_differ_on_a_thumbnail(portrait):
    thumbnails = [1 - images.read_grey(Sketcher(style).render(portrait).reduce(5)) for style in BUILTIN]
    for one, other in combinations(thumbnails, 2):
        assert np.abs(one - other).sum() > 0.2 * np.maximum(one, other).sum()


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (40, 40_000)])
def test_a_picture_of_any_shape_is_drawn(shape):
    picture = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert Sketcher("graphite").draw(picture, face="none").size == shape[::-1]
