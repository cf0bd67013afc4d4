"""A style: building it from folders, and reading and writing its file."""

import hashlib
import json
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from facesketch.errors import ImageError, NoFaceError, StyleError
from facesketch.imaging import images
from facesketch.imaging.geometry import scale_of
from facesketch.runtime import progress
from facesketch.runtime.files import replacing
from facesketch.style import manifest
from facesketch.style.pair import Crop, Pair
from facesketch.style.pairing import pair_folders

_TEXT_FIELDS = ("name", "description", "licence", "method")


@dataclass(frozen=True, eq=False, repr=False)
class Style:
    """One artist's pairs, and whatever was trained from them. `dataclasses.replace` makes a changed copy."""

    name: str
    pairs: Sequence[Pair] = ()
    description: str = ""
    licence: str = manifest.OWN_LICENCE
    method: str = "neural"  # the one used when none is asked for
    weights: Mapping[str, bytes] = field(default_factory=dict)  # safetensors, by method
    inherited: Sequence[str] = ()  # fingerprints of pairs that it learned from but does not hold
    skipped: Mapping[Path, str] = field(default_factory=dict)  # files that `from_folders` left out, and why

    def __repr__(self) -> str:
        return f"<Style {self.name!r}: {len(self.pairs)} pairs, trained for {sorted(self.weights)}>"

    @classmethod
    def from_folders(
        cls, photos: str | os.PathLike[str], sketches: str | os.PathLike[str], aligned: bool = False
    ) -> Style:
        """Pair two folders by file name, and align each pair unless `aligned`."""
        if Path(photos).resolve() == Path(sketches).resolve():
            raise StyleError(f"photos and sketches need a folder each, but both are {photos}")
        pairing = pair_folders(Path(photos), Path(sketches))
        if len(pairing.pairs) > manifest.MAX_PAIRS:
            raise StyleError(f"{photos} has more than the limit of {manifest.MAX_PAIRS} pairs")
        pairs, failed = [], {}
        for photo, sketch in progress.track(pairing.pairs, "Reading pairs"):
            name, culprit = photo.relative_to(photos).as_posix(), sketch
            try:
                drawing, culprit = images.read_grey(sketch), photo
                pairs.append(Pair.of(name, images.read_photo(photo), drawing, aligned))
            except (ImageError, NoFaceError) as error:
                failed[culprit] = str(error)
        if not pairs:
            reason = next((f"{path}: {why}" for path, why in failed.items()), "no file names match")
            raise StyleError(f"{photos} and {sketches} hold no usable pair ({reason})")
        skipped = dict.fromkeys(pairing.unpaired, "it has no partner") | failed
        return cls(Path(sketches).resolve().name, pairs, skipped=skipped)

    @classmethod
    def load(cls, style: str | os.PathLike[str]) -> Style:
        """A built-in style by its name, or a style file."""
        path = manifest.locate(style if isinstance(style, str) else Path(style))
        with manifest.opened(path) as (archive, entries):
            pairs = [
                Pair(
                    _text(entry["name"]),
                    _read_crop(archive, f"pairs/{index}/photo.png", entry["photo_to_canvas"]),
                    _read_crop(archive, f"pairs/{index}/sketch.png", entry["sketch_to_canvas"]),
                    _fingerprint(entry["fingerprint"]),
                )
                for index, entry in enumerate(entries["pairs"])
            ]
            name, description, licence, method = (_text(entries[key]) for key in _TEXT_FIELDS)
            weights = {key: archive.read(f"weights/{key}.safetensors") for key in set(entries["weights"])}
            inherited = [_fingerprint(mark) for mark in entries["inherited"]]
            return cls(name, pairs, description, licence, method, weights, inherited)

    def save(self, path: str | os.PathLike[str]) -> None:
        entries = {key: getattr(self, key) for key in _TEXT_FIELDS} | {
            "format": manifest.FORMAT,
            "weights": sorted(self.weights),
            "inherited": list(self.inherited),
            "pairs": [
                {
                    "name": pair.name,
                    "fingerprint": pair.fingerprint,
                    "photo_to_canvas": pair.photo.to_canvas[:2].tolist(),
                    "sketch_to_canvas": pair.sketch.to_canvas[:2].tolist(),
                }
                for pair in self.pairs
            ],
        }
        members = {"manifest.json": json.dumps(entries).encode()}
        members |= {f"weights/{method}.safetensors": content for method, content in self.weights.items()}
        for index, pair in enumerate(self.pairs):
            members[f"pairs/{index}/photo.png"] = pair.photo.png
            members[f"pairs/{index}/sketch.png"] = pair.sketch.png
        if sum(map(len, members.values())) > manifest.MAX_UNPACKED:
            raise StyleError(f"{path} would be past the limit of {manifest.MAX_UNPACKED >> 30} GiB")
        with replacing(Path(path)) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content)  # undated, so equal styles are equal files

    @property
    def fingerprints(self) -> list[str]:
        """Of every pair that the style or its starting weights learned from."""
        return [*self.inherited, *(pair.fingerprint for pair in self.pairs)]

    @cached_property
    def pairs_digest(self) -> str:
        """Names the pairs by their content: the key of all that is derived from them."""
        digest = hashlib.sha256()
        for pair in self.pairs:
            for crop in pair.photo, pair.sketch:
                digest.update(crop.png + crop.to_canvas.tobytes())
        return digest.hexdigest()

    @cached_property
    def digest(self) -> str:
        """Names all that decides how the style draws."""
        trained = b"".join(method.encode() + content for method, content in sorted(self.weights.items()))
        return hashlib.sha256(self.pairs_digest.encode() + trained).hexdigest()


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value


def _fingerprint(value: Any) -> str:
    if not re.fullmatch("[0-9a-f]{64}", value):
        raise ValueError("a fingerprint is not 64 hexadecimal digits")
    return value


def _read_crop(archive: zipfile.ZipFile, name: str, rows: Any) -> Crop:
    transform = np.vstack([np.array(rows, np.float64).reshape(2, 3), [0, 0, 1]])
    if not (np.abs(transform) < 1e6).all() or not 1e-3 < scale_of(transform) < 1e2:
        raise ValueError(f"{name} has an impossible transform")
    return Crop(archive.read(name), transform)
