"""Non-negative matrix factorisation by multiplicative updates (Lee and Seung 1999)."""

import numpy as np

_FLOOR = np.float32(1e-9)  # against division by zero, and against subnormal numbers, which are slow


def factorise(
    data: np.ndarray, rank: int, iterations: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """W (D×rank) and H (rank×M), both non-negative, that make |V - WH| small for V = `data`."""
    data = np.ascontiguousarray(data, np.float32)
    atoms = random.random((data.shape[0], rank), np.float32)
    shares = random.random((rank, data.shape[1]), np.float32)
    for _ in range(iterations):
        shares *= atoms.T @ data / (atoms.T @ atoms @ shares + _FLOOR)
        np.maximum(shares, _FLOOR, out=shares)
        atoms *= data @ shares.T / (atoms @ (shares @ shares.T) + _FLOOR)
        np.maximum(atoms, _FLOOR, out=atoms)
    return atoms, shares


def project(atoms: np.ndarray, signal: np.ndarray, nonnegative: bool) -> np.ndarray:
    """The Wα nearest to a signal, with α ≥ 0 or with any α."""
    return atoms @ (nnls(atoms, signal) if nonnegative else np.linalg.lstsq(atoms, signal)[0])


def nnls(atoms: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """Non-negative least squares, by Lawson and Hanson's active set on the normal equations."""
    columns = atoms.astype(np.float64)
    gram, products = columns.T @ columns, signal @ columns
    shares = np.zeros(len(gram))
    for _ in range(10 * len(gram)):  # rounding could make it cycle
        gain = products - gram @ shares
        if gain.max() <= 1e-9 * np.abs(products).max():
            break
        used = np.union1d(np.flatnonzero(shares), gain.argmax())
        while (free := np.linalg.solve(gram[used][:, used], products[used])).min() < 0:
            # Towards the free solution until one share is 0, which is then dropped.
            now, falling = shares[used], np.flatnonzero(free < 0)
            room = now[falling] / (now - free)[falling]
            shares[used] = now + room.min() * (free - now)
            shares[used[falling[room.argmin()]]] = 0
            used = np.delete(used, falling[room.argmin()])
        shares[used] = free
    return shares
