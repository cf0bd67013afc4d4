"""Orders strokes so that a plotter's pen travels little between them."""

import numpy as np

from facesketch.render.strokes import Strokes

_TILE = 3000  # strokes that are searched together, which keeps the time linear


def shortest_order(strokes: Strokes) -> tuple[np.ndarray, np.ndarray]:
    """The strokes' indices, each time going on to the nearest end, and which of them to draw backwards."""
    points = strokes.points.astype(np.float32).view(np.complex64)[:, 0]
    ends = np.column_stack([points[strokes.starts], points[strokes.starts + strokes.counts - 1]])
    order, backwards, pen = [], [], np.complex64(0)
    for strip in np.array_split(np.argsort(ends.imag.sum(axis=1)), -(-len(ends) // _TILE) or 1):
        left = ends[strip]
        for count in range(len(strip), 0, -1):
            nearest, end = divmod(int(np.abs(left[:count] - pen).argmin()), 2)
            order.append(strip[nearest])
            backwards.append(end)
            pen = left[nearest, 1 - end]
            left[nearest], strip[nearest] = left[count - 1], strip[count - 1]
    return np.array(order, np.intp), np.array(backwards, bool)
