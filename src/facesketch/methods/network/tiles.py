"""Runs the network over a picture of any size."""

import numpy as np
import torch

from facesketch.imaging.arrays import Grey
from facesketch.nets.unet import REACH, STRIDE, UNet

_SHIFTS = (0, 0), (3, 5), (6, 2)


@torch.no_grad()
def run_tiled(model: UNet, channels: np.ndarray, hand: int = 0, tile: int = 640) -> Grey:
    """Tiles overlap by the network's reach, so the result is that of one pass over the whole."""
    height, width = channels.shape[:2]
    padded = np.pad(channels, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)), "edge")
    drawing = np.empty(padded.shape[:2], np.float32)
    for top in range(0, height, tile):
        for left in range(0, width, tile):
            y, x = max(0, top - REACH), max(0, left - REACH)
            part = torch.from_numpy(padded[None, y : top + tile + REACH, x : left + tile + REACH])
            drawn = model(part.to(model.last.weight.device).permute(0, 3, 1, 2), hand)[0, 0].cpu().numpy()
            drawing[top : top + tile, left : left + tile] = drawn[top - y :, left - x :][:tile, :tile]
    return drawing[:height, :width].clip(0, 1)


def run_shifted(model: UNet, channels: np.ndarray) -> Grey:
    """The mean of passes that lie differently on the network's cells, whose weave then cancels."""
    padded = (np.pad(channels, ((y, 0), (x, 0), (0, 0)), "edge") for y, x in _SHIFTS)
    return np.mean(
        [run_tiled(model, each)[y:, x:] for each, (y, x) in zip(padded, _SHIFTS, strict=True)], axis=0
    )
