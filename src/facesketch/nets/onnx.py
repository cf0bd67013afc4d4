"""Writes the few ONNX operators that the U-Net needs, since a model file is how OpenCV takes a network.

The numbers are the fields of onnx.proto. The `onnx` package would add 80 MB and take longer to import than
a drawing takes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_IR_VERSION, _OPSET = 7, 13
_FLOAT = 1  # of TensorProto.DataType
_INT, _INTS = 2, 7  # of AttributeProto.AttributeType

type _Field = tuple[int, int | str | bytes]


@dataclass(frozen=True)
class Value:
    """The output of an operator. It adds and rectifies as a tensor does."""

    graph: Graph
    name: str

    def __add__(self, other: Value) -> Value:
        return self.graph.apply("Add", self, other)

    def relu_(self) -> Value:
        return self.graph.apply("Relu", self)


class Graph:
    """A network with one float32 input, 1×`channels`×H×W, and one output."""

    def __init__(self, channels: int) -> None:
        self.input = Value(self, "input")
        self._fields: list[_Field] = [(2, "network"), (11, _declared(self.input, channels))]

    def apply(self, operator: str, *inputs: Value | np.ndarray, **attributes: int | Sequence[int]) -> Value:
        names = [each.name if isinstance(each, Value) else self._constant(each) for each in inputs]
        output = Value(self, f"value{len(self._fields)}")
        node = _message(
            *((1, name) for name in names),
            (2, output.name),
            (4, operator),
            *((5, _attribute(*each)) for each in attributes.items()),
        )
        self._fields.append((1, node))
        return output

    def model(self, output: Value, channels: int) -> bytes:
        graph = _message(*self._fields, (12, _declared(output, channels)))
        return _message((1, _IR_VERSION), (7, graph), (8, _message((2, _OPSET))))

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._fields)}"
        shape = ((1, length) for length in array.shape)
        self._fields.append((5, _message(*shape, (2, _FLOAT), (8, name), (9, array.astype("<f4").tobytes()))))
        return name


def _declared(value: Value, channels: int) -> bytes:
    lengths: list[_Field] = [(1, 1), (1, channels), (2, "height"), (2, "width")]
    tensor = _message((1, _FLOAT), (2, _message(*((1, _message(length)) for length in lengths))))
    return _message((1, value.name), (2, _message((1, tensor))))


def _attribute(name: str, value: int | Sequence[int]) -> bytes:
    if isinstance(value, int):
        return _message((1, name), (3, value), (20, _INT))
    return _message((1, name), *((8, each) for each in value), (20, _INTS))


def _message(*fields: _Field) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
