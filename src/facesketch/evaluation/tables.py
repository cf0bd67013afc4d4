"""Tables as text, LaTeX and CSV. Whatever a cell holds stays text in each."""

import csv
import io
import re
import unicodedata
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
    "\u200c": "{}",
    "–": "--",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
}
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENT_COMMANDS = dict(zip(_ACCENTS, "`'^~=u.\"rHvc", strict=True))
_OTHER_LETTERS = "ßæÆœŒøØłŁ×°—’"  # that LaTeX's default fonts have
_PAGE_ROWS = 24
BLANK = "–"


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    folded: bool = False  # on a page, shown only when asked for


def figure(value: float | None, form: str) -> str:
    return BLANK if value is None else format(value, form)


def interval(value: Estimate | None, form: str) -> str:
    """Such as `0.6144 (0.6051, 0.6232)`."""
    if value is None or value.low is None:
        return figure(value and value.mean, form)
    return f"{value.mean:{form}} ({value.low:{form}}, {value.high:{form}})"


def to_latex(tables: Iterable[Table]) -> str:
    """A long table is cut into several, since one that is scaled to the page's width cannot break."""
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for table in tables:
        header, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in [table.header, *table.rows])
        for start in range(0, len(rows) or 1, _PAGE_ROWS):
            caption = f"{table.title}, continued." if start else f"{table.title}. {table.note}".strip()
            lines += [
                r"\begin{table*}\centering",
                rf"\caption{{{_escaped(caption)}}}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
                *(r"\toprule", header, r"\midrule", *rows[start : start + _PAGE_ROWS], r"\bottomrule"),
                *(r"\end{tabular}}", r"\end{table*}"),
                r"\clearpage" if len(rows) > _PAGE_ROWS else "",  # LaTeX holds back only so many
            ]
    return "\n".join(lines) + "\n"


def _cell(text: str) -> str:
    """An interval goes under its mean, or the table would be too wide to read."""
    if figures := re.fullmatch(r"([-+\d.%]+) (\([-+\d.%, ]+\))", text):
        mean, bounds = map(_escaped, figures.groups())
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{mean}\\[-3pt]\tiny {bounds}\end{{tabular}}"
    return _escaped(text)


def _escaped(text: str) -> str:
    apart = re.sub(r"([-'])(?=\1)", "\\1\u200c", unicodedata.normalize("NFC", text))  # or -- would be a dash
    return "".join(map(_letter, apart))


def _letter(char: str) -> str:
    """One that pdfLaTeX would stop at is given by its code point."""
    if char in _LATEX:
        return _LATEX[char]
    if char.isascii() or char in _OTHER_LETTERS:
        return char if char.isprintable() else " "
    if re.fullmatch(f"[A-Za-z][{_ACCENTS}]", parts := unicodedata.normalize("NFD", char)):
        return f"\\{_ACCENT_COMMANDS[parts[1]]}{{{parts[0]}}}"
    return f"(U+{ord(char):04X})"


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula, or turn into a number, gets an apostrophe in front."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_inert, row) for row in [header, *rows])
    return buffer.getvalue()


def _inert(cell: object) -> object:
    risky = isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]|[\d.]+$", cell)
    return f"'{cell}" if risky else cell
