"""The drawing network: a U-Net of plain convolutions, so that a pixel depends on its surroundings alone.

`LAYERS` and `forward` are its one definition. OpenCV runs it here, and torch in `torch_unet`.
"""

import functools
import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol, Self

import cv2
import numpy as np
import safetensors.numpy

from facesketch.errors import StyleError
from facesketch.imaging.arrays import Grey
from facesketch.nets import onnx
lazy from facesketch.nets import torch_unet

INPUTS = 10
STRIDE = 8  # sides and tile corners are multiples of this
REACH = 80  # no output depends on an input further away
BLANK = 0.9  # the drawing is this less the last layer's output
DAMAGED = "the style's weights are damaged, or are for another network"

_lock = threading.Lock()  # an OpenCV network keeps its input and outputs in itself

type Runner = Callable[[np.ndarray], Grey]
"""From H×W×`INPUTS`, with sides that are multiples of `STRIDE`, to the drawing, which may overshoot 0..1."""


@dataclass(frozen=True)
class Layer:
    inputs: int
    outputs: int
    size: int = 3
    stride: int = 1


_WIDTHS = 16, 32, 64, 96
_LEVELS = list(enumerate(pairwise(_WIDTHS)))
LAYERS = {
    "first": Layer(INPUTS, _WIDTHS[0]),
    **{f"down.{level}": Layer(fine, coarse, stride=2) for level, (fine, coarse) in _LEVELS},
    **{f"encode.{level}": Layer(coarse, coarse) for level, (_, coarse) in _LEVELS},
    **{f"middle.{index}": Layer(_WIDTHS[-1], _WIDTHS[-1]) for index in range(4)},
    **{f"up.{level}": Layer(coarse, 4 * fine, size=1) for level, (fine, coarse) in _LEVELS},
    **{f"decode.{level}": Layer(fine, fine) for level, (fine, _) in _LEVELS},
    **{f"refine.{level - 1}": Layer(fine, fine) for level, (fine, _) in _LEVELS[1:]},
    "last": Layer(_WIDTHS[0], 1),
}


class Maps(Protocol):
    def __add__(self, other: Self, /) -> Self: ...
    def relu_(self) -> Self: ...


def forward[T: Maps](x: T, convolve: Callable[[str, T], T], pixel_shuffle: Callable[[T], T]) -> T:
    """The last layer's output, in whatever library supplies the two operations."""
    x = convolve("first", x).relu_()
    skips = []
    for level, _ in _LEVELS:
        skips.append(x)
        x = convolve(f"down.{level}", x).relu_()
        x = x + convolve(f"encode.{level}", x).relu_()
    for block in 0, 2:
        x = x + convolve(f"middle.{block + 1}", convolve(f"middle.{block}", x).relu_())
    for level, _ in reversed(_LEVELS):
        x = (skips[level] + pixel_shuffle(convolve(f"up.{level}", x))).relu_()
        detail = convolve(f"decode.{level}", x).relu_()
        x = x + convolve(f"refine.{level - 1}", detail) if level else detail
    return convolve("last", x)


def load(weights: bytes, device: str = "cpu") -> Runner:
    """A style's network, which threads may share. Only a GPU needs torch."""
    if device == "cpu":
        return functools.partial(_run, _as_onnx(read_weights(weights)))
    return torch_unet.UNet.of(weights).to(device).run


def read_weights(content: bytes) -> dict[str, np.ndarray]:
    wanted: dict[str, tuple[int, ...]] = {}
    for name, layer in LAYERS.items():
        wanted[f"{name}.weight"] = layer.outputs, layer.inputs, layer.size, layer.size
        wanted[f"{name}.bias"] = (layer.outputs,)
    try:
        arrays = {name: array.astype(np.float32) for name, array in safetensors.numpy.load(content).items()}
    except (safetensors.SafetensorError, KeyError) as error:  # the second, for a type that NumPy lacks
        raise StyleError(DAMAGED) from error
    shapes = {name: array.shape for name, array in arrays.items() if np.isfinite(array).all()}
    if shapes != wanted:
        raise StyleError(DAMAGED)
    return arrays


def _as_onnx(arrays: dict[str, np.ndarray]) -> bytes:
    graph = onnx.Graph(INPUTS)

    def convolve(name: str, x: onnx.Value) -> onnx.Value:
        size, stride = LAYERS[name].size, LAYERS[name].stride
        filters = arrays[f"{name}.weight"], arrays[f"{name}.bias"]
        return graph.apply(
            "Conv", x, *filters, kernel_shape=[size] * 2, strides=[stride] * 2, pads=[size // 2] * 4
        )

    ink = forward(graph.input, convolve, lambda x: graph.apply("DepthToSpace", x, blocksize=2))
    return graph.model(ink, 1)


@functools.lru_cache(maxsize=1)  # a network keeps its buffers, 530 bytes for each pixel
def _network(model: bytes) -> cv2.dnn.Net:
    return cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))


def _run(model: bytes, channels: np.ndarray) -> Grey:
    planes = np.ascontiguousarray(channels.transpose(2, 0, 1)[None])
    with _lock:
        network = _network(model)
        network.setInput(planes)
        return BLANK - network.forward()[0, 0]
