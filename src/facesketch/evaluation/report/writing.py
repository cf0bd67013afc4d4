"""The files of a report."""

import dataclasses
import datetime
import json
import os
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

lazy import torch

from facesketch import __version__
from facesketch.evaluation.report import blocks
from facesketch.evaluation.report.folder import PAGE, write_files
from facesketch.evaluation.report.page import Block, render
from facesketch.evaluation.results import Result
from facesketch.evaluation.scoring import PAIR_SCORES
from facesketch.evaluation.statistics import Estimate
from facesketch.evaluation.tables import Table, to_csv, to_latex
lazy from facesketch.evaluation.search import Searches, summarise

FORMAT = 1
_LIBRARIES = ("numpy", "scipy", "torch", "opencv-python-headless", "pillow", "numba")


def circumstances(settings: Mapping[str, Any]) -> dict[str, Any]:
    """What a reader needs to repeat a run."""
    versions = {"facesketch": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # OpenCV, for one, comes under several names
            versions[name] = metadata.version(name)
    hardware: dict[str, object] = {
        "system": platform.platform(),
        "processor": platform.processor(),
        "cores": os.cpu_count(),
    }
    with suppress(OSError, IndexError):  # Linux says more
        described = Path("/proc/cpuinfo").read_text().split("model name")[1]
        hardware["processor"] = described.splitlines()[0].strip("\t: ")
        hardware["usable_cores"] = len(os.sched_getaffinity(0))
        hardware["memory_gb"] = round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9, 1)
    if settings.get("device", "cpu") != "cpu":
        hardware["gpu"] = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    date = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
    return {"format": FORMAT, "date": date, "settings": settings, "versions": versions, "hardware": hardware}


def write_report(
    folder: Path,
    title: str,
    sections: Mapping[str, Sequence[Block]],
    record: Mapping[str, Any],
    sheets: Mapping[str, str],
) -> None:
    """`record` is `circumstances` with the figures, which go under "results"."""
    about = [(key, value) for key, value in _flat(record) if not key.startswith("results")]
    tables = [block for section in sections.values() for block in section if isinstance(block, Table)]
    page = render(
        title, {**sections, "This run": [Table("Settings, versions and hardware", ("", ""), about)]}
    )
    files = {
        PAGE: page,
        "report.json": json.dumps(record, indent=1),
        "tables.tex": to_latex(tables),
        **sheets,
    }
    write_files(folder, {name: text.encode(errors="backslashreplace") for name, text in files.items()})


def _flat(tree: Mapping[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    """Nested values as rows, with the innermost level on one line."""
    for key, value in tree.items():
        if not isinstance(value, Mapping):
            yield path + key, ", ".join(value) if key == "data_sets" else str(value)
        elif any(isinstance(inner, Mapping) for inner in value.values()):
            yield from _flat(value, f"{path}{key}: ")
        else:
            yield path + key, ", ".join(f"{name} = {inner}" for name, inner in value.items())


def described(result: Result) -> dict[str, Any]:
    """A result for JSON."""
    methods = {
        row.label: {
            "count": len(row.scored),
            **{name: value._asdict() for name, value in row.means.items()},
            **{
                "seconds": row.seconds,
                "megabytes": row.megabytes,
                "pca_curve": row.curve,
                "resized": row.resized,
            },
            "pairs": {case.name: one.scores for case, one in row.scored.items()} if result.facts else {},
        }
        for row in result.rows
    }
    gaps = [dataclasses.asdict(d) | {"difference": d.difference._asdict()} for d in result.differences]
    return {
        **result.facts,
        "failed": result.failed,
        "missing": result.missing,
        "methods": methods,
        "differences": gaps,
    }


def spreadsheets(results: Sequence[Result]) -> dict[str, str]:
    rows = [(result, row) for result in results for row in result.rows]
    means = [name + end for name in blocks.TITLES for end in ("", "_low", "_high")]
    summary = [
        [
            *(result.name, row.label, len(row.scored)),
            *(value for name in blocks.TITLES for value in row.means.get(name, [None] * 3)),
            *(row.seconds, row.megabytes),
        ]
        for result, row in rows
    ]
    scores = [
        [result.name, row.label, case.name, *map(one.scores.get, PAIR_SCORES), one.seconds]
        for result, row in rows
        if result.facts
        for case, one in row.scored.items()
    ]
    gaps = [
        [r.name, d.first, d.second, d.score, d.count, *d.difference, d.p]
        for r in results
        for d in r.differences
    ]
    curves = [[r.name, row.label, rank, rate] for r, row in rows for rank, rate in enumerate(row.curve, 1)]
    return {
        "summary.csv": to_csv(["data_set", "method", "pairs", *means, "seconds", "megabytes"], summary),
        "scores.csv": to_csv(["data_set", "method", "pair", *PAIR_SCORES, "seconds"], scores),
        "differences.csv": to_csv(
            ["data_set", "method", "minus", "score", "pairs", *Estimate._fields, "p"], gaps
        ),
        "curves.csv": to_csv(["data_set", "method", "rank", "rate"], curves),
    }


def write_scores(folder: Path, results: Sequence[Result], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The report of an evaluation. Returns what its JSON holds."""
    record = circumstances(settings) | {"results": {result.name: described(result) for result in results}}
    sections = {result.name: blocks.blocks_of(result, settings["seed"]) for result in results}
    write_report(folder, "Sketches against the artist's", sections, record, spreadsheets(results))
    return record


def write_searches(
    folder: Path, searches: Searches, settings: Mapping[str, Any]
) -> tuple[dict[str, Any], Table]:
    """The report of the gallery protocol. Returns what its JSON holds, and its table."""
    table, shown, results, sheets = summarise(searches, settings["seed"])
    record = circumstances(settings) | results
    write_report(folder, "Finding the person from a sketch", {"Gallery": shown}, record, sheets)
    return record, table
