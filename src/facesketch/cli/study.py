"""`facesketch study`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from facesketch import web
from facesketch.cli.common import Json, print_name, say
from facesketch.cli.evaluate import print_tables
from facesketch.cli.serve import Host, Hosts, Port, Token
from facesketch.study.design import Design
lazy from facesketch.evaluation.systems import named_folders
lazy from facesketch.evaluation.tables import to_latex
lazy from facesketch.study import analysis
lazy from facesketch.study.building import build
lazy from facesketch.study.store import Study

app = typer.Typer(help="Run user studies that compare methods.", no_args_is_help=True, rich_markup_mode=None)

_HELP = {field.name: field.help for field in Design.describe()}
_DEFAULT = Design()
File = Annotated[Path, typer.Argument(help="The study's file.")]


@app.command()
def create(
    file: File,
    data_set: Annotated[Path, typer.Argument(help="A folder of pairs, as for `facesketch evaluate`.")],
    sketches: Annotated[
        list[str],
        typer.Argument(metavar="[NAME=]FOLDER...", help="Each method's sketches of the test photos."),
    ],
    groups: Annotated[int, typer.Option(help=_HELP["groups"])] = _DEFAULT.groups,
    rated: Annotated[int, typer.Option(help=_HELP["rated"])] = _DEFAULT.rated,
    days: Annotated[float, typer.Option(help=_HELP["days"])] = _DEFAULT.days,
    seed: Annotated[int, typer.Option(help=_HELP["seed"])] = _DEFAULT.seed,
) -> None:
    """Choose the people, and store their pictures in a new study."""
    build(file, data_set, named_folders(sketches), Design(groups, rated, days, seed))
    print_name(file)


@app.command()
def serve(
    file: File,
    port: Port = 8001,
    host: Host = "127.0.0.1",
    token: Token = None,
    hosts: Hosts = None,
) -> None:
    """Show the study to participants. Stop it at any time: every answer is stored already."""

    def announce(link: str) -> None:
        say("Participants open this link. Ctrl-C stops the server.")
        print(link, flush=True)

    web.serve_study(file, host=host, port=port, token=token, hosts=hosts or (), announce=announce)


@app.command()
def analyse(
    file: File,
    as_json: Json = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX.")] = False,
) -> None:
    """Print recognition and retention (Table 3), and the ratings by background (Tables 4 and 5)."""
    tables = analysis.tables(Study(file))
    if as_json:
        print(json.dumps([{"title": t.title, "header": t.header, "rows": t.rows} for t in tables]))
    elif latex:
        print(to_latex(tables))
    else:
        print_tables(tables)


@app.command()
def export(file: File) -> None:
    """Print every answer as CSV."""
    sys.stdout.write(analysis.answers_csv(Study(file)))
