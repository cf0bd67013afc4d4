"""A page of tables, charts and pictures that needs no other file."""

import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from facesketch.evaluation.pictures import for_page, to_png
from facesketch.evaluation.tables import Table
from facesketch.imaging.data_urls import data_url

_MARKERS = "osD^v<>PXph"


def _line_style(index: int, lines: int, points: int) -> dict[str, Any]:
    """Curves that coincide all show: each is thinner than the last, with hollow marks of its own shape,
    which take turns along the curve."""
    every, thinness = max(1, min(lines, points // 2), points // 12), index / max(1, lines - 1)
    return {
        "linewidth": 1 + min(lines - 1, 3) * (1 - thinness),
        "marker": _MARKERS[index % len(_MARKERS)],
        "markersize": 10 - 4 * thinness,
        "markerfacecolor": "none",
        "markevery": (index * every // lines, every),
    }


@dataclass(frozen=True)
class Chart:
    kind: ClassVar[str] = "chart"
    title: str
    x_label: str
    y_label: str
    lines: Mapping[str, tuple[ArrayLike, ArrayLike]]
    note: str = ""
    log_y: bool = False

    def uri(self) -> str:
        # Text stays text for the browser to set, and a name with $ in it is no formula.
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "0", "text.parse_math": False}):
            figure = Figure(figsize=(8, 3.8))
            axes = figure.subplots()
            drawn = [
                axes.plot(x, y, **_line_style(at, len(self.lines), np.size(x)))[0]
                for at, (x, y) in enumerate(self.lines.values())
            ]
            axes.set(xlabel=self.x_label, ylabel=self.y_label)
            if self.log_y:
                axes.set_yscale("log")
                axes.yaxis.set_major_formatter("{x:g}")
                axes.yaxis.set_minor_formatter("")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
            labels = ["".join(filter(str.isprintable, label)) for label in self.lines]
            axes.legend(drawn, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
            buffer = io.BytesIO()
            with warnings.catch_warnings(action="ignore"):  # of letters that only the browser's fonts have
                figure.savefig(buffer, format="svg", bbox_inches="tight", metadata={"Date": None})
        return data_url(buffer.getvalue(), "image/svg+xml")


@dataclass(frozen=True)
class Cell:
    picture: np.ndarray  # Grey or Rgb
    caption: str = ""
    magnified: bool = False  # a small cut-out, shown large with its pixels sharp

    def __post_init__(self) -> None:
        object.__setattr__(self, "picture", for_page(self.picture))

    def uri(self) -> str:
        return data_url(to_png(self.picture))


@dataclass(frozen=True)
class Sheet:
    """Pictures in rows and columns."""

    kind: ClassVar[str] = "sheet"
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | None]]
    note: str = ""
    folded: bool = False


type Block = Table | Chart | Sheet


def render(title: str, sections: Mapping[str, Sequence[Block]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template("page.html").render(title=title, sections=sections)
