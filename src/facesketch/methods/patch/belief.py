"""Choosing one label for each node of a graph by min-sum belief propagation."""

import numpy as np

from facesketch.runtime.kernel import kernel


def most_likely(unary: np.ndarray, edges: np.ndarray, pairwise: np.ndarray, sweeps: int) -> np.ndarray:
    """The labels x that minimise Σ unary[i, xᵢ] + Σ pairwise[e, xᵢ, xⱼ] over the edges e = (i, j).

    Shapes are N×K, E×2 and E×K×K. A sweep passes messages along the edges in their order and then back.
    The result is exact on a chain whose edges are in order, and approximate where there are loops.
    """
    beliefs = unary.astype(np.float32, order="C")
    _propagate(beliefs, np.ascontiguousarray(edges), np.ascontiguousarray(pairwise, np.float32), sweeps)
    return beliefs.argmin(axis=1)


@kernel
def _propagate(beliefs: np.ndarray, edges: np.ndarray, pairwise: np.ndarray, sweeps: int) -> None:
    count, labels = len(edges), beliefs.shape[1]
    messages = np.zeros((count, 2, labels), np.float32)  # to each of an edge's two ends
    fresh = np.empty(labels, np.float32)
    for _ in range(sweeps):
        for step in range(2 * count):
            edge, end = (step, 1) if step < count else (2 * count - 1 - step, 0)
            sender, receiver = edges[edge, 1 - end], edges[edge, end]
            fresh[:] = np.inf
            for theirs in range(labels):
                known = beliefs[sender, theirs] - messages[edge, 1 - end, theirs]
                for ours in range(labels):
                    cost = pairwise[edge, theirs, ours] if end else pairwise[edge, ours, theirs]
                    fresh[ours] = min(fresh[ours], known + cost)
            floor = fresh.min()
            for ours in range(labels):
                beliefs[receiver, ours] += fresh[ours] - floor - messages[edge, end, ours]
                messages[edge, end, ours] = fresh[ours] - floor
