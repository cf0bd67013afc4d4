"""The tables, curves and pictures that show a result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from facesketch.evaluation.datasets import Case, subset
from facesketch.evaluation.recognition import NLDA_FEWEST
from facesketch.evaluation.report.page import Block, Cell, Chart, Sheet
from facesketch.evaluation.results import Result, Row
from facesketch.evaluation.tables import BLANK, Table, figure, interval

TITLES = {"ssim": "SSIM", "ssim_paper": "SSIM (paper)", "fsim": "FSIM", "scoot": "Scoot"}
TITLES |= {"lpips": "LPIPS", "dino": "dino", "pca": "PCA rank 1", "nlda": "NLDA rank 1"}
_COLUMNS = TITLES | {"seconds": "seconds", "megabytes": "MB"}
_FORMS = {"dino": ".1f", "pca": ".1%", "nlda": ".1%", "seconds": ".3f", "megabytes": ".0f"}
_WHY_BLANK = {
    "dino": "it needs two pairs",
    "pca": "it needs two pairs",
    "nlda": f"it needs {NLDA_FEWEST} pairs",
    "seconds": "only methods that draw here are timed",
    "megabytes": "only methods that draw here are measured, on Linux and without --no-memory",
}
DEEPEST_RANK = 50
_DETAILS = {"eye, 4×": np.s_[105:140, 50:100], "mouth, 4×": np.s_[166:201, 75:125]}
_SHOWN = 3


def blocks_of(result: Result, seed: int) -> list[Block]:
    blocks: list[Block] = [scores_table(result), differences_table(result)]
    if any(row.curve for row in result.rows):
        blocks.append(match_curves(result))
    if result.facts:
        cases = subset(list(result.rows[-1].scored), _SHOWN, seed)
        blocks.append(
            side_by_side("Side by side: a seeded choice of cases", result.rows, cases, details=True)
        )
        blocks += [extremes(row) for row in result.rows if not row.baseline]
    if left_out := result.failed | result.left_out:
        blocks.append(Table(f"{result.name}: left out", ("file", "why"), list(left_out.items())))
    return blocks


def scores_table(result: Result, intervals: bool = True) -> Table:
    def cell(row: Row, name: str) -> str:
        form = _FORMS.get(name, ".4f")
        if name not in TITLES:
            return figure(getattr(row, name), form)
        value = row.means.get(name)
        return interval(value, form) if intervals else figure(value and value.mean, form)

    columns = {name: [cell(row, name) for row in result.rows] for name in _COLUMNS}
    blank: dict[str, list[str]] = defaultdict(list)
    for name, cells in columns.items():
        if BLANK in cells:
            blank[(_WHY_BLANK | result.missing)[name]].append(_COLUMNS[name])
    notes = ["Means with 95% bootstrap intervals." if intervals else "Means."]
    notes.append(
        "Lower is better for LPIPS and dino. Seconds are a drawing's median, and MB the peak memory."
    )
    notes += [f"Blank for {' and '.join(titles)}: {reason}." for reason, titles in blank.items()]
    stated = ", ".join(f"{key}: {result.facts[key]}" for key in ("protocol", "frame") if key in result.facts)
    return Table(
        f"{result.name} ({stated})" if stated else result.name,
        ("method", "pairs", *_COLUMNS.values()),
        [
            [row.label, str(len(row.scored)), *cells]
            for row, *cells in zip(result.rows, *columns.values(), strict=True)
        ],
        " ".join([*notes, *_caveats(result)]),
    )


def _caveats(result: Result) -> Iterator[str]:
    if len({len(row.scored) for row in result.rows}) > 1:
        yield "Rows with different numbers of pairs compare only through the paired differences."
    if leaked := result.facts.get("leaked"):
        yield f"Pairs left out, since the style learned from them: {len(leaked)}."
    for row in result.rows:
        if row.resized:
            sizes = ", ".join(row.resized) if len(row.resized) < 4 else f"{len(row.resized)} sizes"
            yield f"{row.label}: {row.resized.total()} outputs were resized from {sizes}."


def differences_table(result: Result) -> Table:
    rows: dict[tuple[str, str], list[str]] = {}
    for each in result.differences:
        row = rows.setdefault((each.first, each.second), [each.first, each.second, str(each.count)])
        row += [interval(each.difference, "+.4f"), f"{each.p:.2g}"]
    header = [
        "method",
        "minus",
        "pairs",
        *(text for name in result.pair_scores for text in (TITLES[name], "p")),
    ]
    note = "Mean differences with 95% intervals; p from Wilcoxon's signed-rank test with Holm's correction."
    return Table(
        f"{result.name}: paired differences", header, list(rows.values()), note, folded=len(rows) > 9
    )


def match_curves(result: Result) -> Chart:
    curves = {row.label: 100 * np.array(row.curve[:DEEPEST_RANK]) for row in result.rows if row.curve}
    lines = {label: (np.arange(len(curve)) + 1, curve) for label, curve in curves.items()}
    note = "The artist's sketches are the probes, and a method's the gallery. Blank pages give chance."
    return Chart(f"{result.name}: cumulative match under PCA", "rank", "found (%)", lines, note)


def side_by_side(title: str, rows: Sequence[Row], cases: Sequence[Case], details: bool = False) -> Sheet:
    shown = [row for row in rows if not row.baseline]
    lines: list[list[Cell | None]] = []
    for case in cases:
        pictures = _pictures(case, shown)
        lines.append([each and Cell(*each) for each in pictures])
        for name, window in _DETAILS.items() if details else ():
            lines.append([each and Cell(case.on_canvas(each[0])[window], name, True) for each in pictures])
    return Sheet(title, ["photo", "artist", *(row.label for row in shown)], lines)


def _pictures(case: Case, rows: Sequence[Row]) -> list[tuple[np.ndarray, str] | None]:
    """The photo, the artist's sketch and each row's, with their captions."""
    pictures: list[tuple[np.ndarray, str] | None] = [(case.photo, case.name), (case.artist, "")]
    for row in rows:
        one = row.scored.get(case)
        pictures.append(
            (one.load(), "SSIM {ssim:.3f}, FSIM {fsim:.3f}".format(**one.scores)) if one else None
        )
    return pictures


def extremes(row: Row) -> Sheet:
    ranked = sorted(row.scored, key=lambda case: -row.scored[case].scores["fsim"])
    count = min(_SHOWN, len(ranked) // 2)
    best, worst = ranked[: count or 1], ranked[len(ranked) - count :]
    columns = [[each and Cell(*each) for each in _pictures(case, [row])] for case in best + worst]
    header = ["best"] * len(best) + ["worst"] * len(worst)
    note = "From the top: the photo, the artist's sketch and the method's."
    title = f"{row.label}: the best and worst cases by FSIM"
    return Sheet(title, header, list(zip(*columns, strict=True)), note, folded=True)
