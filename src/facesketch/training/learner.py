"""Trains the U-Net in one style, or several at once."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch.nn.functional import softplus

from facesketch.imaging.images import to_grey
from facesketch.imaging.optical_flow import moved, offsets
from facesketch.methods.network.inputs import channels
from facesketch.methods.network.tiles import run_tiled
from facesketch.nets.torch_unet import UNet
from facesketch.nets.unet import INPUTS
from facesketch.nets.vgg import features
from facesketch.training.batches import TrainingSet, batches
from facesketch.training.critic import Critic
from facesketch.training.loop import Learner, Trial
from facesketch.training.losses import LAYERS, drawing_loss, weave_loss
from facesketch.training.muon import Muon


class UNetLearner(Learner):
    def __init__(self, network: UNet, sets: Sequence[TrainingSet], rate: float, device: str = "cpu") -> None:
        super().__init__(device)
        self.network, self.sets = network, sets
        self.critic = Critic(1 + max(source.style for source in sets))
        self.model = torch.nn.ModuleList([network, self.critic]).to(device)
        named = dict(network.named_parameters())
        filters = [named.pop(name) for name in list(named) if name.endswith("weight") and "last" not in name]
        self.optimisers = [
            Muon(filters, rate),
            torch.optim.Adam(named.values(), rate / 5, fused=True),
            torch.optim.Adam(self.critic.parameters(), 1e-3, (0.0, 0.99), fused=True),
        ]

    def start(self, seed: int, step: int) -> None:
        self._batches = batches(self.sets, seed, self.device, step)

    def accumulate(self, rng: np.random.Generator) -> None:
        total = sum(source.crops for source in self.sets)
        for source, crops in zip(self.sets, next(self._batches), strict=True):
            planes = crops.to(self.device, non_blocking=True).float().permute(0, 3, 1, 2)
            inputs, sketch, known = planes.split([INPUTS, 1, 1], dim=1)
            with self.lower_precision():
                drawn = self.network(inputs.contiguous(memory_format=torch.channels_last), source.style)
            # Whiter than white is nearly free, which leaves bare paper perfectly clean.
            drawn = torch.lerp(sketch, drawn - 0.9 * (drawn - 1).relu(), known)
            near = _laid_on(drawn, sketch) if source.freehand else sketch
            got, wanted = (features(picture, LAYERS, dtype=self.dtype) for picture in (drawn, near))
            loss = drawing_loss(drawn, sketch, near, got, wanted, source.roughness)
            if source.weave:
                loss = loss + source.weave * weave_loss(drawn, sketch)
            if source.adversary:
                loss = loss + source.adversary * self._contest(got, wanted, source.style)
            (loss * source.crops / total).backward(inputs=list(self.network.parameters()))

    def _contest(self, got: list[torch.Tensor], wanted: list[torch.Tensor], style: int) -> torch.Tensor:
        """Accumulate the critic's gradients, and return what the drawing loses to it."""
        with self.lower_precision():
            fakes, reals = self.critic(got, style), self.critic(wanted, style)
        misjudged = torch.stack(
            [softplus(f).mean() + softplus(-r).mean() for f, r in zip(fakes, reals, strict=True)]
        )
        misjudged.mean().backward(inputs=list(self.critic.parameters()), retain_graph=True)
        return torch.stack([softplus(-fake).mean() for fake in fakes]).mean()

    def validate(self) -> list[Trial]:
        return [
            (
                to_grey(each.scene.photo),
                run_tiled(partial(self.network.run, style=source.style), channels(each.scene)),
                each.sketch,
            )
            for source in self.sets
            for each in source.validation
        ]

    def export(self) -> bytes:
        return self.network.export()


def _laid_on(drawn: torch.Tensor, sketches: torch.Tensor) -> torch.Tensor:
    """Each sketch moved onto its drawing, so that a firm line a little off beats a smudge in between."""
    pairs = zip(*(each.detach()[:, 0].contiguous().cpu().numpy() for each in (drawn, sketches)), strict=True)
    laid = np.stack([moved(sketch, offsets(drawing, sketch)) for drawing, sketch in pairs])
    return torch.from_numpy(laid.clip(0, 1))[:, None].to(drawn.device)
