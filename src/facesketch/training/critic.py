"""A small adversary on VGG features that the loss computes anyway, so it costs little and learns fast."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm


class Critic(nn.Module):
    """Says of each small region whether the artist of a style drew it."""

    def __init__(self, styles: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(
                spectral_norm(nn.Conv2d(inputs, width, 2, stride=2)),
                nn.LeakyReLU(0.2),
                spectral_norm(nn.Conv2d(width, width, 3)),
                nn.LeakyReLU(0.2),
                nn.Conv2d(width, styles, 3),
            )
            for inputs, width in ((128, 48), (256, 64))
        )

    def forward(self, maps: Sequence[Tensor], style: int) -> list[Tensor]:
        return [head(each)[:, style].float() for head, each in zip(self.heads, maps, strict=True)]
