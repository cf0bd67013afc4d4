"""What to draw and how to finish it, whatever the method."""

import re
from dataclasses import dataclass
from typing import Literal

from facesketch.errors import SettingError
from facesketch.runtime.settings import Settings, setting

MAX_SIZE = 16_000
MAX_OUTPUT_PIXELS = 110_000_000


@dataclass(frozen=True)
class DrawOptions(Settings):
    aligned: bool = setting(False, "The input is already on the 200×250 canvas: no detection.")
    frame: Literal["portrait", "photo"] = setting(
        "portrait", "An upright head-and-shoulders crop, or the photo's own frame."
    )
    size: int = setting(0, "The output's height in pixels; 0 is the frame's own.", 0, MAX_SIZE)
    face: str = setting("largest", "largest, all, or a number counted from 1, left to right.")
    detail: float = setting(1.0, "How much fine detail is drawn.", 0, 2)
    darkness: float = setting(1.0, "How dark the strokes are.", 0.25, 3)
    background: Literal["blank", "drawn"] = setting("blank", "Blank paper around the person, or the scene.")
    transparent: bool = setting(False, "Strokes on transparent paper.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"largest|all|[1-9][0-9]{0,3}", self.face):
            raise SettingError(f"face must be largest, all or a number from 1, not {self.face!r}")
        if 0 < self.size < 16:
            raise SettingError(f"size must be at least 16, not {self.size}")
        if self.face == "all":
            object.__setattr__(self, "frame", "photo")

    def pixel_size(self, frame: tuple[int, int]) -> tuple[int, int]:
        """The output's width and height, for a frame of that size."""
        height = self.size or frame[1]
        width = max(1, round(frame[0] * height / frame[1]))
        if width * height > MAX_OUTPUT_PIXELS:
            raise SettingError(
                f"a {width}×{height} sketch is past the limit of {MAX_OUTPUT_PIXELS // 10**6} megapixels; "
                "ask for a smaller size"
            )
        return width, height
