"""dlib's face embedding (King 2017): a ResNet of 29 convolutions that maps a face to 128 numbers."""

import functools
import io
import math
import re
from collections.abc import Mapping

import numpy as np
import torch
from torch.nn import functional

from facesketch.nets import models

type Weights = Mapping[str, torch.Tensor]

WIDTH = 128
_BLOCKS = 14
_HALVING = (3, 7, 10, 13)
_MEAN = torch.tensor([122.782, 117.001, 104.298]).view(1, 3, 1, 1)


@functools.cache
def weights() -> Weights:
    """`N.weight` and `N.bias` for each convolution, with its batch norm folded in, and `projection`."""
    *layers, projection = _parameters(models.load(models.FACE_EMBEDDING))
    found = {"projection": projection.view(-1, WIDTH)}
    for index, (convolution, affine) in enumerate(zip(layers[::2], layers[1::2], strict=True)):
        scale, offset = affine.view(2, -1)
        count, side = len(scale), 3 if index else 7
        found[f"{index}.weight"] = convolution[:-count].view(count, -1, side, side) * scale.view(-1, 1, 1, 1)
        found[f"{index}.bias"] = convolution[-count:] * scale + offset
    return found


def _parameters(content: bytes) -> list[torch.Tensor]:
    """In this one file, a layer's name is followed by a version, four sizes and that many floats."""
    file, found = io.BytesIO(content), []
    for name in re.finditer(rb"con_4|affine_|fc_2", content):
        file.seek(name.end())
        numbers = [
            int.from_bytes(file.read(file.read(1)[0]), "little") for _ in range(5 + 2 * (name[0] == b"fc_2"))
        ]
        found.append(
            torch.from_numpy(np.frombuffer(content, "<f4", math.prod(numbers[-4:]), file.tell()).copy())
        )
    return found


def activations(faces: torch.Tensor, weights: Weights) -> list[torch.Tensor]:
    """For N×3×150×150 faces from 0 to 255: the output of each block, and last the N×128 embeddings."""

    def convolved(values: torch.Tensor, index: int, stride: int = 1) -> torch.Tensor:
        layer = weights[f"{index}.weight"], weights[f"{index}.bias"]
        return functional.conv2d(values, *layer, stride, padding=int(stride == 1))

    values, found = functional.max_pool2d(convolved((faces - _MEAN) / 256, 0, 2), 3, 2).relu(), []
    for block in range(_BLOCKS):
        halving = block in _HALVING
        change = convolved(convolved(values, 2 * block + 1, 1 + halving).relu(), 2 * block + 2)
        if halving:  # dlib adds tensors of unequal shapes by padding each with zeros
            values = functional.avg_pool2d(values, 2)
            short = values.shape[2] - change.shape[2]
            change = functional.pad(change, (0, short, 0, short))
            values = functional.pad(values, (0, 0, 0, 0, 0, change.shape[1] - values.shape[1]))
        values = (values + change).relu()
        found.append(values)
    return [*found, values.mean(dim=(2, 3)) @ weights["projection"]]
