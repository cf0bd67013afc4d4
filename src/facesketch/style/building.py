"""Reads an artist's pictures into the fields of a `Style`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from facesketch.errors import ImageError, NoFaceError, StyleError
from facesketch.imaging import images
from facesketch.runtime import progress
from facesketch.style import manifest
from facesketch.style.cleaning import Colours, cleaned
from facesketch.style.exemplar import Exemplar, sample
from facesketch.style.measuring import measured_strokes
from facesketch.style.pair import Crop, Pair, drawn_face
from facesketch.style.pairing import pair_folders


def from_pairs(photos: Path, sketches: Path, aligned: bool) -> dict[str, Any]:
    if photos.resolve() == sketches.resolve():
        raise StyleError(f"photos and sketches need a folder each, but both are {photos}")
    pairing = pair_folders(photos, sketches)
    if len(pairing.pairs) > manifest.MAX_PAIRS:
        raise StyleError(f"{photos} has more than the limit of {manifest.MAX_PAIRS} pairs")
    pairs, colours, failed = [], [], {}
    for photo, sketch in progress.track(pairing.pairs, "Reading pairs"):
        name, culprit = photo.relative_to(photos).as_posix(), sketch
        try:
            # Aligned pairs are a researcher's, and stay exactly as they are.
            drawing, used = (
                (images.read_grey(sketch), Colours()) if aligned else cleaned(images.read_photo(sketch))
            )
            culprit = photo
            pairs.append(Pair.of(name, images.read_photo(photo), drawing, aligned))
            colours.append(used)
        except (ImageError, NoFaceError) as error:
            failed[culprit] = str(error)
    if not pairs:
        raise StyleError(
            f"{photos} and {sketches} hold no usable pair ({_reason(failed, 'no file names match')})"
        )
    skipped = dict.fromkeys(pairing.unpaired, "it has no partner") | failed
    return {"pairs": pairs, "skipped": skipped, "strokes": _strokes([pair.sketch for pair in pairs], colours)}


def from_folder(folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        raise StyleError(f"{folder} is not a folder")
    return from_drawings({str(path): path for path in images.find_drawings(folder)}, f"{folder} holds")


def from_drawings(pictures: Mapping[str, images.Picture], source: str = "there is") -> dict[str, Any]:
    if len(pictures) > manifest.MAX_PAIRS:
        raise StyleError(f"{source} more than the limit of {manifest.MAX_PAIRS} drawings")
    drawings, colours, failed = [], [], {}
    for name, picture in progress.track(list(pictures.items()), "Reading drawings"):
        try:
            drawing, used = cleaned(images.read_photo(picture))
            drawings.append(Crop.of(drawing, drawn_face(drawing).to_canvas))
            colours.append(used)
        except (ImageError, NoFaceError) as error:
            failed[Path(name)] = str(error)
    if not drawings:
        raise StyleError(f"{source} no usable drawing ({_reason(failed, 'no pictures')})")
    return {"drawings": drawings, "skipped": failed, "strokes": _strokes(drawings, colours)}


def _strokes(drawings: Sequence[Crop], colours: Sequence[Colours]) -> dict[str, float | str]:
    return measured_strokes([Exemplar.of(drawing) for drawing in sample(drawings)], colours)


def _reason(failed: Mapping[Path, str], otherwise: str) -> str:
    return next((f"{path}: {why}" for path, why in failed.items()), otherwise)
