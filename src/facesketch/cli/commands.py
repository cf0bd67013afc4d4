"""The table of commands."""

import typer

from facesketch.cli import draw, evaluate, gallery, info, score, serve, study, style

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
