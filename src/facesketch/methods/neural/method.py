"""The neural method: search, aggregate, vote, optimise."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.geometry import blur, smoothstep
from facesketch.imaging.images import to_grey
from facesketch.methods.base import Job
from facesketch.methods.canvas import CanvasMethod
from facesketch.methods.neural import kernels
from facesketch.methods.neural.aggregation import aggregate
from facesketch.methods.neural.bank import Bank, cells
from facesketch.methods.neural.local import ColumnSearch, usable_pairs
from facesketch.methods.neural.losses import feature_loss, features_of, tone_loss
from facesketch.methods.neural.matches import Matches, vote
from facesketch.methods.neural.optimisation import Loss, optimise
from facesketch.methods.neural.search import search
from facesketch.methods.neural.settings import LAYERS, NeuralSettings, PaperSettings
from facesketch.nets.vgg import as_tensor
from facesketch.runtime.settings import Settings
from facesketch.style.style import Style

_PAPER = 0.99  # the grey of averaged paper


@dataclass(frozen=True)
class Targets:
    """What the exemplars voted for: feature maps by layer, and pixels."""

    maps: dict[str, Tensor]
    pixels: Grey


class Neural(CanvasMethod):
    Settings: ClassVar[type[Settings]] = NeuralSettings
    settings: NeuralSettings

    def __init__(self, style: Style, settings: NeuralSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        bank = Bank(style, settings.network, device)
        self.layers = tuple(LAYERS[level] for level in settings.levels)
        self.sketches = bank.maps("sketch", self.layers)
        self._gram_sums = {layer: self.sketches[f"{layer}_gram"].sum(0, np.float32) for layer in self.layers}
        if settings.search == "local":
            self._local = ColumnSearch(bank, settings)
        if settings.matches_by_layer:
            self._photos = bank.maps("photo", LAYERS)

    def draw_canvas(self, photo: Rgb, job: Job) -> Grey:
        return self.finish(photo, self.targets(self.match(photo, job)), job)

    def features(self, picture: np.ndarray, layers: tuple[str, ...]) -> list[Tensor]:
        return features_of(picture, layers, self.settings, self.device)

    def match(self, photo: Rgb, job: Job) -> list[Matches]:
        """For each layer of the losses, the exemplar patches that stand for the photo's."""
        settings, exemplars, maps = self.settings, usable_pairs(self, job), self.features(photo, LAYERS)
        shared = self._local(maps[1:], exemplars) if settings.search == "local" else None
        if shared and not settings.matches_by_layer:
            return [shared.at_level(level) for level in settings.levels]
        queries, banks = [cells(each) for each in maps], [self._photos[layer] for layer in LAYERS]

        def on_layer(level: int) -> Matches:
            if shared:
                found = shared.at_level(level)
            else:
                found = search(queries[level], banks[level], exemplars, level, settings, job.seed)
            return (
                aggregate(found, queries, banks, settings)
                if settings.window and settings.search != "none"
                else found
            )

        return kernels.in_parallel(on_layer, settings.levels)

    def targets(self, matches: list[Matches]) -> Targets:
        taper = self.settings.taper
        maps = {
            layer: as_tensor(vote(self.sketches[layer], found, taper), self.device)
            for layer, found in zip(self.layers, matches, strict=True)
        }
        pixels = vote(self.sketches["pixels"], matches[-1].at_level(0), taper)[..., 0]
        if self.settings.matches_by_layer:
            # Shallow layers match on brightness and deep ones on shape, so each gives what it knows.
            pixels += blur(vote(self.sketches["pixels"], matches[0].at_level(0), taper)[..., 0] - pixels, 5)
        return Targets(maps, pixels)

    def start(self, photo: Rgb, voted: Grey, job: Job) -> Grey:
        if self.settings.start == "noise":
            return np.random.default_rng(job.seed).uniform(0.4, 0.6, voted.shape).astype(np.float32)
        # A trace of the photo's own texture makes the strokes of the hair form along its real strands.
        light = np.log(to_grey(photo) + 0.12)
        strands = 0.6 * (1 - voted) * (light - blur(light, 1.5)).clip(-0.2, 0.2)
        return (voted + self.settings.sharpen * (voted - blur(voted, 2.5)) + strands).clip(0, 1)

    def loss(self, photo: Rgb, targets: Targets, job: Job) -> Loss:
        weighted = {layer: (1.0, target) for layer, target in targets.maps.items()}
        if self.settings.content:
            weighted["conv4_2"] = self.settings.content, self.features(photo, ("conv4_2",))[0]
        grams = {}
        for layer, total in self._gram_sums.items():  # Eq. 5
            kept = total if job.without is None else total - self.sketches[f"{layer}_gram"][job.without]
            grams[layer] = torch.from_numpy(kept / len(usable_pairs(self, job))).to(self.device)
        of_features = feature_loss(self.settings, weighted, grams, self.settings.alpha)
        if not self.settings.tone:
            return of_features
        return lambda drawing: of_features(drawing) + self.settings.tone * tone_loss(drawing, targets.pixels)

    def finish(self, photo: Rgb, targets: Targets, job: Job) -> Grey:
        loss, start = self.loss(photo, targets, job), self.start(photo, targets.pixels, job)
        drawing = optimise(loss, start, self.settings, self.device, job.progress)
        return _on_clean_paper(drawing, targets.pixels) if self.settings.clean_paper else drawing


def _on_clean_paper(drawing: Grey, voted: Grey) -> Grey:
    """Where the vote is blank it stays as it is."""
    return (voted + (drawing - voted) * smoothstep(1 - blur(voted, 1), 0.015, 0.08)) / _PAPER


class NeuralPaper(Neural):
    Settings = PaperSettings
