"""Each stage of the neural method against a slow, obvious version."""

from itertools import product

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from facesketch import Sketcher, Style
from facesketch.imaging import images
from facesketch.imaging.metrics import ssim
from facesketch.methods.base import Job
from facesketch.methods.neural import kernels, local
from facesketch.methods.neural.aggregation import aggregate, mixing_matrix
from facesketch.methods.neural.cnnmrf import nearest_patches
from facesketch.methods.neural.losses import feature_loss
from facesketch.methods.neural.matches import Matches, map_shape, places_of, starts, vote
from facesketch.methods.neural.optimisation import optimise
from facesketch.methods.neural.search import search
from facesketch.methods.neural.settings import LAYERS, NeuralSettings, PaperSettings
from facesketch.nets import models
from facesketch.nets.vgg import as_tensor, features

seeds = st.integers(0, 10**6)


def patch(maps, y, x, size):
    return maps[y : y + size, x : x + size].astype(np.float64).ravel()


def slow_cost(a, b, cosine):
    return 1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b) if cosine else ((a - b) ** 2).sum()


@given(seeds, st.booleans())
def test_patch_cost(seed, cosine):
    rng = np.random.default_rng(seed)
    query, exemplar = rng.random((9, 8, 5), np.float32), rng.random((9, 8, 5)).astype(np.float16)
    y, x, v, u = rng.integers(5, size=4)
    got = kernels.patch_cost(query, y, x, exemplar.view(np.uint16), v, u, 4, cosine, np.inf)
    assert got == pytest.approx(slow_cost(patch(query, y, x, 4), patch(exemplar, v, u, 4), cosine), abs=1e-4)


@pytest.mark.parametrize("metric", ["l2", "correlation"])
def test_brute_force_finds_the_best_of_all_patches(metric):
    rng = np.random.default_rng(0)
    query, bank = rng.random((7, 6, 4), np.float32), rng.random((3, 7, 6, 4)).astype(np.float16)
    found = search(query, bank, np.array([0, 2]), 3, PaperSettings(search="brute-force", metric=metric), 0)
    for (y, x), (source,) in zip(found.places, found.sources, strict=True):
        costs = {
            (n, v, u): slow_cost(patch(query, y, x, 3), patch(bank[n], v, u, 3), metric == "correlation")
            for n, v, u in product([0, 2], range(5), range(4))
        }
        assert tuple(source) == min(costs, key=costs.get)


@pytest.mark.parametrize("kind", ["patchmatch-3d", "patchmatch-2d"])
def test_patchmatch_recovers_a_shifted_exemplar(kind):
    noise = np.random.default_rng(0).standard_normal((5, 32, 25, 6))
    bank = gaussian_filter(noise, (0, 1.5, 1.5, 0)).astype(np.float16)
    query = np.roll(bank[3], (-2, -1), (0, 1)).astype(np.float32)
    found = search(query, bank, np.arange(5), 3, PaperSettings(search=kind), 0)
    right = (
        found.sources[:, 0]
        == np.column_stack([np.full(len(found.places), 3), found.places + np.array([2, 1])])
    ).all(1)
    # Algorithm 1 propagates only down and to the right, so the first rows depend on luck.
    assert right[((found.places >= 8) & (found.places < (27, 21))).all(1)].all()


@given(seeds)
def test_the_local_search_is_exact_within_its_radius(seed):
    rng = np.random.default_rng(seed)
    query, bank = rng.random((3, 9, 8), np.float32), rng.random((4, 3, 9, 8), np.float32)
    found = local.LocalSearch(bank)(
        query, np.array([0, 1, 3]), NeuralSettings(patch=16, radius=8, neighbours=2)
    )
    for (y, x), sources in zip(found.places, found.sources, strict=True):
        nearby = [(v, u) for v, u in product(range(6), range(5)) if abs(v - y) <= 2 and abs(u - x) <= 2]
        best = sorted(
            min(
                (((query[:, y : y + 4, x : x + 4] - bank[n, :, v : v + 4, u : u + 4]) ** 2).sum(), n, v, u)
                for v, u in nearby
            )
            for n in (0, 1, 3)
        )
        assert sources.tolist() == [list(each[1:]) for each in best[:2]]


def test_the_shortlist_keeps_an_exemplar_that_fits_one_region():
    rng = np.random.default_rng(0)
    bank = rng.random((3 * local.SHORTLIST, 2, 63, 50), np.float32)
    query = bank[7].copy()
    query[:, :16, :16] = bank[200, :, :16, :16]
    found = local.LocalSearch(bank)(query, np.arange(len(bank)), NeuralSettings())
    assert (found.sources[0, 0, 0], found.sources[-1, 0, 0]) == (200, 7)


def test_the_mixing_matrix_solves_equation_10():
    system = [[1.3, -0.3, 0, 0], [-0.3, 1.6, -0.3, 0], [0, -0.3, 1.6, -0.3], [0, 0, -0.3, 1.3]]
    assert mixing_matrix(4, 0.3) @ system == pytest.approx(np.eye(4))


def test_aggregation_picks_the_least_cost_over_layers():
    rng = np.random.default_rng(0)
    queries = [rng.random((*map_shape(level), 2), np.float32) for level in range(4)]
    banks = [rng.random((2, *map_shape(level), 2)).astype(np.float16) for level in range(4)]
    places, sources = (
        rng.integers(3, 20, size=(6, 2)),
        np.dstack([np.ones(6, int), *rng.integers(3, 20, size=(2, 6))])[0],
    )
    got = aggregate(Matches(3, 3, places, sources[:, None]), queries, banks, PaperSettings())

    def cost(place, source):
        layers = [
            np.linalg.norm(patch(queries[n], *place * k, 3 * k) - patch(banks[n][1], *source * k, 3 * k))
            / np.linalg.norm(queries[n])
            for n, k in enumerate((8, 4, 2, 1))
        ]
        return (mixing_matrix(4, 0.3) @ layers)[3]

    for place, source, (moved,) in zip(places, sources, got.sources, strict=True):
        window = source[1:] + places_of(np.arange(-2, 3), np.arange(-2, 3))
        assert moved.tolist() == [1, *window[np.argmin([cost(place, each) for each in window])]]


@given(seeds, st.integers(1, 4), st.booleans())
def test_voting_averages_the_covering_patches(seed, stride, taper):
    rng = np.random.default_rng(seed)
    bank, places = (
        rng.random((3, 11, 9, 2)).astype(np.float16),
        places_of(starts(11, 4, stride), starts(9, 4, stride)),
    )
    sources = rng.integers((3, 8, 6), size=(len(places), 2, 3))
    side = np.sin(np.pi * np.array([1, 3, 5, 7]) / 8) if taper else np.ones(4)
    total, count, window = np.zeros((11, 9, 2)), np.zeros((11, 9, 1)), np.outer(side, side)[..., None]
    for (y, x), neighbours in zip(places, sources, strict=True):
        for n, v, u in neighbours:
            total[y : y + 4, x : x + 4] += window * bank[n, v : v + 4, u : u + 4]
            count[y : y + 4, x : x + 4] += window
    assert vote(bank, Matches(0, 4, places, sources), taper) == pytest.approx(total / count, abs=1e-5)


def test_layers_have_the_sizes_of_table_1():
    shapes = [tuple(maps.shape[1:]) for maps in features(torch.rand(1, 1, 250, 200), LAYERS)]
    assert shapes == [(64, 250, 200), (128, 125, 100), (256, 63, 50), (512, 32, 25)]


def test_vgg19_is_read_from_a_file_in_its_published_layout(tmp_path, monkeypatch):
    layers, inputs = [], 3
    for width in 64, 64, 0, 128, 128, 0, 256, 256, 256, 256, 0, 512:
        layers += (
            [torch.nn.Conv2d(inputs, width, 3, padding=1), torch.nn.ReLU()]
            if width
            else [torch.nn.MaxPool2d(2)]
        )
        inputs = width or inputs
    reference = torch.nn.Sequential(*layers).requires_grad_(False)
    file = safetensors.torch.save(reference.state_dict(prefix="features."))
    monkeypatch.setattr("facesketch.nets.sources.from_url", lambda url, span, _: file[span.start : span.stop])
    monkeypatch.setenv("FACESKETCH_MODELS", str(tmp_path))
    picture = torch.rand(1, 3, 32, 32)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    assert torch.allclose(
        features(picture, ["conv4_1"], "vgg19")[0], reference((picture - mean) / deviation), atol=1e-5
    )
    assert (tmp_path / models.VGG["vgg19"]["conv3_4"].name).exists()


def test_the_loss_is_equations_3_and_4():
    drawing, target, mean_gram = torch.rand(1, 1, 12, 10), torch.rand(1, 128, 6, 5), torch.rand(128, 128)
    rows = features(drawing, ["conv2_1"])[0][0].flatten(1).T.double()
    scale = 255 * 0.226  # to the paper's units, in which the loss is then scale² times ours
    texture = ((scale * (rows - target[0].flatten(1).T)) ** 2).sum() / 2
    style = ((scale**2 * (rows.T @ rows - 30 * mean_gram)) ** 2).sum() / (4 * 30**2 * 128**2)
    got = feature_loss(PaperSettings(), {"conv2_1": (1.0, target)}, {"conv2_1": mean_gram}, 100)(drawing)
    assert got.item() == pytest.approx((texture + 100 * style).item() / scale**2, rel=1e-4)


@pytest.mark.parametrize("optimiser", ["adam", "l-bfgs-b", "cg", "tnc"])
def test_every_optimiser_descends_and_reports(optimiser):
    target, heard = np.random.default_rng(0).uniform(0.3, 0.7, (8, 8)).astype(np.float32), []
    found = optimise(
        lambda drawing: (drawing - as_tensor(target)).square().sum(),
        np.full((8, 8), 0.5, np.float32),
        NeuralSettings(optimiser=optimiser, iterations=400),
        "cpu",
        lambda fraction, _: heard.append(fraction),
    )
    assert np.abs(found - target).max() < 0.02
    assert heard and heard == sorted(heard)


def test_cnnmrf_matches_by_correlation_not_distance():
    style = torch.tensor([[10.0, 0], [0.7, 0.7]])
    assert nearest_patches(torch.tensor([[1.0, 0.1]]), style).tolist() == [[10, 0]]


@pytest.fixture(scope="module")
def style():
    return Style("four", Style.load("pencil").pairs[:4])


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("neural", {"neighbours": 1, "iterations": 2, "sharpen": 0}),
        ("neural-paper", {"iterations": 2, "start": "vote", "sharpen": 0, "stride": 8}),
    ],
)
def test_an_exemplar_redraws_itself_unless_it_is_left_out(style, method, settings):
    prepared, pair = Sketcher(style, method, settings).prepare(), style.pairs[1]
    assert ssim(prepared.draw_canvas(pair.canvas_photo, Job()), pair.canvas_sketch) > 0.9
    assert all(1 not in found.sources[..., 0] for found in prepared.match(pair.canvas_photo, Job(without=1)))


def test_the_seed_decides_the_noise(style):
    def drawn(seed):
        sketcher = Sketcher(style, "neural", {"start": "noise", "iterations": 1}, seed=seed)
        return sketcher.draw(style.pairs[0].canvas_photo, aligned=True)

    assert drawn(1) == drawn(1) != drawn(2)


@pytest.mark.parametrize("change", [{"alpha": 0}, {"content": 1}, {"search": "none"}, {"window": 3}])
def test_settings_have_an_effect(style, change):
    photo = Style.load("pencil").pairs[9].canvas_photo
    usual, changed = (
        images.read_grey(Sketcher(style, "neural", {"iterations": 2} | more).draw(photo, aligned=True))
        for more in ({}, change)
    )
    assert np.abs(usual - changed).max() > 0.02
