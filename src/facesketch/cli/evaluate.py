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
lazy from facesketch.evaluation import run
lazy from facesketch.evaluation.entrants import Drawer, parse_entrants
lazy from facesketch.evaluation.report import blocks, writing
lazy from facesketch.evaluation.results import pooled
lazy from facesketch.evaluation.search import search
lazy from facesketch.evaluation.tables import Table
lazy from facesketch.style.style import Style

_HELP = {field.name: field.help for field in Plan.describe()}
_DEFAULT = Plan()


def evaluate(
    data_sets: Annotated[
        list[Path],
        typer.Argument(help="Folders that hold photos/ and sketches/, or train/ and test/ with those."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The report's folder. A second run there resumes.")
    ] = Path("report"),
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            metavar="NAME[:KEY=VALUE,...]|FOLDER",
            help="A method, or a folder of another system's outputs; repeat it. Default: the style's.",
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
    skip_leaks: Annotated[bool, typer.Option("--skip-leaks", help=_HELP["skip_leaks"])] = False,
    train_minutes: Annotated[float, typer.Option(help=_HELP["train_minutes"])] = _DEFAULT.train_minutes,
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
    if folds is not None and protocol != "k-fold" and not (protocol == "leave-one-out" and train_minutes):
        raise SettingError(f"--folds belongs to k-fold, or to leave-one-out with training, not to {protocol}")
    if protocol == "gallery" and (methods or sets or style or cluster):
        raise SettingError("the gallery protocol takes no --method, --set, --style or --cluster")
    if distractors and protocol != "gallery":
        raise SettingError("--distractors belongs to --protocol gallery")
    plan = Plan.parse(
        {"protocol": protocol, "frame": frame, "limit": limit, "common": common, "skip_leaks": skip_leaks}
        | {"train_minutes": train_minutes, "memory": memory, "device": device, "seed": seed}
        | ({} if folds is None else {"folds": folds})
    )
    if plan.protocol == "gallery":
        _search(data_sets, distractors or [], output, plan, as_json)
    else:
        _score(data_sets, methods or [], parse_sets(sets), style, output, plan, cluster, as_json)


def _score(
    data_sets: list[Path],
    methods: list[str],
    shared: dict[str, str],
    style_name: str | None,
    output: Path,
    plan: Plan,
    cluster: str | None,
    as_json: bool,
) -> None:

    style = Style.load(style_name) if style_name else None
    entrants = parse_entrants(methods or [(style or Style).method], shared)
    with writing.claimed(output):
        results = run.evaluate(data_sets, entrants, output, plan, style, cluster)
    for result in results:
        for name, reason in result.left_out.items():
            say(f"left out {name} of {result.name}: {reason}")
        for path, reason in result.failed.items():
            say(f"facesketch: {path}: {reason}")
    if len(results) > 1:
        results.append(pooled(results, plan.seed))
    settings = vars(plan) | {"data_sets": list(map(str, data_sets)), "style": style_name, "cluster": cluster}
    settings["methods"] = {
        each.label: vars(each.settings) if isinstance(each, Drawer) else {"folder": str(each.folder)}
        for each in entrants
    }
    record = writing.write_scores(output, results, settings)
    _show(record if as_json else None, [blocks.scores_table(each, intervals=False) for each in results])
    say(f"The report is {output / writing.PAGE}")
    if any(result.failed for result in results):
        raise typer.Exit(1)


def _search(data_sets: list[Path], distractors: list[Path], output: Path, plan: Plan, as_json: bool) -> None:

    with writing.claimed(output):
        searches = search(data_sets, distractors, plan)
    settings = {"protocol": plan.protocol, "limit": plan.limit, "seed": plan.seed}
    folders = {"data_sets": list(map(str, data_sets)), "distractors": list(map(str, distractors))}
    record, table = writing.write_searches(output, searches, settings | folders)
    unusable = [(name, pair) for name, ranks in searches.ranks.items() for pair in ranks if not ranks[pair]]
    for name, pair in unusable:
        say(f"facesketch: {pair} of {name}: unreadable, or no face was found; it counts as a miss")
    _show(record if as_json else None, [table])
    say(f"The report is {output / writing.PAGE}")
    if unusable:
        raise typer.Exit(1)


def _show(record: object, tables: list[Table]) -> None:
    if record:
        print(json.dumps(record))
    else:
        print_tables(tables)


def print_tables(tables: list[Table]) -> None:
    for index, table in enumerate(tables):
        print("\n" * bool(index) + printable(table.title))
        print_table([table.header, *table.rows])
