"""A drawing with its colours chosen, and its place on a sheet: what every format is written from."""

from dataclasses import dataclass

import numpy as np

from facesketch.imaging.arrays import Mask, Size
from facesketch.imaging.geometry import size_of
from facesketch.options import OutputOptions
from facesketch.render.strokes import Strokes
from facesketch.style.strokes import StrokeSettings

type Colour = tuple[int, int, int]
type Box = tuple[float, float, float, float]
"""Left, top, width and height."""

BLACK: Colour = (0, 0, 0)
WHITE: Colour = (255, 255, 255)
_MARGIN = 0.07  # of a sheet's shorter side


@dataclass(frozen=True, eq=False)
class Layers:
    """From the bottom: paper, smudge, strokes. In several colours, `smudge` is H×W×3, and like `pigments`
    it says how much red, green and blue is absorbed."""

    strokes: Strokes
    smudge: np.ndarray  # one value to a unit of the page
    pencil: StrokeSettings
    colour: Colour = BLACK
    pigments: np.ndarray | None = None  # by stroke, in place of `colour`
    paper: Colour | None = WHITE
    cutout: Mask | None = None  # where there is paper, if not everywhere; at any resolution

    @property
    def page(self) -> Size:
        return size_of(self.smudge)


def placed(page: Size, sheet: tuple[float, float], options: OutputOptions) -> Box:
    """Where a page lies on a sheet: centred within the margins of a paper, and otherwise all over it."""
    if not options.paper:
        return 0, 0, *sheet
    margins = 2 * _MARGIN * min(sheet)
    scale = min((side - margins) / own for side, own in zip(sheet, page, strict=True))
    width, height = page[0] * scale, page[1] * scale
    return (sheet[0] - width) / 2, (sheet[1] - height) / 2, width, height
