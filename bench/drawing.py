"""The renderer and the command: time, memory and file sizes, on photos that they were not tuned on."""

import compileall
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import facesketch
from bench.harness import data, median_seconds, peak_gigabytes, report, seconds, step
from facesketch import Sketcher, images
from facesketch.options import OutputOptions


def run() -> None:
    photos = images.find_pictures(data() / "portraits")[40:]
    _process(photos[0])
    unit = step()
    for style in "pencil", "graphite", "ink":
        sketcher = Sketcher(style)
        sketcher.draw(photos[0])
        for name, options, target in ("800×1000", {}, 3), ("A3", {"paper": "A3"}, 8):
            taken = [seconds(lambda: sketcher.draw(photo, **options)) for photo in photos]  # noqa: B023
            report(f"{style}, 1000×1000 to {name}: steps", statistics.median(taken) / unit, at_most=target)
    _other_inputs(photos[0], unit)
    _files(photos, unit)


def _process(photo: Path) -> None:
    def process(*arguments: str) -> float:
        return median_seconds(
            lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        )

    compileall.compile_dir(Path(facesketch.__file__).parent, quiet=1)  # as pip does when it installs
    with tempfile.TemporaryDirectory() as folder:
        torch, draw = process("-c", "import torch"), ["draw", str(photo), "-o", folder, "--overwrite"]
        for name, call, target in (
            ("draw", draw, 0.5),
            ("--help", ["--help"], 0.333),
            ("style list", ["style", "list"], 0.333),
        ):
            ratio = process("-m", "facesketch", *call) / torch
            report(f"facesketch {name}, against importing torch", ratio, at_most=target)
        for name, more, target in ("800×1000", [], 0.35), ("A3", ["--paper", "A3"], 0.6):
            code = f"from facesketch.cli import app; app({[*draw, *more]!r}, standalone_mode=False)"
            report(f"facesketch draw, to {name}: peak GB", peak_gigabytes(code), at_most=target)


def _other_inputs(photo: Path, unit: float) -> None:
    sketcher = Sketcher()
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "me.jpg")
        Image.open(photo).resize((4000, 4000), Image.Resampling.LANCZOS).crop((500, 0, 3500, 4000)).save(
            large
        )
        warm = median_seconds(lambda: images.encode(sketcher.draw(large)))
        report("12 megapixels to an 800×1000 PNG: steps", warm / unit, at_most=6)
        report(
            "the same: peak GB",
            peak_gigabytes(f"import facesketch; facesketch.draw({str(large)!r})"),
            at_most=1,
        )
    group = data() / "hard/five-standing.jpg"
    report("a group of five: steps", median_seconds(lambda: sketcher.draw(group, face="all"), 3) / unit)


def _files(photos: list[Path], unit: float) -> None:
    inks = [Sketcher("ink").sketch(photo) for photo in photos]
    report(
        "ink as SVG: the largest, in MB",
        max(len(ink.encode("SVG", OutputOptions())) for ink in inks) / 1e6,
        at_most=5,
    )
    drawing = Sketcher().sketch(photos[0])
    small, shrunk = drawing.image(size=400), drawing.image().resize((320, 400), Image.Resampling.LANCZOS)
    report(
        "--size 400 against the default, shrunk: correlation",
        np.corrcoef(np.ravel(small), np.ravel(shrunk))[0, 1],
        0.99,
    )
    for name, format, options in (
        ("an A3 PNG", "PNG", OutputOptions(paper="A3")),
        ("colour", "PNG", OutputOptions(colour="photo")),
        ("SVG", "SVG", OutputOptions()),
        ("PDF", "PDF", OutputOptions(paper="A4")),
        ("a time-lapse of 6 s", "WEBP", OutputOptions(timelapse=6)),
    ):
        report(f"from a Drawing to {name}: steps", seconds(lambda: drawing.encode(format, options)) / unit)  # noqa: B023
