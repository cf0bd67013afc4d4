"""`guided`: the neural method with the network's drawing as a prior."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from facesketch.arrays import Grey, Rgb
from facesketch.face.portrait import Portrait, Sitter
from facesketch.geometry import CANVAS, Grid, blur, ramp, warp
from facesketch.methods.base import Job
from facesketch.methods.canvas import CANVAS_FADE
from facesketch.methods.network.method import Network
from facesketch.methods.neural.features import as_tensor
from facesketch.methods.neural.method import Neural, Targets
from facesketch.methods.neural.settings import NeuralSettings, SynthesisSettings
from facesketch.settings import setting
from facesketch.style.style import Style


@dataclass(frozen=True)
class GuidedSettings(SynthesisSettings):
    prior: float = setting(0.35, "The network's least share of the targets; exemplars have the rest.", 0, 1)


class Guided(Network):
    """On the canvas, the exemplars' voted features are mixed with those of the network's drawing.
    Outside the canvas the network's drawing stays."""

    Settings = GuidedSettings

    def __init__(self, style: Style, settings: GuidedSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        shared = {name: value for name, value in vars(settings).items() if name != "prior"}
        self._neural = Neural(style, NeuralSettings(**shared, sharpen=0.3), device)

    def retouching(
        self, portrait: Portrait, sitter: Sitter, drawing: Grey, grid: Grid, job: Job
    ) -> np.ndarray:
        canvas = sitter.canvas
        prior = warp(drawing, grid.to(canvas), CANVAS, fill=1).clip(0, 1)
        aligned = portrait.options.aligned
        photo = sitter.photo.view(canvas) if aligned else self._neural.in_studio(sitter)
        change = self._redrawn(photo, prior, job) - prior
        if not aligned:
            change = (change - blur(change, 3)) * CANVAS_FADE
        return warp(change, canvas.to(grid), grid.size, fill=0)

    def _redrawn(self, photo: Rgb, prior: Grey, job: Job) -> Grey:
        neural = self._neural
        voted = neural.targets(neural.match(photo, job))
        # Where the exemplars saw something else, such as hair for a shadow, the network has it all.
        disputed = ramp(np.abs(blur(voted.pixels - prior, 3)), 0.08, 0.25)
        share = self.settings.prior + (1 - self.settings.prior) * disputed
        maps = {}
        for (layer, target), own in zip(
            voted.maps.items(), neural.features(prior, neural.layers), strict=True
        ):
            by_cell = functional.adaptive_avg_pool2d(
                as_tensor(share, self.device), (own.shape[2], own.shape[3])
            )
            maps[layer] = torch.lerp(target, own, by_cell)
        return neural.finish(photo, Targets(maps, voted.pixels + share * (prior - voted.pixels)), job)
