"""Yang: Figures 1 and 3 to 5."""

from typing import Any

from facesketch.evaluation.report.page import Block, Cell, Sheet
from facesketch.methods.base import Job
from facesketch.methods.patch.blending import full_coverage
from facesketch.methods.patch.spline import Spline
from recipes.reproduce.context import SEED, Context, scored_cell

_JOB = Job(SEED)
_LEFT_EYE = 11, 6  # the row and column of its 20×20 patch


def _method(context: Context, **changes: Any) -> Spline:
    method = context.sketcher("spline", **changes).prepare()
    assert isinstance(method, Spline)
    return method


def figure_1(context: Context) -> list[Block]:
    method, sketches = _method(context), [pair.canvas_sketch for pair in context.style.pairs[:3]]
    patches = [Cell(method.settings.grid.split(sketch)[_LEFT_EYE], magnified=True) for sketch in sketches]
    atoms = [Cell(atom / atom.max(), magnified=True) for atom in method.atoms(_JOB)[_LEFT_EYE]]
    return [
        Sheet("The left eye's patch in three sketches", ("1", "2", "3"), [[*map(Cell, sketches)], patches]),
        Sheet(
            "The atoms of its dictionary", [""] * 5, [atoms[at : at + 5] for at in range(0, len(atoms), 5)]
        ),
    ]


def figure_3(context: Context) -> list[Block]:
    (case,), method = context.cases(1), _method(context, patch=50)
    passes = full_coverage(method.settings.grid, method.patches(case.photo, _JOB))
    return [
        Sheet(
            "Full-coverage blending of 50×50 patches", ("pass 1", "pass 2", "pass 3"), [[*map(Cell, passes)]]
        )
    ]


def figure_4(context: Context) -> list[Block]:
    spline = context.sketcher("spline")
    sketchers = context.sketcher(spline.settings.crude), spline
    rows = [
        [Cell(case.photo, case.name), Cell(case.artist), *(scored_cell(each, case) for each in sketchers)]
        for case in context.cases(context.scale.shown)
    ]
    return [Sheet("From the crude sketch to the final one", ("photo", "artist", "crude", "spline"), rows)]


def figure_5(context: Context) -> list[Block]:
    ways = ("average", 20), ("cut", 20), ("spline", 10), ("spline", 20)
    sketchers = [context.sketcher("spline", blend=blend, patch=patch) for blend, patch in ways]
    rows = [[scored_cell(each, case) for each in sketchers] for case in context.cases(context.scale.ablated)]
    return [Sheet("Ways to blend", [f"{blend}, {patch}×{patch}" for blend, patch in ways], rows)]
