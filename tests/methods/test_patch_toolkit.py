"""The shared patch toolkit, against slow and obvious versions."""

import itertools

import numpy as np
import pytest
import scipy.optimize
from hypothesis import given
from hypothesis import strategies as st

from facesketch.methods.base import Job
from facesketch.methods.patch import blending, nmf, sparse
from facesketch.methods.patch.belief import most_likely
from facesketch.methods.patch.field import Layer, choose
from facesketch.methods.patch.grid import PatchGrid
from facesketch.methods.patch.mwf import weight_field
from facesketch.methods.patch.neighbours import Bank, Matches
from facesketch.methods.patch.rslcr import local_weights, principal_axes
from facesketch.methods.patch.seams import cells, seam_score
from facesketch.methods.patch.sgrs import greedy_ranges
from facesketch.methods.patch.weights import affine_weights, error_gram, mix

randoms = st.integers(0, 2**32 - 1).map(np.random.default_rng)
sizes = st.tuples(st.integers(1, 30), st.integers(1, 30))


@st.composite
def grids(draw):
    patch = draw(st.integers(1, 9))
    return PatchGrid(draw(sizes), patch, draw(st.integers(0, patch - 1)), draw(st.integers(0, patch // 2)))


@pytest.fixture
def random():
    return np.random.default_rng(0)


def noise(random, *shape):
    return random.random(shape, np.float32)


@given(grids(), randoms, st.sampled_from(["average", "cut"]))
def test_a_picture_of_any_size_is_rebuilt_from_its_patches(grid, random, blend):
    picture = 1 + noise(random, *grid.size[::-1])
    assert blending.BLENDS[blend](grid, grid.split(picture)) == pytest.approx(picture, abs=1e-5)


@given(sizes, st.integers(1, 12), randoms)
def test_every_pass_of_the_spline_covers_a_picture_of_any_size(size, half, random):
    grid, picture = PatchGrid(size, 2 * half, half), 1 + noise(random, *size[::-1])
    passes = blending.full_coverage(grid, grid.split(picture))
    assert np.array(passes) == pytest.approx(np.array([picture] * 3), abs=1e-5)


def test_grids_have_the_published_shapes():
    assert PatchGrid((200, 250), 20, 10).shape == (24, 19)
    assert PatchGrid((40, 40), 20, 10).shape == (3, 3)
    assert PatchGrid.dense((200, 250), 8).shape == (250, 200)


@given(grids(), st.integers(0, 2), st.sampled_from([None, 0, 3]), randoms)
def test_search_finds_what_brute_force_finds(grid, radius, without, random):
    pictures = noise(random, 5, 2, *grid.size[::-1])
    bank = Bank(list(pictures[1:]), grid.patch + grid.margin + radius)
    matches = bank.search(pictures[0], grid, radius, 3, Job(without=without))
    own, shifts = grid.split(pictures[0]), list(itertools.product(range(-radius, radius + 1), repeat=2))
    for row, column in [(0, 0), (-1, -1), random.integers(grid.shape)]:
        top, left = grid.tops[row] + bank.margin, grid.lefts[column] + bank.margin
        least = [
            min(
                np.square(
                    padded[:, top + y :, left + x :][:, : grid.patch, : grid.patch] - own[row, column]
                ).sum()
                for y, x in shifts
            )
            for pair, padded in enumerate(bank.padded)
            if pair != without
        ]
        assert matches.distance[row, column] == pytest.approx(sorted(least)[:3], abs=1e-4)
    read = np.square(bank.read(grid, matches) - own[:, :, None]).sum(axis=(3, 4, 5))
    assert read == pytest.approx(matches.distance, abs=1e-4)


def test_search_refuses_to_read_past_the_bank(random):
    picture = noise(random, 1, 8, 8)
    with pytest.raises(ValueError, match="margin"):
        Bank([picture], 1).search(picture, PatchGrid((8, 8), 4, 2), 2, 1, Job())


def test_weights_rebuild_a_mix_of_exemplars_and_carry_over_to_the_sketches(random):
    photos, sketches, shares = noise(random, 3, 2, 17, 21), noise(random, 3, 1, 17, 21), [0.7, -0.2, 0.5]
    grid, bank, photo = PatchGrid((21, 17), 6, 2), Bank(list(photos), 6), np.tensordot(shares, photos, 1)
    matches = bank.search(photo, grid, 0, 3, Job())
    weights = affine_weights(error_gram(photo, bank, grid, matches), ridge=0)
    drawn = blending.average(grid, mix(Bank(list(sketches), 6), grid, matches, weights))
    assert drawn == pytest.approx(np.tensordot(shares, sketches, 1)[0], abs=1e-4)


@given(st.integers(2, 5), st.integers(1, 4), randoms)
def test_belief_propagation_finds_the_optimum_of_a_chain(length, count, random):
    unary, pairwise = noise(random, length, count), 3 * noise(random, length - 1, count, count)
    edges = np.column_stack([np.arange(length - 1), np.arange(1, length)])

    def energy(labels):
        return unary[range(length), labels].sum() + pairwise[range(length - 1), labels[:-1], labels[1:]].sum()

    best = min(map(energy, itertools.product(range(count), repeat=length)))
    assert energy(most_likely(unary, edges, pairwise, sweeps=1)) == pytest.approx(best)


def test_neighbours_and_the_coarser_scale_overrule_a_patch():
    sketches = Bank([np.zeros((1, 16, 16)), np.ones((1, 16, 16))], 8)

    def layer(patch, cost_of_black):
        grid = PatchGrid((16, 16), patch, patch // 2)
        pair = np.broadcast_to([0, 1], (*grid.shape, 2))
        return Layer(grid, Matches(pair, 0 * pair, 0 * pair, (1.0 - pair) * cost_of_black))

    fine = layer(4, -0.1)
    fine.matches.distance[3, 3, 0] = 0.2
    assert choose([fine], sketches, 0, 5).mean() == pytest.approx(1 / 49)
    assert choose([fine], sketches, 1, 5).max() == 0
    assert choose([fine, layer(8, 100)], sketches, 1, 5).min() == 1


def test_the_weight_field_matches_a_general_solver(random):
    grid, count = PatchGrid((8, 6), 4, 2), 4
    errors, candidates = noise(random, 2, 3, count, 6) - 0.3, noise(random, 2, 3, count, 4, 4)
    gram = (errors @ errors.mT).astype(float)

    def energy(flat):
        w = flat.reshape(2, 3, count)
        mixed = np.einsum("rck,rckyx->rcyx", w, candidates)
        across = np.square(mixed[:, :-1, :, 2:] - mixed[:, 1:, :, :2]).sum()
        down = np.square(mixed[:-1, :, 2:] - mixed[1:, :, :2]).sum()
        return np.einsum("rck,rckl,rcl", w, gram, w) + 0.25 * (across + down)

    sums = scipy.optimize.LinearConstraint(np.kron(np.eye(6), np.ones(count)), 1, 1)
    solved = scipy.optimize.minimize(
        energy, np.full(24, 0.25), bounds=[(0, 1)] * 24, constraints=sums, tol=1e-10
    )
    weights = weight_field(grid, gram, candidates, 0.25, rounds=10)
    assert weights.min() == 0
    assert weights.sum(axis=-1) == pytest.approx(1)
    assert energy(weights) == pytest.approx(solved.fun, rel=1e-5)


@given(randoms)
def test_local_weights_solve_the_full_system(random):
    errors = random.standard_normal((1, 30, 5))
    distance = np.square(errors).sum(axis=-1)
    distance[0, 0] = np.inf
    expected = np.linalg.solve(errors[0, 1:] @ errors[0, 1:].T + 0.5 * np.diag(distance[0, 1:]), np.ones(29))
    assert local_weights(errors, distance, 0.5)[0] == pytest.approx([0, *expected / expected.sum()], abs=1e-4)


def test_principal_axes_keep_nearly_the_variance_that_exact_pca_keeps(random):
    points = 5 + (random.standard_normal((200, 60)) / np.arange(1, 61)).astype(np.float32)
    axes = principal_axes(points, 10, random)
    assert axes.T @ axes == pytest.approx(np.eye(10), abs=1e-5)
    assert (points @ axes).var(axis=0).sum() > 0.98 * np.linalg.eigvalsh(np.cov(points.T))[-10:].sum()


def test_matching_pursuit_recovers_a_sparse_code_largest_first(random):
    atoms = sparse.unit(random.standard_normal((40, 200)))
    order, values = sparse.encode((3 * atoms[7] - 1.5 * atoms[2] + 0.5 * atoms[30])[None], atoms, 3)
    assert order.tolist() == [[7, 2, 30]]
    assert values[0] == pytest.approx([3, -1.5, 0.5], abs=1e-4)


def test_learning_a_dictionary_lowers_the_coding_error(random):
    signals = sparse.unit(random.standard_normal((500, 16)))

    def error(rounds):
        atoms = sparse.learn_atoms(signals, 24, 2, rounds, np.random.default_rng(1))
        order, values = sparse.encode(signals, atoms, 2)
        return np.square(signals - np.einsum("ns,nsd->nd", values, atoms[order])).sum()

    assert error(8) < 0.9 * error(0)


@given(randoms, st.integers(1, 40))
def test_greedy_search_keeps_the_longest_prefix_with_enough_patches(random, least):
    keys, query = np.sort(random.integers(1000, size=300)), random.integers(1000, size=1)
    sharing = [[key for key in keys if f"{key:03}"[:n] == f"{query[0]:03}"[:n]] for n in range(4)]
    start, end = greedy_ranges(keys, query, 10, 3, least)[0]
    assert list(keys[start:end]) == [found for found in sharing if len(found) >= least][-1]


def test_nmf_error_never_rises(random):
    data = noise(random, 40, 4) @ noise(random, 4, 25)
    factors = [nmf.factorise(data, 4, iterations, np.random.default_rng(1)) for iterations in range(1, 60)]
    errors = [np.linalg.norm(data - atoms @ shares) for atoms, shares in factors]
    assert np.diff(errors).max() <= 0
    assert errors[-1] < errors[0] / 2
    assert min(factor.min() for factor in factors[-1]) >= 0


@given(st.integers(1, 12), st.booleans(), randoms)
def test_nonnegative_least_squares_is_scipys(rank, repeated, random):
    atoms, signal = noise(random, 9, rank), noise(random, 9) - 0.2
    atoms = np.hstack([atoms, atoms, 0 * atoms]) if repeated else atoms
    shares = nmf.nnls(atoms, signal)
    assert shares.min() >= 0
    assert atoms @ shares == pytest.approx(atoms @ scipy.optimize.nnls(atoms, signal)[0], abs=1e-5)


def test_projection_subtracts_atoms_only_when_free():
    atoms, signal = np.array([[1.0, 1], [0, 1], [0, 0]]), np.array([0.0, 1, 1])
    assert nmf.project(atoms, signal, nonnegative=False) == pytest.approx([0, 1, 0])
    assert nmf.project(atoms, signal, nonnegative=True) == pytest.approx([0.5, 0.5, 0])


@given(sizes, st.integers(0, 4), randoms)
def test_the_pyramid_reconstructs_its_input(size, levels, random):
    picture = noise(random, *size)
    assert blending.collapse(blending.laplacian_pyramid(picture, levels)) == pytest.approx(picture, abs=1e-5)


def test_the_spline_changes_tone_slowly_and_texture_quickly():
    texture = (np.indices((64, 64)).sum(axis=0) % 2 - 0.5).astype(np.float32)
    mask = np.tile(np.arange(64) >= 32, (64, 1)).astype(np.float32)
    joined = blending.multiresolution_spline(0 * mask, 1 + texture, mask, levels=3)
    assert np.diff(joined.mean(axis=0)).max() < 0.1
    assert joined.mean(axis=0)[[0, -1]] == pytest.approx([0, 1], abs=0.01)
    assert joined.std(axis=0) == pytest.approx(mask[0] / 2, abs=0.01)


def test_the_three_passes_use_the_patches_of_yangs_figure_2():
    grid = PatchGrid((40, 40), 20, 10)
    for place, first_pass in zip(np.ndindex(3, 3), [0, 1, 0, 1, 2, 1, 0, 1, 0], strict=True):
        patches = np.zeros((3, 3, 20, 20), np.float32)
        patches[place] = 1
        seen = [picture.max() > 0.3 for picture in blending.full_coverage(grid, patches)]
        assert seen == [index >= first_pass for index in range(3)]


@given(st.integers(1, 5), st.integers(1, 4), randoms)
def test_the_cut_is_the_cheapest_path(height, width, random):
    cost = random.random((height, width))
    paths = [
        path for path in itertools.product(range(width), repeat=height) if (abs(np.diff(path)) <= 1).all()
    ]
    assert tuple(blending.cheapest_path(cost)) == min(paths, key=lambda path: cost[range(height), path].sum())


@pytest.mark.parametrize("down", [False, True])
def test_patches_are_cut_where_they_agree(down):
    patches, path = np.array([[np.zeros((6, 6)), np.ones((6, 6))]]), np.array([0, 1, 2, 3, 2, 2])
    patches[0, 1, range(6), path] = 0
    grid = PatchGrid((6, 8) if down else (8, 6), 6, 4)
    _, owners = blending.quilt(grid, patches.transpose(1, 0, 3, 2) if down else patches)
    assert ((owners.T if down else owners) == (np.arange(8) >= 2 + path[:, None])).all()


def test_the_seam_score_sees_steps_at_borders_and_the_spline_hides_them(random):
    grid, picture = PatchGrid((200, 250), 20, 10), 0.05 * noise(random, 250, 200)
    patches = grid.split(picture) + 0.3 * noise(random, *grid.shape, 1, 1)
    passes = [seam_score(drawn, cells(grid)) for drawn in blending.full_coverage(grid, patches)]
    assert seam_score(picture, cells(grid)) == pytest.approx(1, abs=0.03)
    assert seam_score(0 * picture, cells(grid)) == 1
    assert seam_score(blending.average(grid, patches), cells(grid)) > 2
    assert passes[0] > 2 and passes[0] > passes[1] > passes[2] and passes[2] < 1.1
