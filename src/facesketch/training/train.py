"""Trains a style's network, or one of the baselines, and records what it learned from."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Literal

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
from facesketch.runtime.settings import Settings, setting
from facesketch.style.manifest import BUILTIN
from facesketch.style.style import Style
from facesketch.training import loop
from facesketch.training.baseline_learners import CycleGanLearner, FcnLearner
from facesketch.training.examples import Example, split
from facesketch.training.learner import UNetLearner
from facesketch.training.lessons import Lesson

FRESH_RATE, _TUNING_RATE = 0.012, 0.0012
_FEWEST_PAIRS = 4
_BORROWED = "; its network is for non-commercial research only"


@dataclass(frozen=True)
class TrainingOptions(Settings):
    method: Literal["network", "fcn", "cyclegan"] = setting("network", "What to train.")
    minutes: float = setting(10.0, "The time budget.", 0.01, 100_000)
    from_scratch: bool = setting(False, "Start from random weights, not the style's or the built-in ones.")
    seed: int = setting(0, "Decides the starting weights and the order of the crops.", 0, 2**32 - 1)


def train(style: Style, options: TrainingOptions, device: str = "cpu", preview: Path | None = None) -> Style:
    """A trained copy of the style. The same call after an interruption resumes from its checkpoint."""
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
        weights = loop.run(learner, options.minutes, checkpoint, preview, options.seed).weights
    assert weights is not None
    return replace(style, weights={**style.weights, options.method: weights})


def checkpoint_of(style: Style, options: TrainingOptions) -> Path:
    """The budget is no part of the name, so a run may be resumed with another."""
    key = hashlib.sha256(f"{style.digest} {options.method} {options.from_scratch} {options.seed}".encode())
    return cache_folder() / "training" / f"{key.hexdigest()[:32]}.pt"


def _network_learner(style: Style, from_scratch: bool, device: str) -> tuple[Style, loop.Learner]:
    """The learner, and the style with the licence and fingerprints that its starting weights bring."""
    examples, validation = (
        [Example.of(p) for p in progress.track(part, "Reading pairs")] for part in split(style.pairs)
    )
    network = UNet()
    if from_scratch:
        if style.licence.endswith(_BORROWED):
            style = replace(style, licence=style.licence.removesuffix(_BORROWED), inherited=())
    elif "network" in style.weights:
        network = UNet.of(style.weights["network"])
    else:
        nearest = max(map(Style.load, BUILTIN), key=lambda builtin: _fit(builtin, examples[:6]))
        network = UNet.of(nearest.weights["network"])
        style = replace(
            style, licence=style.licence + _BORROWED, inherited=[*style.inherited, *nearest.fingerprints]
        )
    lesson = Lesson(
        0, examples, validation, crops=4, zoom=1.5, roughness=0.35, adversary=0.01, weave=10, freehand=True
    )
    rate = FRESH_RATE if from_scratch else _TUNING_RATE
    return replace(style, method="network"), UNetLearner(network, [lesson], rate, device)


def _fit(builtin: Style, examples: list[Example]) -> float:
    network = unet.load(builtin.weights["network"])
    drawn = ((run_tiled(network, channels(each.scene)), each.sketch) for each in examples)
    return fmean(metrics.fsim(*pair) + metrics.scoot(*pair) for pair in drawn)
