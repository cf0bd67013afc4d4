"""The sheets that show what a style has learned."""

from pathlib import Path

from PIL import Image

import facesketch
from facesketch.errors import OutputError
from facesketch.imaging import images
from facesketch.imaging.geometry import resizing, shift, warp
from facesketch.runtime.files import write_atomically
from facesketch.sketcher import Sketcher
from facesketch.style.style import Style

_RECORD = "preview"
_PANEL, _MOST_SHOWN = (400, 500), 6
_TO_PANEL = resizing((240, 300), _PANEL) @ shift(20, 7)  # from the canvas, as a portrait is framed


def preview_path(style: Path, given: Path | None) -> Path:
    """Where a style's sheet goes. It replaces nothing but an earlier sheet."""
    path = given or style.with_name(f"{style.name}.preview.png")
    if path.resolve() == style.resolve() or (path.exists() and images.read_record(path) != _RECORD):
        raise OutputError(f"{path} is taken, and not by a preview sheet; name another with --preview")
    return path


def write_preview(path: Path, sheet: Image.Image) -> None:
    write_atomically(path, images.encode(sheet, record=_RECORD))


def style_preview(style: Style) -> Image.Image:
    """Some of the artist's drawings as they were read, beside the sample photo drawn in the style."""
    drawn = Sketcher(style).draw(facesketch.SAMPLE, size=2 * _PANEL[1])
    shown = style.sketches[:: -(-len(style.sketches) // _MOST_SHOWN) or 1]
    columns = -(-len(shown) // 2)
    sheet = Image.new("RGB", (columns * _PANEL[0] + drawn.width, drawn.height), "white")
    for index, each in enumerate(shown):
        panel = warp(images.read_grey(each.png), _TO_PANEL @ each.to_canvas, _PANEL, fill=1)
        sheet.paste(images.to_image(panel.clip(0, 1)), (index // 2 * _PANEL[0], index % 2 * _PANEL[1]))
    sheet.paste(drawn, (columns * _PANEL[0], 0))
    return sheet
