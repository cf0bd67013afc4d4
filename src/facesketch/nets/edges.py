"""How firm a drawing's lines and strokes are, wherever exactly they fall."""

from torch import Tensor
from torch.nn import functional


def gradient_magnitude(pictures: Tensor) -> Tensor:
    """The length of Scharr's gradient, for N×1×H×W pictures. A step from black to white has 1."""
    padded, squares = functional.pad(pictures, (1, 1, 1, 1), "replicate"), []
    for turned in padded, padded.mT:
        across = turned[..., 2:] - turned[..., :-2]
        squares.append((3 * (across[..., :-2, :] + across[..., 2:, :]) + 10 * across[..., 1:-1, :]).square())
    return ((squares[0] + squares[1].mT) / 256 + 1e-5).sqrt()


def gradient_mismatch(a: Tensor, b: Tensor) -> Tensor:
    """By pixel, from 0 to 1. A faint line where the artist drew a firm one costs nearly as much as none."""
    return (a - b).square() / (a.square() + b.square() + 0.0025)
