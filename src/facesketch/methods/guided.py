"""`guided`: the neural method with the network's drawing as a prior."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch.nn import functional

from facesketch.arrays import Grey, Mask, Rgb
from facesketch.face.portrait import Portrait, Sitter
from facesketch.geometry import CANVAS, Grid, blur, ramp, warp
from facesketch.methods.base import Job
from facesketch.methods.canvas import CANVAS_FADE
from facesketch.methods.network.method import Network
from facesketch.methods.neural.features import as_tensor
from facesketch.methods.neural.matches import Matches, vote
from facesketch.methods.neural.method import Neural, Targets
from facesketch.methods.neural.settings import NeuralSettings, SynthesisSettings
from facesketch.settings import setting, with_defaults
from facesketch.style.style import Style


@dataclass(frozen=True)
class GuidedSettings(SynthesisSettings):
    prior: float = setting(0.4, "The network's least share of the targets; exemplars have the rest.", 0, 1)


class Guided(Network):
    """On the canvas, the exemplars' voted features are mixed with those of the network's drawing.
    Outside the canvas the network's drawing stays."""

    Settings = with_defaults(
        GuidedSettings, metric="correlation", patch=24, stride=12, neighbours=16, rate=0.012
    )

    def __init__(self, style: Style, settings: GuidedSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        shared = {name: value for name, value in vars(settings).items() if name != "prior"}
        self._neural = Neural(style, NeuralSettings(**shared), device)

    def retouching(
        self, portrait: Portrait, sitter: Sitter, drawing: Grey, grid: Grid, job: Job
    ) -> np.ndarray:
        canvas = sitter.canvas
        prior = warp(drawing, grid.to(canvas), CANVAS, fill=1).clip(0, 1)
        aligned = portrait.options.aligned
        photo = sitter.photo.view(canvas) if aligned else self._neural.in_studio(sitter)
        change = self._redrawn(photo, prior, job) - prior
        if not aligned:
            change = (change - blur(change, 3)) * CANVAS_FADE * _shaded(prior)
        return warp(change, canvas.to(grid), grid.size, fill=0)

    def _redrawn(self, photo: Rgb, prior: Grey, job: Job) -> Grey:
        neural = self._neural
        matches = neural.match(photo, job)
        voted = neural.targets(matches)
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
        pixels = voted.pixels + share * (prior - voted.pixels)
        start = pixels + 0.3 * (pixels - blur(pixels, 2.5))
        # Averaging wipes strokes out, and the network's are a weave, so dark masses take one sketch's own.
        own_strokes = 1.2 * self._strokes(matches[-1]) - 0.7 * (pixels - blur(pixels, 1.2))
        start += _within_dark(pixels, 0.3, 0.55) * (1 - disputed) * own_strokes
        return neural.finish(photo, Targets(maps, pixels), job, start.clip(0, 1))

    def _strokes(self, matches: Matches) -> np.ndarray:
        """The strokes inside the dark masses of each place's best match, without their tones."""
        best = replace(matches, sources=matches.sources[:, :1].copy()).at_level(0)
        drawn = vote(self._neural.sketches["pixels"], best, taper=True)[..., 0]
        return (drawn - blur(drawn, 2)) * _within_dark(drawn, 0.2, 0.4)


def _shaded(drawing: Grey) -> Mask:
    """Neither bare paper nor the lines that carry the likeness, which strangers' patches would blur."""
    lines = ramp(blur(np.abs(drawing - blur(drawing, 2)), 1.5), 0.015, 0.05)
    return np.maximum(_within_dark(drawing, 0.4, 0.6), (1 - lines) * ramp(1 - blur(drawing, 1.5), 0.02, 0.1))


def _within_dark(drawing: Grey, low: float, high: float) -> Mask:
    """Hair and dark clothes, where the ink is between `low` and `high` or more, but no lines or edges."""
    return ramp(1 - cv2.dilate(blur(drawing, 2), np.ones((3, 3), np.uint8)), low, high)
