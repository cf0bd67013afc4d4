import itertools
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
from facesketch.nets.edges import gradient_magnitude, gradient_mismatch
from facesketch.nets.unet import INPUTS
from facesketch.runtime import progress
from facesketch.style.pair import Pair
from facesketch.training import loop
from facesketch.training import train as training
from facesketch.training.baseline_learners import CycleGanLearner, fcn_loss
from facesketch.training.examples import CROP, Example, split
from facesketch.training.lessons import Lesson, batches
from facesketch.training.losses import weave_loss
from facesketch.training.muon import orthogonalised

BRIEFLY = 0.01  # minutes


@pytest.fixture(scope="module")
def style():
    return Style("mine", Style.load("pencil").pairs[:5])


def test_strokes_follow_the_lines():
    stripes = np.tile(np.sin(np.arange(128, dtype=np.float32)), (128, 1))  # upright
    strokes = LineIntegral(edge_flow(stripes, 3))(noise((128, 128), 0.8, 0), (1.3, 3, 6))
    assert np.diff(strokes, axis=1).std() > 3 * np.diff(strokes, axis=0).std()


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_muon_steps_along_the_nearest_orthogonal_matrix(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    u, _, v = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalised(matrix) - u @ v, 2) < 0.35


def test_validation_pairs_do_not_depend_on_the_order(style):
    learned, held = split(style.pairs)
    assert held == split(style.pairs[::-1])[1]
    assert (len(learned), len(held), len({*learned, *held})) == (4, 1, 5)


def test_a_faint_line_in_the_right_place_beats_none_and_loses_to_a_firm_one():
    def line(ink):
        picture = torch.ones(1, 1, 16, 24)
        picture[..., 12] -= ink
        return picture

    none, faint, firm = (
        gradient_mismatch(gradient_magnitude(line(ink)), gradient_magnitude(line(0.6))).mean().item()
        for ink in (0, 0.1, 0.6)
    )
    assert none > faint > none / 2 > firm == 0


def test_a_repeating_texture_costs_more_than_a_random_one_as_strong():
    artist, random = 0.1 * torch.randn(2, 1, 1, CROP, CROP, generator=torch.Generator().manual_seed(0))
    woven = random[..., :8, :8].tile(CROP // 8, CROP // 8)
    assert weave_loss(woven, artist) > 0.05 > 0.005 > weave_loss(random, artist)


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


@pytest.mark.filterwarnings("ignore:.*pin_memory")
def test_batches_follow_the_seed_and_differ_from_step_to_step(style):
    lessons = [Lesson(0, [Example.of(pair) for pair in style.pairs[:2]], [], crops=3)]
    (first,), (second,) = itertools.islice(batches(lessons, 1, "cpu"), 2)
    assert first.shape == (3, CROP, CROP, INPUTS + 2)
    assert torch.equal(first, next(batches(lessons, 1, "cpu"))[0])
    assert not torch.equal(first, second)
    (for_a_gpu,) = next(batches(lessons, 1, "cuda"))  # cut by workers, which need no GPU themselves
    assert (len(for_a_gpu), for_a_gpu.shape[1:]) == (24, first.shape[1:])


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


def test_licence_and_fingerprints_follow_the_starting_weights(style, tmp_path, command):
    style.save(tmp_path / "mine.style")
    assert command("style", "train", tmp_path / "mine.style", "--minutes", BRIEFLY).returncode == 0
    tuned = Style.load(tmp_path / "mine.style")
    assert "research" in tuned.licence
    assert set(Style.load("bold").fingerprints) <= set(tuned.fingerprints)
    assert images.read_photo(tmp_path / "mine.style.preview.png").shape[0] == 750
    fresh = training.train(tuned, training.TrainingOptions(minutes=BRIEFLY, from_scratch=True))
    assert (fresh.licence, fresh.fingerprints) == (style.licence, style.fingerprints)


class Line(loop.Learner):
    """Learns one grey, and is interrupted at a chosen step."""

    def __init__(self, stop_at=None):
        super().__init__("cpu")
        self.model, self.stop_at, self.steps = torch.nn.Linear(1, 1, bias=False), stop_at, 0
        self.model.weight.data.zero_()
        self.optimisers = [torch.optim.SGD(self.model.parameters(), 0.2)]

    def accumulate(self, rng):
        if self.steps == self.stop_at:
            raise KeyboardInterrupt
        self.steps += 1
        (self.model.weight - 0.6).square().sum().backward()

    def validate(self):
        return [tuple(np.full((32, 32), grey, np.float32) for grey in (0, self.model.weight.item(), 0.6))]

    def export(self):
        return f"{self.model.weight.item():.2f}".encode()


def test_an_interrupted_run_resumes_where_it_stopped(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        loop.run(Line(stop_at=60), 1, tmp_path / "checkpoint", None, 0)
    resumed = Line()
    with progress.console.capture():
        state = loop.run(resumed, 1e-9, tmp_path / "checkpoint", None, 0)
    assert (state.steps - resumed.steps, state.weights) == (60, b"0.60")


def test_training_that_only_does_harm_keeps_the_starting_weights(tmp_path):
    learner = Line()
    learner.model.weight.data.fill_(0.55)
    learner.optimisers = [torch.optim.SGD(learner.model.parameters(), 10, maximize=True)]
    assert loop.run(learner, 1e-9, tmp_path / "checkpoint", None, 0).weights == b"0.55"
    assert learner.export() != b"0.55"


def test_a_damaged_checkpoint_starts_again(tmp_path):
    (tmp_path / "checkpoint").write_bytes(b"nonsense")
    learner = Line()
    assert loop.run(learner, 1e-3, tmp_path / "checkpoint", None, 0).steps == learner.steps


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
