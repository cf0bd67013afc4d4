"""Untrained styles from a few pairs or drawings, chosen at random from the training splits."""

import random
import shutil
import tempfile
import time
from pathlib import Path
from statistics import fmean

from bench.harness import data, median_seconds, report, step
from bench.identity import likeness
from facesketch import Sketcher, Style
from facesketch.imaging import images, metrics
from facesketch.nets.lpips import lpips

TARGETS = {"12 pairs": (0.30, 0.42), "5 drawings": (0.28, 0.43)}  # Scoot and LPIPS, for fs2k/style2
SEEDS = 1, 2, 3
OTHER_ARTISTS = "fs2k/style1", "fs2k/style3", "cuhk", "cufsf"


def built(artist: str, kind: str, seed: int) -> Style:
    train = data() / artist / "train"
    chosen = random.Random(seed).sample(images.find_pictures(train / "sketches"), int(kind.split()[0]))
    if kind.endswith("drawings"):
        return Style.from_drawings({path.name: path for path in chosen})
    with tempfile.TemporaryDirectory() as folder:
        for side in "photos", "sketches":
            Path(folder, side).mkdir()
            for path in chosen:
                shutil.copy(train / side / path.name, Path(folder, side))
        return Style.from_folders(Path(folder, "photos"), Path(folder, "sketches"))


def scored(sketcher: Sketcher, artist: str, part: slice) -> tuple[float, float]:
    """Scoot and LPIPS on some of the artist's test pairs."""
    rows = []
    for photo in images.find_pictures(data() / artist / "test/photos")[part]:
        drawn = images.read_grey(sketcher.draw(photo, frame="photo"))
        wanted = images.read_grey(photo.parents[1] / "sketches" / photo.name)
        rows.append((metrics.scoot(drawn, wanted), lpips(drawn, wanted)))
    return fmean(row[0] for row in rows), fmean(row[1] for row in rows)


def run() -> None:
    photo = images.read_photo(images.find_pictures(data() / "portraits")[0])
    for kind, (least_scoot, most_lpips) in TARGETS.items():
        for turn, seed in enumerate(SEEDS):  # each choice takes its share of the test pairs
            name, start = f"{kind}, choice {seed}", time.perf_counter()
            sketcher = Sketcher(built("fs2k/style2", kind, seed))
            sketcher.prepare()
            report(f"{name}: seconds to build", time.perf_counter() - start, at_most=30)
            scoot, distance = scored(sketcher, "fs2k/style2", slice(turn, None, len(SEEDS)))
            report(f"{name}: Scoot", scoot, at_least=least_scoot)
            report(f"{name}: LPIPS", distance, at_most=most_lpips)
            report(f"{name}: likeness", likeness(sketcher), at_least=0.9)
        taken = median_seconds(lambda sketcher=sketcher: sketcher.draw(photo), 3)
        report(f"{kind}: steps for 800×1000", taken / step(), at_most=15)
    for artist in OTHER_ARTISTS:
        report(f"5 drawings of {artist}: likeness", likeness(Sketcher(built(artist, "5 drawings", 1))))
