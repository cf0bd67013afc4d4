"""`facesketch score`."""

import json
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from facesketch.cli.common import Json, print_table, say
from facesketch.errors import ImageError
lazy from facesketch.imaging import images, metrics
lazy from facesketch.runtime import progress
lazy from facesketch.style.pairing import Pairing, pair_folders


def score(
    sketches: Annotated[Path, typer.Argument(help="A sketch, or a folder of sketches.")],
    artist: Annotated[Path, typer.Argument(help="The artist's sketch, or a folder with the same names.")],
    as_json: Json = False,
) -> None:
    """Score sketches against the artist's: SSIM in both forms, FSIM and Scoot."""

    folders = sketches.is_dir() or artist.is_dir()
    pairing = pair_folders(sketches, artist) if folders else Pairing([(sketches, artist)], [])
    for path in pairing.unpaired:
        say(f"left out {path}: it has no partner")
    if not pairing.pairs:
        raise ImageError(f"no file names match between {sketches} and {artist}")
    scored, failed = {}, {}
    for drawn, reference in progress.track(pairing.pairs, "Scoring"):
        culprit = reference
        try:
            wanted, culprit = images.read_grey(reference), drawn
            scored[drawn, reference] = metrics.scores(images.read_grey(drawn), wanted)
        except ImageError as error:
            failed[str(culprit)] = str(error)
            say(f"facesketch: {culprit}: {error}")
    if not scored:
        raise typer.Exit(1)
    mean = {name: fmean(values[name] for values in scored.values()) for name in metrics.NAMES}
    if as_json:
        files = [{"sketch": str(a), "artist": str(b), **values} for (a, b), values in scored.items()]
        print(json.dumps({"count": len(files), "mean": mean, "files": files, "failed": failed}))
    else:
        rows = [*((drawn, values) for (drawn, _), values in scored.items()), (f"mean of {len(scored)}", mean)]
        print_table(
            [("sketch", *metrics.NAMES), *((k, *(f"{v:.4f}" for v in row.values())) for k, row in rows)]
        )
    if failed:
        raise typer.Exit(1)
