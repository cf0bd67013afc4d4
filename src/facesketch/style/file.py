"""Reads and writes the pictures and weights of a style's file. `manifest` opens it."""

import hashlib
import json
import re
import zipfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from facesketch.errors import SettingError, StyleError
from facesketch.imaging.geometry import scale_of
from facesketch.style import manifest
from facesketch.style.pair import Crop, Pair
from facesketch.style.strokes import StrokeSettings
lazy from facesketch.style.style import Style

_TEXT_FIELDS = ("name", "description", "licence", "method")


def read(path: Path, builtin: bool = False) -> dict[str, Any]:
    """The fields of a `Style`."""
    with manifest.opened(path) as (archive, entries):
        try:
            strokes = StrokeSettings.parse(entries["strokes"])
        except SettingError as error:
            raise ValueError(error) from error
        return {key: _text(entries[key]) for key in _TEXT_FIELDS} | {
            "pairs": BuiltinPairs(path, archive, entries) if builtin else _pairs(archive, entries),
            "drawings": [
                _crop(archive, f"drawings/{index}.png", entry["to_canvas"])
                for index, entry in enumerate(entries["drawings"])
            ],
            "weights": {key: archive.read(f"weights/{key}.safetensors") for key in set(entries["weights"])},
            "inherited": [_fingerprint(mark) for mark in entries["inherited"]],
            "strokes": {name: getattr(strokes, name) for name in entries["strokes"]},
        }


def write(style: Style, target: Path | BinaryIO) -> None:
    StrokeSettings.parse(style.strokes)  # a file that could not be read again is never written
    entries = {key: getattr(style, key) for key in _TEXT_FIELDS} | {
        "format": manifest.FORMAT,
        "strokes": dict(style.strokes),
        "weights": sorted(style.weights),
        "inherited": list(style.inherited),
        "drawings": [{"to_canvas": drawing.to_canvas[:2].tolist()} for drawing in style.drawings],
        "pairs": [
            {
                "name": pair.name,
                "fingerprint": pair.fingerprint,
                "photo_to_canvas": pair.photo.to_canvas[:2].tolist(),
                "sketch_to_canvas": pair.sketch.to_canvas[:2].tolist(),
            }
            for pair in style.pairs
        ],
    }
    members = {"manifest.json": json.dumps(entries).encode()}
    members |= {f"weights/{method}.safetensors": content for method, content in style.weights.items()}
    members |= {f"drawings/{index}.png": drawing.png for index, drawing in enumerate(style.drawings)}
    for index, pair in enumerate(style.pairs):
        members[f"pairs/{index}/photo.png"] = pair.photo.png
        members[f"pairs/{index}/sketch.png"] = pair.sketch.png
    if sum(map(len, members.values())) > manifest.MAX_UNPACKED:
        raise StyleError(f"{style.name} would be past the limit of {manifest.MAX_UNPACKED >> 30} GiB")
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # undated, so equal styles are equal files


class BuiltinPairs(Sequence[Pair]):
    """Read on first use, since most drawings need none. A user's file could have changed by then."""

    def __init__(self, path: Path, archive: zipfile.ZipFile, entries: dict[str, Any]) -> None:
        self._path, self._count = path, len(entries["pairs"])
        self.digest = hashlib.sha256(repr([each.CRC for each in archive.infolist()]).encode()).hexdigest()

    @cached_property
    def _pairs(self) -> list[Pair]:
        with manifest.opened(self._path) as (archive, entries):
            return _pairs(archive, entries)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._pairs[index]


def _pairs(archive: zipfile.ZipFile, entries: dict[str, Any]) -> list[Pair]:
    return [
        Pair(
            _text(entry["name"]),
            _crop(archive, f"pairs/{index}/photo.png", entry["photo_to_canvas"]),
            _crop(archive, f"pairs/{index}/sketch.png", entry["sketch_to_canvas"]),
            _fingerprint(entry["fingerprint"]),
        )
        for index, entry in enumerate(entries["pairs"])
    ]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value


def _fingerprint(value: Any) -> str:
    if not re.fullmatch("[0-9a-f]{64}", value):
        raise ValueError("a fingerprint is not 64 hexadecimal digits")
    return value


def _crop(archive: zipfile.ZipFile, name: str, rows: Any) -> Crop:
    transform = np.vstack([np.array(rows, np.float64).reshape(2, 3), [0, 0, 1]])
    if not (np.abs(transform) < 1e6).all() or not 1e-3 < scale_of(transform) < 1e2:
        raise ValueError(f"{name} has an impossible transform")
    return Crop(archive.read(name), transform)
