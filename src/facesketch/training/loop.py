"""The one training loop: a time budget, validation, previews, checkpoints and resuming."""

import pickle
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import nn

from facesketch.imaging import images, metrics
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import resizing, size_of, warp
from facesketch.runtime import progress
from facesketch.runtime.devices import has_fast_bfloat16
from facesketch.runtime.files import replacing, write_atomically

PREVIEW_RECORD = "preview"
_WARM_UP = 40  # steps
_CHECKS = 10
_LONGEST_UNSAVED = 120  # seconds

Trial = tuple[Grey, Grey, Grey]
"""A validation photo, its drawing and the artist's."""


class Learner(ABC):
    """One kind of network with its data and its loss."""

    model: nn.Module  # all that a checkpoint must hold
    optimisers: Sequence[torch.optim.Optimizer]

    def __init__(self, device: str) -> None:
        self.device = device
        self.dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32

    def lower_precision(self) -> torch.autocast:
        return torch.autocast(torch.device(self.device).type, torch.bfloat16, self.dtype == torch.bfloat16)

    @abstractmethod
    def accumulate(self, rng: np.random.Generator) -> None:
        """Compute the gradients of one batch."""

    @abstractmethod
    def validate(self) -> list[Trial]: ...

    @abstractmethod
    def export(self) -> bytes:
        """The weights for a style file."""


@dataclass
class Training:
    """How far a run has come, and the best weights that it has seen."""

    seconds: float = 0
    steps: int = 0
    score: float = -1  # the mean of SSIM, FSIM and Scoot on the validation pairs
    weights: bytes | None = None


def run(learner: Learner, minutes: float, checkpoint: Path, preview: Path | None, seed: int) -> Training:
    """Train until the budget is spent, counting the time of an interrupted run that left `checkpoint`."""
    budget = 60 * minutes
    state = _resume(learner, checkpoint)
    if not state.steps:  # the starting weights compete too, so training never leaves a style worse
        progress.console.print(f"At the start: {_check(learner, state, preview)}")
    started = time.monotonic() - state.seconds
    with progress.bar("Training", budget) as update:
        while True:
            check_at = min(budget, state.seconds + min(_LONGEST_UNSAVED, budget / _CHECKS))
            try:
                while True:
                    pace = min((state.steps + 1) / _WARM_UP, 1, max(0.02, 1.6 * (1 - state.seconds / budget)))
                    _step(learner, pace, np.random.default_rng([seed, state.steps]))
                    state.steps, state.seconds = state.steps + 1, time.monotonic() - started
                    update(completed=state.seconds)
                    if state.seconds >= check_at:
                        break
                summary = _check(learner, state, preview)
                update(description=f"Training: {summary}")
                if not progress.console.is_terminal:
                    progress.console.print(f"{state.seconds / 60:.1f} min, step {state.steps}: {summary}")
            finally:
                _save(learner, state, checkpoint)
            if state.seconds >= budget:
                return state


def _step(learner: Learner, pace: float, rng: np.random.Generator) -> None:
    learner.model.zero_grad()
    learner.accumulate(rng)
    for optimiser in learner.optimisers:
        for group in optimiser.param_groups:
            nn.utils.clip_grad_norm_(group["params"], 5)
            group["lr"] = optimiser.defaults["lr"] * pace
        optimiser.step()


def _check(learner: Learner, state: Training, preview: Path | None) -> str:
    with torch.no_grad():
        trials = learner.validate()
    rows = [metrics.scores(drawn, artist) for _, drawn, artist in trials]
    means = {name: fmean(row[name] for row in rows) for name in ("ssim", "fsim", "scoot")}
    if fmean(means.values()) >= state.score:
        state.score, state.weights = fmean(means.values()), learner.export()
    if preview:
        sheet = images.to_image(_sheet(trials[:: -(-len(trials) // 8)]))
        write_atomically(preview, images.encode(sheet, record=PREVIEW_RECORD))
    return "validation " + ", ".join(f"{name} {value:.3f}" for name, value in means.items())


def _sheet(trials: Sequence[Trial]) -> Grey:
    """Photos above, their drawings in the middle and the artist's below."""
    columns = [np.vstack(trial) for trial in trials]
    sizes = [(round(750 * column.shape[1] / column.shape[0]), 750) for column in columns]
    return np.hstack(
        [warp(c, resizing(size_of(c), size), size) for c, size in zip(columns, sizes, strict=True)]
    )


def _save(learner: Learner, state: Training, checkpoint: Path) -> None:
    optimisers = [optimiser.state_dict() for optimiser in learner.optimisers]
    with replacing(checkpoint) as temporary, temporary.open("wb") as file:
        torch.save(
            {"state": vars(state), "model": learner.model.state_dict(), "optimisers": optimisers}, file
        )


def _resume(learner: Learner, checkpoint: Path) -> Training:
    with suppress(OSError, RuntimeError, EOFError, KeyError, pickle.UnpicklingError):  # none, or damaged
        saved = torch.load(checkpoint, learner.device, weights_only=True)
        learner.model.load_state_dict(saved["model"])
        for optimiser, values in zip(learner.optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(values)
        state = Training(**saved["state"])
        progress.console.print(f"Resuming after {state.seconds / 60:.1f} minutes of training")
        return state
    return Training()
