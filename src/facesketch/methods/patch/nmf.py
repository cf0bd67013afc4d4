"""Non-negative matrix factorisation by multiplicative updates (Lee and Seung 1999)."""

import numpy as np
import scipy.optimize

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
    if nonnegative:
        return atoms @ scipy.optimize.nnls(atoms, signal, maxiter=100 * atoms.shape[1])[0]
    return atoms @ np.linalg.lstsq(atoms, signal)[0]
