import itertools

import pytest
import torch

from facesketch import Style
from facesketch.nets.edges import gradient_magnitude, gradient_mismatch
from facesketch.nets.unet import INPUTS
from facesketch.training.batches import TrainingSet, batches
from facesketch.training.examples import CROP, Example, split
from facesketch.training.losses import weave_loss
from facesketch.training.muon import orthogonalised


@pytest.fixture(scope="module")
def style():
    return Style("mine", Style.load("pencil").pairs[:5])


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


@pytest.mark.filterwarnings("ignore:.*pin_memory")
def test_batches_follow_the_seed_and_differ_from_step_to_step(style):
    sets = [TrainingSet(0, [Example.of(pair) for pair in style.pairs[:2]], [], crops=3)]
    (first,), (second,) = itertools.islice(batches(sets, 1, "cpu"), 2)
    assert first.shape == (3, CROP, CROP, INPUTS + 2)
    assert torch.equal(first, next(batches(sets, 1, "cpu"))[0])
    assert not torch.equal(first, second)
    assert torch.equal(second, next(batches(sets, 1, "cpu", step=1))[0])
    (for_a_gpu,) = next(batches(sets, 1, "cuda"))  # cut by workers, which need no GPU themselves
    assert (len(for_a_gpu), for_a_gpu.shape[1:]) == (24, first.shape[1:])
