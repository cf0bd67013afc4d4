"""How an evaluation is carried out."""

from dataclasses import dataclass
from typing import Literal

from facesketch.errors import SettingError
from facesketch.runtime.settings import Settings, setting


@dataclass(frozen=True)
class Plan(Settings):
    protocol: Literal["auto", "split", "leave-one-out", "k-fold", "gallery"] = setting(
        "auto", "auto is split where there are train and test folders or a style, else leave-one-out."
    )
    folds: int = setting(5, "The k of k-fold, and of the training under leave-one-out.", 2, 100)
    frame: Literal["auto", "aligned", "canvas", "photo"] = setting(
        "auto", "Score pictures that are aligned already, after aligning them, or on the photo's pixels."
    )
    limit: int = setting(0, "Test a seeded choice of this many pairs of each data set; 0 is all.", 0, 10**6)
    common: bool = setting(False, "Test only the pairs that every folder of outputs covers.")
    resize: bool = setting(False, "Stretch outputs of another size, such as 256×256, to the artist's.")
    printed: bool = setting(False, "Also score each method's rendered print, shrunk to the artist's size.")
    learned: bool = setting(True, "Give LPIPS and dino too, which need the neural extra.")
    skip_leaks: bool = setting(False, "Leave out test pairs that the style learned from, and go on.")
    train_minutes: float = setting(
        0.0, "Train each method that needs weights for this long on each fold.", 0, 100_000
    )
    train_steps: int = setting(0, "The same in steps, which any machine repeats.", 0, 10**9)
    memory: bool = setting(True, "Measure each method's peak memory, in a process of its own (Linux).")
    device: str = setting("cpu", "Where the methods run.")
    seed: int = setting(0, "Of the drawings, the subsets, the folds and the resampling.", 0, 2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train_minutes and self.train_steps:
            raise SettingError("give --train-minutes or --train-steps, not both")

    @property
    def training(self) -> dict[str, float]:
        """The budget of each fold's training, if there is any."""
        return {unit: n for unit, n in (("minutes", self.train_minutes), ("steps", self.train_steps)) if n}
