"""LPIPS (Zhang et al. 2018), in its VGG form, version 0.1. It judges: train and tune nothing on it."""

import functools
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from facesketch.nets import models, vgg

# Each layer's channels, and where its weights lie in the authors' file, a pickle that is never unpickled.
_LINEAR = {
    "conv1_2": (64, 6001),
    "conv2_2": (128, 5481),
    "conv3_3": (256, 6265),
    "conv4_3": (512, 3425),
    "conv5_3": (512, 1369),
}


def _download() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        wheel = ["lpips==0.1.4", "--no-deps", "--only-binary=:all:", "--dest", folder]
        subprocess.run(
            [sys.executable, "-P", "-m", "pip", "download", *wheel], capture_output=True, check=True
        )
        return zipfile.Path(next(Path(folder).glob("*.whl")), "lpips/weights/v0.1/vgg.pth").read_bytes()


LPIPS = models.Pretrained(
    "lpips-vgg.pth", 7289, "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868", _download
)
models.VGG["vgg16"] = models._vgg(
    "vgg16",
    "timm/vgg16.tv_in1k@b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    (2, 2, 3, 3, 3),
    models._VGG16_SHA256
    | {
        "conv5_2": "231c79b0247a9ce634d300ff938c366c555341c6bf652d591e7b0f00d1d3fa8a",
        "conv5_3": "d4539c8621022dca279255749d3e5a1e9125caf629f5770b11da530f398d8d41",
    },
)


@functools.cache
def _scales() -> list[Tensor]:
    content = models.load(LPIPS)
    return [torch.tensor(np.frombuffer(content, "<f4", *at)).sqrt()[:, None, None] for at in _LINEAR.values()]


@torch.inference_mode()
def features(picture: np.ndarray) -> list[Tensor]:
    """Of a Grey or an Rgb: five layers' maps, of unit length at each place, then scaled by channel."""
    maps = vgg.features(vgg.as_tensor(picture), list(_LINEAR), round_up=False)
    return [
        each.div_(each.square().sum(1, keepdim=True).sqrt_() + 1e-10).mul_(scale)
        for each, scale in zip(maps, _scales(), strict=True)
    ]


@torch.inference_mode()
def distance(first: list[Tensor], second: list[Tensor]) -> float:
    """Between two pictures' `features`."""
    return sum((a - b).square_().sum(1).mean().item() for a, b in zip(first, second, strict=True))


def lpips(a: np.ndarray, b: np.ndarray) -> float:
    """The distance between two pictures of one size: 0 for a copy, and lower is better."""
    return distance(features(a), features(b))
