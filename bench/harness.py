"""Timing, memory and reporting for the sections."""

import functools
import operator
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

lazy import torch
lazy from torch import nn

import facesketch
from facesketch.evaluation.scoring import score
from facesketch.runtime.files import cache_folder

missed: list[str] = []
"""The targets that this process has reported as missed."""


def data() -> Path:
    if not os.environ.get("FACESKETCH_DATA"):
        sys.exit("set FACESKETCH_DATA to the folder of data sets")
    return Path(os.environ["FACESKETCH_DATA"])


@functools.cache
def cuhk_style() -> Path:
    """A style file built from cuhk/train."""
    path = cache_folder() / "bench" / "cuhk.style"
    train = data() / "cuhk/train"
    facesketch.Style.from_folders(train / "photos", train / "sketches", aligned=True).save(path)
    return path


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(call: Callable[[], object], repeats: int = 7) -> float:
    """After one call to warm up."""
    call()
    return statistics.median(seconds(call) for _ in range(repeats))


@functools.cache
def step() -> float:
    """Seconds for the unit of time: a float32, channels-last forward and backward pass of VGG16 up to
    conv4_1 at 200×250, in plain torch, with frozen weights and the gradient to the input only."""
    layers: list[nn.Module] = []
    inputs = 3
    for outputs in 64, 64, 0, 128, 128, 0, 256, 256, 256, 0, 512:
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(True)] if outputs else [nn.MaxPool2d(2)]
        inputs = outputs or inputs
    network = nn.Sequential(*layers).requires_grad_(False).to(memory_format=torch.channels_last)
    picture = torch.rand(1, 3, 250, 200).contiguous(memory_format=torch.channels_last).requires_grad_()
    taken = median_seconds(lambda: network(picture).sum().backward(), repeats=21)
    print(f"one step is {taken * 1000:.0f} ms on {torch.get_num_threads()} threads", flush=True)
    return taken


def peak_gigabytes(code: str) -> float:
    """The peak resident memory of a fresh Python process that runs `code`. Linux only."""
    probe = f"{code}\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    printed = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout
    return int(printed.split()[-1]) * 1024 / 1e9


def report(name: str, value: float, at_least: float | None = None, at_most: float | None = None) -> None:
    verdict = ""
    for sign, holds, target in ("≥", operator.ge, at_least), ("≤", operator.le, at_most):
        if target is not None:
            met = holds(value, target)
            verdict += f"{sign} {target:g}  {'met' if met else 'MISSED'}  "
            if not met:
                missed.append(name)
    print(f"{name:<64}{value:>10.4g}  {verdict}".rstrip(), flush=True)


def measure(
    sketcher: facesketch.Sketcher, photos: Iterable[Path], learned: bool = False, **options: object
) -> tuple[list[dict[str, float]], float]:
    """The scores of each photo's sketch against ../sketches/<its name>, and the median seconds a photo."""
    scores, times = [], []
    sketcher.prepare()
    for photo in photos:
        start = time.perf_counter()
        sketch = sketcher.draw(photo, **options)  # type: ignore[arg-type]
        times.append(time.perf_counter() - start)
        scores.append(score(sketch, photo.parent.parent / "sketches" / photo.name, learned))
    return scores, statistics.median(times)


def report_scores(name: str, scores: list[dict[str, float]], **targets: float) -> None:
    for metric in scores[0]:
        bound = {"at_most" if metric == "lpips" else "at_least": targets.get(metric)}
        report(f"{name}: {metric}", statistics.fmean(row[metric] for row in scores), **bound)
