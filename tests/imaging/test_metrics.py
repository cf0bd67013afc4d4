import json

import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from made_pairs import write_outputs
from scipy.ndimage import gaussian_filter
from skimage.metrics import structural_similarity

from facesketch import ImageError
from facesketch.imaging import images, metrics

CAMERA = (skimage.data.camera() / 255).astype(np.float32)
CROPS = {"canvas": CAMERA[60:310, 150:350], "odd": CAMERA[60:161, 150:227], "halved": CAMERA}
CHANGES = {"blurred": lambda a: gaussian_filter(a, 2), "moved": lambda a: np.roll(a, 3, 1), "dark": np.square}
# From piq 0.8.0: fsim(changed, crop, chromatic=False), in float64.
PIQ = {
    "canvas": (0.834999, 0.729821, 0.905111),
    "odd": (0.848960, 0.744102, 0.890059),
    "halved": (0.901292, 0.811508, 0.926860),
}


@pytest.mark.parametrize("crop", CROPS)
def test_fsim_is_piqs(crop):
    found = [metrics.fsim(change(CROPS[crop]), CROPS[crop]) for change in CHANGES.values()]
    assert found == pytest.approx(PIQ[crop], abs=1e-5)


@pytest.mark.parametrize("crop", ["canvas", "odd"])
@pytest.mark.parametrize("change", CHANGES)
def test_both_ssims_are_scikit_images(crop, change):
    a, b = CROPS[crop], CHANGES[change](CROPS[crop])
    expected = [structural_similarity(a.astype(float), b.astype(float), data_range=r) for r in (1, 2)]
    found = metrics.scores(b, a)
    assert [found["ssim"], found["ssim_paper"]] == pytest.approx(expected, abs=1e-9)


def slow_texture(picture):
    levels = [[min(int(6 / 255 * round(float(v) * 255)), 5) for v in row] for row in picture]
    (height, width), features = picture.shape, []
    for i, j in np.ndindex(4, 4):
        rows, columns = (
            range(i * height // 4, (i + 1) * height // 4),
            range(j * width // 4, (j + 1) * width // 4),
        )
        counts = np.zeros((6, 6))
        for dy, dx in (0, 1), (-1, 1), (-1, 0), (-1, -1):
            for y, x in ((y, x) for y in rows for x in columns if y + dy in rows and x + dx in columns):
                counts[levels[y][x], levels[y + dy][x + dx]] += 1
        matrix = np.round(counts / 4) / np.round(counts / 4).sum()
        features += [sum((a - b) ** 2 * matrix[a, b] for a, b in np.ndindex(6, 6)), (matrix**2).sum()]
    return np.array(features)


@pytest.mark.parametrize("change", CHANGES)
def test_scoot_follows_its_definition(change):
    a, b = CROPS["odd"], CHANGES[change](CROPS["odd"])
    assert metrics.scoot(a, b) == pytest.approx(1 / (1 + np.linalg.norm(slow_texture(a) - slow_texture(b))))


def test_a_blank_pages_fsim_is_not_rounding_noise():
    blank, artist = np.ones((250, 200), np.float32), CROPS["canvas"]
    assert metrics.fsim(blank, artist) == pytest.approx(metrics.fsim(blank * 0.9999, artist), abs=1e-5)
    assert metrics.scores(blank, blank) == pytest.approx(dict.fromkeys(metrics.NAMES, 1))


@given(st.integers(16, 40), st.integers(16, 40), st.integers(0, 99))
def test_scores_are_symmetric_and_best_for_a_copy(height, width, seed):
    a, b = np.random.default_rng(seed).random((2, height, width), np.float32)
    assert metrics.scores(a, a) == pytest.approx(dict.fromkeys(metrics.NAMES, 1))
    assert metrics.scores(a, b) == pytest.approx(metrics.scores(b, a))
    assert all(value < 1 for value in metrics.scores(a, b).values())


def test_pictures_that_cannot_be_compared_are_refused():
    with pytest.raises(ImageError, match="77×101 but the artist's is 200×250"):
        metrics.scores(CROPS["odd"], CROPS["canvas"])
    with pytest.raises(ImageError, match="at least 16×16"):
        metrics.scores(CAMERA[:8, :8], CAMERA[:8, :8])


def test_score_pairs_folders_by_name_and_goes_on_past_a_bad_file(command, tmp_path):
    artist = write_outputs(tmp_path / "artist", range(3))
    ours = write_outputs(tmp_path / "ours", range(3), lambda sketch: sketch.rotate(2))
    (ours / "01.png").write_bytes(b"")
    (artist / "00.png").write_text("words")
    done = command("score", ours, artist, "--json", "--no-learned")
    assert done.returncode == 1 and f"{ours / '01.png'}: the file is empty" in done.stderr
    assert list(json.loads(done.stdout)["failed"]) == [str(artist / "00.png"), str(ours / "01.png")]
    last = json.loads(done.stdout)["files"][-1]
    assert last["fsim"] == metrics.fsim(
        images.read_grey(ours / "02.png"), images.read_grey(artist / "02.png")
    )
