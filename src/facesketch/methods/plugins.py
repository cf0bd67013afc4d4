"""Methods of other packages, which name their classes under the entry point group `facesketch.methods`."""

import functools
import re
import warnings
from collections import UserDict
from collections.abc import Iterator
lazy from importlib.metadata import entry_points

lazy from facesketch.methods import Row
lazy from facesketch.methods.base import Method


class MethodTable(UserDict[str, "Row"]):
    """Our own methods, and then the plug-ins. Drawing with one of ours never looks for them."""

    def __missing__(self, name: str) -> Row:
        return plugins()[name]

    def __contains__(self, name: object) -> bool:
        return name in self.data or name in plugins()

    def __iter__(self) -> Iterator[str]:
        return iter(self.data | plugins())

    def __len__(self) -> int:
        return len(self.data | plugins())


@functools.cache
def plugins() -> dict[str, Row]:
    """One that is broken is left out with a warning, so that the others still draw."""
    rows = {}
    for point in entry_points(group="facesketch.methods"):
        try:
            if not re.fullmatch(r"[\w-]+", point.name):
                raise ValueError("a name has only letters, digits, _ and -")
            if not issubclass(kind := point.load(), Method):
                raise TypeError("it is not a subclass of Method")
        except Exception as error:
            warnings.warn(f"the method {point.name} ({point.value}) is left out: {error}", stacklevel=2)
            continue
        summary = (kind.__doc__ or point.value).partition("\n")[0]
        location = f"{point.module}:{point.attr}"
        rows[point.name] = Row(summary, location, getattr(kind, "needs_pairs", False), package="")
    return rows
