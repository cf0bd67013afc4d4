"""The settings of the neural method: all that the paper varies, and what makes it fast."""

from dataclasses import dataclass
from typing import Literal

from facesketch.errors import SettingError
from facesketch.runtime.settings import Settings, setting, with_defaults

LAYERS = ("conv1_1", "conv2_1", "conv3_1", "conv4_1")
Layer = Literal["conv1_1", "conv2_1", "conv3_1", "conv4_1"]


@dataclass(frozen=True)
class FeatureSettings(Settings):
    network: Literal["vgg16", "vgg19"] = setting("vgg16", "The network whose features are used.")
    precision: Literal["float32", "bfloat16"] = setting("float32", "bfloat16 is faster on some processors.")


@dataclass(frozen=True)
class OptimiserSettings(FeatureSettings):
    """Shared by every method that optimises a drawing's VGG features."""

    optimiser: Literal["adam", "l-bfgs-b", "cg", "tnc"] = setting("adam", "How the drawing is optimised.")
    iterations: int = setting(8, "The optimiser's steps.", 0, 5000)
    rate: float = setting(0.03, "How far Adam's first step moves a pixel, where white is 1.", 0, 1)


@dataclass(frozen=True)
class SearchSettings(FeatureSettings):
    """Shared by `neural` and `guided`."""

    metric: Literal["l2", "correlation"] = setting("l2", "How two patches are compared.")
    patch: int = setting(16, "A patch's side in pixels, a multiple of 8; it halves with each layer.", 8, 64)
    stride: int = setting(8, "Pixels between patches.", 1, 64)
    radius: int = setting(12, "How far the local search looks, in pixels.", 0, 40)
    neighbours: int = setting(8, "Patches that vote at each place, in the local search.", 1, 32)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.patch % 8:
            raise SettingError(f"patch must be a multiple of 8, not {self.patch}")
        if self.stride > self.patch:
            raise SettingError(f"stride must be at most patch ({self.patch}), not {self.stride}")


@dataclass(frozen=True)
class NeuralSettings(SearchSettings, OptimiserSettings):
    alpha: float = setting(100.0, "α, the weight of the mean-Gram loss.", 0, 1e6)
    search: Literal["local", "patchmatch-3d", "patchmatch-2d", "brute-force", "none"] = setting(
        "local", "How exemplar patches are found."
    )
    rounds: int = setting(5, "Rounds of PatchMatch.", 1, 50)
    window: int = setting(0, "The side of the cross-layer aggregation's window; 0 turns it off.", 0, 21)
    consistency: float = setting(0.3, "λ, which ties the layers' costs together.", 0, 100)
    first_layer: Layer = setting("conv2_1", "The shallowest layer of the losses.")
    last_layer: Layer = setting("conv3_1", "The deepest layer of the losses.")
    content: float = setting(0.0, "The weight of the content loss at conv4_2.", 0, 1e3)
    start: Literal["vote", "noise"] = setting("vote", "The first drawing: voted pixels, or noise.")
    tone: float = setting(0.0, "The weight that holds broad tones to the voted pixels.", 0, 1e6)
    taper: bool = setting(True, "A patch's votes fade towards its edges.")
    sharpen: float = setting(1.0, "Gives the voted start back the contrast that averaging took.", 0, 3)
    clean_paper: bool = setting(True, "Where the vote is blank paper, the drawing stays blank.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.first_layer > self.last_layer:
            raise SettingError(f"first_layer must not be deeper than last_layer ({self.last_layer})")

    @property
    def matches_by_layer(self) -> bool:
        """Otherwise one search serves all the layers."""
        return self.search != "local" or self.window > 0

    @property
    def levels(self) -> range:
        """The layers of the losses, as indices into `LAYERS`. A cell of level n spans 2**n pixels."""
        return range(LAYERS.index(self.first_layer), LAYERS.index(self.last_layer) + 1)


PaperSettings = with_defaults(
    NeuralSettings,
    search="patchmatch-3d",
    metric="l2",
    patch=24,
    stride=4,
    window=5,
    first_layer="conv1_1",
    last_layer="conv4_1",
    alpha=100.0,
    start="noise",
    tone=8000.0,
    taper=False,
    clean_paper=False,
    optimiser="l-bfgs-b",
    iterations=512,
)
