"""`guided` on cuhk/test: in `pencil` as installed, and with CUHK's own training pairs."""

from dataclasses import replace

from bench.harness import cuhk_style, data, measure, report, report_scores, step
from facesketch import Sketcher, Style
from facesketch.imaging import images


def run() -> None:
    photos, pencil = images.find_pictures(data() / "cuhk/test/photos"), Style.load("pencil")
    scores, each = measure(Sketcher(pencil, "guided"), photos, learned=True, aligned=True)
    report_scores("guided in pencil", scores, lpips=0.27, ssim=0.630, fsim=0.745, scoot=0.53)
    report("guided: steps a face", each / step(), at_most=5)
    with_pairs = replace(pencil, pairs=Style.load(cuhk_style()).pairs)
    scores, _ = measure(Sketcher(with_pairs, "guided"), photos, learned=True, aligned=True)
    report_scores("guided with the 88 pairs", scores, ssim=0.645, fsim=0.750, scoot=0.52)
