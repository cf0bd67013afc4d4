"""What to draw and how to put it on paper, whatever the method."""

import re
from dataclasses import dataclass
from typing import Literal, TypedDict

lazy from PIL import ImageColor

from facesketch.errors import SettingError
from facesketch.runtime.settings import Settings, setting

MAX_SIZE = 16_000
MAX_OUTPUT_PIXELS = 110_000_000
PRINT_DPI = 300
MM_PER_INCH = 25.4
PAPERS = {  # millimetres
    "A5": (148, 210),
    "A4": (210, 297),
    "A3": (297, 420),
    "A2": (420, 594),
    "A1": (594, 841),
    "Letter": (215.9, 279.4),
}
COLOURS = {"sepia": "#4a2c17", "sanguine": "#8f2f1c", "biro": "#16288c", "cream": "#f8f1df"}
"""An artist's colours, beside those of CSS."""

_MILLIMETRES = {"mm": 1, "cm": 10, "in": MM_PER_INCH}
_PAPER_SIDES = 20, 2500  # millimetres

type Frame = Literal["portrait", "photo", "square", "round"]
type Background = Literal["blank", "drawn"]


@dataclass(frozen=True)
class SketchOptions(Settings):
    """They decide the strokes."""

    aligned: bool = setting(False, "The input is on the 200×250 canvas; the output is the method's tone.")
    frame: Frame = setting("portrait", "Head and shoulders, the photo's own frame, or an avatar.")
    face: str = setting("largest", "largest, all, none, or numbers such as 2 or 1,3, from the left.")
    detail: float = setting(1.0, "How much fine detail is drawn.", 0, 2)
    darkness: float = setting(1.0, "How dark the drawing is.", 0.25, 3)
    background: Background = setting("blank", "Blank paper around the person, or the scene.")

    def __post_init__(self) -> None:
        super().__post_init__()
        face = self.face.replace(" ", "")
        if not re.fullmatch(r"largest|all|none|[1-9][0-9]{0,3}(,[1-9][0-9]{0,3})*", face):
            raise SettingError(f"face must be largest, all, none or numbers from 1, not {self.face!r}")
        if "," in face:
            face = ",".join(sorted(set(face.split(",")), key=int))
        object.__setattr__(self, "face", face)
        if self.frame == "portrait" and (face in ("all", "none") or "," in face):
            object.__setattr__(self, "frame", "photo")


@dataclass(frozen=True)
class OutputOptions(Settings):
    """They decide how a drawing's strokes are put on paper."""

    size: int = setting(0, "The output's height in pixels; 0 is the frame's own.", 0, MAX_SIZE)
    paper: str = setting("", "A sheet with margins: A5 to A1, Letter, or a size such as 8x10in or 30x40cm.")
    dpi: int = setting(0, f"The resolution, marked in the file; 0 is {PRINT_DPI} on a paper.", 0, 2400)
    colour: str = setting("style", "style, none for grey, photo, or one colour such as sepia or #203060.")
    paper_colour: str = setting("style", "style, or the sheet's colour, such as cream or #f4ecd8.")
    transparent: bool = setting(False, "Strokes on transparent paper.")
    cutout: bool = setting(False, "Paper inside the subject, and transparency outside.")
    timelapse: float = setting(0.0, "Seconds of animation that show the drawing being made.", 0, 60)

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.size < 16:
            raise SettingError(f"size must be at least 16, not {self.size}")
        if 0 < self.dpi < 30:
            raise SettingError(f"dpi must be at least 30, not {self.dpi}")
        if self.paper and self.size:
            raise SettingError("paper and size both set the output's size; give dpi with paper instead")
        if self.transparent and self.cutout:
            raise SettingError("transparent has no paper and cutout has some; choose one")
        self.sheet((1, 1))
        if self.colour not in ("style", "none", "photo"):
            rgb(self.colour, "colour")
        if self.paper_colour != "style":
            rgb(self.paper_colour, "paper_colour")

    @property
    def resolution(self) -> int | None:
        """The dots per inch to mark in the file."""
        return self.dpi or (PRINT_DPI if self.paper else None)

    def sheet(self, frame: tuple[int, int]) -> tuple[float, float] | None:
        """The paper's width and height in millimetres, turned to suit a frame of that size."""
        if not self.paper:
            return None
        short, long = sorted(_paper_sides(self.paper))
        return (long, short) if frame[0] > frame[1] else (short, long)

    def pixel_size(self, frame: tuple[int, int]) -> tuple[int, int]:
        """The output's width and height, for a frame of that size."""
        if sheet := self.sheet(frame):
            width, height = (round(side / MM_PER_INCH * (self.dpi or PRINT_DPI)) for side in sheet)
        else:
            height = self.size or frame[1]
            width = max(1, round(frame[0] * height / frame[1]))
        if width * height > MAX_OUTPUT_PIXELS:
            raise SettingError(
                f"a {width}×{height} sketch is past the limit of {MAX_OUTPUT_PIXELS // 10**6} megapixels; "
                f"ask for a {'lower dpi' if sheet else 'smaller size'}"
            )
        return width, height


@dataclass(frozen=True)
class DrawOptions(OutputOptions, SketchOptions):
    """All that lies between a photo and a file."""


class SketchKeywords(TypedDict, total=False):
    """`SketchOptions` as the library's keywords."""

    aligned: bool
    frame: Frame
    face: str | int
    detail: float
    darkness: float
    background: Background


class OutputKeywords(TypedDict, total=False):
    """`OutputOptions` as the library's keywords."""

    size: int
    paper: str
    dpi: int
    colour: str
    paper_colour: str
    transparent: bool
    cutout: bool


class DrawKeywords(SketchKeywords, OutputKeywords):
    pass


class SaveKeywords(OutputKeywords, total=False):
    timelapse: float


def rgb(colour: str, name: str = "colour") -> tuple[int, int, int]:
    """Red, green and blue, from 0 to 255."""
    try:
        red, green, blue = (min(255, each) for each in ImageColor.getrgb(COLOURS.get(colour.lower(), colour)))
    except ValueError:
        raise SettingError(
            f"{name} must be an opaque colour such as {', '.join(COLOURS)}, navy or #203060, not {colour!r}"
        ) from None
    return red, green, blue


def _paper_sides(paper: str) -> tuple[float, float]:
    if sides := PAPERS.get(paper.strip().capitalize()):
        return sides
    found = re.fullmatch(r"(\d+(?:\.\d+)?)[x×](\d+(?:\.\d+)?)(mm|cm|in)", paper.lower().replace(" ", ""))
    if not found:
        raise SettingError(f"paper must be {', '.join(PAPERS)} or a size such as 30x40cm, not {paper!r}")
    first, second = (float(side) * _MILLIMETRES[found[3]] for side in found.groups()[:2])
    if not all(_PAPER_SIDES[0] <= side <= _PAPER_SIDES[1] for side in (first, second)):
        raise SettingError("a paper's sides must be from {} to {} mm, not {!r}".format(*_PAPER_SIDES, paper))
    return first, second
