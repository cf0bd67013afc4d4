"""The table of methods, which every interface reads. A new method is one module and one row."""

from dataclasses import dataclass
from pkgutil import resolve_name

from facesketch.errors import SettingError
from facesketch.methods.plugins import MethodTable
from facesketch.runtime import extras
lazy from facesketch.methods.base import Method
lazy from facesketch.style.style import Style


@dataclass(frozen=True)
class Row:
    summary: str
    location: str  # "module:Class" under `package`, imported on first use
    needs_pairs: bool = True
    needs_weights: str | None = None  # the key in `Style.weights`
    extra: extras.Extra | None = None  # what it needs installed, beside the core
    package: str = f"{__name__}."
    needs_drawings: bool = False  # with photos or without

    def lack(self, style: Style) -> str | None:
        """Why a style does not suit the method, if it does not."""
        if self.needs_pairs and not style.pairs:
            return f"draws from pairs, and the style {style.name} holds none"
        if self.needs_drawings and not (style.pairs or style.drawings):
            return f"draws from an artist's drawings, and the style {style.name} holds none"
        if self.needs_weights and self.needs_weights not in style.weights:
            return f"needs weights, and the style {style.name} is not trained for it"
        return None

    def load(self) -> type[Method]:
        if self.extra:
            extras.require(self.extra, "this method")
        return resolve_name(self.package + self.location)


_OWN = {
    "network": Row(
        "One pass of the style's trained network", "network.method:Network", False, needs_weights="network"
    ),
    "lines": Row("Lines and shading from the photo alone; nothing is learned", "lines:Lines", False),
    "histogram": Row(
        "The photo's own lines and shading, matched to the artist's drawings",
        "histogram:Histogram",
        False,
        needs_drawings=True,
    ),
    "guided": Row(
        "The artist's own strokes on the network's likeness",
        "guided.method:Guided",
        needs_weights="network",
        extra="neural",
    ),
    "neural": Row("Sheng et al., made fast", "neural.method:Neural", extra="neural"),
    "neural-paper": Row(
        "Sheng et al., with the published settings", "neural.method:NeuralPaper", extra="neural"
    ),
    "spline": Row("Yang: MRF, NMF on larger patches, multiresolution spline", "patch.spline:Spline"),
    "mrf": Row("Wang and Tang: multi-scale Markov random field", "patch.mrf:Mrf"),
    "robust-mrf": Row("Zhang et al.: an MRF robust to lighting and pose", "patch.robust_mrf:RobustMrf"),
    "mwf": Row("Zhou et al.: Markov weight fields", "patch.mwf:Mwf"),
    "ssd": Row("Song et al.: spatial sketch denoising", "patch.ssd:Ssd"),
    "lle": Row("Liu et al.: locally linear embedding", "patch.lle:Lle"),
    "rslcr": Row("Wang et al.: random sampling with a locality constraint", "patch.rslcr:Rslcr"),
    "sgrs": Row("Zhang et al.: greedy search on sparse codes", "patch.sgrs:Sgrs"),
    "fcn": Row(
        "Zhang et al.: a fully convolutional network",
        "network.baselines:Fcn",
        False,
        needs_weights="fcn",
        extra="neural",
    ),
    "cyclegan": Row(
        "Zhu et al.: CycleGAN", "network.baselines:CycleGan", False, needs_weights="cyclegan", extra="neural"
    ),
    "gatys": Row("Gatys et al.: neural style transfer", "neural.gatys:Gatys", extra="neural"),
    "cnnmrf": Row("Li and Wand: an MRF on network features", "neural.cnnmrf:CnnMrf", extra="neural"),
}
METHODS = MethodTable(_OWN)


def find_method(name: str) -> Row:
    if name not in METHODS:
        raise SettingError(f"unknown method {name!r}; the methods are: {', '.join(METHODS)}")
    return METHODS[name]
