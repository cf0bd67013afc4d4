from dataclasses import replace

import pytest

from facesketch import Style
from facesketch.errors import MissingExtraError
from facesketch.imaging import images
from facesketch.nets.torch_unet import UNet
from facesketch.runtime import extras
from facesketch.training import train
from facesketch.training.api import train_style
from facesketch.training.learner import UNetLearner
from facesketch.training.options import TrainingOptions


@pytest.fixture(scope="module")
def style():
    return Style("mine", Style.load("pencil").pairs[:5])


@pytest.fixture
def file(style, tmp_path):
    style.save(tmp_path / "mine.style")
    return tmp_path / "mine.style"


@pytest.fixture
def good():
    """The network of the artist who drew the pairs."""
    return Style.load("pencil").weights


@pytest.fixture
def ends_with(monkeypatch):
    """Stands in for a run with a known end."""

    def choose(weights, meanwhile=lambda: None):
        monkeypatch.setattr(train, "train", lambda style, *_: meanwhile() or replace(style, weights=weights))

    return choose


def test_the_command_says_which_won_and_the_licence_follows_the_starting_weights(style, file, command):
    run = command("style", "train", file, "--steps", 1)
    assert (run.returncode, run.stdout.strip()) == (0, str(file))
    tuned = Style.load(file)
    assert f"{tuned.method} won" in run.stderr
    assert "research" in tuned.licence
    assert set(Style.load("bold").fingerprints) <= set(tuned.fingerprints)
    assert images.read_photo(file.with_name("mine.style.preview.png")).shape[0] == 750
    fresh = train.train(tuned, TrainingOptions(steps=1, from_scratch=True))
    assert (fresh.licence, fresh.fingerprints) == (style.licence, style.fingerprints)


def test_steps_give_the_same_weights_even_through_an_interruption(style, monkeypatch):
    options, exports = TrainingOptions(steps=2, from_scratch=True), []
    export, accumulate = UNetLearner.export, UNetLearner.accumulate
    monkeypatch.setattr("facesketch.training.loop.score", lambda *_: 1)  # the last weights are kept
    monkeypatch.setattr(UNetLearner, "export", lambda self: exports.append(1) or export(self))
    whole = train.train(style, options).weights
    train.checkpoint_of(style, options).unlink()

    def interrupted(self, rng):
        accumulate(self, rng)
        if len(exports) == 5:  # in the second step of the second run
            exports.append(1)
            raise KeyboardInterrupt

    monkeypatch.setattr(UNetLearner, "accumulate", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train.train(style, options)
    assert train.train(style, options).weights == whole


def test_weights_become_the_default_only_by_winning(style, file, ends_with, good):
    ends_with({"network": UNet().export()})
    assert "stays the default" in train_style(file, from_scratch=True).verdict
    assert (Style.load(file).method, list(Style.load(file).weights)) == (style.method, ["network"])
    ends_with(good)
    assert "network won" in train_style(file).verdict
    assert (Style.load(file).method, Style.load(file).weights) == ("network", good)


def test_worse_weights_never_replace_better_ones(style, file, ends_with, good):
    replace(style, method="network", weights=good).save(file)
    before = file.read_bytes()
    ends_with({"network": UNet().export()})
    assert train_style(file).path == file
    beside = train_style(file, from_scratch=True).path
    assert file.read_bytes() == before
    assert Style.load(beside).method == style.method


def test_a_file_that_was_replaced_meanwhile_survives(style, file, ends_with, good):
    taken = file.with_name("mine-trained.style")
    taken.write_bytes(b"mine")
    ends_with(good, lambda: replace(style, name="newer").save(file))
    result = train_style(file)
    assert (Style.load(file).name, taken.read_bytes()) == ("newer", b"mine")
    assert Style.load(result.path).weights == good
    assert str(result.path) in result.verdict


def test_a_missing_extra_is_named_before_any_work(monkeypatch):
    monkeypatch.setattr(extras, "installed", lambda extra: False)
    with pytest.raises(MissingExtraError, match="neural"):
        train_style("no-such.style")
