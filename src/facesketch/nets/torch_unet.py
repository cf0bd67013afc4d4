"""The U-Net in torch, for training and for drawing on a GPU."""

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from facesketch.errors import StyleError
from facesketch.imaging.arrays import Grey
from facesketch.nets import unet


class Convolution(nn.Conv2d):
    """With `styles`, each of that many has its own gain and bias on the shared filters."""

    def __init__(self, layer: unet.Layer, styles: int) -> None:
        super().__init__(layer.inputs, layer.outputs, layer.size, layer.stride, padding=layer.size // 2)
        self.styles = nn.Parameter(torch.zeros(styles, 2, layer.outputs)) if styles else None

    def filters(self, style: int) -> tuple[Tensor, Tensor]:
        assert self.bias is not None
        if self.styles is None:
            return self.weight, self.bias
        gain, bias = self.styles[style]
        return self.weight * (1 + gain).view(-1, 1, 1, 1), self.bias + bias

    def forward(self, x: Tensor, style: int = 0) -> Tensor:
        return functional.conv2d(x, *self.filters(style), self.stride, self.padding)


class UNet(nn.Module):
    def __init__(self, styles: int = 0) -> None:
        super().__init__()
        self.layers = {name: Convolution(layer, styles) for name, layer in unet.LAYERS.items()}
        for name, layer in self.layers.items():
            self.add_module(name.replace(".", "_"), layer)
        self.to(memory_format=torch.channels_last)

    @classmethod
    def of(cls, weights: bytes) -> UNet:
        network, arrays = cls(), unet.read_weights(weights)
        for name, layer in network.layers.items():
            layer.load_state_dict(
                {part: torch.tensor(arrays[f"{name}.{part}"]) for part in ("weight", "bias")}
            )
        return network

    def forward(self, x: Tensor, style: int = 0) -> Tensor:
        return (
            unet.BLANK - unet.forward(x, lambda name, x: self.layers[name](x, style), _pixel_shuffle).float()
        )

    @torch.no_grad()
    def run(self, channels: np.ndarray, style: int = 0) -> Grey:
        """As a `unet.Runner`."""
        x = torch.from_numpy(channels[None]).to(self.layers["last"].weight.device)
        return self(x.permute(0, 3, 1, 2), style)[0, 0].cpu().numpy()

    def export(self, style: int = 0) -> bytes:
        """One style's plain weights."""
        tensors = {}
        for name, layer in self.layers.items():
            tensors[f"{name}.weight"], tensors[f"{name}.bias"] = layer.filters(style)
        return save_weights(tensors)


def _pixel_shuffle(x: Tensor) -> Tensor:
    """Each pixel's channels as four pixels, in ONNX's order. It stays channels-last."""
    count, channels, height, width = x.shape
    cells = x.permute(0, 2, 3, 1).reshape(count, height, width, 2, channels // 2).transpose(2, 3)
    return cells.reshape(count, 2 * height, 2 * width, channels // 4).permute(0, 3, 1, 2)


def save_weights(tensors: dict[str, Tensor]) -> bytes:
    """As half-precision safetensors."""
    return safetensors.torch.save({name: t.detach().half().cpu().contiguous() for name, t in tensors.items()})


def load_weights(network: nn.Module, content: bytes) -> None:
    try:
        network.load_state_dict(safetensors.torch.load(content))
    except (safetensors.SafetensorError, RuntimeError) as error:
        raise StyleError(unet.DAMAGED) from error
