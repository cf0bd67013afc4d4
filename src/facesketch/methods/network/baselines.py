"""The two trained networks that Sheng et al. compare with."""

from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from facesketch.imaging.arrays import Grey, Rgb
from facesketch.methods.base import Job
from facesketch.methods.canvas import CanvasMethod
from facesketch.nets.torch_unet import load_weights
from facesketch.nets.vgg import as_tensor
from facesketch.runtime.settings import Settings
from facesketch.style.style import Style


class SixLayers(nn.Module):
    """Zhang, Lin, Wu, Ding and Zhang 2015. Two more channels tell each pixel where it is."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs, size in (5, 128, 5), (128, 64, 1), (64, 64, 3), (64, 32, 1), (32, 32, 3):
            layers += [nn.Conv2d(inputs, outputs, size, padding=size // 2), nn.ReLU(True)]
        self.layers = nn.Sequential(*layers, nn.Conv2d(32, 1, 3, padding=1))

    def forward(self, photos: Tensor) -> Tensor:
        axes = (torch.linspace(-1, 1, length, device=photos.device) for length in photos.shape[2:])
        places = torch.stack(torch.meshgrid(*axes, indexing="ij")).expand(len(photos), -1, -1, -1)
        inputs = torch.cat([2 * photos - 1, places], dim=1).contiguous(memory_format=torch.channels_last)
        return 0.8 + self.layers(inputs).float()


def _normalised(convolution: nn.Module, channels: int) -> list[nn.Module]:
    # One channel to a group is instance normalisation, with kernels that keep channels-last.
    return [convolution, nn.GroupNorm(channels, channels, affine=False)]


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        first, second = (_normalised(nn.Conv2d(width, width, 3, padding=1), width) for _ in range(2))
        super().__init__(*first, nn.ReLU(), *second)

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Generator(nn.Module):
    """CycleGAN's residual generator (Zhu et al. 2017), with six blocks and half its width."""

    def __init__(self, inputs: int = 3, outputs: int = 1, width: int = 32) -> None:
        super().__init__()
        layers = [
            *_normalised(nn.Conv2d(inputs, width, 7, padding=3, padding_mode="reflect"), width),
            nn.ReLU(),
        ]
        for wide in 2 * width, 4 * width:
            layers += [*_normalised(nn.Conv2d(wide // 2, wide, 3, 2, 1), wide), nn.ReLU()]
        layers += [_Residual(4 * width) for _ in range(6)]
        for narrow in 2 * width, width:
            layers += [*_normalised(nn.ConvTranspose2d(2 * narrow, narrow, 3, 2, 1, 1), narrow), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Conv2d(width, outputs, 7, padding=3, padding_mode="reflect"))

    def forward(self, pictures: Tensor) -> Tensor:
        height, width = pictures.shape[2:]
        padded = functional.pad(2 * pictures - 1, (0, -width % 4, 0, -height % 4), "replicate")
        drawn = self.layers(padded.contiguous(memory_format=torch.channels_last))
        return (drawn[..., :height, :width].float().tanh() + 1) / 2


def patch_discriminator(inputs: int, width: int = 32) -> nn.Sequential:
    """Each output judges one 70×70 patch."""
    layers: list[nn.Module] = [nn.Conv2d(inputs, width, 4, 2, 1), nn.LeakyReLU(0.2)]
    for wide, stride in (2 * width, 2), (4 * width, 2), (8 * width, 1):
        layers += [*_normalised(nn.Conv2d(wide // 2, wide, 4, stride, 1), wide), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Conv2d(8 * width, 1, 4, 1, 1))


@torch.no_grad()
def drawn_by(network: nn.Module, photo: Rgb, device: str) -> Grey:
    return network(as_tensor(photo, device))[0, 0].clamp(0, 1).cpu().numpy()


class _Trained(CanvasMethod):
    poses_pairs = False
    key: ClassVar[str]
    architecture: ClassVar[Callable[[], nn.Module]]

    def __init__(self, style: Style, settings: Settings, device: str = "cpu") -> None:
        super().__init__(style, settings, device)
        self.network = type(self).architecture().to(device)
        load_weights(self.network, style.weights[self.key])

    def draw_canvas(self, photo: Rgb, job: Job) -> Grey:
        return drawn_by(self.network, photo, self.device)


class Fcn(_Trained):
    key, architecture = "fcn", SixLayers


class CycleGan(_Trained):
    key, architecture = "cyclegan", Generator
