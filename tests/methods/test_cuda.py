"""The same drawings and training on a GPU. Skipped where there is none."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from facesketch import Sketcher, Style
from facesketch.imaging import images
from facesketch.imaging.metrics import ssim
from facesketch.training.train import TrainingOptions, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(scope="module")
def pencil():
    return Style.load("pencil")


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("network", {}),
        ("neural", {}),
        ("neural", {"precision": "bfloat16"}),
        ("guided", {}),
        ("neural-paper", {"iterations": 3, "stride": 16, "start": "vote"}),
        ("gatys", {"iterations": 3}),
        ("cnnmrf", {"iterations": 1}),
    ],
)
def test_a_gpu_draws_what_the_processor_draws(pencil, method, settings):
    few, photo = replace(pencil, pairs=pencil.pairs[:4]), pencil.pairs[20].canvas_photo
    here, there = (
        images.read_grey(Sketcher(few, method, settings, device).draw(photo, aligned=True))
        for device in ("cpu", "cuda")
    )
    assert ssim(here, there) > 0.95


@pytest.mark.parametrize("method", ["network", "fcn", "cyclegan"])
def test_what_a_gpu_trained_draws_on_the_processor(pencil, method):
    trained = train(Style("mine", pencil.pairs[:5]), TrainingOptions(method, 0.05), "cuda")
    assert np.std(Sketcher(trained, method).draw(pencil.pairs[20].canvas_photo, aligned=True)) > 5
