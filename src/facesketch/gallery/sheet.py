"""A contact sheet: each sketch beside its candidates."""

import math
import textwrap
from contextlib import suppress
from itertools import accumulate, batched, zip_longest
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from facesketch.errors import OutputError, SettingError
from facesketch.gallery.candidates import Candidates
from facesketch.gallery.indexing import THUMBNAIL
from facesketch.imaging import images
from facesketch.imaging.records import read_record
from facesketch.runtime.files import write_atomically
from facesketch.runtime.progress import printable

MAX_ROWS = 80
_COLUMNS = 10
_GAP, _LINE, _LETTER = 10, 16, 7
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
        self._replace = may_replace(path, _RECORD, "contact sheet", overwrite)
        self._rows: list[list[_Tile | None] | str] = []

    def add(self, found: Candidates) -> None:
        """The sketches stand in the first column."""
        sketches = [_tile(sketch.picture, "sketch", sketch.name) for sketch in found.sketches]
        tiles = [
            _tile(match.thumbnail, f"{rank}.  chance {match.chance_text}", match.person or match.photo)
            for rank, match in enumerate(found, 1)
        ]
        self._rows += [found.verdict, *map(printable, found.notes)]
        rows = zip_longest(sketches, batched(tiles, _COLUMNS, strict=False))
        self._rows += [[sketch, *(row or ())] for sketch, row in rows]

    def save(self) -> None:
        """Writes nothing if no search succeeded."""
        if not self._rows:
            return
        width = _GAP + _CELL[0] * max(4, *(len(row) for row in self._rows if not isinstance(row, str)))
        lines = [
            line
            for row in (_HEADING, *self._rows)
            for line in (textwrap.wrap(row, width // _LETTER) if isinstance(row, str) else [row])
        ]
        tops = list(
            accumulate((_LINE + 4 if isinstance(line, str) else _CELL[1] for line in lines), initial=_GAP)
        )
        sheet = Image.new("RGB", (width, tops[-1]), "white")
        pen, font = ImageDraw.Draw(sheet), _font()
        for y, line in zip(tops, lines, strict=False):
            if isinstance(line, str):
                pen.text((_GAP, y), line, "black", font)
                continue
            for column, tile in enumerate(line):
                if tile is None:
                    continue
                x, name = _GAP + column * _CELL[0], tile.name
                sheet.paste(tile.picture, (x, y))
                while font.getlength(name) > THUMBNAIL[0]:
                    name = "…" + name[2:]
                pen.text((x, y + THUMBNAIL[1] + 2), f"{tile.caption}\n{name}", "black", font)
        write_atomically(self._path, images.encode(sheet, self._format, _RECORD), self._replace)


def may_replace(path: Path, record: str, kind: str, overwrite: bool) -> bool:
    """Only an earlier file of the same kind is replaced unasked."""
    if path.exists() and not overwrite and read_record(path) != record:
        raise OutputError(f"{path} exists and is not a {kind}; --overwrite replaces it")
    return overwrite or path.exists()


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
