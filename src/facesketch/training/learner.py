"""Teaches the U-Net one hand, or several at once."""

from collections.abc import Iterator, Sequence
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
from facesketch.training.critic import Critic
from facesketch.training.lessons import Lesson, batches
from facesketch.training.loop import Learner, Trial
from facesketch.training.losses import LAYERS, drawing_loss, weave_loss
from facesketch.training.muon import Muon


class UNetLearner(Learner):
    def __init__(self, network: UNet, lessons: Sequence[Lesson], rate: float, device: str = "cpu") -> None:
        super().__init__(device)
        self.network, self.lessons = network, lessons
        self.critic = Critic(1 + max(lesson.hand for lesson in lessons))
        self.model = torch.nn.ModuleList([network, self.critic]).to(device)
        self._batches: Iterator[list[torch.Tensor]] | None = None
        named = dict(network.named_parameters())
        filters = [named.pop(name) for name in list(named) if name.endswith("weight") and "last" not in name]
        self.optimisers = [
            Muon(filters, rate),
            torch.optim.Adam(named.values(), rate / 5, fused=True),
            torch.optim.Adam(self.critic.parameters(), 1e-3, (0.0, 0.99), fused=True),
        ]

    def accumulate(self, rng: np.random.Generator) -> None:
        self._batches = self._batches or batches(self.lessons, int(rng.integers(2**32)), self.device)
        total = sum(lesson.crops for lesson in self.lessons)
        for lesson, crops in zip(self.lessons, next(self._batches), strict=True):
            planes = crops.to(self.device, non_blocking=True).float().permute(0, 3, 1, 2)
            inputs, sketch, known = planes.split([INPUTS, 1, 1], dim=1)
            with self.lower_precision():
                drawn = self.network(inputs.contiguous(memory_format=torch.channels_last), lesson.hand)
            # Whiter than white is nearly free, which leaves bare paper perfectly clean.
            drawn = torch.lerp(sketch, drawn - 0.9 * (drawn - 1).relu(), known)
            near = _laid_on(drawn, sketch) if lesson.freehand else sketch
            got, wanted = (features(picture, LAYERS, dtype=self.dtype) for picture in (drawn, near))
            loss = drawing_loss(drawn, sketch, near, got, wanted, lesson.roughness)
            if lesson.weave:
                loss = loss + lesson.weave * weave_loss(drawn, sketch)
            if lesson.adversary:
                loss = loss + lesson.adversary * self._contest(got, wanted, lesson.hand)
            (loss * lesson.crops / total).backward(inputs=list(self.network.parameters()))

    def _contest(self, got: list[torch.Tensor], wanted: list[torch.Tensor], hand: int) -> torch.Tensor:
        """Accumulate the critic's gradients, and return what the drawing loses to it."""
        with self.lower_precision():
            fakes, reals = self.critic(got, hand), self.critic(wanted, hand)
        misjudged = torch.stack(
            [softplus(f).mean() + softplus(-r).mean() for f, r in zip(fakes, reals, strict=True)]
        )
        misjudged.mean().backward(inputs=list(self.critic.parameters()), retain_graph=True)
        return torch.stack([softplus(-fake).mean() for fake in fakes]).mean()

    def validate(self) -> list[Trial]:
        return [
            (
                to_grey(each.scene.photo),
                run_tiled(partial(self.network.run, style=lesson.hand), channels(each.scene)),
                each.sketch,
            )
            for lesson in self.lessons
            for each in lesson.validation
        ]

    def export(self) -> bytes:
        return self.network.export()


def _laid_on(drawn: torch.Tensor, sketches: torch.Tensor) -> torch.Tensor:
    """Each sketch moved onto its drawing, so that a firm line a little off beats a smudge in between."""
    pairs = zip(*(each.detach()[:, 0].contiguous().cpu().numpy() for each in (drawn, sketches)), strict=True)
    laid = np.stack([moved(sketch, offsets(drawing, sketch)) for drawing, sketch in pairs])
    return torch.from_numpy(laid.clip(0, 1))[:, None].to(drawn.device)
