"""Compiled loops over feature patches. They release the interpreter, so `in_parallel` uses every core.

A bank is N×H×W×C half precision, passed as its uint16 bits because Numba has no half type. A query is
H×W×C float32. A patch is named by its top left cell, and always lies wholly inside its map.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from facesketch.runtime.kernel import kernel


def in_parallel[T](function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(function, items))


def _widened_by_arithmetic(bits: np.uint16) -> np.float32:
    """Exact for every finite number. The factor is the difference between the two exponents' biases."""
    moved = np.uint32((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13)
    return moved.view(np.float32) * np.float32(2.0**112)


@intrinsic
def _widened(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        triple, _, features = context.codegen().magic_tuple()
        if {"+avx", "+f16c"} <= set(features.split(",")) or triple.startswith(("aarch64", "arm64")):
            return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())
        # With no instruction for it, LLVM calls a helper of libgcc's, and crashes where that is not loaded.
        return context.compile_internal(builder, _widened_by_arithmetic, signature, arguments)

    return types.float32(types.uint16), generate


@kernel
def patch_cost(
    query: np.ndarray,
    y: int,
    x: int,
    exemplar: np.ndarray,
    v: int,
    u: int,
    size: int,
    cosine: bool,
    bound: float,
) -> float:
    """The squared distance, or 1 minus the cosine. A distance may stop early once it passes `bound`."""
    total = query_power = exemplar_power = np.float32(0)
    for row in range(size):
        a, b = query[y + row, x : x + size].ravel(), exemplar[v + row, u : u + size].ravel()
        if cosine:
            for i in range(a.size):
                value = _widened(b[i])
                total += a[i] * value
                query_power += a[i] * a[i]
                exemplar_power += value * value
        else:
            for i in range(a.size):
                difference = a[i] - _widened(b[i])
                total += difference * difference
            if total > bound:
                break
    return float(1 - total / (np.sqrt(query_power) * np.sqrt(exemplar_power) + 1e-12) if cosine else total)


@kernel
def patchmatch(
    query: np.ndarray,
    bank: np.ndarray,
    exemplars: np.ndarray,
    ys: np.ndarray,
    xs: np.ndarray,
    size: int,
    cosine: bool,
    rounds: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Algorithm 1: for each patch at (ys, xs), the (exemplar, y, x) of its match, and the cost."""
    last_y, last_x = bank.shape[1] - size, bank.shape[2] - size
    field = np.empty((len(ys), len(xs), 3), np.int64)
    costs = np.full((len(ys), len(xs)), np.inf)

    def offer(i: int, j: int, n: int, v: int, u: int) -> None:
        v, u = min(max(v, 0), last_y), min(max(u, 0), last_x)
        cost = patch_cost(query, ys[i], xs[j], bank[n], v, u, size, cosine, costs[i, j])
        if cost < costs[i, j]:
            costs[i, j] = cost
            field[i, j] = n, v, u

    def pick(count: int) -> int:
        return int(rng.random() * count)

    for i, j in np.ndindex(costs.shape):
        offer(i, j, exemplars[pick(len(exemplars))], pick(last_y + 1), pick(last_x + 1))
    for _ in range(rounds):
        for i, j in np.ndindex(costs.shape):
            if j:
                offer(i, j, field[i, j - 1, 0], field[i, j - 1, 1], field[i, j - 1, 2] + xs[j] - xs[j - 1])
            if i:
                offer(i, j, field[i - 1, j, 0], field[i - 1, j, 1] + ys[i] - ys[i - 1], field[i - 1, j, 2])
            radius = min(bank.shape[1], bank.shape[2])
            while radius:
                v, u = (field[i, j, 1] + pick(2 * radius + 1), field[i, j, 2] + pick(2 * radius + 1))
                offer(i, j, exemplars[pick(len(exemplars))], v - radius, u - radius)
                radius //= 2
    return field, costs


@kernel
def costs_at(
    query: np.ndarray, bank: np.ndarray, places: np.ndarray, sources: np.ndarray, size: int, cosine: bool
) -> np.ndarray:
    """The cost of each of Q×K sources for the patch at its place."""
    costs = np.empty(sources.shape[:2])
    for q, k in np.ndindex(costs.shape):
        n, v, u = sources[q, k]
        repeated = k > 0 and (n, v, u) == (sources[q, k - 1, 0], sources[q, k - 1, 1], sources[q, k - 1, 2])
        if repeated:  # neighbours on a fine layer fall on one cell of a coarse layer
            costs[q, k] = costs[q, k - 1]
        else:
            costs[q, k] = patch_cost(query, places[q, 0], places[q, 1], bank[n], v, u, size, cosine, np.inf)
    return costs


@kernel
def add_votes(
    total: np.ndarray,
    bank: np.ndarray,
    places: np.ndarray,
    sources: np.ndarray,
    window: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    """Make rows top to bottom of `total` the mean of all source patches that cover each cell, weighted
    by the `window` over a patch."""
    size, channels = len(window), total.shape[2]
    weights, spread = np.zeros(total.shape[:2], np.float32), np.repeat(window, channels).reshape(size, -1)
    for q, k in np.ndindex(sources.shape[:2]):
        (y, x), (n, v, u) = places[q], sources[q, k]
        for row in range(max(0, top - y), min(size, bottom - y)):
            into, patch = total[y + row, x : x + size].ravel(), bank[n, v + row, u : u + size].ravel()
            weight = spread[row]
            for i in range(into.size):
                into[i] += weight[i] * _widened(patch[i])
            for column in range(size):
                weights[y + row, x + column] += window[row, column]
    for y in range(top, bottom):
        for x in range(total.shape[1]):
            total[y, x] /= weights[y, x]


@kernel
def nearest_nearby(
    query: np.ndarray,
    bank: np.ndarray,
    exemplars: np.ndarray,
    ys: np.ndarray,
    xs: np.ndarray,
    size: int,
    radius: int,
) -> tuple[np.ndarray, np.ndarray]:
    """For each exemplar and each patch at (ys, xs), the least squared distance within `radius` cells,
    and its (exemplar, y, x). Here the query is D×H×W and the bank N×D×H×W, both float32."""
    depth, height, width = query.shape
    costs = np.full((len(exemplars), len(ys), len(xs)), np.inf, np.float32)
    sources = np.zeros((len(exemplars), len(ys), len(xs), 3), np.int64)
    cells, strip = np.empty(height * width, np.float32), np.empty(width, np.float32)
    for e, n in enumerate(exemplars):
        for dy in range(-radius, radius + 1):
            for dx in range(-radius, radius + 1):
                _shifted_distances(
                    query.reshape(depth, -1), bank[n].reshape(depth, -1), dy * width + dx, cells
                )
                for i, y in enumerate(ys):
                    if not 0 <= y + dy <= height - size:
                        continue
                    strip[:] = 0
                    for row in range(y, y + size):
                        line = cells[row * width : (row + 1) * width]
                        for x in range(width):
                            strip[x] += line[x]
                    for j, x in enumerate(xs):
                        cost = np.float32(0)
                        for column in range(size):
                            cost += strip[np.uint64(x + column)]
                        if cost < costs[e, i, j] and 0 <= x + dx <= width - size:
                            costs[e, i, j] = cost
                            sources[e, i, j] = n, y + dy, x + dx
    return costs, sources


@kernel
def _shifted_distances(query: np.ndarray, exemplar: np.ndarray, shift: int, cells: np.ndarray) -> None:
    """Flat maps make one long loop. Cells that wrap around an edge belong to no patch that is used."""
    first, last = max(0, -shift), min(cells.size, cells.size - shift)
    cells[:] = 0
    into = cells[first:last]
    for d in range(len(query)):
        a, b = query[d, first:last], exemplar[d, first + shift : last + shift]
        for i in range(into.size):
            into[i] += (a[i] - b[i]) ** 2
