"""`facesketch style`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from facesketch.cli.common import Device, Json, Seed, print_table, say
from facesketch.errors import OutputError, SettingError
from facesketch.style import manifest
lazy from facesketch.imaging import images
lazy from facesketch.imaging.images import PICTURE_SUFFIXES
lazy from facesketch.style.style import Style
lazy from facesketch.training import loop
lazy from facesketch.training import train as training

app = typer.Typer(help="Build, train and list styles.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def build(
    photos: Annotated[Path, typer.Argument(help="A folder of photos.")],
    sketches: Annotated[Path, typer.Argument(help="A folder of one artist's sketches of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The style file to write.")],
    aligned: Annotated[
        bool, typer.Option("--aligned", help="All are on the 200×250 canvas already.")
    ] = False,
    licence: Annotated[str, typer.Option(help="The terms to record in the file.")] = manifest.OWN_LICENCE,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing file.")] = False,
) -> None:
    """Pair two folders by file name, align the pairs and store them as a style."""

    if output.is_dir() or output.suffix.lower() in PICTURE_SUFFIXES:
        raise SettingError(f"{output} names a folder or a picture; name a style file, such as mine.style")
    if output.exists() and not overwrite:
        raise OutputError(f"{output} exists; --overwrite replaces it, and any training in it")
    style = Style.from_folders(photos, sketches, aligned)
    for path, reason in style.skipped.items():
        say(f"left out {path}: {reason}")
    dataclasses.replace(style, name=output.stem, licence=licence).save(output)
    say(f"{len(style.pairs)} pairs, {len(style.skipped)} left out")
    print(output)


@app.command()
def train(
    file: Annotated[Path, typer.Argument(help="A style file, which is replaced when training ends.")],
    minutes: Annotated[float, typer.Option(help="The time budget.")] = 10,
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

    options = training.TrainingOptions.parse(
        {"method": method, "minutes": minutes, "from_scratch": from_scratch, "seed": seed}
    )
    if str(file) in manifest.BUILTIN and not file.is_file():
        raise SettingError(f"{file} is built in; make a style of your own with `facesketch style build`")
    style = Style.load(file)
    preview = preview or file.with_name(f"{file.name}.preview.png")
    if preview.exists() and images.read_record(preview) != loop.PREVIEW_RECORD:
        raise OutputError(f"{preview} exists and is not a preview sheet; name another with --preview")
    say(f"Preview sheets go to {preview}")
    trained = training.train(style, options, device, preview)
    trained.save(file)
    training.checkpoint_of(style, options).unlink(missing_ok=True)
    say(f"Licence: {trained.licence}")
    print(file)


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
