"""The formats that a drawing is written in, and what each cannot hold."""

from pathlib import Path

from facesketch.errors import SettingError
from facesketch.imaging.arrays import Size
from facesketch.options import OutputOptions
from facesketch.render.timelapse import frame_count

SUFFIXES = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".webp": "WEBP",
    ".gif": "GIF",
    ".svg": "SVG",
    ".pdf": "PDF",
}
_LONGEST_SIDES = {"WEBP": 16_383, "JPEG": 65_500, "GIF": 65_535}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise SettingError(f"{path}: an output's name ends in one of {', '.join(SUFFIXES)}")
    return SUFFIXES[path.suffix.lower()]


def check(format: str, options: OutputOptions, frame: Size | None = None) -> None:
    """Refuse, before any work, what a format cannot hold. Given the frame, that includes sizes."""
    if format not in SUFFIXES.values():
        raise SettingError(
            f"format must be one of {', '.join(dict.fromkeys(SUFFIXES.values()))}, not {format!r}"
        )
    if options.timelapse and format not in ("WEBP", "GIF"):
        raise SettingError(f"a time-lapse is WebP or GIF, not {format}")
    if format == "GIF" and not options.timelapse:
        raise SettingError("GIF is for a time-lapse; give its seconds, or use PNG")
    if (options.transparent or options.cutout) and format in ("JPEG", "GIF"):
        raise SettingError(f"{format} has no soft transparency; use .png or .webp")
    if frame is None or format in ("SVG", "PDF"):
        return
    size = options.pixel_size(frame)
    if max(size) > _LONGEST_SIDES.get(format, max(size)):
        raise SettingError(
            f"{format} holds {_LONGEST_SIDES[format]} pixels a side, not {size[0]}×{size[1]}; "
            "use PNG or a smaller size"
        )
    if options.timelapse:
        frame_count(size, options.timelapse)
