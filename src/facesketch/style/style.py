"""A style: building it from folders, and reading and writing its file."""

import hashlib
import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from facesketch.errors import ImageError, NoFaceError, StyleError
from facesketch.imaging import images
from facesketch.runtime import progress
from facesketch.runtime.files import replacing
from facesketch.style import file, manifest
from facesketch.style.builtin import STYLES
from facesketch.style.pair import Crop, Pair
from facesketch.style.pairing import pair_folders
from facesketch.style.strokes import StrokeSettings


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
    skipped: Mapping[Path, str] = field(default_factory=dict)  # files that building left out, and why
    strokes: Mapping[str, float | str] = field(default_factory=dict)  # `StrokeSettings`, but for defaults
    drawings: Sequence[Crop] = ()  # the artist's portraits that have no photo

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
        if not (isinstance(style, str) and style in STYLES):
            return cls(**file.read(path))
        learned = file.read(path, builtin=True) if path.exists() else {}
        return cls(**{**learned, **STYLES[style], "name": style})

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(Path(path)) as temporary:
            file.write(self, temporary)

    def to_bytes(self) -> bytes:
        """The file that `save` writes."""
        file.write(self, content := io.BytesIO())
        return content.getvalue()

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
