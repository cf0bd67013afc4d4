"""Styles that clients make from their own drawings. They live in the cache, and are never listed."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from facesketch.errors import SettingError
from facesketch.runtime.settings import Settings
from facesketch.sketcher import Sketcher
from facesketch.style.style import Style
from facesketch.web.cache import Cache
from facesketch.web.catalogue import allowed_settings, describe_style
from facesketch.web.forms import Form
from facesketch.web.limits import Limits
from facesketch.web.work_queue import Check

_NAME = "mine"
_SKETCHER_BYTES = 32 * 10**6  # allowed for what its method prepares


class OwnStyle:
    """It draws with its own method alone, since what others prepare has no bound."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self._warm = functools.lru_cache(1)(functools.partial(_make_sketcher, style))

    def sketcher(self, method: str | None, sets: Sequence[str], seed: int) -> Sketcher:
        if method not in (None, self.style.method):
            raise SettingError(f"a style that was made here draws with {self.style.method}, not {method}")
        return self._warm(allowed_settings(self.style.method, sets), seed)


def _make_sketcher(style: Style, settings: Settings, seed: int) -> Sketcher:
    return Sketcher(style, settings=vars(settings), seed=seed)


@dataclass(frozen=True)
class StyleService:
    cache: Cache
    limits: Limits

    def build(self, form: Form, check: Check) -> dict[str, Any]:
        form.check_names(["drawing", "style_id"])
        if not (id := form.text("style_id")):
            made = replace(Style.from_drawings(self._drawings(form), name=_NAME), in_memory=True)
            check()
            id = self.cache.add(OwnStyle(made), len(made.to_bytes()) + _SKETCHER_BYTES)
        style = self.cache.require(id, OwnStyle, "style").style
        skipped = [f"{path}: {reason}" for path, reason in style.skipped.items()]
        return describe_style(_NAME, style) | {"id": id, "methods": [style.method], "skipped": skipped}

    def file(self, form: Form, check: Check) -> bytes:
        form.check_names(["style_id"])
        if not (id := form.text("style_id")):
            raise SettingError("send the id of a style that was made here, in the field 'style_id'")
        return self.cache.require(id, OwnStyle, "style").style.to_bytes()

    def _drawings(self, form: Form) -> dict[str, bytes]:
        files = form.files("drawing")
        if not 1 <= len(files) <= self.limits.drawings:
            raise SettingError(
                f"send from 1 to {self.limits.drawings} files in the field 'drawing', not {len(files)}"
            )
        names = [file.name for file in files]
        # Phones give every picture the same name.
        return {
            file.name if names.count(file.name) == 1 else f"{file.name} ({number})": file.content
            for number, file in enumerate(files, 1)
        }
