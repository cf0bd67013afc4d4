"""The paper's objective, Eq. 1."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facesketch.imaging.arrays import Grey
from facesketch.methods.neural.optimisation import Loss
from facesketch.methods.neural.settings import FeatureSettings
from facesketch.nets.vgg import as_tensor, features, gram

# The paper's weights take pixels from 0 to 255, and ours pixels of unit deviation. Eq. 3 grows with the
# square of that scale and Eq. 4 with its fourth power, so without this α = 100 would do nothing.
_PIXEL_SCALE = 255 * 0.226


def features_of(
    picture: np.ndarray, layers: Sequence[str], settings: FeatureSettings, device: str
) -> list[Tensor]:
    """A fixed picture's maps in float32, whatever precision they were computed in."""
    found = features(as_tensor(picture, device), layers, settings.network, getattr(torch, settings.precision))
    return [maps.float() for maps in found]


def feature_loss(
    settings: FeatureSettings,
    targets: Mapping[str, tuple[float, Tensor]],
    grams: Mapping[str, Tensor],
    alpha: float,
) -> Loss:
    """By layer, `targets` are weighted maps to resemble (Eqs. 2 and 3), and `grams` the style (Eq. 4)."""
    layers = sorted({*targets, *(grams if alpha else ())})

    def loss(drawing: Tensor) -> Tensor:
        total = drawing.new_zeros(())
        found = features(drawing, layers, settings.network, getattr(torch, settings.precision))
        for layer, maps in zip(layers, found, strict=True):
            if layer in targets:
                weight, target = targets[layer]
                total = total + weight / 2 * functional.mse_loss(maps.float(), target, reduction="sum")
            if alpha and layer in grams:
                mismatch = functional.mse_loss(gram(maps)[0].float(), grams[layer])
                total = total + alpha * _PIXEL_SCALE**2 / 4 * mismatch
        return total

    return loss


def tone_loss(drawing: Tensor, wanted: Grey) -> Tensor:
    """Half the squared error of the tones alone: the pictures are compared in cells of 4×4 pixels."""
    difference = drawing - as_tensor(wanted, str(drawing.device))
    return 8 * functional.avg_pool2d(difference, 4, ceil_mode=True).square().sum()
