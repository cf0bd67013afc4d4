import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facesketch.imaging.geometry import CANVAS_EYES, Grid, Pyramid, apply, blur, coordinates, similarity

places = st.floats(-500, 500)


@given(places, places, st.floats(1, 500), st.floats(-3.2, 3.2))
def test_a_similarity_takes_two_points_to_two_others(x, y, length, angle):
    eyes = np.array([[x, y], [x + length * np.cos(angle), y + length * np.sin(angle)]])
    transform = similarity(eyes, CANVAS_EYES)
    assert apply(transform, eyes) == pytest.approx(CANVAS_EYES)
    assert np.linalg.det(transform) > 0


@given(st.floats(10, 400), st.floats(-3.2, 3.2))
def test_a_view_shows_what_its_transform_says(length, angle):
    photo = np.dstack(coordinates(np.eye(3), (701, 699)))  # each pixel holds its own place
    half = length / 2 * np.array([np.cos(angle), np.sin(angle)])
    grid = Grid((21, 21), similarity(350 + np.stack([-half, half]), np.array([[0, 10], [20, 10]])))
    wanted = np.dstack(coordinates(np.linalg.inv(grid.from_photo), grid.size))
    assert np.abs(Pyramid(photo).view(grid) - wanted).max() < 0.12 * max(1, length / 20)


def test_shrinking_does_not_alias():
    stripes = np.tile(np.array([0, 1, 0], np.float32), (900, 300))
    assert Pyramid(stripes).view(Grid((900, 900), np.eye(3)).resized(0.11)).std() < stripes.std() / 8


def test_a_wide_blur_matches_the_exact_one(astronaut):
    from scipy.ndimage import gaussian_filter

    grey = astronaut[..., 0].astype(np.float32) / 255
    assert np.abs(blur(grey, 12) - gaussian_filter(grey, 12, mode="mirror"))[20:-20, 20:-20].max() < 0.025
