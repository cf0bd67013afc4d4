"""`facesketch draw`."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facesketch.cli.common import Device, Json, Seed, Sets, parse_sets, say
from facesketch.errors import SettingError
from facesketch.options import DrawOptions

if TYPE_CHECKING:
    from collections.abc import Iterable

    from facesketch.batch import Outcome

_HELP = {field.name: field.help for field in DrawOptions.describe()}
_DEFAULT = DrawOptions()


def draw(
    inputs: Annotated[list[Path], typer.Argument(help="Photos, folders of photos, or - for stdin.")],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="A file, a folder, or - for stdout. Default: NAME.sketch.png."),
    ] = None,
    style: Annotated[str, typer.Option(metavar="NAME|FILE", help="See `facesketch style list`.")] = "pencil",
    method: Annotated[
        str | None, typer.Option(help="See `facesketch methods`. Default: the style's.")
    ] = None,
    sets: Sets = None,
    aligned: Annotated[bool, typer.Option("--aligned", help=_HELP["aligned"])] = False,
    frame: Annotated[str, typer.Option(metavar="portrait|photo", help=_HELP["frame"])] = _DEFAULT.frame,
    size: Annotated[int | None, typer.Option(metavar="HEIGHT", min=1, help="The output's height.")] = None,
    face: Annotated[str, typer.Option(metavar="largest|all|N", help=_HELP["face"])] = _DEFAULT.face,
    detail: Annotated[float, typer.Option(metavar="0..2", help=_HELP["detail"])] = _DEFAULT.detail,
    darkness: Annotated[float, typer.Option(metavar="0.25..3", help=_HELP["darkness"])] = _DEFAULT.darkness,
    background: Annotated[
        str, typer.Option(metavar="blank|drawn", help=_HELP["background"])
    ] = _DEFAULT.background,
    transparent: Annotated[bool, typer.Option("--transparent", help=_HELP["transparent"])] = False,
    as_json: Json = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
    device: Device = "cpu",
    seed: Seed = 0,
) -> None:
    """Draw photos as pencil sketches."""
    options = DrawOptions.parse(
        {"aligned": aligned, "frame": frame, "size": size or 0, "face": face, "detail": detail}
        | {"darkness": darkness, "background": background, "transparent": transparent}
    )
    from facesketch import batch, images
    from facesketch.sketcher import Sketcher

    if output is None and batch.STREAM in inputs:
        output = "-"
    if (output == "-" or batch.STREAM in inputs) and (len(inputs) > 1 or inputs[0].is_dir()):
        raise SettingError("stdin and stdout carry one photo at a time")
    if output == "-" and as_json:
        raise SettingError("--json and the sketch cannot both go to stdout; name a file with -o")
    tasks = batch.plan(inputs, Path(output) if output else None, (output or "").endswith(("/", "\\")))
    if tasks[0].output != batch.STREAM and not tasks[0].refusal:
        images.output_format(tasks[0].output, transparent)
    sketcher = Sketcher(style, method, parse_sets(sets), device, seed)
    if not _show(batch.draw_files(sketcher, tasks, options, overwrite), len(tasks), options, as_json):
        raise typer.Exit(1)


def _show(outcomes: "Iterable[Outcome]", count: int, options: DrawOptions, as_json: bool) -> bool:
    """Report each outcome as it comes. True if none failed."""
    from facesketch import batch, progress

    start, failed, skipped = time.perf_counter(), 0, 0
    with progress.bar("Drawing", count if count > 1 else None) as update:
        for outcome in outcomes:
            task = outcome.task
            if outcome.error:
                say(f"facesketch: {task.input}: {outcome.error}")
            elif outcome.faces > 1 and options.face == "largest":
                say(f"{task.input}: drew the largest of {outcome.faces} faces; see --face")
            elif outcome.skipped and count == 1:
                say(f"{task.output} is up to date")
            if as_json:
                result = {"error": outcome.error} if outcome.error else {"output": str(task.output)}
                extra = {"skipped": True} if outcome.skipped else {}
                line = {"input": str(task.input), **result, "seconds": round(outcome.seconds, 3), **extra}
                progress.print_result(json.dumps(line))
            elif not outcome.error and task.output != batch.STREAM:
                progress.print_result(str(task.output))
            failed += outcome.error is not None
            skipped += outcome.skipped
            update(advance=1)
    if count > 1:
        seconds = time.perf_counter() - start
        say(f"{count - failed - skipped} drawn, {skipped} up to date, {failed} failed, in {seconds:.1f} s")
    return not failed
