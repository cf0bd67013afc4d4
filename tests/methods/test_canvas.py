"""Exemplar methods on ordinary photos."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from facesketch import Style
from facesketch.face.detection import find_faces
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.imaging.geometry import CANVAS, Pyramid, blur, coordinates, shift, warp
from facesketch.imaging.optical_flow import moved
from facesketch.methods.base import Job
from facesketch.methods.canvas import CanvasMethod
from facesketch.options import DrawOptions
from facesketch.runtime.settings import Settings
from facesketch.style.pair import Pair
from facesketch.style.posing import mesh_offsets


class FirstSketch(CanvasMethod):
    """Whoever sits, it draws the first exemplar."""

    seen = None

    def draw_canvas(self, photo, job):
        FirstSketch.seen = photo, self.style
        return self.style.pairs[0].canvas_sketch


@pytest.fixture(scope="module")
def style():
    return Style("mine", Style.load("pencil").pairs[:3])


def mesh_of(photo):
    return find_faces(Pyramid(photo))[0].landmarks


def distorted(picture):
    """With the nose, mouth and chin to one side and lower, as in another pose."""
    x, y = coordinates(np.eye(3), CANVAS)
    bump = np.exp(-((x - 100) ** 2 + (y - 185) ** 2) / 2 / 35**2)
    return moved(picture, cv2.merge([-12 * bump, -6 * bump]))


def tone(style, photo, **options):
    portrait = Portrait.of(photo, DrawOptions(**options))
    return FirstSketch(style, Settings()).tone(portrait.sitters[0], portrait.grid, Job())


def test_the_warp_takes_one_mesh_to_the_other(style):
    here = mesh_of(style.pairs[0].canvas_photo)
    there = here * (0.9, 1.05) + 6 * np.sin(here[:, ::-1] / 40)
    x, y = here.round().astype(int).T
    assert np.abs(here + mesh_offsets(here, there, CANVAS)[y, x] - there).mean() < 0.5


def test_an_aligned_photo_is_drawn_as_it_is(style):
    photo = distorted(style.pairs[1].canvas_photo)
    assert np.array_equal(tone(style, photo, aligned=True).values, style.pairs[0].canvas_sketch)
    assert np.array_equal(FirstSketch.seen[0], photo)


def test_the_method_sees_the_sitter_in_the_exemplars_pose(style):
    plain = style.pairs[1].canvas_photo
    tone(style, distorted(plain))
    before, after = (
        np.abs(mesh_of(each) - mesh_of(plain)).mean() for each in (distorted(plain), FirstSketch.seen[0])
    )
    assert after < 0.6 * before


def test_ordinary_pairs_are_given_one_pose(style):
    photo, sketch = style.pairs[0].canvas_photo, style.pairs[0].canvas_sketch
    loose = [
        Pair.of(
            "",
            *(
                warp(change(each), shift(20, 20), (240, 290)).clip(0, most)
                for each, most in ((photo, 255), (sketch, 1))
            ),
        )
        for change in (np.copy, distorted)
    ]
    tone(replace(style, pairs=loose), photo)
    before, after = (
        np.abs(blur(one.canvas_sketch - other.canvas_sketch, 1))[150:215, 60:140].mean()
        for one, other in (loose, FirstSketch.seen[1].pairs)
    )
    assert after < 0.75 * before


def test_the_sitters_own_lines_stay_where_no_exemplar_fits_and_beyond_the_canvas(style, astronaut):
    photo = astronaut.copy()
    marked = cv2.line(photo.copy(), (192, 118), (200, 140), (20, 20, 20), 2)  # across a cheek
    plain, drawn = (tone(style, each, frame="photo").values for each in (photo, marked))
    assert plain.shape == images.to_grey(photo).shape
    assert (plain - drawn)[122:136, 190:203].max() > 0.1
    assert plain[300:400, 100:300].std() > 0.02  # the suit, far below the canvas
