"""VGG feature maps."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facesketch.nets import models


def as_tensor(picture: np.ndarray, device: str = "cpu") -> Tensor:
    """An Rgb or Grey picture as 1×C×H×W, from 0 to 1."""
    values = picture.astype(np.float32) / 255 if picture.dtype == np.uint8 else np.array(picture, np.float32)
    return torch.from_numpy(np.atleast_3d(values)[None]).permute(0, 3, 1, 2).to(device)


@functools.cache
@torch.inference_mode(False)  # a later caller may need gradients
def _weights(model: models.Pretrained, layer: str, device: str, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    values = torch.from_numpy(np.frombuffer(models.load(model), "<f4").astype(np.float32)).to(device, dtype)
    outputs = min(512, 32 << int(layer[4]))
    weight = values[outputs:].view(outputs, -1, 3, 3)
    return weight.contiguous(memory_format=torch.channels_last), values[:outputs].clone()


@functools.cache
@torch.inference_mode(False)
def _colour_statistics(device: torch.device) -> Tensor:
    """ImageNet's means and deviations. Copying them for every pass would stall a GPU."""
    return torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=device).view(2, 3, 1, 1)


def features(
    pictures: Tensor,
    layers: Sequence[str],
    network: str = "vgg16",
    dtype: torch.dtype = torch.float32,
    round_up: bool = True,
) -> list[Tensor]:
    """The maps after the ReLU of each layer, channels-last. Pooling rounds an odd side up in Sheng et al.'s
    Table 1, and down in torchvision."""
    mean, deviation = _colour_statistics(pictures.device)
    x = ((pictures - mean) / deviation).to(dtype).contiguous(memory_format=torch.channels_last)
    found: dict[str, Tensor] = {}
    for layer, model in models.VGG[network].items():
        if all(wanted in found for wanted in layers):
            break
        if layer.endswith("_1") and found:
            x = functional.max_pool2d(x, 2, ceil_mode=round_up)
        weight, bias = _weights(model, layer, str(pictures.device), dtype)
        x = found[layer] = functional.conv2d(x, weight, bias, padding=1).relu_()
    return [found[layer] for layer in layers]


def gram(maps: Tensor) -> Tensor:
    """N×C×C: the products of channels, averaged over positions."""
    rows = maps.permute(0, 2, 3, 1).flatten(1, 2)
    return rows.mT @ rows / rows.shape[1]
