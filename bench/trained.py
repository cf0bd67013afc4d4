"""Methods that need a style trained on cuhk/train. The first run trains it, for 45 minutes."""

from bench.harness import cuhk_style, data, measure, report, report_scores, step
from facesketch import Sketcher, Style
from facesketch.imaging import images
from facesketch.training.train import TrainingOptions, train

MINUTES = {"network": 10, "fcn": 10, "cyclegan": 25}


def trained(method: str) -> Style:
    path = cuhk_style().with_name(f"cuhk-{method}.style")
    if not path.exists():
        train(
            Style.load(cuhk_style()), TrainingOptions.parse({"method": method, "minutes": MINUTES[method]})
        ).save(path)
    return Style.load(path)


def run() -> None:
    photos = images.find_pictures(data() / "cuhk/test/photos")
    styles = {method: trained(method) for method in MINUTES}
    for method, style in styles.items():
        scores, each = measure(Sketcher(style, method), photos, aligned=True)
        report_scores(method, scores)
        report(f"{method}: steps a face", each / step())
