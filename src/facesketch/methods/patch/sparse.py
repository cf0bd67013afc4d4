"""Sparse codes: a signal as a few atoms of a learned dictionary."""

import numpy as np

from facesketch.methods.patch.weights import TINY

_BATCH = 4096


def encode(signals: np.ndarray, atoms: np.ndarray, sparsity: int) -> tuple[np.ndarray, np.ndarray]:
    """Orthogonal matching pursuit of N×D signals with A×D unit atoms: the atoms in the order in which they
    were chosen, and their coefficients, both N×sparsity."""
    gram = atoms @ atoms.T
    order, values = np.empty((len(signals), sparsity), np.int64), np.empty((len(signals), sparsity))
    for start in range(0, len(signals), _BATCH):
        batch = np.s_[start : start + _BATCH]
        whole = left = signals[batch] @ atoms.T
        for count in range(1, sparsity + 1):
            order[batch, count - 1] = np.abs(left).argmax(axis=1)
            chosen = order[batch, :count]
            system = gram[chosen[:, :, None], chosen[:, None]] + TINY * np.eye(count)
            fitted = np.linalg.solve(system, np.take_along_axis(whole, chosen, 1)[..., None]).mT
            left = whole - (fitted.astype(gram.dtype) @ gram[chosen])[:, 0]
        values[batch] = fitted[:, 0]
    return order, values


def learn_atoms(
    signals: np.ndarray, count: int, sparsity: int, rounds: int, random: np.random.Generator
) -> np.ndarray:
    """A dictionary by the method of optimal directions: code the signals, refit the atoms, and repeat."""
    atoms = signals[random.choice(len(signals), count)]
    atoms = unit(atoms + 0.01 * random.standard_normal(atoms.shape, np.float32))  # none equal, none zero
    for _ in range(rounds):
        order, values = encode(signals, atoms, sparsity)
        codes = np.zeros((len(signals), count), np.float32)
        np.add.at(codes, (np.arange(len(signals))[:, None], order), values)
        hold = 0.01  # an atom that nothing uses stays as it is
        atoms = unit(
            np.linalg.solve(codes.T @ codes + hold * np.eye(count), codes.T @ signals + hold * atoms)
        )
    return atoms


def unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + TINY)).astype(np.float32)
