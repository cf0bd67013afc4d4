"""Pairs the files of a photo folder with those of a sketch folder, by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from facesketch.errors import StyleError
from facesketch.imaging.images import find_pictures

_ROLE_WORDS = {"photo", "photos", "foto", "image", "img", "pic", "sketch", "sketches", "drawing", "sz"}


@dataclass(frozen=True)
class Pairing:
    pairs: list[tuple[Path, Path]]
    unpaired: list[Path]


def pair_folders(photos: Path, sketches: Path) -> Pairing:
    found = []
    for folder, other in (photos, sketches), (sketches, photos):
        if not folder.is_dir():
            raise StyleError(f"{folder} is not a folder")
        nested = folder.resolve() in other.resolve().parents
        paths = [p for p in find_pictures(folder) if not (nested and other.resolve() in p.resolve().parents)]
        if not paths:
            raise StyleError(f"{folder} holds no pictures")
        found.append([path.relative_to(folder) for path in paths])
    names = pair_names(*found)
    taken = [{pair[side] for pair in names} for side in (0, 1)]
    return Pairing(
        [(photos / photo, sketches / sketch) for photo, sketch in names],
        [photos / name for name in found[0] if name not in taken[0]]
        + [sketches / name for name in found[1] if name not in taken[1]],
    )


def pair_names(photos: Sequence[Path], sketches: Sequence[Path]) -> list[tuple[Path, Path]]:
    """Equal names pair first. Those left pair once the parts that only mark their folder are dropped."""
    pairs: list[tuple[Path, Path]] = []
    left = [list(photos), list(sketches)]
    rules: list[list[Callable[[Path], Hashable]]] = [
        [lambda name: _folded(name.with_suffix("").as_posix())] * 2,
        [lambda name: _folded(name.stem)] * 2,
        [_words] * 2,
        [lambda name: tuple(word for word in _words(name) if word not in _ROLE_WORDS)] * 2,
    ]
    for rule in rules:
        pairs += _match(left, rule)
    if not pairs:  # the two folders follow different schemes throughout
        pairs = _match(left, [_without_shared_words(photos), _without_shared_words(sketches)])
    return sorted(pairs)


def _match(left: list[list[Path]], keys: list[Callable[[Path], Hashable]]) -> list[tuple[Path, Path]]:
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


def _words(name: PurePath) -> tuple[str, ...]:
    """Runs of letters, and numbers without their leading zeros."""
    return tuple(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", _folded(name.stem)))


def _without_shared_words(names: Sequence[Path]) -> Callable[[Path], Hashable]:
    """A key without the words that all names of the commonest form share, such as 2, 01, sz and 1 in
    F2-005-01-sz1. Names of other forms keep every word."""
    forms: dict[tuple[bool, ...], list[tuple[str, ...]]] = defaultdict(list)
    for name in names:
        forms[tuple(map(str.isdigit, _words(name)))].append(_words(name))
    usual = max(forms.values(), key=len, default=[])
    shared = {at: column[0] for at, column in enumerate(zip(*usual, strict=True)) if len(set(column)) == 1}

    def key(name: Path) -> Hashable:
        words = _words(name)
        fits = len(usual) > 1 and all(words[at : at + 1] == (word,) for at, word in shared.items())
        return tuple(word for at, word in enumerate(words) if not (fits and at in shared))

    return key
