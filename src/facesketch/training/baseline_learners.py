"""How `fcn` and `cyclegan` learn."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facesketch.imaging.images import to_grey
from facesketch.methods.network.baselines import Generator, SixLayers, drawn_by, patch_discriminator
from facesketch.nets.torch_unet import save_weights
from facesketch.nets.vgg import as_tensor
from facesketch.style.pair import Pair
from facesketch.training.loop import Learner, Trial


class _CanvasLearner(Learner):
    network: nn.Module  # from photos to sketches

    def __init__(self, pairs: Sequence[Pair], validation: Sequence[Pair], device: str) -> None:
        super().__init__(device)
        self.pairs, self.validation = pairs, validation

    def validate(self) -> list[Trial]:
        return [
            (
                to_grey(pair.canvas_photo),
                drawn_by(self.network, pair.canvas_photo, self.device),
                pair.canvas_sketch,
            )
            for pair in self.validation
        ]

    def export(self) -> bytes:
        return save_weights(self.network.state_dict())


def fcn_loss(drawn: Tensor, sketches: Tensor) -> Tensor:
    """The pixel loss, plus a term that keeps each drawing away from the other people's sketches."""
    distances = (drawn[:, None] - sketches[None]).square().mean((2, 3, 4))
    others = ~torch.eye(len(drawn), dtype=torch.bool, device=drawn.device)
    return distances.diagonal().mean() + 0.005 * functional.softplus(-distances[others] / 0.05).mean()


class FcnLearner(_CanvasLearner):
    def __init__(self, pairs: Sequence[Pair], validation: Sequence[Pair], device: str) -> None:
        super().__init__(pairs, validation, device)
        self.model = self.network = SixLayers().to(device)
        self.optimisers = [torch.optim.Adam(self.model.parameters(), 1e-3)]

    def accumulate(self, rng: np.random.Generator) -> None:
        chosen = [self.pairs[index] for index in rng.choice(len(self.pairs), 2, replace=False)]
        with self.lower_precision():
            drawn = self.network(torch.cat([as_tensor(pair.canvas_photo, self.device) for pair in chosen]))
        fcn_loss(drawn, torch.cat([as_tensor(pair.canvas_sketch, self.device) for pair in chosen])).backward()


class CycleGanLearner(_CanvasLearner):
    """Unpaired: each step takes the photo of one pair and the sketch of another."""

    _CYCLE_WEIGHT, _REMEMBERED = 10, 50

    def __init__(self, pairs: Sequence[Pair], validation: Sequence[Pair], device: str) -> None:
        super().__init__(pairs, validation, device)
        self.generators = nn.ModuleList([Generator(3, 1), Generator(1, 3)])
        self.judges = nn.ModuleList([patch_discriminator(1), patch_discriminator(3)])
        self.network, self.model = (
            self.generators[0],
            nn.ModuleList([self.generators, self.judges]).to(device),
        )
        self.optimisers = [torch.optim.Adam(part.parameters(), 2e-4, (0.5, 0.999)) for part in self.model]
        self._history: tuple[list[Tensor], list[Tensor]] = [], []

    def accumulate(self, rng: np.random.Generator) -> None:
        one, other = (self.pairs[index] for index in rng.integers(len(self.pairs), size=2))
        reals = as_tensor(one.canvas_photo, self.device), as_tensor(other.canvas_sketch, self.device)
        for way in 0, 1:
            source, judge, history = reals[way], self.judges[way], self._history[way]
            with self.lower_precision():
                fake = self.generators[way](source)
                cycle = 2 * (self.generators[1 - way](fake) - source).abs().mean()  # on a range of -1 to 1
                fooling = (judge(2 * fake - 1).float() - 1).square().mean()
                history[:] = [*history[1 - self._REMEMBERED :], fake.detach()]
                shown = history[-1 if rng.random() < 0.5 else rng.integers(len(history))]
                on_real, on_fake = judge(2 * torch.cat([reals[1 - way], shown]) - 1).float()
            (fooling + self._CYCLE_WEIGHT * cycle).backward(inputs=list(self.generators.parameters()))
            (((on_real - 1).square().mean() + on_fake.square().mean()) / 2).backward()
