"""Trains a style's network, or one of the baselines, and records what it learned from."""

import hashlib
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch

from facesketch.errors import StyleError
from facesketch.imaging import metrics
from facesketch.methods.network.inputs import channels
from facesketch.methods.network.tiles import run_tiled
from facesketch.nets import unet
from facesketch.nets.torch_unet import UNet
from facesketch.runtime import progress
from facesketch.runtime.devices import check_device
from facesketch.runtime.files import cache_folder
from facesketch.style.manifest import BUILTIN
from facesketch.style.style import Style
from facesketch.training import loop
from facesketch.training.baseline_learners import CycleGanLearner, FcnLearner
from facesketch.training.batches import TrainingSet
from facesketch.training.examples import Example, split
from facesketch.training.learner import UNetLearner
from facesketch.training.options import TrainingOptions

FRESH_RATE, _TUNING_RATE = 0.012, 0.0012
_FEWEST_PAIRS = 4
_BORROWED = "; its network is for non-commercial research only"


def train(style: Style, options: TrainingOptions, device: str = "cpu", preview: Path | None = None) -> Style:
    """A copy of the style with new weights, and the same default. After an interruption the call resumes."""
    if len(style.pairs) < _FEWEST_PAIRS:
        raise StyleError(
            f"training needs {_FEWEST_PAIRS} pairs, but the style {style.name} has {len(style.pairs)}"
        )
    device, checkpoint = check_device(device), checkpoint_of(style, options)
    with torch.random.fork_rng([]):
        torch.manual_seed(options.seed)
        learner: loop.Learner
        if options.method == "network":
            style, learner = _network_learner(style, options.from_scratch, device)
        else:
            kind = FcnLearner if options.method == "fcn" else CycleGanLearner
            learner = kind(*split(style.pairs), device)
        budget = loop.Budget(options.minutes, options.steps)
        weights = loop.run(learner, budget, checkpoint, preview, options.seed).weights
    assert weights is not None
    return replace(style, weights={**style.weights, options.method: weights})


def checkpoint_of(style: Style, options: TrainingOptions) -> Path:
    """The minutes are no part of the name, so a run may be resumed with others."""
    key = hashlib.sha256(f"{style.digest} {replace(options, minutes=1)}".encode())
    return cache_folder() / "training" / f"{key.hexdigest()[:32]}.pt"


def _network_learner(style: Style, from_scratch: bool, device: str) -> tuple[Style, loop.Learner]:
    """The learner, and the style with the licence and fingerprints that its starting weights bring."""
    examples, validation = (
        [Example.of(p) for p in progress.track(part, "Reading pairs")] for part in split(style.pairs)
    )
    network, rate = UNet(), _TUNING_RATE
    if from_scratch:
        rate = FRESH_RATE
        if style.licence.endswith(_BORROWED):
            style = replace(style, licence=style.licence.removesuffix(_BORROWED), inherited=())
    elif "network" in style.weights:
        network = UNet.of(style.weights["network"])
        if style.method != "network" and not style.inherited:  # a run from scratch that ended too soon
            rate = FRESH_RATE / 2
    else:
        learned = (each for each in map(Style.load, BUILTIN) if each.weights)
        nearest = max(learned, key=lambda builtin: _fit(builtin, examples[:6]))
        network = UNet.of(nearest.weights["network"])
        style = replace(
            style, licence=style.licence + _BORROWED, inherited=[*style.inherited, *nearest.fingerprints]
        )
    source = TrainingSet(
        0, examples, validation, crops=4, zoom=1.5, roughness=0.35, adversary=0.01, weave=10, freehand=True
    )
    return style, UNetLearner(network, [source], rate, device)


def _fit(builtin: Style, examples: list[Example]) -> float:
    network = unet.load(builtin.weights["network"])
    drawn = ((run_tiled(network, channels(each.scene)), each.sketch) for each in examples)
    return fmean(metrics.fsim(*pair) + metrics.scoot(*pair) for pair in drawn)
