"""Muon (Jordan et al. 2024) for convolutions. Torch's own takes only matrices, and works in bfloat16,
which is very slow on processors without it."""

from collections.abc import Iterable

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """Momentum, with each update replaced by the nearest orthogonal matrix."""

    def __init__(self, filters: Iterable[Tensor], lr: float) -> None:
        super().__init__(filters, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.1)
                update = orthogonalised(weight.grad.lerp(momentum, 0.9).flatten(1))
                weight.mul_(1 - 0.03 * group["lr"]).sub_(update.view(weight.shape), alpha=group["lr"])


def orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which bring every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T.contiguous()
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        square = x @ x.T
        x = torch.addmm(x, torch.addmm(square, square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
