"""`facesketch draw`."""

import json
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any
lazy from collections.abc import Callable, Iterable

import typer

from facesketch.cli.cluster_option import Cluster
from facesketch.cli.common import Device, Json, Seed, Sets, print_name, say
from facesketch.errors import SettingError
from facesketch.options import DrawOptions
from facesketch.runtime.settings import parse_sets
from facesketch.style.builtin import DEFAULT
lazy from facesketch.batch import outputs
lazy from facesketch.batch.batch import Batch
lazy from facesketch.batch.drawing import Outcome
lazy from facesketch.runtime import progress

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
    format: Annotated[
        str | None,
        typer.Option(metavar="png|jpg|webp|gif|svg|pdf", help="For a folder or stdout. Default: png."),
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
    mask: Annotated[
        Path | None, typer.Option(metavar="FILE", help="White where the subject is; replaces the found mask.")
    ] = None,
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
    options: dict[str, Any] = {"aligned": aligned, "frame": frame, "face": face, "background": background}
    options |= {"detail": detail, "darkness": darkness, "transparent": transparent, "cutout": cutout}
    options |= {"size": size or 0, "paper": paper, "dpi": dpi or 0, "timelapse": timelapse}
    options |= {"colour": colour, "paper_colour": paper_colour}
    with progress.bar("Finding photos", None):
        batch = Batch(
            inputs,
            output,
            style=style,
            method=method,
            settings=parse_sets(sets),
            device=device,
            seed=seed,
            format=format,
            mask=mask,
            overwrite=overwrite,
            cluster=cluster,
            **options,
        )
    if batch.tasks[0].output == outputs.STREAM:
        if as_json:
            raise SettingError("--json and the sketch cannot both go to stdout; name a file with -o")
        if sys.stdout.isatty():
            raise SettingError("stdout is a terminal; redirect it, or name a file with -o")
    count = len(batch.tasks)
    with progress.bar("Drawing", count) as update:
        hear = (lambda fraction, drawing: update(completed=fraction)) if count == 1 else None
        with closing(batch.outcomes(hear)) as outcomes:
            failed = _follow(outcomes, count, update, face, as_json)
    if failed:
        raise typer.Exit(1)


def _follow(
    outcomes: Iterable[Outcome],
    count: int,
    update: Callable[..., None],
    face: str,
    as_json: bool,
) -> int:
    """Report each outcome as it comes, and then all together. Returns how many failed."""
    start = time.perf_counter()
    tally = Counter({"drawn": 0, "up to date": 0, "failed": 0})
    try:
        for outcome in outcomes:
            tally["failed" if outcome.error else "up to date" if outcome.skipped else "drawn"] += 1
            _print_outcome(outcome, as_json)
            if outcome.faces > 1 and face == "largest":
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
        print_name(task.output)
