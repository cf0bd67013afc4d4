"""`guided`: the neural method with the network's drawing as a prior."""

from dataclasses import dataclass

import numpy as np
import torch

from facesketch.arrays import Grey, Rgb
from facesketch.face.portrait import Portrait, Sitter
from facesketch.geometry import CANVAS, Grid, blur, warp
from facesketch.methods.base import Job
from facesketch.methods.network.inputs import Scene
from facesketch.methods.network.method import Network
from facesketch.methods.neural.bank import projected
from facesketch.methods.neural.columns import columns
from facesketch.methods.neural.local import LocalSearch
from facesketch.methods.neural.method import Neural, Targets
from facesketch.methods.neural.settings import LAYERS, NeuralSettings, SynthesisSettings
from facesketch.settings import setting
from facesketch.style.style import Style

_MATCHED = LAYERS[1:3]
_FADE = 12  # canvas pixels


@dataclass(frozen=True)
class GuidedSettings(SynthesisSettings):
    prior: float = setting(
        0.5, "The network's share of the target features; the exemplars have the rest.", 0, 1
    )


class Guided(Network):
    """On the canvas, the artist's patches that look like the network's drawing vote for its strokes.
    Outside the canvas the network's drawing stays."""

    Settings = GuidedSettings

    def __init__(self, style: Style, settings: GuidedSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        shared = {name: value for name, value in vars(settings).items() if name != "prior"}
        self._neural = neural = Neural(style, NeuralSettings(**shared, sharpen=0.3), device)
        self._axes, sketch_columns = neural.bank.columns("sketch", _MATCHED, neural.cosine)
        self._search = LocalSearch(
            np.concatenate([neural.photo_columns[:, 16:], sketch_columns[:, 16:]], axis=1)
        )

    def base_drawing(self, portrait: Portrait, sitter: Sitter, scene: Scene, grid: Grid, job: Job) -> Grey:
        drawing, canvas = super().base_drawing(portrait, sitter, scene, grid, job), sitter.canvas
        prior = warp(drawing, grid.to(canvas), CANVAS, fill=1).clip(0, 1)
        aligned = portrait.options.aligned
        photo = sitter.photo.view(canvas) if aligned else self._neural.in_studio(sitter)
        change = self._redrawn(photo, prior, job) - prior
        if not aligned:
            change = (change - blur(change, 3)) * canvas.inside(CANVAS, np.eye(3), _FADE)
        return (drawing + warp(change, canvas.to(grid), grid.size, fill=0)).clip(0, 1)

    def _redrawn(self, photo: Rgb, prior: Grey, job: Job) -> Grey:
        neural, share = self._neural, self.settings.prior
        layers = tuple(sorted({*_MATCHED, *neural.layers}))
        own = dict(zip(layers, neural.features(prior, layers), strict=True))
        looks = projected(columns([own[layer] for layer in _MATCHED], neural.cosine), self._axes)
        query = np.concatenate([neural.photo_query(neural.features(photo, LAYERS))[16:], looks[16:]])
        found = self._search(query, neural.exemplars(job), neural.settings)
        voted = neural.targets([found.at_level(level) for level in neural.settings.levels])
        maps = {layer: torch.lerp(target, own[layer], share) for layer, target in voted.maps.items()}
        return neural.finish(photo, Targets(maps, voted.pixels + share * (prior - voted.pixels)), job)
