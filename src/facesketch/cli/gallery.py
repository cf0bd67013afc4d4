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
from facesketch.cli.common import Json, print_name, print_table, printable, say
from facesketch.errors import ImageError, NoFaceError, OutputError, SettingError
lazy from facesketch.gallery import identity
lazy from facesketch.gallery.candidates import Candidates
lazy from facesketch.gallery.faces import Sketch
lazy from facesketch.gallery.gallery import Outcome
lazy from facesketch.gallery.indexing import NO_MEMORY, read_given
lazy from facesketch.gallery.report import RECORD, case_report
lazy from facesketch.gallery.sheet import ContactSheet, may_replace
lazy from facesketch.imaging import images
lazy from facesketch.runtime.files import write_atomically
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
    _summarise_indexing(
        facesketch.Gallery(file).add(photos, cluster, functools.partial(_show_outcome, as_json))
    )


@app.command()
def reindex(file: File, as_json: Json = False, cluster: Cluster = None) -> None:
    """Read again the photos that have changed, or that another model or an earlier version indexed."""
    _summarise_indexing(facesketch.Gallery(file).reindex(cluster, functools.partial(_show_outcome, as_json)))


@app.command()
def relocate(
    file: File,
    folders: Annotated[list[str], typer.Argument(help="Where the photos are now.")],
    as_json: Json = False,
) -> None:
    """Find photos that were moved or renamed, by their content. Nothing is indexed again."""
    outcomes = facesketch.Gallery(file).relocate(folders)
    for outcome in outcomes:
        _show_outcome(as_json, outcome)
    _summarise(outcomes, "moved")


def _show_outcome(as_json: bool, outcome: Outcome) -> None:
    if outcome.error:
        say(f"facesketch: {outcome.photo}: {outcome.error}")
    if as_json:
        print_result(json.dumps({key: value for key, value in vars(outcome).items() if value}))


def _summarise_indexing(outcomes: Sequence[Outcome]) -> None:
    if any(outcome.status in ("added", "replaced") for outcome in outcomes) and (note := identity.lack()):
        say(f"facesketch: {note}")
    _summarise(outcomes, "added", "replaced", "unchanged")


def _summarise(outcomes: Sequence[Outcome], *statuses: str) -> None:
    counts: Counter[str] = Counter(outcome.status for outcome in outcomes)
    say(", ".join(f"{counts[status]} {status}" for status in (*statuses, "failed")))
    if counts["failed"]:
        raise typer.Exit(1)


@app.command()
def remove(file: File, photos: Photos) -> None:
    """Erase photos from the gallery. The photos' own files stay."""
    gallery = facesketch.Gallery(file)
    copies, removed = gallery.copies(photos), gallery.remove(photos)
    for photo in removed:
        print_name(photo)
    say(f"{len(removed)} removed")
    for photo in copies:
        say(f"facesketch: the gallery still holds {photo}, a copy of a removed photo")


@app.command("list")
def list_photos(file: File, as_json: Json = False) -> None:
    """Show the gallery's photos, one a line."""
    for entry in facesketch.Gallery(file).entries():
        print_name(json.dumps(entry._asdict()) if as_json else entry.photo)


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
    together: Annotated[
        bool, typer.Option("--together", help="The sketches show one person: search once with them all.")
    ] = False,
    by_folder: Annotated[
        bool, typer.Option("--by-folder", help="The photos of one folder are one person, and one candidate.")
    ] = False,
    eyes: Annotated[
        list[str] | None,
        typer.Option(
            metavar=_EYES, help="The eyes' centres in pixels, where no face is found. Once a sketch."
        ),
    ] = None,
    insist: Annotated[
        bool, typer.Option("--insist", help="Take the given eyes, even where no face is seen around them.")
    ] = False,
    sheet: Annotated[Path | None, typer.Option(help="Also write a contact sheet to this picture.")] = None,
    report: Annotated[Path | None, typer.Option(help="Also write a page for the case file, in HTML.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let the sheet or the report replace a file.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Rank the gallery's photos by likeness to each sketch. They are candidates, not identifications."""
    gallery = facesketch.Gallery(file)
    paths = [path for given in sketches for path in images.find_pictures(given) or [given]]
    if eyes and len(eyes) != len(paths):
        raise SettingError(
            "give --eyes once for each sketch, in their order; --eyes auto finds that one's face"
        )
    pointed = [None if each == "auto" else each for each in eyes or ["auto"] * len(paths)]
    if insist and not any(pointed):
        raise SettingError("--insist belongs to --eyes")
    given = list(zip(paths, pointed, strict=True))
    groups = [given] if together else [[each] for each in given]
    _check_outputs([file, *paths], sheet, report)
    contacts = ContactSheet(sheet, len(groups), top, overwrite) if sheet else None
    replace = report is not None and may_replace(report, RECORD, "case report", overwrite)
    searches, failed = [], False
    notes: set[str] = set()
    for group in groups:
        name = " + ".join(str(path) for path, _ in group)
        try:
            read = [Sketch(_read(path), points, insist, str(path)) for path, points in group]
            found = gallery.search(read, top, by_folder=by_folder)
        except (ImageError, NoFaceError, MemoryError) as error:
            failed = True
            _show_failure(name, error, all(points for _, points in group), as_json)
            continue
        _show_matches(name, found, as_json)
        for note in set(found.notes) - notes:
            say(f"facesketch: {note}")
            notes.add(note)
        if contacts:
            contacts.add(found)
        if report:
            searches.append(found)
    if contacts:
        contacts.save()
    if report and searches:
        write_atomically(report, case_report(searches).encode(), replace)
    if failed:
        raise typer.Exit(1)


def _check_outputs(inputs: Sequence[Path], sheet: Path | None, report: Path | None) -> None:
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"a report is a web page, so {report} must end in .html")
    for output in sheet, report:
        if output and output.resolve() in {path.resolve() for path in inputs}:
            raise OutputError(f"cannot write {output}: it is one of the inputs")


def _read(path: Path) -> bytes:
    return sys.stdin.buffer.read() if path == _STDIN else read_given(path)


def _show_failure(name: str, error: Exception, pointed_out: bool, as_json: bool) -> None:
    cause = NO_MEMORY if isinstance(error, MemoryError) else str(error)
    hint = "; --insist takes them all the same" if pointed_out else f"; point it out with --eyes {_EYES}"
    say(f"facesketch: {name}: {cause}{hint if isinstance(error, NoFaceError) else ''}")
    if as_json:
        print(json.dumps({"sketch": name, "matches": [], "error": cause}), flush=True)


def _show_matches(name: str, found: Candidates, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"sketch": name} | found.as_json()), flush=True)
        return
    print(f"Candidates for {printable(name)} (not identifications):")
    rows = [
        (rank, f"{match.score:.3f}", match.chance_text, match.face, match.photo)
        for rank, match in enumerate(found, 1)
    ]
    print_table([("rank", "score", "chance", "face", "photo"), *rows])
    print(found.verdict, flush=True)
