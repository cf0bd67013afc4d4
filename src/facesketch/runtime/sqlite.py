"""What the SQLite files have in common."""

import os
from pathlib import Path, PurePath
from typing import Literal
from urllib.parse import quote


def database_uri(path: PurePath, mode: Literal["ro", "rw", "rwc"]) -> str:
    """`Path.as_uri` makes a UNC path's server the URI's authority, which SQLite refuses."""
    absolute = (path if path.is_absolute() else Path(path).absolute()).as_posix()
    return f"file:///{quote(os.fsencode(absolute.removeprefix('/')), safe='/:')}?mode={mode}"
