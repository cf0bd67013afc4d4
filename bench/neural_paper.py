"""`neural-paper` beside `neural`, on every tenth photo of cuhk/test. It takes a quarter of an hour."""

from bench.harness import cuhk_style, data, measure, report, report_scores, step
from facesketch import Sketcher
from facesketch.imaging import images


def run() -> None:
    photos, unit = images.find_pictures(data() / "cuhk/test/photos")[::10], step()
    _, fast = measure(Sketcher(cuhk_style(), "neural"), photos, aligned=True)
    scores, published = measure(Sketcher(cuhk_style(), "neural-paper"), photos, aligned=True)
    report_scores("neural-paper", scores, fsim=0.725)
    report("neural-paper: steps a face", published / unit)
    report("neural-paper's time against neural's", published / fast, at_least=50)
