"""Sheng et al.: the method beside others. Table 2, and Figures 1 and 11 to 17."""

from dataclasses import replace

import numpy as np

from facesketch.errors import NoFaceError
from facesketch.evaluation.datasets import DataSet, subset
from facesketch.evaluation.report import blocks
from facesketch.evaluation.report.page import Block, Cell, Sheet
from facesketch.evaluation.results import Result
from facesketch.evaluation.tables import Table, figure
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.options import DrawOptions
from facesketch.runtime import progress
from recipes.reproduce.context import SEED, Context, scored_cell

_COMPARED = ("mrf", "mwf", "ssd", "neural-paper", "neural")
_FAST = ("mrf", "mwf", "ssd", "sgrs", "spline", "neural", "guided")
# SSIM and FSIM in the paper's Table 2.
_PUBLISHED = {
    "cuhk": {
        "mrf": (0.6951, 0.7236),
        "mwf": (0.7132, 0.7329),
        "ssd": (0.7167, 0.7169),
        "neural-paper": (0.6939, 0.7345),
    },
    "ar": {
        "mrf": (0.7105, 0.7496),
        "mwf": (0.7404, 0.7579),
        "ssd": (0.7407, 0.7441),
        "neural-paper": (0.7108, 0.7932),
    },
}


def _whole(context: Context, name: str) -> Result:
    if name not in context.results:
        context.results[name] = context.evaluate(
            name, _FAST, minutes=context.scale.fold_minutes if name == "ar" else 0
        )
    return context.results[name]


def _sheet(context: Context, title: str, name: str, methods: tuple[str, ...], details: bool = False) -> Sheet:
    rows = context.evaluate(name, methods, context.scale.shown).rows
    return blocks.side_by_side(title, rows, list(rows[-1].scored), details)


def table_2(context: Context) -> list[Block]:
    found: list[Block] = []
    for name, published in _PUBLISHED.items():
        whole = _whole(context, name)
        few = replace(context.evaluate(name, _COMPARED, context.scale.slow), name=f"{name}, a seeded subset")
        context.results[few.name] = few
        rows = [
            [row.label, str(len(row.scored))]
            + [
                figure(value, ".4f")
                for score, printed in zip(
                    ("ssim_paper", "fsim"), published.get(row.label, (None, None)), strict=True
                )
                for value in (row.means[score].mean, printed)
            ]
            for row in [*(row for row in few.rows if row.label == "neural-paper"), *whole.rows]
        ]
        header = ("method", "pairs", "SSIM (paper)", "published", "FSIM", "published")
        note = "neural-paper is slow and drew a subset: the last two tables compare it with others on that."
        found.append(Table(f"{name}, beside the published figures", header, rows, note))
        for result in whole, few:
            found += [blocks.scores_table(result), blocks.differences_table(result)]
    return found


def figure_1(context: Context) -> list[Block]:
    (case,) = context.cases(1)
    drawn = [scored_cell(context.sketcher(method, exemplar=1), case) for method in ("gatys", "cnnmrf")]
    ours = context.evaluate("cuhk", ["neural-paper"], 1).rows[0].scored
    row = [
        Cell(case.photo),
        Cell(context.style.pairs[0].canvas_sketch),
        *drawn,
        *(Cell(s.load()) for s in ours.values()),
    ]
    header = ("photo", "the style picture", "gatys", "cnnmrf", "neural-paper")
    return [Sheet("Style transfer from one sketch", header, [row])]


def figure_11(context: Context) -> list[Block]:
    return [_sheet(context, "CUHK", "cuhk", _COMPARED)]


def figure_12(context: Context) -> list[Block]:
    return [_sheet(context, "AR, leaving one out", "ar", _COMPARED)]


def figure_13(context: Context) -> list[Block]:
    return [_sheet(context, f"Details on {name}", name, _COMPARED, details=True) for name in _PUBLISHED]


def figure_14(context: Context) -> list[Block]:
    shown = context.scale.shown
    results = [
        context.evaluate("cuhk", [name], shown, minutes) for name, minutes in context.scale.minutes.items()
    ]
    ours = context.evaluate("cuhk", ["neural-paper", "network"], shown).rows
    cases = {case.name: case for case in ours[-1].scored}
    trained = [
        replace(result.rows[0], scored={cases[case.name]: one for case, one in result.rows[0].scored.items()})
        for result in results
    ]
    budgets = " and ".join(
        f"{name} for {minutes:g} minutes" for name, minutes in context.scale.minutes.items()
    )
    sheet = blocks.side_by_side("Beside trained networks", trained + ours, list(cases.values()))
    return [replace(sheet, note=f"Trained here: {budgets}. The paper's CycleGAN had 400 epochs.")]


def figure_15(context: Context) -> list[Block]:
    return [blocks.match_curves(_whole(context, name)) for name in _PUBLISHED]


def figure_16(context: Context) -> list[Block]:
    options, portraits = DrawOptions(size=300), {}
    tests = DataSet.find(context.folder("fs2k/style1/test"), "fs2k").test
    for files in progress.track(subset(tests, 100, SEED), "Finding faces"):
        try:
            portraits[files.name] = Portrait.of(images.read_photo(files.photo), options)
        except NoFaceError:
            continue
    count = -(-context.scale.shown // 2)
    turned = sorted(portraits, key=lambda name: abs(abs(portraits[name].sitters[0].face.yaw) - 30))[:count]
    lit = sorted(portraits.keys() - turned, key=lambda name: -_side_light(portraits[name]))[:count]
    sketchers = [
        context.sketcher(method) for method in ("mrf", "robust-mrf", "mwf", "neural-paper", "neural")
    ]
    rows = [
        [
            Cell(portraits[name].photo.view(portraits[name].grid, 255), name),
            *(Cell(images.read_grey(sketcher.render(portraits[name]))) for sketcher in sketchers),
        ]
        for name in turned + lit
    ]
    note = "Of a seeded choice of FS2K's photos: those turned nearest to 30°, then the most side-lit."
    return [Sheet("Pose and light, with CUHK's pairs", ["photo", *(s.method for s in sketchers)], rows, note)]


def _side_light(portrait: Portrait) -> float:
    """How unequally the cheeks of a nearly frontal face are lit."""
    sitter = portrait.sitters[0]
    grey = images.to_grey(sitter.photo.view(sitter.canvas)) + 0.05
    contrast = np.log(grey[138:165, 65:85].mean() / grey[138:165, 115:135].mean())
    return float(abs(contrast)) * (abs(sitter.face.yaw) < 20)


def figure_17(context: Context) -> list[Block]:
    # CUFSF's bank for neural-paper would take 20 GB.
    methods = {"xm2vts": ("neural-paper", "neural"), "cufsf": ("neural",)}
    return [_sheet(context, f"{name}, leaving one out", name, each) for name, each in methods.items()]
