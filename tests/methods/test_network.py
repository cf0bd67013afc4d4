from dataclasses import replace

import numpy as np
import pytest
import torch

from facesketch import Sketcher, Style, StyleError
from facesketch.face.scene import Scene
from facesketch.face.shading import skin_shading
from facesketch.imaging import images
from facesketch.imaging.flow import LineIntegral, edge_flow, noise
from facesketch.methods.network.baselines import SixLayers, patch_discriminator
from facesketch.style.pair import Pair
from facesketch.training import train as training
from facesketch.training.baseline_learners import CycleGanLearner, fcn_loss
from facesketch.training.examples import split

BRIEFLY = 0.01  # minutes


@pytest.fixture(scope="module")
def style():
    return Style("mine", Style.load("pencil").pairs[:5])


def test_strokes_follow_the_lines():
    stripes = np.tile(np.sin(np.arange(128, dtype=np.float32)), (128, 1))  # upright
    strokes = LineIntegral(edge_flow(stripes, 3))(noise((128, 128), 0.8, 0), (1.3, 3, 6))
    assert np.diff(strokes, axis=1).std() > 3 * np.diff(strokes, axis=0).std()


def test_skin_that_the_artist_shades_is_not_shaded_again(style):
    scene = Scene.aligned(style.pairs[0].canvas_photo)

    def cheek(ink):
        drawing = 1 - ink * scene.oval
        drawing[120:130] = 0.2
        return (drawing * skin_shading(scene, drawing, 1))[150:165, 72:82].mean()

    assert cheek(0) < 0.8
    assert cheek(0.2) == pytest.approx(cheek(0), abs=0.07)
    assert cheek(0.4) == pytest.approx(0.6)


def test_a_dim_studio_is_not_taken_for_dark_skin():
    pencil = Style.load("pencil")
    dim = [Pair.of(p.name, p.canvas_photo // 4, p.canvas_sketch, aligned=True) for p in pencil.pairs[:5]]
    stranger, regular = (
        images.read_grey(Sketcher(style).draw(dim[0].canvas_photo, aligned=True))[150:165, 72:82].mean()
        for style in (pencil, replace(pencil, pairs=dim))
    )
    assert stranger + 0.08 < regular


def test_a_print_trails_off_in_strokes_and_leaves_the_margin_clean(astronaut):
    tight = astronaut[30:215, 140:310]  # ends at the collar, well inside the portrait's frame
    ink = 1 - images.read_grey(Sketcher().draw(tight, background="drawn"))
    assert not ink[-20:].any()
    ends = np.array([np.nonzero(column > 0.1)[0].max() for column in ink.T[330:470]])
    assert np.abs(ends - np.median(ends)).mean() > 2


def test_an_untrained_style_says_what_to_run(style, tmp_path):
    style.save(tmp_path / "mine.style")
    with pytest.raises(StyleError, match=r"facesketch style train .*mine\.style"):
        Sketcher(tmp_path / "mine.style", "network")


def test_damaged_weights_are_named(style, astronaut):
    with pytest.raises(StyleError, match="damaged"):
        Sketcher(replace(style, weights={"network": b"nonsense"}), "network").draw(astronaut)


@pytest.mark.parametrize("method", ["fcn", "cyclegan"])
def test_baselines_train_and_draw(style, method):
    trained = training.train(style, training.TrainingOptions(method, BRIEFLY))
    assert (list(trained.weights), trained.licence) == ([method], style.licence)
    assert Sketcher(trained, method).draw(style.pairs[0].canvas_photo, aligned=True).size == (200, 250)


def test_fcn_knows_where_it_is_and_keeps_people_apart():
    network = SixLayers()
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in network.modules()) == 6
    assert network(torch.ones(1, 3, 40, 40))[..., 10:30, 10:30].std() > 1e-4
    sketches = torch.tensor([0.4, 0.6]).view(2, 1, 1, 1)
    assert fcn_loss(sketches + 0.1 * (sketches - 0.5), sketches) < fcn_loss(
        sketches - 0.1 * (sketches - 0.5), sketches
    )


def test_cyclegan_judges_patches_of_70_pixels_and_trains_all_four_networks(style):
    judge = torch.nn.Sequential(
        *(layer for layer in patch_discriminator(1) if isinstance(layer, torch.nn.Conv2d))
    )
    picture = torch.rand(1, 1, 160, 160, requires_grad=True)
    judge(picture)[0, 0, 8, 8].backward()
    assert picture.grad[0, 0].any(0).sum() == 70
    learner = CycleGanLearner(*split(style.pairs), "cpu")
    learner.accumulate(np.random.default_rng(0))
    assert all(next(part.parameters()).grad.any() for part in [*learner.generators, *learner.judges])
