"""The table of methods, which every interface reads. A new method is one module and one row."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from facesketch.errors import SettingError

if TYPE_CHECKING:
    from facesketch.methods.base import Method


@dataclass(frozen=True)
class Row:
    summary: str
    location: str  # "module:Class" under this package, imported on first use
    needs_pairs: bool = True
    needs_weights: str | None = None  # the key in `Style.weights`

    def load(self) -> "type[Method]":
        return resolve_name(f"{__name__}.{self.location}")


METHODS = {
    "network": Row(
        "One pass of the style's trained network", "network.method:Network", False, needs_weights="network"
    ),
    "guided": Row("neural, with the network's drawing as a prior", "guided:Guided", needs_weights="network"),
    "neural": Row("Sheng et al., made fast", "neural.method:Neural"),
    "neural-paper": Row("Sheng et al., with the published settings", "neural.method:NeuralPaper"),
    "lle": Row("Liu et al.: locally linear embedding", "patch.lle:Lle"),
}


def find_method(name: str) -> Row:
    if name not in METHODS:
        raise SettingError(f"unknown method {name!r}; the methods are: {', '.join(METHODS)}")
    return METHODS[name]
