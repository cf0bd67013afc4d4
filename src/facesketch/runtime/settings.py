"""Settings dataclasses that describe and check themselves, from Python values or from text."""

import dataclasses
import functools
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

from facesketch.errors import SettingError

_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


def setting[T](default: T, help: str, low: float | None = None, high: float | None = None) -> T:
    """A field of type bool, int, float, str or a Literal of strings. Numbers state their range."""
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclasses.dataclass(frozen=True)
class Description:
    name: str
    kind: type
    default: Any
    help: str
    low: float | None
    high: float | None
    choices: tuple[str, ...]

    @property
    def accepted(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.kind in (int, float):
            return f"a {'whole ' if self.kind is int else ''}number from {self.low} to {self.high}"
        return "true or false" if self.kind is bool else "text"

    def nearest(self, number: float) -> float:
        """Within the range."""
        assert self.low is not None and self.high is not None
        return min(max(number, self.low), self.high)

    def check(self, value: Any) -> Any:
        try:
            parsed = self._parse(value)
            if self.choices and parsed not in self.choices:
                raise ValueError
            if self.kind in (int, float) and not self.low <= parsed <= self.high:
                raise ValueError
        except ValueError, KeyError, OverflowError:
            raise SettingError(f"{self.name} must be {self.accepted}, not {value!r}") from None
        return parsed

    def _parse(self, value: Any) -> Any:
        if self.kind is bool:
            return _TRUTH[str(value).strip().lower()]
        number = numbers.Real if self.kind is float else numbers.Integral
        if isinstance(value, bool) or not isinstance(value, str | number):
            raise ValueError
        return self.kind(value)


@dataclasses.dataclass(frozen=True)
class Settings:
    """The base of all settings. Subclasses declare fields with `setting`."""

    def __post_init__(self) -> None:
        for field in self.describe():
            object.__setattr__(self, field.name, field.check(getattr(self, field.name)))

    @classmethod
    @functools.cache
    def describe(cls) -> list[Description]:
        hints = get_type_hints(cls)
        described = []
        for field in dataclasses.fields(cls):
            hint = getattr(hints[field.name], "__value__", hints[field.name])  # through a type alias
            choices = get_args(hint) if get_origin(hint) is Literal else ()
            kind = str if choices else hint
            described.append(Description(field.name, kind, field.default, choices=choices, **field.metadata))
        return described

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        known = [field.name for field in dataclasses.fields(cls)]
        for name in values:
            if name not in known:
                raise SettingError(
                    f"unknown setting {name!r}; the settings are: {', '.join(known) or 'none'}"
                )
        return cls(**values)


def with_defaults(base: type[Settings], **defaults: Any) -> type[Settings]:
    """The same settings, with other defaults."""
    hints = get_type_hints(base)
    fields = [
        (field.name, hints[field.name], setting(defaults[field.name], **field.metadata))
        for field in dataclasses.fields(base)
        if field.name in defaults
    ]
    return dataclasses.make_dataclass(base.__name__, fields, bases=(base,), frozen=True)


def parse_sets(sets: Sequence[str] | None) -> dict[str, str]:
    """Settings from texts such as "iterations=30"."""
    settings = {}
    for text in sets or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise SettingError(f"a setting is KEY=VALUE, not {text!r}")
        settings[key.strip().replace("-", "_")] = value.strip()
    return settings
