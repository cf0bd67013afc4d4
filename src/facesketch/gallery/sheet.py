"""A contact sheet: each sketch beside its candidates."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from facesketch.errors import OutputError, SettingError
from facesketch.gallery.gallery import Match
from facesketch.gallery.indexing import THUMBNAIL
from facesketch.imaging import images
from facesketch.runtime.files import write_atomically

MAX_ROWS = 80  # about as tall as WebP allows
_COLUMNS = 10
_GAP, _LINE = 10, 16
_CELL = THUMBNAIL[0] + _GAP, THUMBNAIL[1] + 2 * _LINE + _GAP
_HEADING = "Candidates, not identifications"
_RECORD = "contact sheet"


class _Tile(NamedTuple):
    picture: Image.Image
    caption: str
    name: str


class ContactSheet:
    """Refuses a wrong name or size when it is made, before any search is spent on it."""

    def __init__(self, path: Path, sketches: int, top: int, overwrite: bool = False) -> None:
        self._path, self._format = path, images.output_format(path)
        if (rows := sketches * math.ceil(top / _COLUMNS)) > MAX_ROWS:
            raise SettingError(f"{path} would have {rows} rows of candidates, past the limit of {MAX_ROWS}")
        if path.exists() and not overwrite and images.read_record(path) != _RECORD:
            raise OutputError(f"{path} exists and is not a contact sheet; --overwrite replaces it")
        self._rows: list[list[_Tile | None]] = []

    def add(self, name: str, sketch: images.Picture, matches: Sequence[Match]) -> None:
        tiles = [
            _tile(match.thumbnail, f"{rank}.  {match.score:.3f}", match.photo)
            for rank, match in enumerate(matches, 1)
        ]
        self._rows.append([_tile(sketch, "sketch", name), *tiles[:_COLUMNS]])
        self._rows += [[None, *tiles[at : at + _COLUMNS]] for at in range(_COLUMNS, len(tiles), _COLUMNS)]

    def save(self) -> None:
        """Writes nothing if no search succeeded."""
        if not self._rows:
            return
        top = _LINE + 2 * _GAP
        size = _GAP + _CELL[0] * max(2, *map(len, self._rows)), top + _CELL[1] * len(self._rows)
        sheet = Image.new("RGB", size, "white")
        pen, font = ImageDraw.Draw(sheet), _font()
        pen.text((_GAP, _GAP), _HEADING, "black", font)
        for row, tiles in enumerate(self._rows):
            for column, tile in enumerate(tiles):
                if tile is None:
                    continue
                x, y = _GAP + column * _CELL[0], top + row * _CELL[1]
                sheet.paste(tile.picture, (x, y))
                name = tile.name
                while font.getlength(name) > THUMBNAIL[0]:
                    name = "…" + name[2:]
                pen.text((x, y + THUMBNAIL[1] + 2), f"{tile.caption}\n{name}", "black", font)
        write_atomically(self._path, images.encode(sheet, self._format, _RECORD))


def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The usual one of Linux, macOS or Windows, since Pillow's own has no letters beyond ASCII."""
    for name in "DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf":
        with suppress(OSError):
            return ImageFont.truetype(name, 12)
    return ImageFont.load_default(12)


def _tile(picture: images.Picture, caption: str, path: str) -> _Tile:
    image = Image.fromarray(images.read_photo(picture))
    name = "".join(letter if letter.isprintable() else "?" for letter in Path(path).name)
    return _Tile(ImageOps.pad(image, THUMBNAIL, color="white"), caption, name)
