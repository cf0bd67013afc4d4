"""LPIPS (Zhang et al. 2018), in its VGG form, version 0.1. It judges: train and tune nothing on it."""

import functools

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


@functools.cache
def _scales() -> list[Tensor]:
    content = models.load(models.LPIPS)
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
