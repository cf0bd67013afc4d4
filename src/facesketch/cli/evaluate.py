"""`facesketch evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from facesketch.cli.cluster_option import Cluster
from facesketch.cli.common import Device, Json, Seed, Sets, print_table, printable, say
from facesketch.errors import SettingError
from facesketch.evaluation.plan import Plan
from facesketch.runtime.settings import parse_sets
lazy from facesketch.evaluation.evaluate import evaluate as run
lazy from facesketch.evaluation.tables import Table

_HELP = {field.name: field.help for field in Plan.describe()}
_DEFAULT = Plan()
Resize = Annotated[bool, typer.Option("--resize", help=_HELP["resize"])]
Learned = Annotated[bool, typer.Option(help=_HELP["learned"])]


def evaluate(
    data_sets: Annotated[
        list[Path],
        typer.Argument(
            help="Folders that hold photos/ and sketches/, or train/ and test/ with those. "
            "For --protocol gallery, also CSV files of person, photo and sketch."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The report's folder. A second run there resumes.")
    ] = Path("report"),
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            metavar="NAME[:KEY=VALUE,...]|[NAME=]FOLDER",
            help="A method, or another system's outputs; repeat it. Default: the style's, or neural.",
        ),
    ] = None,
    sets: Sets = None,
    style: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Default: one built from the training pairs.")
    ] = None,
    protocol: Annotated[
        str, typer.Option(metavar="split|leave-one-out|k-fold|gallery", help=_HELP["protocol"])
    ] = _DEFAULT.protocol,
    folds: Annotated[int | None, typer.Option(help=f"{_HELP['folds']} Default: {_DEFAULT.folds}.")] = None,
    frame: Annotated[str, typer.Option(metavar="aligned|canvas|photo", help=_HELP["frame"])] = _DEFAULT.frame,
    limit: Annotated[int, typer.Option(help=_HELP["limit"])] = _DEFAULT.limit,
    common: Annotated[bool, typer.Option("--common", help=_HELP["common"])] = False,
    resize: Resize = False,
    printed: Annotated[bool, typer.Option("--print", help=_HELP["printed"])] = False,
    learned: Learned = True,
    skip_leaks: Annotated[bool, typer.Option("--skip-leaks", help=_HELP["skip_leaks"])] = False,
    train_minutes: Annotated[float, typer.Option(help=_HELP["train_minutes"])] = _DEFAULT.train_minutes,
    train_steps: Annotated[int, typer.Option(help=_HELP["train_steps"])] = _DEFAULT.train_steps,
    memory: Annotated[bool, typer.Option(help=_HELP["memory"])] = _DEFAULT.memory,
    distractors: Annotated[
        list[Path] | None, typer.Option(help="A folder of further photos for the gallery protocol.")
    ] = None,
    as_json: Json = False,
    device: Device = "cpu",
    seed: Seed = 0,
    cluster: Cluster = None,
) -> None:
    """Score methods against an artist's sketches, and write a report."""
    if folds is not None and protocol == "auto":
        protocol = "k-fold"
    trained_apart = protocol == "leave-one-out" and (train_minutes or train_steps)
    if folds is not None and protocol != "k-fold" and not trained_apart:
        raise SettingError(f"--folds belongs to k-fold, or to leave-one-out with training, not to {protocol}")
    plan = Plan.parse(
        {"protocol": protocol, "frame": frame, "limit": limit, "common": common, "skip_leaks": skip_leaks}
        | {"train_minutes": train_minutes, "memory": memory, "device": device, "seed": seed}
        | {"train_steps": train_steps, "resize": resize, "printed": printed, "learned": learned}
        | ({} if folds is None else {"folds": folds})
    )
    report = run(data_sets, methods or [], output, plan, style, parse_sets(sets), distractors or [], cluster)
    for name, reason in report.left_out.items():
        say(f"left out {name}: {reason}")
    for name, reason in report.failed.items():
        say(f"facesketch: {name}: {reason}")
    if as_json:
        print(json.dumps(report.record))
    else:
        print_tables(report.tables)
    say(f"The report is {report.page}")
    if report.failed:
        raise typer.Exit(1)


def print_tables(tables: list[Table]) -> None:
    for index, table in enumerate(tables):
        print("\n" * bool(index) + printable(table.title))
        print_table([table.header, *table.rows])
        say(table.note)
