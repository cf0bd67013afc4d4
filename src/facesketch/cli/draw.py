"""`facesketch draw`."""

import functools
import json
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated
lazy from collections.abc import Callable, Iterable

import typer

from facesketch.cli.cluster_option import Cluster
from facesketch.cli.common import Device, Json, Seed, Sets, printable, say
from facesketch.errors import SettingError
from facesketch.options import DrawOptions
from facesketch.runtime.settings import parse_sets
from facesketch.style.builtin import DEFAULT
from facesketch.style.manifest import BUILTIN
lazy from facesketch.batch import drawing as batch
lazy from facesketch.batch import outputs
lazy from facesketch.batch.drawing import Outcome
lazy from facesketch.imaging import images
lazy from facesketch.runtime import progress
lazy from facesketch.sketcher import Sketcher

_HELP = {field.name: field.help for field in DrawOptions.describe()}
_DEFAULT = DrawOptions()


def draw(
    inputs: Annotated[
        list[Path], typer.Argument(readable=False, help="Photos, folders of photos, or - for stdin.")
    ],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="A file, a folder, or - for stdout. Default: NAME.sketch.png."),
    ] = None,
    style: Annotated[str, typer.Option(metavar="NAME|FILE", help="See `facesketch style list`.")] = DEFAULT,
    method: Annotated[
        str | None, typer.Option(help="See `facesketch methods`. Default: the style's.")
    ] = None,
    sets: Sets = None,
    aligned: Annotated[bool, typer.Option("--aligned", help=_HELP["aligned"])] = False,
    frame: Annotated[
        str, typer.Option(metavar="portrait|photo|square|round", help=_HELP["frame"])
    ] = _DEFAULT.frame,
    size: Annotated[int | None, typer.Option(metavar="HEIGHT", min=1, help="The output's height.")] = None,
    face: Annotated[str, typer.Option(metavar="largest|all|none|N,N", help=_HELP["face"])] = _DEFAULT.face,
    detail: Annotated[float, typer.Option(metavar="0..2", help=_HELP["detail"])] = _DEFAULT.detail,
    darkness: Annotated[float, typer.Option(metavar="0.25..3", help=_HELP["darkness"])] = _DEFAULT.darkness,
    background: Annotated[
        str, typer.Option(metavar="blank|drawn", help=_HELP["background"])
    ] = _DEFAULT.background,
    transparent: Annotated[bool, typer.Option("--transparent", help=_HELP["transparent"])] = False,
    cutout: Annotated[bool, typer.Option("--cutout", help=_HELP["cutout"])] = False,
    paper: Annotated[str, typer.Option(metavar="NAME|SIZE", help=_HELP["paper"], show_default=False)] = "",
    dpi: Annotated[int | None, typer.Option(min=1, help="The resolution. Default: 300 on a paper.")] = None,
    colour: Annotated[
        str, typer.Option("--colour", "--color", metavar="none|photo|COLOUR", help=_HELP["colour"])
    ] = _DEFAULT.colour,
    paper_colour: Annotated[
        str, typer.Option("--paper-colour", "--paper-color", metavar="COLOUR", help=_HELP["paper_colour"])
    ] = _DEFAULT.paper_colour,
    timelapse: Annotated[
        float, typer.Option(metavar="SECONDS", help=_HELP["timelapse"], show_default=False)
    ] = 0,
    as_json: Json = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
    device: Device = "cpu",
    seed: Seed = 0,
    cluster: Cluster = None,
) -> None:
    """Draw photos as pencil sketches."""
    options = DrawOptions.parse(
        {"aligned": aligned, "frame": frame, "size": size or 0, "face": face, "detail": detail}
        | {"darkness": darkness, "background": background, "transparent": transparent, "cutout": cutout}
        | {"paper": paper, "dpi": dpi or 0, "colour": colour, "paper_colour": paper_colour}
        | {"timelapse": timelapse}
    )
    settings = parse_sets(sets)

    with progress.bar("Finding photos", None):
        tasks = outputs.plan(inputs, Path(output) if output else None, (output or "").endswith(("/", "\\")))
    first = tasks[0]
    if first.output == outputs.STREAM:
        if as_json:
            raise SettingError("--json and the sketch cannot both go to stdout; name a file with -o")
        if sys.stdout.isatty():
            raise SettingError("stdout is a terminal; redirect it, or name a file with -o")
    elif not first.refusal:
        images.output_format(first.output, transparent)
    if cluster and outputs.STREAM in (first.input, first.output):
        raise SettingError("a cluster's workers cannot use stdin or stdout")

    # Made here for a cluster too, so that a wrong call is refused before any worker starts.
    sketcher = Sketcher(style, method, settings, "cpu" if cluster else device, seed)
    with progress.bar("Drawing", len(tasks)) as update:
        if cluster:
            source = style if style in BUILTIN else Path(style).absolute()
            make_sketcher = functools.partial(Sketcher, source, method, settings, device, seed)
            outcomes = batch.draw_on_cluster(make_sketcher, tasks, options, overwrite, cluster)
        else:
            hear = (lambda fraction, drawing: update(completed=fraction)) if len(tasks) == 1 else None
            outcomes = batch.draw_files(sketcher, tasks, options, overwrite, hear)
        with closing(outcomes):
            failed = _follow(outcomes, len(tasks), update, options, as_json)
    if failed:
        raise typer.Exit(1)


def _follow(
    outcomes: Iterable[Outcome],
    count: int,
    update: Callable[..., None],
    options: DrawOptions,
    as_json: bool,
) -> int:
    """Report each outcome as it comes, and then all together. Returns how many failed."""
    start = time.perf_counter()
    tally = Counter({"drawn": 0, "up to date": 0, "failed": 0})
    try:
        for outcome in outcomes:
            tally["failed" if outcome.error else "up to date" if outcome.skipped else "drawn"] += 1
            _print_outcome(outcome, as_json)
            if outcome.faces > 1 and options.face == "largest":
                say(f"{outcome.task.input}: drew the largest of {outcome.faces} faces; see --face")
            if outcome.skipped and count == 1:
                say(f"{outcome.task.output} is up to date")
            update(completed=tally.total())
    except KeyboardInterrupt:
        say(f"facesketch: interrupted after {tally.total()} of {count}; finished sketches are kept")
        raise
    if count > 1:
        counts = ", ".join(f"{number} {kind}" for kind, number in tally.items())
        say(f"{counts}, in {time.perf_counter() - start:.1f} s")
    return tally["failed"]


def _print_outcome(outcome: Outcome, as_json: bool) -> None:

    task = outcome.task
    if outcome.error:
        name = "stdin" if task.input == outputs.STREAM else task.input
        named = outcome.error.startswith(f"cannot read {name}")
        say(f"facesketch: {outcome.error}" if named else f"facesketch: {name}: {outcome.error}")
    if as_json:
        result = {"error": outcome.error} if outcome.error else {"output": str(task.output)}
        extra = {"skipped": True} if outcome.skipped else {}
        line = {"input": str(task.input), **result, "seconds": round(outcome.seconds, 3), **extra}
        progress.print_result(json.dumps(line))
    elif not outcome.error and task.output != outputs.STREAM:
        progress.print_result(printable(task.output) if sys.stdout.isatty() else str(task.output))
