"""`guided`: the neural method with the network's drawing as a prior."""

from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch.nn import functional

from facesketch.face.portrait import Sitter
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.geometry import CANVAS, Grid, blur, smoothstep, warp
from facesketch.imaging.optical_flow import moved
from facesketch.methods.base import Job
from facesketch.methods.canvas import CANVAS_FADE
from facesketch.methods.guided.exemplars import MovedBank
from facesketch.methods.guided.strokes import evened, with_strokes, within_dark
from facesketch.methods.network.method import Network
from facesketch.methods.network.tiles import run_shifted
from facesketch.methods.neural.matches import vote
from facesketch.methods.neural.method import Neural, Targets, on_clean_paper
from facesketch.methods.neural.optimisation import optimise
from facesketch.methods.neural.settings import NeuralSettings, SynthesisSettings
from facesketch.nets.vgg import as_tensor
from facesketch.runtime.settings import setting, with_defaults
from facesketch.style.style import Style


@dataclass(frozen=True)
class GuidedSettings(SynthesisSettings):
    prior: float = setting(0.4, "The network's least share of the targets; exemplars have the rest.", 0, 1)
    strokes: float = setting(0.75, "How rough the strokes are, where the exemplars' are 1.", 0, 2)
    evenness: int = setting(5, "Steps that even out the strokes' pressure.", 0, 100)
    freehand: float = setting(0.6, "How far an aligned face takes on the artist's usual distortions.", 0, 1)


class Guided(Network):
    """On the canvas, the exemplars' voted features are mixed with those of the network's drawing.
    Outside the canvas the network's drawing stays."""

    finer_zooms = 2, 10 / 3  # the last is every pixel of an 800×1000 portrait
    Settings = with_defaults(
        GuidedSettings,
        metric="correlation",
        patch=24,
        stride=12,
        radius=16,
        neighbours=16,
        iterations=4,
        rate=0.012,
    )

    def __init__(self, style: Style, settings: GuidedSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self._bank = MovedBank(style, self.model, settings.network, device)
        shared = {field.name: getattr(settings, field.name) for field in fields(SynthesisSettings)}
        self._neural = Neural(style, NeuralSettings(**shared), device, self._bank)

    def run(self, channels: np.ndarray) -> Grey:
        return run_shifted(self.model, channels)

    def retouching(self, sitter: Sitter, drawing: Grey, grid: Grid, job: Job) -> np.ndarray:
        canvas = sitter.canvas
        prior = warp(drawing, grid.to(canvas), CANVAS, fill=1).clip(0, 1)
        # A print's finer passes follow the photo, so there the exemplars must not move or erase a line.
        if sitter.aligned:
            change = self._redrawn(sitter.photo.view(canvas), prior, self.settings.freehand, job) - prior
        else:
            change = self._redrawn(self._neural.in_studio(sitter), prior, 0, job) - prior
            change = _without_harm(change, prior) * CANVAS_FADE
        return warp(change, canvas.to(grid), grid.size, fill=0)

    def _redrawn(self, photo: Rgb, prior: Grey, freehand: float, job: Job) -> Grey:
        neural, settings = self._neural, self.settings
        matches = neural.match(photo, job)
        habits = self._bank.habits(matches[-1])
        prior = (prior + habits.tones).clip(0, 1)
        prior += within_dark(prior) * (blur(prior, 1.2) - prior)  # the artist's strokes come in their place
        targets = self._mixed(neural.targets(matches), prior)
        mean = targets.pixels
        start = (mean + 0.45 * (mean - blur(mean, 2.5))).clip(0, 1)
        drawing = optimise(neural.loss(photo, targets, job), start, settings, self.device, job.progress)
        drawing += within_dark(mean) * (start - drawing)  # where the optimiser would invent a pattern
        best = replace(matches[-1], sources=matches[-1].sources[:, :1].copy()).at_level(0)
        drawn = vote(neural.sketches["pixels"], best, taper=True)[..., 0]
        field = -freehand * habits.offsets
        drawing, drawn, mean = (moved(each, field) for each in (drawing, drawn, mean))
        wanted = settings.strokes * moved(habits.slopes, field)
        drawing = with_strokes(drawing, drawn, wanted).clip(0, 1)
        return on_clean_paper(evened(drawing, wanted, settings.evenness), mean, 0.2)

    def _mixed(self, voted: Targets, prior: Grey) -> Targets:
        # Where the exemplars saw something else, such as hair for a shadow, the network has it all.
        disputed = smoothstep(np.abs(blur(voted.pixels - prior, 3)), 0.08, 0.25)
        share = self.settings.prior + (1 - self.settings.prior) * disputed
        maps = {}
        for layer, own in zip(voted.maps, self._neural.features(prior, tuple(voted.maps)), strict=True):
            by_cell = functional.adaptive_avg_pool2d(
                as_tensor(share, self.device), (own.shape[2], own.shape[3])
            )
            maps[layer] = torch.lerp(voted.maps[layer], own, by_cell)
        return Targets(maps, voted.pixels + share * (prior - voted.pixels))


def _without_harm(change: np.ndarray, drawing: Grey) -> np.ndarray:
    """Studio pairs know nothing of smiles, hats or shadows. So they give hair its strokes and deepen what
    the network has begun, but erase no line, start none on bare paper, and keep lights and broad tones."""
    deepened = np.minimum(2 * (blur(change, 10) - change).clip(0), 1.5 * (1 - blur(drawing, 1)))
    deepened *= 1 - smoothstep(drawing - blur(drawing, 2.5), 0, 0.03)
    dark = within_dark(drawing)
    return 0.5 * dark * (change - blur(change, 3)) - (1 - dark) * deepened
