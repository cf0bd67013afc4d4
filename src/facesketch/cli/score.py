"""`facesketch score`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from facesketch.cli.common import Json, print_table, say
from facesketch.cli.evaluate import Learned, Resize
lazy from facesketch.evaluation.scoring import Scores, score_files
lazy from facesketch.evaluation.tables import figure


def score(
    sketches: Annotated[Path, typer.Argument(help="A sketch, or a folder of sketches.")],
    artist: Annotated[Path, typer.Argument(help="The artist's sketch, or a folder with the same names.")],
    resize: Resize = False,
    learned: Learned = True,
    as_json: Json = False,
) -> None:
    """Score sketches against the artist's: SSIM in both forms, FSIM, Scoot, LPIPS and dino."""
    scores = score_files(sketches, artist, learned, resize)
    for path in scores.unpaired:
        say(f"left out {path}: it has no partner")
    for path, reason in scores.failed.items():
        say(f"facesketch: {path}: {reason}")
    if scores.files:
        for reason in dict.fromkeys(scores.missing.values() if learned else ()):
            say(f"no {' or '.join(name for name, why in scores.missing.items() if why == reason)}: {reason}")
        (_print_json if as_json else _print_table)(scores)
    if scores.failed:
        raise typer.Exit(1)


def _print_json(scores: Scores) -> None:
    files = [{"sketch": str(a), "artist": str(b), **values} for (a, b), values in scores.files.items()]
    failed = {str(path): reason for path, reason in scores.failed.items()}
    record = {"count": len(files), "mean": scores.mean, "files": files, "failed": failed}
    print(json.dumps(record | {"missing": scores.missing}))


def _print_table(scores: Scores) -> None:
    rows = [(str(drawn), values) for (drawn, _), values in scores.files.items()]
    rows.append((f"mean of {len(rows)}", scores.mean))
    cells = [(label, *(figure(values.get(name), ".4f") for name in scores.mean)) for label, values in rows]
    print_table([("sketch", *scores.mean), *cells])
