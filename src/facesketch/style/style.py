"""A style, and the ways to get one."""

import hashlib
import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from facesketch.imaging import images
from facesketch.runtime.files import replacing
from facesketch.style import file, manifest
from facesketch.style.builtin import STYLES
from facesketch.style.pair import Crop, Pair
from facesketch.style.strokes import StrokeSettings
lazy from facesketch.style import building


@dataclass(frozen=True, eq=False, repr=False)
class Style:
    """One artist's pictures and pencil, and what was trained. `dataclasses.replace` makes a changed copy."""

    name: str
    pairs: Sequence[Pair] = ()
    description: str = ""
    licence: str = manifest.OWN_LICENCE
    method: str = "histogram"  # the one used when none is asked for
    weights: Mapping[str, bytes] = field(default_factory=dict)  # safetensors, by method
    inherited: Sequence[str] = ()  # fingerprints of pairs that it learned from but does not hold
    skipped: Mapping[Path, str] = field(default_factory=dict)  # files that building left out, and why
    strokes: Mapping[str, float | str] = field(default_factory=dict)  # `StrokeSettings`, but for defaults
    drawings: Sequence[Crop] = ()  # the artist's portraits that have no photo
    in_memory: bool = False  # nothing derived from it is written to disk; no part of its file

    def __repr__(self) -> str:
        return f"<Style {self.name!r}: {len(self.pairs)} pairs, trained for {sorted(self.weights)}>"

    @classmethod
    def from_folders(
        cls, photos: str | os.PathLike[str], sketches: str | os.PathLike[str], aligned: bool = False
    ) -> Style:
        """Pair two folders by file name, and align each pair unless `aligned`."""
        return cls(
            Path(sketches).resolve().name, **building.from_pairs(Path(photos), Path(sketches), aligned)
        )

    @classmethod
    def from_drawings(
        cls, drawings: str | os.PathLike[str] | Mapping[str, images.Picture], name: str = ""
    ) -> Style:
        """From an artist's portraits with no photos: a folder of them, or pictures by their names."""
        if isinstance(drawings, Mapping):
            return cls(name or "drawings", **building.from_drawings(drawings))
        return cls(name or Path(drawings).resolve().name, **building.from_folder(Path(drawings)))

    @classmethod
    def load(cls, style: str | os.PathLike[str]) -> Style:
        """A built-in style by its name, or a style file."""
        path = manifest.locate(style if isinstance(style, str) else Path(style))
        if not (isinstance(style, str) and style in STYLES):
            return cls(**file.read(path))
        learned = file.read(path, builtin=True) if path.exists() else {}
        return cls(**{**learned, **STYLES[style], "name": style})

    def save(self, path: str | os.PathLike[str], overwrite: bool = True) -> None:
        with replacing(Path(path), overwrite=overwrite) as temporary:
            file.write(self, temporary)

    def to_bytes(self) -> bytes:
        """The file that `save` writes."""
        file.write(self, content := io.BytesIO())
        return content.getvalue()

    @property
    def sketches(self) -> list[Crop]:
        """All that the artist drew: the pairs' sketches, and then the drawings."""
        return [*(pair.sketch for pair in self.pairs), *self.drawings]

    @property
    def fingerprints(self) -> list[str]:
        """Of every pair that the style or its starting weights learned from."""
        return [*self.inherited, *(pair.fingerprint for pair in self.pairs)]

    @cached_property
    def pairs_digest(self) -> str:
        """Names the pairs and drawings by their content: the key of all that is derived from them."""
        if isinstance(self.pairs, file.BuiltinPairs) and not self.drawings:
            return self.pairs.digest
        digest = hashlib.sha256()
        for crop in *(each for pair in self.pairs for each in (pair.photo, pair.sketch)), *self.drawings:
            digest.update(crop.png + crop.to_canvas.tobytes())
        return digest.hexdigest()

    @cached_property
    def digest(self) -> str:
        """Names all that decides how the style draws."""
        trained = b"".join(method.encode() + content for method, content in sorted(self.weights.items()))
        pencil = repr(StrokeSettings.parse(self.strokes))
        return hashlib.sha256((self.pairs_digest + pencil).encode() + trained).hexdigest()
