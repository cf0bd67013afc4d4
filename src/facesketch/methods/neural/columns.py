"""Short descriptors of each 4×4-pixel cell, which join three layers into one column."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from facesketch.methods.neural.matches import map_shape

LEVEL = 2
WIDTH = 32


def columns(maps: Sequence[Tensor], cosine: bool) -> Tensor:
    """H×W×C from the maps of conv2_1 onwards. Each layer counts equally: per cell with `cosine`, and
    otherwise over the whole map, as in Eq. 6."""
    parts = []
    for level, part in enumerate(maps, 1):
        part = part.float()
        if level < LEVEL:
            part = functional.avg_pool2d(part, 2, ceil_mode=True)
        elif level > LEVEL:
            height, width = map_shape(LEVEL)
            part = functional.interpolate(part, scale_factor=2, mode="bilinear")[..., :height, :width]
        cells = part[0].permute(1, 2, 0)
        power = torch.linalg.vector_norm(cells, dim=-1, keepdim=True).square()
        parts.append(cells * ((power if cosine else power.mean()) + 1e-6).rsqrt())
    return torch.cat(parts, dim=-1)


def principal_axes(samples: Sequence[Tensor]) -> Tensor:
    """C×WIDTH: the directions in which columns vary most."""
    rows = torch.cat([sample.flatten(0, 1) for sample in samples])
    return torch.linalg.eigh(torch.cov(rows.T).double()).eigenvectors[:, -WIDTH:].float()
