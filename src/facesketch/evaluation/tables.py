"""Tables as text, LaTeX and CSV. Whatever a cell holds stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from facesketch.evaluation.statistics import Estimate

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, these two would be read as arguments of the line break
    "*": "{*}",
    "–": "--",
}


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    folded: bool = False  # on a page, shown only when asked for


def figure(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


def interval(value: Estimate | None, form: str) -> str:
    """Such as `0.6144 (0.6051, 0.6232)`."""
    if value is None or value.low is None:
        return figure(value and value.mean, form)
    return f"{value.mean:{form}} ({value.low:{form}}, {value.high:{form}})"


def to_latex(tables: Iterable[Table]) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for table in tables:
        header, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in [table.header, *table.rows])
        lines += [
            r"\begin{table*}\centering",
            rf"\caption{{{_escaped(f'{table.title}. {table.note}'.strip())}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            *(r"\end{tabular}}", r"\end{table*}", ""),
        ]
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(char, char if char.isprintable() else " ") for char in text)


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula, or turn into a number, gets an apostrophe in front."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_inert, row) for row in [header, *rows])
    return buffer.getvalue()


def _inert(cell: object) -> object:
    risky = isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]|[\d.]+$", cell)
    return f"'{cell}" if risky else cell
