"""The command. Its modules parse, call and show, and import the heavy parts only when they run."""

import logging
import signal
import sys
import warnings

import typer

from facesketch.cli import draw, evaluate, gallery, info, score, serve, study, style
from facesketch.cli.common import printable
from facesketch.errors import FacesketchError, SettingError

app = typer.Typer(
    help="Turn a photo of a face into a pencil sketch in the hand of a real artist.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(draw.draw)
app.add_typer(style.app, name="style")
app.command()(score.score)
app.command()(evaluate.evaluate)
app.add_typer(gallery.app, name="gallery")
app.add_typer(study.app, name="study")
app.command()(serve.serve)
app.command()(info.methods)
app.command()(info.download)
app.callback()(info.version)


def main() -> None:
    # A name that is not UTF-8 goes out as the bytes it has, so that a script can open it.
    errors = "surrogateescape" if sys.stdout.encoding.lower() == "utf-8" else "backslashreplace"
    sys.stdout.reconfigure(errors=errors, line_buffering=True)  # type: ignore[union-attr]
    warnings.filterwarnings("ignore", module="PIL")  # odd metadata; what matters is raised
    logging.getLogger("PIL").setLevel(logging.CRITICAL)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # removes partial files
    try:
        app(prog_name="facesketch")
    except (FacesketchError, OSError, MemoryError) as error:
        print(f"facesketch: {printable(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, SettingError) else 1)
