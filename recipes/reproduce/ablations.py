"""Sheng et al.: the method's parts, one at a time. Table 1, and Figures 2, 4, 6 and 8 to 10."""

import time
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
from torch import Tensor

from facesketch import Sketcher, Style
from facesketch.evaluation.datasets import Case, DataSet
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.protocols import arrange
from facesketch.evaluation.report.page import Block, Cell, Chart, Sheet
from facesketch.evaluation.tables import Table
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.metrics import fsim
from facesketch.methods.base import Job
from facesketch.methods.neural import kernels
from facesketch.methods.neural.bank import cells
from facesketch.methods.neural.matches import Matches
from facesketch.methods.neural.method import Neural
from facesketch.methods.neural.optimisation import optimise
from facesketch.methods.neural.settings import LAYERS
from recipes.reproduce.context import SEED, Context, scored_cell

_JOB = Job(SEED)


def _sketcher(context: Context, style: Style | None = None, **changes: Any) -> Sketcher:
    # From noise, a drawing is still grey after so few iterations.
    shortened = {"iterations": context.scale.ablation_iterations, "start": "vote"}
    return context.sketcher("neural-paper", style, **shortened | changes)


def paper_method(context: Context, style: Style | None = None, **changes: Any) -> Neural:
    method = _sketcher(context, style, **changes).prepare()
    assert isinstance(method, Neural)
    return method


def _shortened(context: Context) -> str:
    return (
        f"Drawings took {context.scale.ablation_iterations} iterations from the voted pixels, not from noise."
    )


def _timed_drawing(method: Neural, case: Case) -> tuple[float, Grey]:
    """The seconds of matching alone, and the drawing."""
    start = time.perf_counter()
    matches = method.match(case.photo, _JOB)
    seconds = time.perf_counter() - start
    return seconds, method.finish(case.photo, method.targets(matches), _JOB).clip(0, 1)


def _misfits(matches: Matches, artist: np.ndarray, bank: np.ndarray) -> np.ndarray:
    """For each place, the distance from the chosen sketch patch to the artist's own there."""
    costs = kernels.costs_at(
        artist, bank.view(np.uint16), matches.places, matches.sources, matches.size, False
    )
    return np.sqrt(costs[:, 0])


def table_1(context: Context) -> list[Block]:
    rows = []
    for name in "cuhk", "ar":
        plan = Plan(limit=context.scale.searched, seed=SEED)
        (fold,) = arrange(DataSet.find(context.folder(name), name), plan, None).folds
        method, wins = paper_method(context, fold.style, stride=8, window=0), []
        for case, without in fold.cases.items():
            layers = method.match(case.photo, Job(SEED, without=without))
            artist = np.ascontiguousarray(case.artist[..., None])
            misfits = np.array(
                [_misfits(each.at_level(0), artist, method.sketches["pixels"]) for each in layers]
            )
            best = misfits == misfits.min(axis=0)
            wins.append((best / best.sum(axis=0)).mean(axis=1))
        rows.append([name, str(len(wins)), *(f"{share:.1%}" for share in np.mean(wins, axis=0))])
    rows += [
        ["cuhk, published", "100", "26.3%", "30.4%", "28.7%", "14.6%"],
        ["ar, published", "123", "25.6%", "29.5%", "29.3%", "15.6%"],
    ]
    note = (
        "The paper does not define matched, but its rows sum to 100%. Here each layer searches alone, and a "
        "place counts for the layer whose sketch patch is nearest, in pixels, to the artist's own."
    )
    return [Table("Patches matched in each layer", ("data set", "photos", *LAYERS), rows, note)]


def figure_2(context: Context) -> list[Block]:
    (case,) = context.cases(1)
    methods = {metric: paper_method(context, metric=metric) for metric in ("correlation", "l2")}
    targets = {metric: method.targets(method.match(case.photo, _JOB)) for metric, method in methods.items()}
    rows: list[list[Cell]] = [[] for _ in methods]
    for layer in LAYERS:
        for row, picture in zip(
            rows, _in_colour([each.maps[layer] for each in targets.values()]), strict=True
        ):
            row.append(Cell(picture, magnified=True))
    for row, (metric, method) in zip(rows, methods.items(), strict=True):
        drawing = method.finish(case.photo, targets[metric], _JOB).clip(0, 1)
        row.append(Cell(drawing, f"{metric}: FSIM {fsim(drawing, case.artist):.3f}"))
    note = f"Target maps in their three principal components, by correlation and by L2. {_shortened(context)}"
    return [Sheet("Two ways to compare patches", (*LAYERS, "the drawing"), rows, note)]


def _in_colour(maps: list[Tensor]) -> Rgb:
    """Maps of one layer, in the principal components that they share."""
    values = np.stack([cells(each) for each in maps])
    axes = np.linalg.eigh(np.cov(values.reshape(-1, values.shape[-1]).T))[1][:, -3:]
    colours = values @ axes
    low, high = np.quantile(colours, [0.01, 0.99], axis=(0, 1, 2))
    return (255 * ((colours - low) / (high - low)).clip(0, 1)).astype(np.uint8)


def figure_4(context: Context) -> list[Block]:
    (case,) = context.cases(1)
    row = {"the grey photo": Cell(images.to_grey(case.photo)), "artist": Cell(case.artist)}
    row |= {
        f"content={weight}": scored_cell(_sketcher(context, content=weight), case) for weight in (30, 1, 0)
    }
    edges = np.linspace(0, 1, 33)
    lines = {
        name: (255 * edges[1:] - 4, 100 * np.histogram(cell.picture, edges)[0] / cell.picture.size + 0.01)
        for name, cell in row.items()
    }
    return [
        Sheet("With and without the content loss", list(row), [list(row.values())], _shortened(context)),
        Chart("Tones", "grey level", "pixels (%)", lines, log_y=True),
    ]


def figure_6(context: Context) -> list[Block]:
    (case,) = context.cases(1)
    style = replace(context.style, pairs=context.style.pairs[: context.scale.exemplars])
    stride = max(12, context.settings("neural-paper").get("stride", 0))
    paper_method(context, style, stride=24).match(
        case.photo, _JOB
    )  # compiles the kernels, outside the timing
    rows, drawn = [], {}
    for search in "none", "brute-force", "patchmatch-2d", "patchmatch-3d":
        seconds, drawing = _timed_drawing(paper_method(context, style, search=search, stride=stride), case)
        rows.append([search, f"{seconds:.2f}", f"{fsim(drawing, case.artist):.4f}"])
        drawn[search] = Cell(drawing)
    note = f"One photo, {len(style.pairs)} exemplars and a stride of {stride}. {_shortened(context)}"
    return [
        Table("Searches", ("search", "seconds of matching", "FSIM"), rows, note),
        Sheet("Their drawings", list(drawn), [list(drawn.values())]),
    ]


def figure_8(context: Context) -> list[Block]:
    cases, found, misfits = context.cases(context.scale.searched), {}, {}
    stride = max(8, context.settings("neural-paper").get("stride", 0))
    for window in 0, 5, 20:
        method, name = (
            paper_method(context, window=window, stride=stride, last_layer=LAYERS[0]),
            f"{window}×{window}",
        )
        found[name] = [method.match(case.photo, _JOB)[0] for case in cases]
        artists = [cells(method.features(case.artist, LAYERS[:1])[0]) for case in cases]
        bank = method.sketches[LAYERS[0]]
        misfits[name] = np.array([_misfits(*each, bank) for each in zip(found[name], artists, strict=True)])
    threshold = np.quantile(misfits["0×0"], 0.75)
    lines = {
        name: (np.arange(len(cases)) + 1, 100 * (each > threshold).mean(1)) for name, each in misfits.items()
    }
    maps = [
        Cell(
            _offset_map(found[name][0], each[0] > threshold), f"{(each > threshold).mean():.1%} in all", True
        )
        for name, each in misfits.items()
    ]
    note = (
        "The paper gives no threshold. Here a patch of conv1_1 is a misfit (red) if it is further from the "
        "artist's than three quarters of those found without aggregation. Lighter blue is a longer offset."
    )
    return [
        Sheet("Offsets, by aggregation window", ["photo", *misfits], [[Cell(cases[0].photo), *maps]], note),
        Chart("Misfits, by aggregation window", "photo", "patches (%)", lines),
    ]


def _offset_map(matches: Matches, misfit: np.ndarray) -> Rgb:
    offsets = np.linalg.norm(matches.sources[:, 0, 1:] - matches.places, axis=1)  # Eq. 13
    colours = np.sqrt(offsets / 250).clip(0, 1)[:, None] * [120, 160, 255]
    colours[misfit] = 255, 0, 0
    return colours.reshape(len(np.unique(matches.places[:, 0])), -1, 3).astype(np.uint8)


def figure_9(context: Context) -> list[Block]:
    cases, sizes = context.cases(context.scale.ablated), context.scale.patches
    paper_method(context, stride=24).match(cases[0].photo, _JOB)  # compiles the kernels, outside the timing
    seconds, scores, drawn = [], [], []
    for patch in sizes:
        method = paper_method(context, patch=patch)
        times, drawings = zip(*(_timed_drawing(method, case) for case in cases), strict=True)
        seconds.append(fmean(times))
        scores.append(
            fmean(fsim(drawing, case.artist) for drawing, case in zip(drawings, cases, strict=True))
        )
        drawn.append(Cell(drawings[0], f"mean FSIM {scores[-1]:.4f}, {seconds[-1]:.1f} s"))
    note = f"Means of {len(cases)} photos. {_shortened(context)}"
    return [
        Chart("FSIM by patch size", "patch at conv1_1", "FSIM", {"neural-paper": (sizes, scores)}, note),
        Chart(
            "Matching time by patch size", "patch at conv1_1", "seconds", {"neural-paper": (sizes, seconds)}
        ),
        Sheet("Drawings by patch size", [f"{size}×{size}" for size in sizes], [drawn]),
    ]


def figure_10(context: Context) -> list[Block]:
    (case,) = context.cases(1)
    method = context.sketcher("neural-paper", start="noise").prepare()
    assert isinstance(method, Neural)
    targets = method.targets(method.match(case.photo, _JOB))
    loss, start = method.loss(case.photo, targets, _JOB), method.start(case.photo, targets.pixels, _JOB)

    def descent(optimiser: str) -> tuple[np.ndarray, Grey]:
        values = []

        def recorded(drawing: Tensor) -> Tensor:
            value = loss(drawing)
            values.append(value.item())
            return value

        settings = replace(method.settings, optimiser=optimiser)
        drawing = optimise(recorded, start, settings, context.device, _JOB.progress)
        return np.minimum.accumulate(values), drawing

    runs = {optimiser: descent(optimiser) for optimiser in ("l-bfgs-b", "cg", "tnc")}
    lines = {name: (np.arange(len(values)) + 1, values / values[0]) for name, (values, _) in runs.items()}
    note = "By passes through the network, which is what an optimiser costs; an iteration may take several."
    return [
        Chart(
            "The loss under each optimiser", "passes", "least loss so far, of the first", lines, note, True
        ),
        Sheet("Their drawings", list(runs), [[Cell(drawing) for _, drawing in runs.values()]]),
    ]
