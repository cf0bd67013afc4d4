"""The styles and methods that a server offers by name, and their warm sketchers."""

import functools
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from facesketch.errors import SettingError
from facesketch.methods import METHODS, find_method
from facesketch.runtime.devices import check_device
from facesketch.runtime.settings import Settings, parse_sets
from facesketch.sketcher import Sketcher
from facesketch.style.builtin import DEFAULT
from facesketch.style.manifest import BUILTIN, locate
from facesketch.style.style import Style
from facesketch.web.limits import check_setting

_SPARE_SKETCHERS = 6  # kept warm, beside one for each style


class Catalogue:
    """The first of `styles` is the default. The built-in ones follow the given ones."""

    def __init__(self, styles: Sequence[str] = (), device: str = "cpu") -> None:
        self.device = check_device(device)
        sources = {locate(style): style for style in [*styles, DEFAULT, *BUILTIN]}
        self.styles = {name: Style.load(sources[file]) for name, file in by_name(sources).items()}
        self._warm = functools.lru_cache(len(self.styles) + _SPARE_SKETCHERS)(self._make_sketcher)

    def _make_sketcher(self, style: str, method: str, settings: Settings, seed: int) -> Sketcher:
        return Sketcher(self.styles[style], method, vars(settings), self.device, seed)

    def sketcher(
        self, style: str | None = None, method: str | None = None, sets: Sequence[str] = (), seed: int = 0
    ) -> Sketcher:
        style = choose(style, self.styles, "style")
        method = method or self.styles[style].method
        return self._warm(style, method, allowed_settings(method, sets), seed)


def allowed_settings(method: str, sets: Sequence[str]) -> Settings:
    settings = find_method(method).load().Settings.parse(parse_sets(sets))
    for field in settings.describe():
        check_setting(field, getattr(settings, field.name))
    return settings


def describe_style(name: str, style: Style) -> dict[str, Any]:
    methods = [method for method, row in METHODS.items() if row.lack(style) is None]
    texts = {"description": style.description, "licence": style.licence}
    return {"name": name, **texts, "method": style.method, "methods": methods}


def by_name(files: Iterable[Path]) -> dict[str, Path]:
    """Clients know a file by its name without folder and suffix."""
    named: dict[str, Path] = {}
    for file in files:
        if named.setdefault(file.stem, file).resolve() != file.resolve():
            raise SettingError(
                f"{named[file.stem]} and {file} would both be served as {file.stem}; rename one"
            )
    return named


def choose(name: str | None, offered: Collection[str], kind: str) -> str:
    """`name` if it is offered, and by default the first."""
    if not offered:
        raise SettingError(f"this server has no {kind}; start it with --{kind} FILE")
    if name and name not in offered:
        raise SettingError(f"unknown {kind} {name!r}; this server has: {', '.join(offered)}")
    return name or next(iter(offered))
