"""Where Sheng et al. can be read in two ways: the other readings, on training pairs, leaving one out."""

from statistics import fmean

import numpy as np

from facesketch.evaluation.datasets import subset
from facesketch.evaluation.report.page import Block, Cell, Sheet
from facesketch.evaluation.tables import Table
from facesketch.imaging import metrics
from facesketch.imaging.arrays import Grey
from facesketch.methods.base import Job
from facesketch.methods.neural.optimisation import optimise
from recipes.reproduce.ablations import paper_method
from recipes.reproduce.context import SEED, Context

_SETTINGS = {
    "as built": {},
    "a patch every 2 pixels": {"stride": 2},
    "four times the search": {"rounds": 20},
    "features of unit scale, so that α does nothing": {"alpha": 0},
    "no tone term": {"tone": 0},
}
_NOISE_RANGES = (0.4, 0.6), (0, 1)


def readings(context: Context) -> list[Block]:
    pairs, iterations = context.style.pairs, context.scale.reading_iterations
    jobs = {pairs[at]: Job(SEED, without=at) for at in subset(range(len(pairs)), context.scale.ablated, SEED)}
    drawn: dict[str, list[Grey]] = {}
    for name, changes in _SETTINGS.items():
        method = paper_method(context, iterations=iterations, **changes)
        drawn[name] = [method.draw_canvas(pair.canvas_photo, job) for pair, job in jobs.items()]
    method, (pair, job) = paper_method(context, iterations=4 * iterations), next(iter(jobs.items()))
    loss = method.loss(pair.canvas_photo, method.targets(method.match(pair.canvas_photo, job)), job)
    for low, high in _NOISE_RANGES:
        start = np.random.default_rng(SEED).uniform(low, high, pair.canvas_sketch.shape).astype(np.float32)
        drawn[f"from noise of {low} to {high}"] = [
            optimise(loss, start, method.settings, context.device, job.progress)
        ]
    rows = []
    for name, drawings in drawn.items():
        scores = [
            metrics.scores(each, pair.canvas_sketch) for each, pair in zip(drawings, jobs, strict=False)
        ]
        means = (fmean(each[score] for each in scores) for score in ("ssim_paper", "fsim"))
        rows.append([name, str(len(scores)), *(f"{value:.4f}" for value in (*means, scores[0]["fsim"]))])
    note = f"{iterations} iterations from the voted pixels, or {4 * iterations} from noise."
    return [
        Table(
            "Other readings", ("reading", "photos", "SSIM (paper)", "FSIM", "the first's FSIM"), rows, note
        ),
        Sheet("The first photo's drawings", list(drawn), [[Cell(each[0]) for each in drawn.values()]]),
    ]
