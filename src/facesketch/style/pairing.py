"""Pairs the files of a photo folder with those of a sketch folder, by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from facesketch.errors import StyleError
from facesketch.imaging.images import find_drawings, find_outputs, find_photos

type _Key = Callable[[Path], tuple[str, ...]]

_ROLE_WORDS = {"photo", "photos", "foto", "image", "img", "pic", "sketch", "sketches", "drawing", "sz"}
_ROLE_WORDS |= {"fotos", "images", "pics", "drawings"}


@dataclass(frozen=True)
class Pairing:
    pairs: list[tuple[Path, Path]]
    unpaired: list[Path]


def pair_folders(photos: Path, sketches: Path, drawn: bool = False) -> Pairing:
    """Our own outputs are passed over, unless `drawn` says that the first folder holds drawings."""
    found = []
    sides = (photos, sketches, find_outputs if drawn else find_photos), (sketches, photos, find_drawings)
    for folder, other, find in sides:
        if not folder.is_dir():
            raise StyleError(f"{folder} is not a folder")
        nested = folder.resolve() in other.resolve().parents
        paths = [p for p in find(folder) if not (nested and other.resolve() in p.resolve().parents)]
        if not paths:
            raise StyleError(f"{folder} holds no {'photos' if find is find_photos else 'pictures'}")
        found.append([path.relative_to(folder) for path in paths])
    names = pair_names(*found)
    taken = [{pair[side] for pair in names} for side in (0, 1)]
    return Pairing(
        [(photos / photo, sketches / sketch) for photo, sketch in names],
        [photos / name for name in found[0] if name not in taken[0]]
        + [sketches / name for name in found[1] if name not in taken[1]],
    )


def pair_names(photos: Sequence[Path], sketches: Sequence[Path]) -> list[tuple[Path, Path]]:
    """Equal names pair first. Those left pair once the parts that only mark their side are dropped.

    A subfolder may name the person, so subfolders must agree, unless one side has none.
    """
    left = [list(photos), list(sketches)]
    pairs = _match(left, [lambda name: _folded(name.with_suffix("").as_posix())] * 2)
    flat = not all(any(map(_folder_words, side)) for side in (photos, sketches))

    def match(*keys: _Key) -> list[tuple[Path, Path]]:
        found = _match(left, [_with_folder(key) for key in keys])
        return found + _match(left, keys) if flat else found

    for key in _stem, _words, _own_words:
        pairs += match(key, key)
    if not pairs:  # the two folders follow different schemes throughout
        pairs = match(_without_shared_words(photos), _without_shared_words(sketches))
    return sorted(pairs)


def _match(left: list[list[Path]], keys: Sequence[Callable[[Path], Hashable]]) -> list[tuple[Path, Path]]:
    """The pairs whose keys agree. They are removed from `left`."""
    groups: dict[Hashable, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
    for side, key in enumerate(keys):
        for name in left[side]:
            groups[key(name)][side].append(name)
    pairs = []
    for value, (photos, sketches) in groups.items():
        if value and photos and sketches:
            if len(photos) + len(sketches) > 2:
                raise StyleError(
                    f"cannot tell which photo of ({', '.join(map(str, photos))}) goes with which sketch of "
                    f"({', '.join(map(str, sketches))}); rename or remove some"
                )
            pairs.append((photos[0], sketches[0]))
    for side in 0, 1:
        taken = {pair[side] for pair in pairs}
        left[side] = [name for name in left[side] if name not in taken]
    return pairs


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _stem(name: Path) -> tuple[str, ...]:
    return (_folded(name.stem),)


def _words(name: Path) -> tuple[str, ...]:
    return _split(name.stem)


def _own_words(name: Path) -> tuple[str, ...]:
    return tuple(word for word in _words(name) if word not in _ROLE_WORDS)


def _folder_words(name: Path) -> tuple[str, ...]:
    return tuple(word for word in _split(name.parent.as_posix()) if word not in _ROLE_WORDS)


def _with_folder(key: _Key) -> _Key:
    return lambda name: (*_folder_words(name), *key(name))


def _split(text: str) -> tuple[str, ...]:
    """Runs of letters, with their vowel signs, and numbers without their leading zeros."""
    kept = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in _folded(text))
    return tuple(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\d ]+", kept))


def _without_shared_words(names: Sequence[Path]) -> _Key:
    """A key without the words that all names of the commonest form share, such as 2, 01, sz and 1 in
    F2-005-01-sz1. Names of other forms keep every word."""
    forms: dict[tuple[bool, ...], list[tuple[str, ...]]] = defaultdict(list)
    for name in names:
        forms[tuple(map(str.isdigit, _words(name)))].append(_words(name))
    usual = max(forms.values(), key=len, default=[])
    shared = {at: column[0] for at, column in enumerate(zip(*usual, strict=True)) if len(set(column)) == 1}

    def key(name: Path) -> tuple[str, ...]:
        words = _words(name)
        fits = len(usual) > 1 and all(words[at : at + 1] == (word,) for at, word in shared.items())
        return tuple(word for at, word in enumerate(words) if not (fits and at in shared))

    return key
