"""The command. Its modules parse, call and show, and import the heavy parts only when they run."""

import sys

import typer

from facesketch.cli import draw, evaluate, gallery, info, score, serve, study, style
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
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="facesketch")
    except FacesketchError as error:
        print(f"facesketch: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, SettingError) else 1)
