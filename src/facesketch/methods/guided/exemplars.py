"""The style's sketches, each moved onto the network's drawing of its photo, so that their votes agree."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facesketch.face.scene import Scene
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import blur
from facesketch.imaging.optical_flow import moved, offsets
from facesketch.methods.guided.strokes import roughness
from facesketch.methods.network.inputs import channels
from facesketch.methods.network.tiles import run_shifted
from facesketch.methods.neural.matches import Matches, vote
from facesketch.nets.unet import Runner
from facesketch.runtime import progress
from facesketch.style.cache import derived
from facesketch.style.style import Style

_VERSION = 2


@dataclass(frozen=True)
class Votes:
    """How the artist drew like patches, and how that differed from the network's drawings of them."""

    sketch: Grey
    roughness: Grey
    lighter: np.ndarray  # by how much the artist's tones were
    offsets: np.ndarray  # where the artist put things


class Exemplars:
    """Each pair is prepared from itself and the network alone, so any one may be left out."""

    def __init__(self, style: Style, model: Runner) -> None:
        def rows() -> Iterator[dict[str, np.ndarray]]:
            for pair in progress.track(style.pairs, "Laying the sketches on their photos"):
                drawn = run_shifted(model, channels(Scene.aligned(pair.canvas_photo)))
                field = offsets(drawn, pair.canvas_sketch)
                sketch = moved(pair.canvas_sketch, field).clip(0, 1)
                planes = sketch, roughness(sketch), blur(sketch - drawn, 3), field
                yield {"planes": np.dstack(planes).astype(np.float16)}

        weights = hashlib.sha256(style.weights["network"]).hexdigest()
        self._planes = derived(style, ("moved", _VERSION, weights), rows)["planes"]

    def vote(self, matches: Matches) -> Votes:
        sketch, rough, lighter, *field = np.moveaxis(vote(self._planes, matches, taper=True), 2, 0).copy()
        return Votes(sketch, rough, lighter, blur(np.dstack(field), 6))
