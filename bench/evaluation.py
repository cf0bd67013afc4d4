"""The scores' speed, and their values for the peers' outputs."""

import tempfile
from pathlib import Path

from bench.harness import data, median_seconds, report, seconds, step
from facesketch.evaluation import run as evaluation
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.systems import OutputFolder
from facesketch.imaging import images, metrics

# From scikit-image, piq and separate implementations of Scoot and of PCA recognition.
_REFERENCE = {
    ("cuhk", "pcf"): {"ssim": 0.6144, "ssim_paper": 0.7050, "fsim": 0.7325, "scoot": 0.5066, "pca": 0.93},
    ("cuhk", "ans-gda"): {"ssim": 0.6265, "ssim_paper": 0.7185, "fsim": 0.7141, "scoot": 0.4719, "pca": 0.94},
    ("xm2vts", "ans-gda"): {"ssim": 0.4819, "fsim": 0.6792},
}


def run() -> None:
    artist = images.find_pictures(data() / "cuhk/test/sketches")
    pairs = [(images.read_grey(data() / "peers/pcf/cuhk" / p.name), images.read_grey(p)) for p in artist]
    taken = median_seconds(lambda: [metrics.scores(*pair) for pair in pairs], repeats=3)
    report(f"the four scores of {len(pairs)} pairs, steps", taken / step(), at_most=30)

    peers = [OutputFolder(name, data() / "peers" / name) for name in ("pcf", "ans-gda")]
    results, folders = [], [data() / "cuhk", data() / "xm2vts"]
    with tempfile.TemporaryDirectory() as output:
        taken = seconds(
            lambda: results.extend(evaluation.compare(folders, peers, Path(output), Plan(learned=False)))
        )
    report("evaluating the peers on CUHK and XM2VTS, steps", taken / step())
    means = {(result.name, row.label): row.means for result in results for row in result.rows}
    for key, expected in _REFERENCE.items():
        for name in expected:
            report(f"{key[1]} on {key[0]}: {name}", means[key][name].mean)
        gap = max(abs(means[key][name].mean - value) for name, value in expected.items())
        report(f"{key[1]} on {key[0]}: furthest from the reference", gap, at_most=0.002)
