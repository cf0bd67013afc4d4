"""`methods`, `download` and `--version`."""

from pathlib import Path
from typing import Annotated

import typer

from facesketch import __version__
from facesketch.cli.common import print_table
from facesketch.methods import METHODS, find_method
lazy from facesketch.nets import models


def _print_version(asked: bool) -> None:
    if asked:
        print(f"facesketch {__version__}")
        raise typer.Exit


def version(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def methods(name: Annotated[str | None, typer.Argument(help="Show this method's settings.")] = None) -> None:
    """List the methods, or one method's settings."""
    if name is None:
        print_table([("method", "what it is"), *((key, row.summary) for key, row in METHODS.items())])
        return
    fields = find_method(name).load().Settings.describe()
    rows = [(field.name, field.default, f"{field.help} ({field.accepted})") for field in fields]
    print_table([("setting", "default", "meaning"), *rows])


def download(
    to: Annotated[Path | None, typer.Option(help="A folder to name in FACESKETCH_MODELS later.")] = None,
) -> None:
    """Fetch every pretrained model, for use offline."""

    print(models.download(to))
