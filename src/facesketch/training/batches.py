"""What the network learns from, as endless batches of crops."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from facesketch.training.examples import Example, random_crop

_GPU_BATCH = 8  # times a processor's, which would leave a GPU mostly idle
_MOST_WORKERS = 8


@dataclass(frozen=True)
class TrainingSet:
    """Examples of one style, and how many crops of them each batch takes."""

    style: int
    examples: Sequence[Example]
    validation: Sequence[Example]
    crops: int
    zoom: float = 1.8
    roughness: float = 1.0  # the weight of the strokes' texture against their places
    adversary: float = 0.08  # the weight of the critic's verdict
    weave: float = 0.0  # the weight against a texture that repeats
    freehand: bool = False  # lines may lie a little off the artist's


@dataclass(frozen=True)
class _Crops(Dataset[list[torch.Tensor]]):
    sets: Sequence[TrainingSet]
    times: int
    seed: int

    def __getitem__(self, step: int) -> list[torch.Tensor]:
        rng = np.random.default_rng([self.seed, step])
        chosen = [rng.integers(len(each.examples), size=self.times * each.crops) for each in self.sets]
        return [
            torch.stack(
                [torch.from_numpy(random_crop(each.examples[i], rng, each.zoom)).half() for i in some]
            )
            for each, some in zip(self.sets, chosen, strict=True)
        ]


def batches(
    sets: Sequence[TrainingSet], seed: int, device: str, step: int = 0
) -> Iterator[list[torch.Tensor]]:
    """From `step` on, each set's crops. Beside a GPU the idle cores cut them ahead, where they can fork."""
    on_gpu = device.startswith("cuda")
    workers = (
        min(_MOST_WORKERS, len(os.sched_getaffinity(0)) - 1) if on_gpu and sys.platform == "linux" else 0
    )
    loader = DataLoader(
        _Crops(sets, _GPU_BATCH if on_gpu else 1, seed),
        batch_size=None,
        sampler=range(step, sys.maxsize),
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        pin_memory=on_gpu,
    )
    yield from loader
