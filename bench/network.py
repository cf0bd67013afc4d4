"""The built-in styles: their scores, and the default's speed on a phone's photo."""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from bench.harness import data, measure, median_seconds, peak_gigabytes, report, report_scores, step
from facesketch import NoFaceError, Sketcher
from facesketch.imaging import images

_ALSO_IN_TRAINING = {"3-0206", "3-0444", "1-1530", "3-0158"}  # FS2K test photos, by their fingerprints


def run() -> None:
    unit = step()
    scores, each = measure(
        Sketcher("pencil"), images.find_pictures(data() / "cuhk/test/photos"), aligned=True
    )
    report_scores("pencil on cuhk/test", scores, ssim=0.630, fsim=0.742, scoot=0.51)
    report("network: steps an aligned face", each / unit, at_most=0.25)
    _speed(unit)
    _fs2k()


def _speed(unit: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        photo, sketcher = Path(folder, "me.jpg"), Sketcher()
        portrait = Image.open(images.find_pictures(data() / "portraits")[5])
        portrait.resize((4000, 4000), Image.Resampling.LANCZOS).crop((500, 0, 3500, 4000)).save(
            photo, quality=92
        )
        warm = median_seconds(lambda: images.encode(sketcher.draw(photo)))
        report("12 megapixels to an 800×1000 PNG: steps", warm / unit, at_most=6)
        report(
            "the same: peak GB",
            peak_gigabytes(f"import facesketch; facesketch.draw({str(photo)!r})"),
            at_most=1,
        )

        best = Sketcher(method="guided")
        report("the same by guided: steps", median_seconds(lambda: images.encode(best.draw(photo)), 3) / unit)

        def process(*arguments: str) -> float:
            return median_seconds(
                lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 5
            )

        torch = process("-c", "import torch")
        whole = process("-m", "facesketch", "draw", str(photo), "--overwrite")
        report("facesketch draw me.jpg, against importing torch", whole / torch, at_most=2.5)
        for call in ["--help"], ["style", "list"]:
            report(
                f"facesketch {' '.join(call)}, against the same",
                process("-m", "facesketch", *call) / torch,
                at_most=0.333,
            )


def _fs2k() -> None:
    scores, faceless = [], 0
    for number, name in enumerate(("outline", "bold", "fine"), 1):
        sketcher, own = Sketcher(name), []
        for photo in images.find_pictures(data() / f"fs2k/style{number}/test/photos"):
            if photo.stem in _ALSO_IN_TRAINING:
                continue
            try:
                own += measure(sketcher, [photo], frame="photo")[0]
            except NoFaceError:
                faceless += 1
        report_scores(f"{name} on its {len(own)} FS2K test pairs", own)
        scores += own
    report_scores(f"all {len(scores)} FS2K test pairs", scores, ssim=0.48, fsim=0.65, scoot=0.45)
    report("FS2K test photos in which no face was found", faceless)
