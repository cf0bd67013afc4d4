"""The sheets that show what a style has learned."""

from pathlib import Path

from PIL import Image

from facesketch.errors import OutputError
from facesketch.imaging import images
from facesketch.runtime.files import write_atomically

_RECORD = "preview"


def preview_path(style: Path, given: Path | None) -> Path:
    """Where a style's sheet goes. It replaces nothing but an earlier sheet."""
    path = given or style.with_name(f"{style.name}.preview.png")
    if path.resolve() == style.resolve() or (path.exists() and images.read_record(path) != _RECORD):
        raise OutputError(f"{path} is taken, and not by a preview sheet; name another with --preview")
    return path


def write_preview(path: Path, sheet: Image.Image) -> None:
    write_atomically(path, images.encode(sheet, record=_RECORD))
