"""Options and output that several commands share."""

from collections.abc import Sequence
from typing import Annotated

import typer

Device = Annotated[str, typer.Option(help="cpu, cuda, or auto for CUDA where there is one.")]
Seed = Annotated[int, typer.Option(help="One seed gives one result.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON on stdout.")]
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="A setting of the method; see `facesketch methods NAME`."
    ),
]


def say(message: str) -> None:
    """A message on stderr, above any progress bar."""
    from facesketch.progress import console

    console.print(message)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Plain columns on stdout, the first row being the header."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
