"""Rewrites MediaPipe's full-range face detector without the two operators that OpenCV lacks.

DENSIFY goes by storing the weights dense. A TFLite model is a FlatBuffer, whose offsets all point forward,
so they can be added at its end. DEPTH_TO_SPACE only reorders each output, and is left to the caller.
"""

import struct
from dataclasses import dataclass

import numpy as np

# The numbers of the fields in TFLite's schema.
_SUBGRAPHS, _BUFFERS = 2, 4  # of a model
_TENSORS, _OPERATORS = 0, 3  # of a subgraph
_INPUTS, _OUTPUTS = 1, 2  # of an operator or a subgraph
_SHAPE, _BUFFER, _SPARSITY = 0, 2, 6  # of a tensor
_DIMENSIONS = 2  # of a sparsity
_SEGMENTS, _INDICES = 3, 5  # of a dimension; the field before each gives its type
_INDEX_TYPES = {1: "<i4", 2: "<u2", 3: "u1"}


@dataclass(frozen=True)
class _Table:
    data: bytearray
    start: int

    def read(self, form: str, at: int) -> int:
        return int(struct.unpack_from(form, self.data, at)[0])

    def place(self, field: int) -> int:
        """Where a field lies, or 0 if it is absent."""
        directory, entry = self.start - self.read("<i", self.start), 4 + 2 * field
        offset = self.read("<H", directory + entry) if entry < self.read("<H", directory) else 0
        return offset and self.start + offset

    def follow(self, at: int) -> int:
        return at + self.read("<I", at)

    def table(self, field: int) -> _Table:
        return _Table(self.data, self.follow(self.place(field)))

    def vector(self, field: int, dtype: str) -> np.ndarray:
        at = self.follow(self.place(field))
        return np.frombuffer(self.data, dtype, self.read("<I", at), at + 4).copy()

    def tables(self, field: int) -> list[_Table]:
        first = self.follow(self.place(field)) + 4
        offsets = self.vector(field, "<u4").tolist()
        return [_Table(self.data, first + 4 * index + offset) for index, offset in enumerate(offsets)]

    def shorten(self, field: int, values: list[int]) -> None:
        """Overwrite a vector of 32-bit numbers with one that is no longer."""
        struct.pack_into(
            f"<{len(values) + 1}I", self.data, self.follow(self.place(field)), len(values), *values
        )


def for_opencv(content: bytes) -> bytearray:
    data = bytearray(content)
    model = _Table(data, int.from_bytes(content[:4], "little"))
    graph, buffers = model.tables(_SUBGRAPHS)[0], model.tables(_BUFFERS)
    tensors = graph.tables(_TENSORS)
    operators = {int(each.vector(_OUTPUTS, "<i4")[0]): each for each in graph.tables(_OPERATORS)}
    for output, operator in list(operators.items()):
        source = tensors[operator.vector(_INPUTS, "<i4")[0]]
        if source.place(_SPARSITY):
            index = source.read("<I", source.place(_BUFFER))
            weights = _dense(source, buffers[index].vector(0, "u1").view("<f2")).tobytes()
            data += bytes(-(len(data) + 4) % 16)
            pointer = buffers[index].place(0)
            struct.pack_into("<I", data, pointer, len(data) - pointer)
            struct.pack_into("<I", data, tensors[output].place(_BUFFER), index)
            data += struct.pack("<I", len(weights)) + weights
            del operators[output]
    outputs = graph.vector(_OUTPUTS, "<i4").tolist()
    for _ in "RESHAPE", "DEPTH_TO_SPACE":
        outputs = [int(operators.pop(each).vector(_INPUTS, "<i4")[0]) for each in outputs]
    graph.shorten(_OUTPUTS, outputs)
    first = graph.follow(graph.place(_OPERATORS)) + 4
    graph.shorten(_OPERATORS, [each.start - first - 4 * n for n, each in enumerate(operators.values())])
    return data


def _dense(tensor: _Table, values: np.ndarray) -> np.ndarray:
    """The weights of a 1×1 convolution, from compressed sparse rows."""
    last = tensor.table(_SPARSITY).tables(_DIMENSIONS)[-1]
    segments, columns = (
        last.table(field).vector(0, _INDEX_TYPES[last.read("B", last.place(field - 1))])
        for field in (_SEGMENTS, _INDICES)
    )
    dense = np.zeros(tensor.vector(_SHAPE, "<i4")[[0, -1]], "<f2")
    dense[np.repeat(np.arange(len(dense)), np.diff(segments)), columns] = values
    return dense
