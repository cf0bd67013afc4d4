"""`guided`: the artist's own strokes on the network's likeness."""

from dataclasses import dataclass

import numpy as np

from facesketch.face.portrait import Sitter
from facesketch.face.scene import Scene
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.filters import masked_blur
from facesketch.imaging.geometry import CANVAS, Grid, blur, smoothstep, warp
from facesketch.imaging.images import to_grey
from facesketch.imaging.optical_flow import moved
from facesketch.methods.base import Job
from facesketch.methods.canvas import CANVAS_FADE, CanvasMethod
from facesketch.methods.guided.exemplars import Exemplars
from facesketch.methods.guided.strokes import Strokes, within_dark
from facesketch.methods.network.inputs import channels
from facesketch.methods.network.method import Network
from facesketch.methods.network.tiles import run_shifted
from facesketch.methods.neural.bank import Bank
from facesketch.methods.neural.local import ColumnSearch, usable_pairs
from facesketch.methods.neural.losses import features_of
from facesketch.methods.neural.settings import LAYERS, SearchSettings
from facesketch.runtime.settings import setting, with_defaults
from facesketch.style.style import Style


@dataclass(frozen=True)
class GuidedSettings(SearchSettings):
    prior: float = setting(0.5, "The network's least share of the tones; exemplars have the rest.", 0, 1)
    strokes: float = setting(0.85, "How rough the strokes are, where the exemplars' are 1.", 0, 2)
    freehand: float = setting(0.6, "How far an aligned face takes on the artist's usual distortions.", 0, 1)


class Guided(Network, CanvasMethod):
    """On the canvas, the exemplars' votes are mixed with the network's drawing, and given the artist's
    strokes. Outside the canvas the network's drawing stays."""

    poses_pairs = False
    Settings = with_defaults(
        GuidedSettings, metric="correlation", patch=24, stride=12, radius=16, neighbours=16
    )

    def __init__(self, style: Style, settings: GuidedSettings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self._search = ColumnSearch(Bank(style, settings.network, device), settings)
        self._exemplars, self._strokes = Exemplars(style, self.model), Strokes(style)

    def run(self, inputs: np.ndarray) -> Grey:
        return run_shifted(self.model, inputs)

    def draw_canvas(self, photo: Rgb, job: Job) -> Grey:
        prior = self.run(channels(Scene.aligned(photo), job.seed))
        return self._redrawn(photo, prior, self.settings.freehand, job)

    def retouching(self, sitter: Sitter, drawing: Grey, grid: Grid, job: Job) -> np.ndarray:
        canvas = sitter.canvas
        prior = warp(drawing, grid.to(canvas), CANVAS, fill=1).clip(0, 1)
        # A print's finer strokes follow the photo, so there the exemplars must not move or erase a line.
        if sitter.aligned:
            change = self._redrawn(sitter.photo.view(canvas), prior, self.settings.freehand, job) - prior
        else:
            change = self._redrawn(self.in_studio(sitter), prior, 0, job) - prior
            change = _without_harm(change, prior) * CANVAS_FADE
        return warp(change, canvas.to(grid), grid.size, fill=0)

    def _redrawn(self, photo: Rgb, prior: Grey, freehand: float, job: Job) -> Grey:
        settings = self.settings
        maps = features_of(photo, LAYERS[1:], settings, self.device)
        matches = self._search(maps, usable_pairs(self, job)).at_level(0)
        votes = self._exemplars.vote(matches)
        prior = (prior + votes.lighter).clip(0, 1)
        prior += within_dark(prior) * (blur(prior, 1.2) - prior)  # the artist's strokes come in their place
        # Where the exemplars saw something else, such as hair for a shadow, the network has it all.
        disputed = smoothstep(np.abs(blur(votes.sketch - prior, 3)), 0.08, 0.25)
        drawing = prior + (1 - settings.prior) * (1 - disputed) * (votes.sketch - prior)
        # The photo's own locks and sheen, which also lead the search to strokes that run their way.
        grey = to_grey(photo)
        light, hair = np.log(grey + 0.12), within_dark(np.maximum(drawing, grey))
        drawing += 0.3 * hair * (blur(light, 0.7) - masked_blur(light, hair, 5)).clip(-0.25, 0.25)
        drawing, wanted = (moved(each, -freehand * votes.offsets) for each in (drawing, votes.roughness))
        job.progress(0.8, drawing.clip(0, 1))
        return self._strokes.added(drawing, matches, wanted, settings.strokes).clip(0, 1)


def _without_harm(change: np.ndarray, drawing: Grey) -> np.ndarray:
    """Studio pairs know nothing of smiles, hats or shadows. So they give hair its strokes and deepen what
    the network has begun, but erase no line, start none on bare paper, and keep lights and broad tones."""
    deepened = np.minimum(2 * (blur(change, 10) - change).clip(0), 1.5 * (1 - blur(drawing, 1)))
    deepened *= 1 - smoothstep(drawing - blur(drawing, 2.5), 0, 0.03)
    dark = within_dark(drawing)
    return 0.5 * dark * (change - blur(change, 3)) - (1 - dark) * deepened
