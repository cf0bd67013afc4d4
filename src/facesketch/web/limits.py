"""How much one client may ask of the server."""

from dataclasses import dataclass

from facesketch.errors import SettingError
from facesketch.runtime.settings import Description

_COST_FACTOR = 4


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 80 * 10**6
    upload_seconds: float = 120
    sketch_pixels: int = 72 * 10**6  # A1 at 300 dpi
    faces: int = 30  # drawn in one sketch
    drawing_seconds: float = 600
    drawings: int = 24  # that a style is made from
    kept_bytes: int = 10**9  # of all clients' photos, drawings and styles together
    kept_seconds: float = 1800  # since the last use
    requests: int = 16  # being received, waiting or drawn
    threads: int = 2  # so that one slow method does not hold up everyone


def highest_allowed(field: Description) -> float | None:
    """A method's whole numbers count iterations, neighbours and pixels, so they stay near their defaults."""
    if field.kind is not int or field.high is None:
        return field.high
    return min(field.high, _COST_FACTOR * max(field.default, _COST_FACTOR))


def is_offered(field: Description) -> bool:
    """Free text could name a file on the server."""
    return field.kind is not str or bool(field.choices)


def check_setting(field: Description, value: object) -> None:
    if value != field.default and not is_offered(field):
        raise SettingError(f"{field.name} cannot be set on this server")
    highest = highest_allowed(field)
    if isinstance(value, int) and highest is not None and value > highest:
        raise SettingError(f"{field.name} is at most {highest} on this server, not {value}")
