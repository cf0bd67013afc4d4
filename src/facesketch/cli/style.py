"""`facesketch style`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from facesketch.cli.common import Device, Json, Seed, print_name, print_table, say
from facesketch.errors import FacesketchError, OutputError, SettingError
from facesketch.style import manifest
lazy from facesketch.imaging.images import PICTURE_SUFFIXES
lazy from facesketch.style.style import Style
lazy from facesketch.training.api import train_style
lazy from facesketch.training.options import TrainingOptions
lazy from facesketch.training.preview import preview_path, style_preview, write_preview

app = typer.Typer(help="Build, train and list styles.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def build(
    output: Annotated[Path, typer.Option("--output", "-o", help="The style file to write.")],
    photos: Annotated[Path | None, typer.Argument(help="A folder of photos.")] = None,
    sketches: Annotated[
        Path | None, typer.Argument(help="A folder of one artist's sketches of them.")
    ] = None,
    drawings: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Instead: one artist's portraits, with no photos.")
    ] = None,
    aligned: Annotated[
        bool, typer.Option("--aligned", help="All are on the 200×250 canvas already.")
    ] = False,
    licence: Annotated[str, typer.Option(help="The terms to record in the file.")] = manifest.OWN_LICENCE,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing file.")] = False,
    preview: Annotated[
        Path | None, typer.Option(help="The sheet that shows what was learned. Default: FILE.preview.png.")
    ] = None,
) -> None:
    """Make a style that draws at once, from pairs of photos and sketches or from drawings alone."""
    if output.is_dir() or output.suffix.lower() in PICTURE_SUFFIXES:
        raise SettingError(f"{output} names a folder or a picture; name a style file, such as mine.style")
    if output.exists() and not overwrite:
        raise OutputError(f"{output} exists; --overwrite replaces it, and any training in it")
    preview = preview_path(output, preview)
    if photos and sketches and not drawings:
        style = Style.from_folders(photos, sketches, aligned)
    elif drawings and not (photos or aligned):
        style = Style.from_drawings(drawings)
    else:
        raise SettingError(
            "give either PHOTOS and SKETCHES, which may be --aligned, or --drawings FOLDER alone"
        )
    for path, reason in style.skipped.items():
        say(f"left out {path}: {reason}")
    dataclasses.replace(style, name=output.stem, licence=licence).save(output, overwrite)
    say(f"{len(style.sketches)} {'drawings' if drawings else 'pairs'}, {len(style.skipped)} left out")
    print_name(output)
    try:
        write_preview(preview, style_preview(style))
        say(f"The preview is {preview}")
    except FacesketchError as error:  # the style itself is whole
        say(f"no preview was made: {error}")


@app.command()
def train(
    file: Annotated[Path, typer.Argument(help="A style file, which is replaced when training ends.")],
    minutes: Annotated[float | None, typer.Option(help="The time budget. Default: 10.")] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="A budget in steps instead: one seed then gives one result.")
    ] = None,
    method: Annotated[str, typer.Option(metavar="network|fcn|cyclegan", help="What to train.")] = "network",
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Use nothing of the research-only built-in weights.")
    ] = False,
    preview: Annotated[
        Path | None, typer.Option(help="The sheet of validation drawings. Default: FILE.preview.png.")
    ] = None,
    device: Device = "cpu",
    seed: Seed = 0,
) -> None:
    """Train a style's network. After an interruption, the same command resumes."""

    if steps is not None and minutes is not None:
        raise SettingError("--steps and --minutes are two budgets; give one")
    given = {"method": method, "minutes": minutes, "steps": steps, "from_scratch": from_scratch, "seed": seed}
    options = TrainingOptions.parse({name: value for name, value in given.items() if value is not None})
    result = train_style(file, **vars(options), device=device, preview=preview)
    say(result.verdict)
    say(f"Licence: {result.style.licence}")
    print_name(result.path or file)


@app.command("list")
def list_styles(
    files: Annotated[list[Path] | None, typer.Argument(help="Style files to show instead.")] = None,
    as_json: Json = False,
) -> None:
    """Show the built-in styles, or some style files."""
    rows = [manifest.summary(style) for style in files or manifest.BUILTIN]
    if as_json:
        print("\n".join(map(json.dumps, rows)))
        return
    print_table([list(rows[0]), *(list(row.values()) for row in rows)])
    if not files:
        print(
            "\nStyles that were learned from research-only data sets say so in their licence. The others,\n"
            "and those that `facesketch style build` makes of your own drawings, have no such limit."
        )
