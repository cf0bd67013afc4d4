"""What a server offers by name, and the step from a client's form to a sketcher and a portrait."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facesketch.errors import SettingError
from facesketch.face.portrait import Portrait
from facesketch.imaging.arrays import Rgb
from facesketch.methods import METHODS, find_method
from facesketch.options import DrawOptions
from facesketch.runtime.devices import check_device
from facesketch.runtime.settings import Description, Settings, parse_sets
from facesketch.sketcher import Sketcher
from facesketch.style.manifest import BUILTIN, locate
from facesketch.style.style import Style
from facesketch.web.limits import Limits, check_setting

SEED = Description("seed", int, 0, "One seed gives one sketch.", 0, 2**32 - 1, ())
_SPARE_SKETCHERS = 6  # kept warm, beside one for each style


@dataclass(frozen=True)
class Order:
    sketcher: Sketcher
    options: DrawOptions


class Studio:
    """The first of `styles` is the default. The built-in ones follow the given ones."""

    def __init__(self, styles: Sequence[str] = (), device: str = "cpu", limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self.device = check_device(device)
        files = by_name(locate(style) for style in [*styles, *BUILTIN])
        self.styles = {name: Style.load(file) for name, file in files.items()}
        self._warm = functools.lru_cache(len(self.styles) + _SPARE_SKETCHERS)(self._make_sketcher)

    def _make_sketcher(self, style: str, method: str, settings: Settings, seed: int) -> Sketcher:
        return Sketcher(self.styles[style], method, vars(settings), self.device, seed)

    def sketcher(
        self, style: str | None = None, method: str | None = None, sets: Sequence[str] = (), seed: int = 0
    ) -> Sketcher:
        style = choose(style, self.styles, "style")
        method = method or self.styles[style].method
        kind = find_method(method).load().Settings
        settings = kind.parse(parse_sets(sets))
        for field in kind.describe():
            check_setting(field, getattr(settings, field.name))
        return self._warm(style, method, settings, seed)

    def order(self, fields: Sequence[tuple[str, str]]) -> Order:
        known = ["style", "method", "set", "seed", *(field.name for field in DrawOptions.describe())]
        values = named_values(fields, known)
        values.pop("set", None)
        sets = [value for name, value in fields if name == "set" and value]
        style, method = values.pop("style", None), values.pop("method", None)
        seed = SEED.check(values.pop("seed", SEED.default))
        options = DrawOptions.parse(values)
        return Order(self.sketcher(style, method, sets, seed), options)

    def portrait(self, photo: Rgb, options: DrawOptions) -> Portrait:
        portrait = Portrait.of(photo, options)
        width, height = options.pixel_size(portrait.grid.size)
        if width * height > self.limits.sketch_pixels:
            limit = f"this server's limit of {self.limits.sketch_pixels / 1e6:g} megapixels"
            raise SettingError(f"a {width}×{height} sketch is past {limit}; ask for a smaller size")
        if len(portrait.sitters) > self.limits.faces:
            raise SettingError(f"this server draws at most {self.limits.faces} faces in one sketch")
        return portrait

    def methods_for(self, style: str) -> list[str]:
        pairs, weights = self.styles[style].pairs, self.styles[style].weights
        return [
            name
            for name, row in METHODS.items()
            if (pairs or not row.needs_pairs) and row.needs_weights in (None, *weights)
        ]


def by_name(files: Iterable[Path]) -> dict[str, Path]:
    """Clients know a file by its name without folder and suffix."""
    named: dict[str, Path] = {}
    for file in files:
        if named.setdefault(file.stem, file).resolve() != file.resolve():
            raise SettingError(
                f"{named[file.stem]} and {file} would both be served as {file.stem}; rename one"
            )
    return named


def choose(name: str | None, offered: dict[str, Any], kind: str) -> str:
    """`name` if it is offered, and by default the first."""
    if not offered:
        raise SettingError(f"this server has no {kind}; start it with --{kind} FILE")
    if name and name not in offered:
        raise SettingError(f"unknown {kind} {name!r}; this server has: {', '.join(offered)}")
    return name or next(iter(offered))


def named_values(fields: Sequence[tuple[str, str]], known: Sequence[str]) -> dict[str, str]:
    """A form's fields. An empty one, as a browser sends it, means the default."""
    for name, _ in fields:
        if name not in known:
            raise SettingError(f"unknown field {name!r}; the fields are: {', '.join(known) or 'none'}")
    return {name: value for name, value in fields if value}
