"""The one training loop: a budget, validation, previews, checkpoints and resuming."""

import copy
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import nn

from facesketch.imaging import images, metrics
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import resizing, size_of, warp
from facesketch.runtime import progress
from facesketch.runtime.devices import has_fast_bfloat16
from facesketch.training import checkpoints
from facesketch.training.preview import write_preview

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

    def start(self, seed: int, step: int) -> None:  # noqa: B027
        """Called before the first batch of a run, which may be a resumed one."""

    @abstractmethod
    def accumulate(self, rng: np.random.Generator) -> None:
        """Compute the gradients of one batch."""

    @abstractmethod
    def validate(self) -> list[Trial]: ...

    @abstractmethod
    def export(self) -> bytes:
        """The weights for a style file."""


@dataclass
class State:
    """How far a run has come, and the best weights that it has seen."""

    seconds: float = 0
    steps: int = 0
    score: float = -1
    weights: bytes | None = None


@dataclass(frozen=True)
class Budget:
    """With `steps`, the clock decides nothing."""

    minutes: float
    steps: int = 0

    def spent(self, state: State) -> float:
        return state.steps / self.steps if self.steps else state.seconds / (60 * self.minutes)


def run(learner: Learner, budget: Budget, checkpoint: Path, preview: Path | None, seed: int) -> State:
    """Train until the budget is spent, counting what an interrupted run that left `checkpoint` spent."""
    state = _resume(learner, checkpoint)
    if not state.steps:  # the starting weights compete too
        progress.console.print(f"At the start: {_check(learner, state, preview)}")
    learner.start(seed, state.steps)
    started, saved_at, whole = time.monotonic() - state.seconds, state.seconds, _snapshot(learner, state)
    with progress.bar("Training", 1) as update:
        try:
            while (spent := budget.spent(state)) < 1:
                pace = min((state.steps + 1) / _WARM_UP, 1, max(0.02, 1.6 * (1 - spent)))
                _step(learner, pace, np.random.default_rng([seed, state.steps]))
                state.steps, state.seconds = state.steps + 1, time.monotonic() - started
                if due := int(_CHECKS * budget.spent(state)) > int(_CHECKS * spent):
                    summary = _check(learner, state, preview)
                    update(description=f"Training: {summary}")
                    if not progress.console.is_terminal:
                        progress.console.print(f"{state.seconds / 60:.1f} min, step {state.steps}: {summary}")
                whole = _snapshot(learner, state)  # an interruption may come in the middle of a step
                if due or state.seconds > saved_at + _LONGEST_UNSAVED:
                    checkpoints.save(checkpoint, whole)
                    saved_at = state.seconds
                update(completed=budget.spent(state))
        finally:
            checkpoints.save(checkpoint, whole)
    return state


def _step(learner: Learner, pace: float, rng: np.random.Generator) -> None:
    learner.model.zero_grad()
    learner.accumulate(rng)
    for optimiser in learner.optimisers:
        (group,) = optimiser.param_groups
        group["lr"] = optimiser.defaults["lr"] * pace
        if nn.utils.clip_grad_norm_(group["params"], 5).isfinite():  # one overflow would spoil every weight
            optimiser.step()


def score(drawn: Grey, artist: Grey) -> float:
    """The mean of SSIM, FSIM and Scoot."""
    return fmean(measure(drawn, artist) for measure in (metrics.ssim, metrics.fsim, metrics.scoot))


def _check(learner: Learner, state: State, preview: Path | None) -> str:
    with torch.no_grad():
        trials = learner.validate()
    mean = fmean(score(drawn, artist) for _, drawn, artist in trials)
    if mean >= state.score:
        state.score, state.weights = mean, learner.export()
    if preview:
        write_preview(preview, images.to_image(_sheet(trials[:: -(-len(trials) // 8)])))
    return f"validation {mean:.3f}"


def _sheet(trials: Sequence[Trial]) -> Grey:
    """Photos above, their drawings in the middle and the artist's below."""
    columns = [np.vstack(trial) for trial in trials]
    sizes = [(round(750 * column.shape[1] / column.shape[0]), 750) for column in columns]
    return np.hstack(
        [warp(c, resizing(size_of(c), size), size) for c, size in zip(columns, sizes, strict=True)]
    )


def _snapshot(learner: Learner, state: State) -> dict[str, Any]:
    optimisers = [optimiser.state_dict() for optimiser in learner.optimisers]
    return copy.deepcopy(
        {"state": vars(state), "model": learner.model.state_dict(), "optimisers": optimisers}
    )


def _resume(learner: Learner, checkpoint: Path) -> State:
    saved = checkpoints.load(checkpoint, learner.device)
    if saved is None:
        return State()
    learner.model.load_state_dict(saved["model"])
    for optimiser, values in zip(learner.optimisers, saved["optimisers"], strict=True):
        optimiser.load_state_dict(values)
    state = State(**saved["state"])
    progress.console.print(f"Resuming after {state.seconds / 60:.1f} minutes of training")
    return state
