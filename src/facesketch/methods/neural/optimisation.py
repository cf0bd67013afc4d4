"""Optimises a drawing's pixels under a loss."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from facesketch.arrays import Grey
from facesketch.methods.base import Progress
from facesketch.methods.neural.features import as_tensor
from facesketch.methods.neural.settings import OptimiserSettings

Loss = Callable[[Tensor], Tensor]
"""From a 1×1×H×W drawing to a number."""

_ADAM_RATE = 0.03


def optimise(loss: Loss, start: Grey, settings: OptimiserSettings, device: str, progress: Progress) -> Grey:
    def evaluate(drawing: Grey) -> tuple[float, Grey]:
        pixels = as_tensor(drawing, device).requires_grad_()
        with torch.enable_grad():
            value = loss(pixels)
        return value.item(), torch.autograd.grad(value, pixels)[0][0, 0].cpu().numpy()

    if not settings.iterations:
        return start
    run = _adam if settings.optimiser == "adam" else _scipy
    return run(evaluate, start, settings, progress).clip(0, 1).astype(np.float32)


def _adam(
    evaluate: Callable[[Grey], tuple[float, Grey]],
    start: Grey,
    settings: OptimiserSettings,
    progress: Progress,
) -> Grey:
    """Adam with short memories and a falling rate. It needs no line search, so every pass is a step.
    Torch's own would cost a second to import."""
    drawing, mean, square = start, np.zeros_like(start), np.zeros_like(start)
    for step in range(1, settings.iterations + 1):
        _, gradient = evaluate(drawing)
        mean += 0.4 * (gradient - mean)
        square += 0.1 * (gradient**2 - square)
        spread = np.sqrt(square / (1 - 0.9**step))
        rate = _ADAM_RATE * (1 - 0.75 * (step - 1) / settings.iterations) / (1 - 0.6**step)
        # The floor keeps faint gradients, on blank paper above all, from being blown up into noise.
        drawing = (drawing - rate * mean / (spread + 0.5 * spread.mean() + 1e-12)).clip(0, 1)
        progress(step / settings.iterations, drawing)
    return drawing


def _scipy(
    evaluate: Callable[[Grey], tuple[float, Grey]],
    start: Grey,
    settings: OptimiserSettings,
    progress: Progress,
) -> Grey:
    from scipy.optimize import Bounds, minimize
    from threadpoolctl import threadpool_limits

    steps = iter(range(1, 10**9))

    def flat(pixels: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = evaluate(pixels.reshape(start.shape))
        return value, gradient.ravel().astype(np.float64)

    def report(pixels: np.ndarray) -> None:
        progress(min(1, next(steps) / settings.iterations), pixels.reshape(start.shape).astype(np.float32))

    # TNC has no limit on iterations, only on evaluations. CG takes no bounds.
    options = {"maxfun" if settings.optimiser == "tnc" else "maxiter": settings.iterations}
    bounds = None if settings.optimiser == "cg" else Bounds(0, 1)
    with threadpool_limits(1, "blas"):  # its idle threads would spin against torch's
        pixels = start.ravel().astype(np.float64)
        result = minimize(
            flat, pixels, method=settings.optimiser, jac=True, bounds=bounds, callback=report, options=options
        )
    return result.x.reshape(start.shape)
