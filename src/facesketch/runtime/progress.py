"""Progress bars for long work, on stderr. They show only on a terminal, and may nest."""

import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

type Listener = Callable[[str, float], None]
"""Hears a bar's description and the fraction done. It stops the work by raising."""

# File names are shown as they are, never read as markup or emoji codes.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)

_CONTROLS = "\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"  # the last two ranges reorder text
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda description, fraction: None)
_lock = threading.Lock()
_bars = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeRemainingColumn(),
    console=console,
    transient=True,
    redirect_stdout=False,
    disable=not console.is_terminal,
)


def printable(text: object) -> str:
    """Names come from users' files: their control characters are shown, not obeyed by the terminal."""
    return _escaped(f"[{_CONTROLS}\ud800-\udfff]", text)


def _escaped(pattern: str, text: object) -> str:
    return re.sub(pattern, lambda found: ascii(found[0])[1:-1], str(text))


@contextmanager
def bar(description: str, total: float | None) -> Iterator[Callable[..., None]]:
    """Yield `update(advance=..., completed=..., description=...)`."""
    with _lock:
        task = _bars.add_task(printable(description), total=total)
        _bars.start()
    listener, state = _listener.get(), next(each for each in _bars.tasks if each.id == task)

    def update(**changes: Any) -> None:
        if "description" in changes:
            changes["description"] = printable(changes["description"])
        _bars.update(task, **changes)
        listener(state.description, state.percentage / 100)

    try:
        yield update
    finally:
        with _lock:
            _bars.remove_task(task)
            if console.is_terminal and not _bars.tasks:
                _bars.stop()


@contextmanager
def heard_by(listener: Listener) -> Iterator[None]:
    """For the bars that this thread starts inside the block."""
    earlier = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(earlier)


def track[T](items: Sequence[T], description: str) -> Iterator[T]:
    with bar(description, len(items)) as update:
        for item in items:
            yield item
            update(advance=1)


def print_result(line: str) -> None:
    """A line on stdout. Where that shares a terminal with the bars, it goes above them.

    A pipe may end at a terminal too. But it gets a name that is not UTF-8 as it is, for a script to open.
    """
    line = printable(line) if sys.stdout.isatty() else _escaped(f"[{_CONTROLS}]", line)
    if console.is_terminal and sys.stdout.isatty():
        console.print(line)
    else:
        print(line, flush=True)
