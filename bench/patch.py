"""The patch methods on cuhk/test: scores, time and memory, and the seams that each blend leaves.

`run()` samples the photos to stay short. The score targets are for all 100, which take about ten minutes:
`python -c "import bench.patch; bench.patch.run(every=1)"`.
"""

import statistics
from collections import defaultdict
from pathlib import Path

import facesketch
from bench import harness
from facesketch.imaging import images, metrics
from facesketch.methods.base import Job
from facesketch.methods.patch import blending
from facesketch.methods.patch.seams import cells, seam_score

STEPS = {"mrf": 20, "mwf": 40, "ssd": 20, "rslcr": 5, "lle": 20, "sgrs": 20, "spline": 20, "robust-mrf": None}
SCORES = {
    "mrf": {"ssim_paper": 0.6801, "fsim": 0.7086},
    "mwf": {"ssim_paper": 0.6982, "fsim": 0.7179},
    "ssd": {"ssim_paper": 0.7017, "fsim": 0.7019},
    "spline": {"ssim": 0.59, "fsim": 0.70},
}


def run(every: int = 17) -> None:
    photos = images.find_pictures(harness.data() / "cuhk/test/photos")[::every]
    style = str(harness.cuhk_style())
    for method, steps in STEPS.items():
        sketcher = facesketch.Sketcher(style, method)
        scores, seconds = harness.measure(sketcher, photos, aligned=True)
        targets = SCORES.get(method, {}) if every == 1 else {}
        harness.report_scores(f"{method}, {len(photos)} photos", scores, **targets)
        harness.report(f"{method}: steps per face", seconds / harness.step(), at_most=steps)
        draw = f"facesketch.draw({str(photos[0])!r}, {style!r}, {method!r}, aligned=True)"
        harness.report(f"{method}: peak GB", harness.peak_gigabytes(f"import facesketch; {draw}"), at_most=2)
    seams(style, photos)


def seams(style: str, photos: list[Path]) -> None:
    """Yang's claim. A cut leaves the patches' borders, so every sketch is also scored along the cuts."""
    method = facesketch.Sketcher(style, "spline").prepare()
    small, large = method.crude.settings.grid, method.settings.grid
    rows = defaultdict(list)
    for photo in photos:
        artist = images.read_grey(photo.parent.parent / "sketches" / photo.name)
        crude, crude_cuts = blending.quilt(small, method.crude.patches(images.read_photo(photo), Job()))
        patches = method.refine(crude, Job())
        regions = {
            "borders": cells(large),
            "cuts": blending.quilt(large, patches)[1],
            "crude cuts": crude_cuts,
        }
        sketches = {name: blend(large, patches) for name, blend in blending.BLENDS.items()}
        for name, drawn in {"artist": artist, "crude": crude, **sketches}.items():
            sketch = images.read_grey(drawn.clip(0, 1))  # as it would be saved
            row = {f"seams at {where}": seam_score(sketch, labels) for where, labels in regions.items()}
            rows[name].append(row | ({} if name == "artist" else metrics.scores(sketch, artist)))
    for name, scores in rows.items():
        harness.report_scores(f"{name}, {len(photos)} photos", scores)
    for rival, where in ("crude", "crude cuts"), ("average", "borders"), ("cut", "cuts"):
        key = f"seams at {where}"
        wins = [ours[key] < theirs[key] for ours, theirs in zip(rows["spline"], rows[rival], strict=True)]
        harness.report(f"share of photos where spline beats {rival} at the {where}", statistics.fmean(wins))
