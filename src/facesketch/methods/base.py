"""What a method is: settings, a preparation from a style, and then any number of drawings."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from facesketch.errors import StyleError
from facesketch.face.portrait import Sitter
from facesketch.imaging.arrays import Grey, Mask
from facesketch.imaging.geometry import Grid
from facesketch.runtime.settings import Settings
from facesketch.style.style import Style

type Progress = Callable[[float, Grey | None], None]
"""Hears the fraction done and, if there is one, the emerging drawing. It cancels by raising."""


@dataclass(frozen=True)
class Job:
    """What varies from one drawing to the next, beside the sitter."""

    seed: int = 0
    progress: Progress = lambda fraction, drawing: None
    without: int | None = None  # a pair of the style to leave out, for leave-one-out
    background: bool = False  # the scene around the sitter is wanted too
    hair: Callable[[], Mask] | None = None  # over the region, at any resolution; not of an aligned sitter


@dataclass(frozen=True)
class Tone:
    """How dark the artist would make each place, at whatever scale the method drew."""

    values: Grey
    grid: Grid


class Method(ABC):
    """`__init__` prepares. `tone` changes nothing in the method, so threads may share one."""

    Settings: ClassVar[type[Settings]] = Settings

    def __init__(self, style: Style, settings: Any, device: str = "cpu") -> None:
        self.style = style
        self.settings = settings
        self.device = device

    @abstractmethod
    def tone(self, sitter: Sitter, region: Grid, job: Job) -> Tone:
        """The sitter's tone over as much of `region` as the method can draw. That of an aligned sitter
        lies on the canvas, and is the output as it stands."""

    def require_pairs(self, count: int, reason: str, job: Job | None = None) -> None:
        usable = len(self.style.pairs) - (job is not None and job.without is not None)
        if usable < count:
            raise StyleError(f"{reason} needs {count} pairs, but the style {self.style.name} has {usable}")
