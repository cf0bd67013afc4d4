"""The two style-transfer baselines, on five seeded photos of cuhk/test."""

from bench.harness import cuhk_style, data, measure, report, report_scores, step
from facesketch import Sketcher
from facesketch.evaluation.datasets import DataSet, subset


def run() -> None:
    photos = [files.photo for files in subset(DataSet.find(data() / "cuhk", "cuhk").test, 5, 0)]
    for method in "gatys", "cnnmrf":
        scores, each = measure(Sketcher(cuhk_style(), method), photos, aligned=True)
        report_scores(method, scores)
        report(f"{method}: steps a face", each / step())
