"""An evaluation with its report: what `facesketch evaluate` does."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facesketch.errors import SettingError
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.report.folder import PAGE, SCORE_FILES, SEARCH_FILES, reserved
from facesketch.evaluation.tables import Table
from facesketch.runtime import extras
from facesketch.style.style import Style
lazy from facesketch.evaluation import run
lazy from facesketch.evaluation.report import blocks, writing
lazy from facesketch.evaluation.results import pooled
lazy from facesketch.evaluation.search import search
lazy from facesketch.evaluation.systems import parse_systems

type Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Report:
    page: Path
    record: dict[str, Any]  # what report.json holds
    tables: list[Table]  # the main figures, a table for each data set
    failed: dict[str, str]  # the files that could not be used, and why
    left_out: dict[str, str]  # those that were not tested, though nothing is wrong with them


def evaluate(
    data_sets: Folder | Sequence[Folder],
    methods: str | Sequence[str] = (),
    output: Folder = "report",
    plan: Plan | None = None,
    style: Folder | Style | None = None,
    settings: Mapping[str, Any] | None = None,
    distractors: Folder | Sequence[Folder] = (),
    cluster: str | None = None,
) -> Report:
    """Score methods against an artist's sketches, and write a report into `output`.

    Each of `methods` is NAME[:KEY=VALUE,...] or [NAME=]FOLDER, and `settings` go to every method that has
    them. `distractors` are folders of further photos, for the gallery protocol.
    """
    extras.require("report", "a report")
    plan, folders, others = plan or Plan(), _paths(data_sets), _paths(distractors)
    if plan.protocol == "gallery":
        if methods or settings or style or cluster or plan.resize or plan.printed:
            raise SettingError(
                "the gallery protocol takes no --method, --set, --style, --cluster, --resize or --print"
            )
        return _search(folders, others, Path(output), plan)
    if others:
        raise SettingError("--distractors belongs to --protocol gallery")
    loaded = style if style is None or isinstance(style, Style) else Style.load(style)
    texts = [methods] if isinstance(methods, str) else methods or [loaded.method if loaded else "neural"]
    systems = parse_systems(texts, settings or {}, plan.printed)
    described = vars(plan) | {
        "data_sets": list(map(str, folders)),
        "style": style.name if isinstance(style, Style) else style and str(style),
        "cluster": cluster,
        "methods": {system.label: system.described for system in systems},
    }
    with reserved(Path(output), SCORE_FILES):
        results = run.compare(folders, systems, Path(output), plan, loaded, cluster)
        if len(results) > 1:
            results.append(pooled(results, plan.seed))
        record = writing.write_scores(Path(output), results, described)
    return Report(
        Path(output) / PAGE,
        record,
        [blocks.scores_table(result, intervals=False) for result in results],
        {path: why for result in results for path, why in result.failed.items()},
        {f"{name} of {result.name}": why for result in results for name, why in result.left_out.items()},
    )


def _paths(folders: Folder | Sequence[Folder]) -> list[Path]:
    return [Path(folders)] if isinstance(folders, str | os.PathLike) else list(map(Path, folders))


def _search(folders: list[Path], distractors: list[Path], output: Path, plan: Plan) -> Report:
    described: dict[str, Any] = {"protocol": plan.protocol, "limit": plan.limit, "seed": plan.seed}
    described |= {"data_sets": list(map(str, folders)), "distractors": list(map(str, distractors))}
    with reserved(output, SEARCH_FILES):
        searches = search(folders, distractors, plan)
        record, table = writing.write_searches(output, searches, described)
    unusable = [
        f"{pair} of {name}" for name, ranks in searches.ranks.items() for pair in ranks if not ranks[pair]
    ]
    why = "unreadable, or no face was found; it counts as a miss"
    return Report(output / PAGE, record, [table], dict.fromkeys(unusable, why), {})
