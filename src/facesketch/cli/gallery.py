"""`facesketch gallery`."""

import dataclasses
import functools
import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import facesketch
from facesketch.cli.cluster_option import Cluster
from facesketch.cli.common import Json, print_table, printable, say
from facesketch.errors import ImageError, NoFaceError, OutputError, SettingError
lazy from facesketch.gallery.gallery import Match, Outcome
lazy from facesketch.gallery.indexing import read_given
lazy from facesketch.gallery.sheet import ContactSheet
lazy from facesketch.imaging import images
lazy from facesketch.runtime.progress import print_result

app = typer.Typer(
    help="Index photos, and find candidates for a sketch among them.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

File = Annotated[Path, typer.Argument(metavar="GALLERY", help="The gallery's file.")]
Photos = Annotated[list[str], typer.Argument(help="Photos, or folders of photos.")]
_EYES = "X1,Y1,X2,Y2"
_STDIN = Path("-")


@app.command()
def add(file: File, photos: Photos, as_json: Json = False, cluster: Cluster = None) -> None:
    """Index the faces in new and changed photos. The gallery is made if it is missing."""
    _summarise(facesketch.Gallery(file).add(photos, cluster, functools.partial(_show_outcome, as_json)))


@app.command()
def reindex(file: File, as_json: Json = False, cluster: Cluster = None) -> None:
    """Read again the photos that have changed, or that another model indexed."""
    _summarise(facesketch.Gallery(file).reindex(cluster, functools.partial(_show_outcome, as_json)))


def _show_outcome(as_json: bool, outcome: Outcome) -> None:

    if outcome.error:
        say(f"facesketch: {outcome.photo}: {outcome.error}")
    if as_json:
        print_result(json.dumps({key: value for key, value in vars(outcome).items() if value}))


def _summarise(outcomes: Sequence[Outcome]) -> None:
    counts: Counter[str] = Counter(outcome.status for outcome in outcomes)
    say(", ".join(f"{counts[status]} {status}" for status in ("added", "replaced", "unchanged", "failed")))
    if counts["failed"]:
        raise typer.Exit(1)


@app.command()
def remove(file: File, photos: Photos) -> None:
    """Erase photos from the gallery. The photos' own files stay."""
    removed = facesketch.Gallery(file).remove(photos)
    print("\n".join(removed))
    say(f"{len(removed)} removed")


@app.command("list")
def list_photos(file: File, as_json: Json = False) -> None:
    """Show the gallery's photos, one a line."""
    for entry in facesketch.Gallery(file).entries():
        print(json.dumps(entry._asdict()) if as_json else entry.photo)


@app.command()
def info(file: File, as_json: Json = False) -> None:
    """Show the gallery's size, format and model."""
    facts = dataclasses.asdict(facesketch.Gallery(file).info())
    if as_json:
        print(json.dumps(facts))
    else:
        print_table(list(facts.items()))


@app.command()
def search(
    file: File,
    sketches: Annotated[list[Path], typer.Argument(help="Sketches, folders of them, or - for stdin.")],
    top: Annotated[int, typer.Option(help="How many candidates to show.")] = 10,
    eyes: Annotated[
        str | None, typer.Option(metavar=_EYES, help="The eyes' centres in pixels, where no face is found.")
    ] = None,
    sheet: Annotated[Path | None, typer.Option(help="Also write a contact sheet to this picture.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Let the sheet replace a file.")] = False,
    as_json: Json = False,
) -> None:
    """Rank the gallery's photos by likeness to each sketch. They are candidates, not identifications."""

    gallery = facesketch.Gallery(file)
    paths = [path for given in sketches for path in images.find_pictures(given) or [given]]
    if eyes is not None and len(paths) > 1:
        raise SettingError("--eyes belongs to one sketch, but several were given")
    if sheet and sheet.resolve() in {path.resolve() for path in (file, *paths)}:
        raise OutputError(f"cannot write {sheet}: it is one of the inputs")
    contacts = ContactSheet(sheet, len(paths), top, overwrite) if sheet else None
    failed = False
    for path in paths:
        try:
            content = sys.stdin.buffer.read() if path == _STDIN else read_given(path)
            matches = gallery.search(content, top, eyes)
        except (ImageError, NoFaceError) as error:
            failed = True
            hint = (
                f"; point it out with --eyes {_EYES}" if isinstance(error, NoFaceError) and not eyes else ""
            )
            say(f"facesketch: {path}: {error}{hint}")
            if as_json:
                print(json.dumps({"sketch": str(path), "matches": [], "error": str(error)}), flush=True)
            continue
        _show_matches(path, matches, as_json)
        if contacts:
            contacts.add(str(path), content, matches)
    if contacts:
        contacts.save()
    if failed:
        raise typer.Exit(1)


def _show_matches(sketch: Path, matches: Sequence[Match], as_json: bool) -> None:
    if as_json:
        found = [
            {"photo": match.photo, "score": round(match.score, 5), "face": match.face} for match in matches
        ]
        print(json.dumps({"sketch": str(sketch), "matches": found}), flush=True)
        return
    print(f"Candidates for {printable(sketch)} (not identifications):")
    rows = [(rank, f"{match.score:.3f}", match.face, match.photo) for rank, match in enumerate(matches, 1)]
    print_table([("rank", "score", "face", "photo"), *rows])
    if not matches:
        say("the gallery holds no photos")
