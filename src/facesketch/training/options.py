"""What a training run may be asked for."""

from dataclasses import dataclass
from typing import Literal

from facesketch.runtime.settings import Settings, setting

type Trainable = Literal["network", "fcn", "cyclegan"]


@dataclass(frozen=True)
class TrainingOptions(Settings):
    method: Trainable = setting("network", "What to train.")
    minutes: float = setting(10.0, "The time budget.", 0.01, 100_000)
    from_scratch: bool = setting(False, "Start from random weights, not the style's or the built-in ones.")
    seed: int = setting(0, "Decides the starting weights and the order of the crops.", 0, 2**32 - 1)
    steps: int = setting(0, "A budget in steps, which replaces the one in minutes; 0 for none.", 0, 10**9)
