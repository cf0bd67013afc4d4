"""The mark by which facesketch knows the files that it wrote."""

import os
import re
from pathlib import Path

from PIL import Image

_PREFIX = "facesketch "
_MARKED = re.compile(rb"(?:<!-- |% \()facesketch ([0-9a-f]+)")  # a comment in SVG or PDF
_EDGE_BYTES = 4096
_ENDINGS = {
    b"\x89PNG": b"IEND\xaeB`\x82",
    b"\xff\xd8": b"\xff\xd9",
    b"GIF8": b"\0;",
    b"%PDF": b"%%EOF",
    b"<": b"</svg>",
}


def record_text(record: str) -> str:
    """What a file holds so that `read_record` returns `record`."""
    return _PREFIX + record if record else ""


def read_record(path: Path) -> str | None:
    """What was recorded in a file, or None if it is not one of ours."""
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            return None
        with path.open("rb") as file:
            if file.read(4).startswith((b"%PDF", b"<")):
                found = _MARKED.search(b"".join(_edges(path)))
                return found[1].decode() if found else None
            info = Image.open(file, formats=("PNG", "JPEG", "GIF", "WEBP")).info
    except Exception:  # whatever is wrong with it is reported when it is read as a photo
        return None
    stored = info.get("comment") or info.get("xmp") or ""
    text = stored.decode("latin-1") if isinstance(stored, bytes) else str(stored)
    return text.removeprefix(_PREFIX) if text.startswith(_PREFIX) else None


def is_whole(path: Path) -> bool:
    """Whether a file of ours still has its end. A copy that was cut short keeps its record."""
    head, tail = _edges(path)
    if head.startswith(b"RIFF"):
        return path.stat().st_size == 8 + int.from_bytes(head[4:8], "little")
    return any(head.startswith(start) and tail.rstrip().endswith(end) for start, end in _ENDINGS.items())


def _edges(path: Path) -> tuple[bytes, bytes]:
    with path.open("rb") as file:
        head = file.read(_EDGE_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _EDGE_BYTES))
        return head, file.read()
