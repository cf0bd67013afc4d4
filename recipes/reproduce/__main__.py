import dataclasses
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from facesketch.cli.cluster_option import Cluster
from facesketch.cli.common import Device, say
from facesketch.errors import FacesketchError, SettingError
from facesketch.evaluation.report import writing
from facesketch.evaluation.report.folder import PAGE, SCORE_FILES, reserved
from recipes.reproduce import ablations, comparisons, readings, spline
from recipes.reproduce.context import QUICK, SEED, Context, Scale

_SHENG = {
    "table-1": ablations.table_1,
    "table-2": comparisons.table_2,
    "figure-1": comparisons.figure_1,
    **{f"figure-{n}": getattr(ablations, f"figure_{n}") for n in (2, 4, 6, 8, 9, 10)},
    **{f"figure-{n}": getattr(comparisons, f"figure_{n}") for n in range(11, 18)},
    "readings": readings.readings,
}
PARTS = {f"sheng-{name}": make for name, make in _SHENG.items()} | {
    f"yang-figure-{n}": getattr(spline, f"figure_{n}") for n in (1, 3, 4, 5)
}


def main(
    data: Annotated[Path, typer.Option(envvar="FACESKETCH_DATA", help="The folder of data sets.")],
    parts: Annotated[list[str] | None, typer.Argument(help=f"Default: all of {', '.join(PARTS)}.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Only show that everything runs.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: under out/.")] = None,
    device: Device = "cpu",
    cluster: Cluster = None,
) -> None:
    """Redraw the papers' tables and figures. The page is rewritten after each, and drawings are kept."""
    if unknown := set(parts or ()) - PARTS.keys():
        raise SettingError(f"unknown part {min(unknown)!r}; the parts are: {', '.join(PARTS)}")
    output = output or Path("out/reproduce-quick" if quick else "out/reproduce")
    with reserved(output, SCORE_FILES):
        _reproduce(Context(data, output, QUICK if quick else Scale(), device, cluster), parts or list(PARTS))
    print(output / PAGE)


def _reproduce(context: Context, parts: list[str]) -> None:
    quick = context.scale is QUICK
    title = "A quick run, whose figures mean nothing" if quick else "The papers' tables and figures"
    settings = {
        "scale": dataclasses.asdict(context.scale),
        "seed": SEED,
        "device": context.device,
        "cluster": context.cluster,
    }
    sections = {}
    for name in parts:
        start = time.monotonic()
        sections[name.replace("-", " ").title()] = PARTS[name](context)
        results = {key: writing.described(result) for key, result in context.results.items()}
        record = writing.circumstances(settings) | {"results": results}
        writing.write_report(
            context.output, title, sections, record, writing.spreadsheets(list(context.results.values()))
        )
        say(f"{name}: {time.monotonic() - start:.0f} s")


try:
    typer.run(main)
except FacesketchError as error:
    sys.exit(f"reproduce: {error}")
