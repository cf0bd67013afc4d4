"""The style's sketches, each moved onto the network's drawing of its photo, so that their votes agree."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facesketch.face.scene import Scene
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import blur
from facesketch.imaging.optical_flow import moved, offsets
from facesketch.methods.network.inputs import channels
from facesketch.methods.network.tiles import run_shifted
from facesketch.methods.neural.bank import Bank
from facesketch.methods.neural.matches import Matches, vote
from facesketch.nets.edges import gradient_magnitude_of
from facesketch.nets.unet import Runner
from facesketch.runtime import progress
from facesketch.style.cache import derived
from facesketch.style.style import Style

_VERSION = 1


@dataclass(frozen=True)
class Habits:
    """How the artist's sketches of like patches differed from the network's drawings of them."""

    slopes: Grey  # how firm the artist's lines and strokes were
    tones: np.ndarray  # how much lighter the artist drew
    offsets: np.ndarray  # where the artist put things


class MovedBank(Bank):
    """Each pair is prepared from itself and the network alone, so any one may be left out."""

    def __init__(self, style: Style, model: Runner, network: str, device: str) -> None:
        super().__init__(style, network, device)
        self.sketch_recipe = "moved", _VERSION, hashlib.sha256(style.weights["network"]).hexdigest()

        def rows() -> Iterator[dict[str, np.ndarray]]:
            for pair in progress.track(style.pairs, "Laying the sketches on their photos"):
                drawn = run_shifted(model, channels(Scene.aligned(pair.canvas_photo)))
                field = offsets(drawn, pair.canvas_sketch)
                sketch = moved(pair.canvas_sketch, field).clip(0, 1)
                habits = np.dstack([gradient_magnitude_of(sketch), blur(sketch - drawn, 3), field])
                yield {"sketch": sketch.astype(np.float16), "habits": habits.astype(np.float16)}

        self._moved = derived(style, self.sketch_recipe, rows)

    def sketch(self, index: int) -> Grey:
        return self._moved["sketch"][index].astype(np.float32)

    def habits(self, matches: Matches) -> Habits:
        voted = vote(self._moved["habits"], matches.at_level(0), taper=True)
        return Habits(voted[..., 0].copy(), voted[..., 1].copy(), blur(voted[..., 2:].copy(), 6))
