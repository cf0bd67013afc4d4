"""`neural` on cuhk/test."""

import os
import tempfile
from dataclasses import replace

import numpy as np

from bench.harness import cuhk_style, data, measure, peak_gigabytes, report, report_scores, seconds, step
from facesketch import Sketcher, Style
from facesketch.imaging import images
from facesketch.imaging.geometry import shift
from facesketch.nets.models import models_folder
from facesketch.style.pair import Crop


def run() -> None:
    photos, path = images.find_pictures(data() / "cuhk/test/photos"), cuhk_style()
    Sketcher(Style("one", Style.load(path).pairs[:1]), "neural").draw(photos[0], aligned=True)  # compiles
    unit = step()
    with tempfile.TemporaryDirectory() as empty:
        os.environ.update(FACESKETCH_MODELS=str(models_folder()), FACESKETCH_CACHE=f"{empty}/timed")
        sketcher = Sketcher(path, "neural")
        report("neural: preparing from 88 pairs, steps", seconds(sketcher.prepare) / unit, at_most=150)
        scores, usual = measure(sketcher, photos, aligned=True)
        report_scores("neural", scores, ssim=0.630, fsim=0.742, scoot=0.51)
        report("neural: steps a face", usual / unit, at_most=10)

        os.environ["FACESKETCH_CACHE"] = f"{empty}/weighed"
        code = f"import facesketch\nsketcher = facesketch.Sketcher({str(path)!r}, 'neural')\n"
        code += f"for photo in {list(map(str, photos[::10]))}: sketcher.draw(photo, aligned=True)"
        report("neural: peak GB, preparing and drawing", peak_gigabytes(code), at_most=1.5)

        _, large = measure(Sketcher(_tenfold(sketcher.style), "neural"), photos[::10], aligned=True)
        report("neural: time with 880 pairs, against 88", large / usual, at_most=3)


def _tenfold(style: Style) -> Style:
    """Each pair at ten small offsets, so that no two exemplars are equal."""

    def moved(crop: Crop, offset: np.ndarray) -> Crop:
        return replace(crop, to_canvas=shift(*offset) @ crop.to_canvas)

    offsets = [np.array([n % 5 - 2, n // 5]) for n in range(10)]
    pairs = [
        replace(p, photo=moved(p.photo, by), sketch=moved(p.sketch, by))
        for by in offsets
        for p in style.pairs
    ]
    return replace(style, pairs=pairs)
