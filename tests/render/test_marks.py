"""Strokes, their pixels and the passes that lay them, on made-up pictures."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facesketch import StrokeSettings
from facesketch.imaging.geometry import blur
from facesketch.render.contours import contours
from facesketch.render.hatching import hatching
from facesketch.render.paper import darkening, deposit_for, on_tooth
from facesketch.render.raster import deposit
from facesketch.render.strands import strands
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.tracing import sample_points, streamlines
from facesketch.render.travel import shortest_order

seeds = st.integers(0, 2**32 - 1)
PEN = StrokeSettings(pen=True, width=1.2, pressure=1)


def random_strokes(rng, count=6, width=2.0, side=60):
    paths = rng.uniform(0.3, 0.7, (count, 1, 2)) * side + np.cumsum(rng.normal(0, 2.5, (count, 5, 2)), axis=1)
    return Strokes.along(paths, rng.uniform(0.2, 1, (count, 5)), width, Stage.HAIR)


def slow_deposit(strokes, side, scale):
    """A disc every tenth of a pixel, on a grid four times finer."""
    y, x = (np.mgrid[: 4 * side, : 4 * side] + 0.5) / 4
    total = np.zeros_like(x)
    for span in strokes.spans():
        points, pressures = (strokes.points[span] + 0.5) * scale, strokes.pressures[span]
        width = strokes.widths[span][0] * scale
        for a, b, p, q in zip(points, points[1:], pressures, pressures[1:], strict=False):
            steps = int(np.hypot(*(b - a)) * 2) + 1
            for t in (np.arange(steps) + 0.5) / steps:
                at = a + t * (b - a)
                near = np.s_[
                    max(0, int(4 * (at[1] - width))) : int(4 * (at[1] + width)),
                    max(0, int(4 * (at[0] - width))) : int(4 * (at[0] + width)),
                ]
                disc = np.hypot(x[near] - at[0], y[near] - at[1]) < width / 2
                total[near] += disc * (p + t * (q - p)) * np.hypot(*(b - a)) / steps / (np.pi * width / 4)
    return total.reshape(side, 4, side, 4).mean(axis=(1, 3))


def headings(strokes):
    """In degrees anticlockwise from level."""
    x, y = (strokes.points[strokes.starts + strokes.counts - 1] - strokes.points[strokes.starts]).T
    return np.degrees(np.arctan2(-y, x)) % 180


@pytest.mark.parametrize("scale", [1, 2.5, 5])
def test_dabs_laid_by_convolution_equal_discs_laid_one_by_one(scale):
    strokes, side = random_strokes(np.random.default_rng(1)), round(60 * scale)
    fast, slow = deposit(strokes, (side, side), 2, scale), slow_deposit(strokes, side, scale)
    assert fast.sum() == pytest.approx(slow.sum(), rel=0.03)
    assert np.corrcoef(fast.ravel(), slow.ravel())[0, 1] > 0.99


@given(seeds, st.floats(0.5, 8), st.floats(1, 4))
def test_strokes_leave_the_same_graphite_at_any_width_and_size(seed, width, scale):
    strokes = random_strokes(np.random.default_rng(seed), width=width, side=200)
    side = round(200 * scale)
    at_any = deposit(strokes, (side, side), 1.6, scale).sum() / scale**2
    assert at_any == pytest.approx(deposit(strokes, (200, 200), width).sum(), rel=0.01)


def test_a_band_is_that_part_of_the_whole():
    strokes = random_strokes(np.random.default_rng(0), 30, width=5)
    whole = deposit(strokes, (256, 256), 2, 4)
    assert deposit(strokes, (256, 64), 2, 4, (0, -128)) == pytest.approx(whole[128:192], abs=2e-3)


@given(st.lists(st.lists(st.booleans(), min_size=8, max_size=8), max_size=6), st.integers(2, 4))
def test_each_long_enough_run_of_pressure_is_one_stroke(rows, fewest):
    down = np.array(rows, bool).reshape(-1, 8)
    paths = np.dstack(np.mgrid[: len(down), :8])
    strokes = Strokes.along(paths, down * 0.5, 1, Stage.HAIR, fewest)
    runs = [len(run) for row in rows for run in "".join(" x"[each] for each in row).split()]
    assert strokes.counts.tolist() == [run for run in runs if run >= fewest]
    assert all((np.diff(strokes.points[span], axis=0) == (0, 1)).all() for span in strokes.spans())


def test_a_stroke_lands_and_lifts():
    stroke = Strokes.along(np.zeros((1, 20, 2)), np.ones((1, 20)), 2, Stage.HAIR).tapered()
    assert max(stroke.pressures[[0, -1]]) < 0.5 < 0.99 < stroke.pressures[8]
    assert max(stroke.widths[[0, -1]]) < 1.3 < 1.99 < stroke.widths[8]


def test_streamlines_follow_circles():
    y, x = np.mgrid[-100:100, -100:100].astype(np.float32)
    angle = 2 * np.arctan2(x, -y)
    paths, _ = streamlines(np.dstack([np.cos(angle), np.sin(angle)]), np.array([[160, 100]]), 20, 2)
    assert np.hypot(*(paths[0] - 100).T) == pytest.approx(60, abs=1)
    assert np.hypot(*(paths[0, 0] - paths[0, -1])) == pytest.approx(120 * np.sin(40 / 60), abs=2)


def test_more_points_than_opencv_takes_are_sampled():
    points = np.random.default_rng(0).uniform(0, 9, (70_000, 2))
    ramp = np.tile(np.arange(10, dtype=np.float32), (10, 1))
    assert sample_points(ramp, points) == pytest.approx(points[:, 0], abs=0.05)


@pytest.mark.parametrize("pencil", [StrokeSettings(), PEN])
def test_a_blurred_ring_becomes_a_few_long_strokes_on_its_crest_and_a_speck_none(pencil):
    lines = cv2.circle(np.zeros((200, 200), np.float32), (100, 100), 70, 0.3, 2, cv2.LINE_AA)
    lines[100, 100] = 2
    strokes = contours(blur(lines, 2), 1, pencil)
    assert np.hypot(*(strokes.points - 100).T) == pytest.approx(70, abs=2)
    assert 0.95 < strokes.lengths.sum() / (2 * np.pi * 70) < 2.3
    assert np.median(strokes.lengths) > 80


@pytest.mark.parametrize("pencil", [StrokeSettings(angle=120), PEN.scaled(angle=0.5)])
@pytest.mark.parametrize("tone", [0.22, 0.6])
def test_hatching_adds_up_to_the_tone_within_its_area(pencil, tone):
    wanted = np.zeros((300, 300), np.float32)
    wanted[:, :200] = tone
    strokes = hatching(wanted, 0 * wanted, 1, pencil, np.random.default_rng(0))
    laid = deposit(strokes, (300, 300), pencil.width)
    assert laid[20:-20, 20:180].mean() == pytest.approx(tone, rel=0.25)
    assert laid[:, 205:].max() == 0
    assert headings(strokes)[:20].mean() == pytest.approx(pencil.angle, abs=6)


@pytest.mark.parametrize("pencil", [StrokeSettings(), PEN])
def test_strands_follow_the_flow_and_leave_a_highlight_as_paper(pencil):
    wanted = np.full((200, 200), 0.5, np.float32)
    wanted[90:110] = 0
    downwards = np.broadcast_to(np.float32([-1, 0]), (200, 200, 2)).copy()
    strokes, missing = strands(wanted, downwards, 1, [pencil] * 4, 0.05, Stage.HAIR, np.random.default_rng(0))
    laid = deposit(strokes, (200, 200), pencil.width)
    assert laid[15:75].clip(0, 1).mean() == pytest.approx(0.5, rel=0.2)
    assert laid[94:106].max() == 0
    assert missing == pytest.approx(wanted - laid, abs=1e-4)
    assert np.abs(headings(strokes) - 90).mean() < 4


def test_the_tooth_breaks_up_a_light_tone_more_than_a_dark_one_and_keeps_its_weight():
    light, dark = (on_tooth(np.full((300, 300), each, np.float32), 0.8, 3) for each in (0.1, 1.5))
    assert (light.mean(), dark.mean()) == pytest.approx((0.1, 1.5), rel=0.03)
    assert light.std() / 0.1 > 1.8 * dark.std() / 1.5
    assert darkening(deposit_for(np.linspace(0, 0.9))) == pytest.approx(np.linspace(0, 0.9), abs=1e-5)


@pytest.mark.parametrize("count", [1, 400, 3500])
def test_a_plotters_order_draws_every_stroke_once_with_little_travel(count):
    def travel(strokes):
        return np.hypot(
            *(strokes.points[strokes.starts[1:]] - strokes.points[strokes.starts[1:] - 1]).T
        ).sum()

    strokes = random_strokes(np.random.default_rng(0), count, side=2000)
    order, backwards = shortest_order(strokes)
    ordered = strokes.taken(order, backwards)
    assert sorted(order) == list(range(count))
    assert ordered.lengths == pytest.approx(strokes.lengths[order], abs=1e-3)
    assert travel(ordered) <= 0.1 * travel(strokes)
