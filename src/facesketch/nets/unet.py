"""The drawing network: a U-Net of plain convolutions, so that a pixel depends on its surroundings alone."""

from itertools import pairwise

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from facesketch.errors import StyleError

INPUTS = 10
STRIDE = 8  # sides and tile corners are multiples of this
REACH = 80  # no output depends on an input further away


class Convolution(nn.Conv2d):
    """With `hands`, each of that many styles has its own gain and bias on the shared filters."""

    def __init__(self, inputs: int, outputs: int, hands: int, stride: int = 1, size: int = 3) -> None:
        super().__init__(inputs, outputs, size, stride, padding=size // 2)
        self.hands = nn.Parameter(torch.zeros(hands, 2, outputs)) if hands else None

    def in_hand(self, hand: int) -> tuple[Tensor, Tensor]:
        assert self.bias is not None
        if self.hands is None:
            return self.weight, self.bias
        gain, bias = self.hands[hand]
        return self.weight * (1 + gain).view(-1, 1, 1, 1), self.bias + bias

    def forward(self, x: Tensor, hand: int = 0) -> Tensor:
        return functional.conv2d(x, *self.in_hand(hand), self.stride, self.padding)


class UNet(nn.Module):
    def __init__(self, hands: int = 0) -> None:
        super().__init__()
        widths = 16, 32, 64, 96
        steps = list(pairwise(widths))
        self.first = Convolution(INPUTS, widths[0], hands)
        self.down = nn.ModuleList(Convolution(fine, coarse, hands, stride=2) for fine, coarse in steps)
        self.encode = nn.ModuleList(Convolution(coarse, coarse, hands) for _, coarse in steps)
        self.middle = nn.ModuleList(Convolution(widths[-1], widths[-1], hands) for _ in range(4))
        self.up = nn.ModuleList(Convolution(coarse, 4 * fine, hands, size=1) for fine, coarse in steps)
        self.decode = nn.ModuleList(Convolution(fine, fine, hands) for fine, _ in steps)
        self.refine = nn.ModuleList(Convolution(fine, fine, hands) for fine, _ in steps[1:])
        self.last = Convolution(widths[0], 1, hands)
        self.to(memory_format=torch.channels_last)

    def forward(self, x: Tensor, hand: int = 0) -> Tensor:
        """The drawing, which may overshoot 0..1."""
        x = self.first(x, hand).relu_()
        skips = []
        for down, encode in zip(self.down, self.encode, strict=True):
            skips.append(x)
            x = down(x, hand).relu_()
            x = x + encode(x, hand).relu_()
        for block in 0, 2:
            x = x + self.middle[block + 1](self.middle[block](x, hand).relu_(), hand)
        for level in reversed(range(len(skips))):
            x = (skips[level] + _doubled(self.up[level](x, hand))).relu_()
            detail = self.decode[level](x, hand).relu_()
            x = x + self.refine[level - 1](detail, hand) if level else detail
        return 0.9 - self.last(x, hand).float()

    def export(self, hand: int = 0) -> bytes:
        """One hand's plain weights, as half-precision safetensors."""
        tensors = {}
        for name, layer in self.named_modules():
            if isinstance(layer, Convolution):
                tensors[f"{name}.weight"], tensors[f"{name}.bias"] = layer.in_hand(hand)
        return save_weights(tensors)


def _doubled(x: Tensor) -> Tensor:
    """Each pixel's channels as four pixels: a pixel shuffle that stays channels-last."""
    count, channels, height, width = x.shape
    cells = x.permute(0, 2, 3, 1).reshape(count, height, width, 2, channels // 2).transpose(2, 3)
    return cells.reshape(count, 2 * height, 2 * width, channels // 4).permute(0, 3, 1, 2)


def save_weights(tensors: dict[str, Tensor]) -> bytes:
    return safetensors.torch.save({name: t.detach().half().cpu().contiguous() for name, t in tensors.items()})


def load_weights(network: nn.Module, content: bytes) -> None:
    try:
        network.load_state_dict(safetensors.torch.load(content))
    except (safetensors.SafetensorError, RuntimeError) as error:
        raise StyleError("the style's weights are damaged, or are for another network") from error
