"""A style's pencil, and how it is handled."""

from dataclasses import dataclass, replace
from typing import Any, Self

from facesketch.options import rgb
from facesketch.runtime.settings import Settings, setting


@dataclass(frozen=True)
class StrokeSettings(Settings):
    """Lengths are in pixels of an 800×1000 portrait, where the eyes are about 167 apart."""

    width: float = setting(1.6, "The width of a stroke of hair or hatching.", 0.4, 16)
    length: float = setting(60.0, "The length of a stroke of hatching; those of hair are longer.", 5, 600)
    pressure: float = setting(0.4, "How dark one firm stroke is. Darker strokes are fewer.", 0.05, 1)
    angle: float = setting(55.0, "The direction of hatching, in degrees anticlockwise from level.", 0, 180)
    crossing: float = setting(25.0, "Degrees between one layer of hatching and the next.", 0, 90)
    contour: float = setting(1.0, "The weight of the contours.", 0, 3)
    shading: float = setting(1.0, "How much of the tone of skin and clothes is drawn.", 0, 2)
    skin: float = setting(1.0, "How far dark skin is shaded, if the method leaves it bare.", 0, 1.5)
    hair: float = setting(1.0, "How much of the hair's tone is drawn.", 0, 2)
    smudge: float = setting(0.45, "The share of the tone that is rubbed in, not drawn in strokes.", 0, 0.9)
    grain: float = setting(0.6, "How much the paper's tooth shows.", 0, 1.5)
    tooth: float = setting(1.0, "The size of the paper's tooth.", 0.5, 6)
    pen: bool = setting(False, "Strokes of one width and full darkness, with no smudge or grain.")
    colour: str = setting("black", "The pencil's colour.")
    paper_colour: str = setting("white", "The paper's colour.")

    def __post_init__(self) -> None:
        super().__post_init__()
        rgb(self.colour)
        rgb(self.paper_colour, "paper_colour")

    def scaled(self, **factors: float) -> Self:
        """With some settings multiplied, as far as their ranges allow."""
        changes: dict[str, Any] = {
            field.name: field.nearest(getattr(self, field.name) * factors[field.name])
            for field in self.describe()
            if field.name in factors
        }
        return replace(self, **changes)
