import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facesketch.gallery import identity, matcher, scoring
from facesketch.nets import dino, dlib


def test_the_transformer_agrees_with_an_outside_implementation():
    y, x = np.mgrid[:224, :182]
    tokens = dino.patch_tokens(((np.sin(x * y / 300) + 1) / 2).astype(np.float32), 7)
    # hidden_states[7] of Dinov2Model in transformers 5.27.1
    expected = [[0.0161, -0.1243, -0.0921], [-0.0314, 0.1110, -0.0470], [-0.0318, 0.0765, 0.0794]]
    np.testing.assert_allclose(tokens[[0, 96, 207], :3], expected, atol=2e-4)


@given(st.lists(st.binary(min_size=16, max_size=16), min_size=1, max_size=5))
def test_similarity_is_the_cosine_of_the_signs(descriptors):
    signs = [2.0 * np.unpackbits(np.frombuffer(bits, np.uint8)) - 1 for bits in descriptors]
    expected = [signs[0] @ other / 128 for other in signs]
    assert matcher.similarities(descriptors[0], b"".join(descriptors)).tolist() == expected


def test_learning_takes_out_what_each_side_and_each_picture_has_in_common():
    random = np.random.default_rng(0)
    people, sides, strokes = (
        random.normal(size=size) for size in ((60, 1, 8, 256), (1, 2, 8, 256), (60, 2, 1, 256))
    )
    tokens = (people + 9 * sides + 3 * strokes).astype(np.float32)
    learned = matcher.Matcher.from_bytes(matcher.Matcher.learn(np.zeros((468, 2)), tokens[:50]).to_bytes())
    photos = b"".join(learned.bits(photo, matcher.Side.PHOTO) for photo in tokens[50:, 0])
    scores = np.array(
        [matcher.similarities(learned.bits(t, matcher.Side.SKETCH), photos) for t in tokens[50:, 1]]
    )
    assert scores.diagonal().min() > 0.7
    assert np.abs(scores[~np.eye(10, dtype=bool)]).max() < 0.15


def test_the_resnet_agrees_with_dlib():
    y, x = np.mgrid[:150, :150]
    picture = np.dstack([127 + 120 * np.sin(x * y / length) for length in (300, 400, 500)]).astype(np.uint8)
    found = dlib.activations(identity.batch([picture]), dlib.weights())[-1]
    # compute_face_descriptor in dlib 20.0.1
    np.testing.assert_allclose(found[0, :5], [-0.062692, 0.142489, 0.064065, -0.027713, -0.012241], atol=1e-5)


@pytest.mark.parametrize("size", [5, 40, 300, 20_000])
@pytest.mark.parametrize(("level", "spread"), [(0.03, 0.12), (0.15, 0.11)])
def test_one_gallery_of_strangers_in_ten_has_a_lead(size, level, spread):
    random = np.random.default_rng(size)
    galleries = (np.sort(random.normal(level, spread, size))[::-1] for _ in range(300))
    assert 0.05 < np.mean([scoring.chances(scores, True)[0] < 0.1 for scores in galleries]) < 0.17


def test_several_photos_of_the_person_do_not_hide_each_other():
    scores = np.sort([*np.random.default_rng(0).normal(0, 0.12, 300), *[0.6] * 8])[::-1]
    chances = scoring.chances(scores, True)
    assert chances[7] < 0.01 and chances[8] > 0.1


@given(st.lists(st.floats(-1, 6), min_size=1, max_size=300), st.booleans())
def test_chance_is_a_probability_that_grows_down_the_list(scores, with_identity):
    chances = scoring.chances(np.sort(scores)[::-1], with_identity)
    assert ((chances >= 0) & (chances <= 1)).all() and (np.diff(chances) >= -1e-12).all()


def test_appearance_counts_only_where_it_is_striking():
    appearances, identities = np.zeros((1, 50)), np.zeros((1, 50))
    appearances[0, :2], identities[0, 2] = (0.03, 0.15), 0.3
    assert np.argsort(-scoring.scores(appearances, identities), kind="stable")[:2].tolist() == [1, 2]
    assert scoring.scores(appearances, identities)[0] == 0
