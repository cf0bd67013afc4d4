"""Options and output that several commands share."""

from collections.abc import Sequence
from typing import Annotated

import typer

lazy from facesketch.runtime.progress import console, print_result, printable

Device = Annotated[str, typer.Option(help="cpu, cuda, or auto for CUDA where there is one.")]
Seed = Annotated[int, typer.Option(help="One seed gives one result.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON on stdout.")]
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="A setting of the method; see `facesketch methods NAME`."
    ),
]


def print_name(path: object) -> None:
    """A file's name as a line of stdout."""
    print_result(str(path))


def say(message: str) -> None:
    """A message on stderr, above any progress bar."""
    console.print(printable(message))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Plain columns on stdout, the first row being the header."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
