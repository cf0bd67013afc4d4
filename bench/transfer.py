"""The two style-transfer baselines, on every twentieth photo of cuhk/test."""

from bench.harness import cuhk_style, data, measure, report, report_scores, step
from facesketch import Sketcher, images


def run() -> None:
    photos = images.find_pictures(data() / "cuhk/test/photos")[::20]
    for method in "gatys", "cnnmrf":
        scores, each = measure(Sketcher(cuhk_style(), method), photos, aligned=True)
        report_scores(method, scores)
        report(f"{method}: steps a face", each / step())
