"""Optimises a drawing's pixels under a loss."""

import itertools
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
lazy from scipy.fft import dctn, idctn
lazy from scipy.optimize import minimize
lazy from threadpoolctl import threadpool_limits

from facesketch.imaging.arrays import Grey
from facesketch.methods.base import Progress
from facesketch.methods.neural.settings import OptimiserSettings
from facesketch.nets.vgg import as_tensor

Loss = Callable[[Tensor], Tensor]
"""From a 1×1×H×W drawing to a number."""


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
        rate = settings.rate * (1 - 0.75 * (step - 1) / settings.iterations) / (1 - 0.6**step)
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
    """The unknowns are the scaled cosine coefficients of the change. VGG barely feels broad tones, so
    in plain pixels they are still grey after hundreds of iterations. The minimum is the same."""

    steps = itertools.count(1)
    frequency = np.hypot(*np.meshgrid(*(np.arange(n) / n for n in start.shape), indexing="ij"))
    gain = 1 + 0.2 / (frequency + 0.01)

    def drawing(unknowns: np.ndarray) -> Grey:
        return (start + idctn(gain * unknowns.reshape(start.shape), norm="ortho")).astype(np.float32)

    def objective(unknowns: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = evaluate(drawing(unknowns))
        return value, (gain * dctn(gradient, norm="ortho")).ravel()

    def report(unknowns: np.ndarray) -> None:
        progress(min(1, next(steps) / settings.iterations), drawing(unknowns))

    # TNC has no limit on iterations, only on evaluations.
    options = {"maxfun" if settings.optimiser == "tnc" else "maxiter": settings.iterations}
    with threadpool_limits(1, "blas"):  # its idle threads would spin against torch's
        origin = np.zeros(start.size)
        found = minimize(
            objective, origin, method=settings.optimiser, jac=True, callback=report, options=options
        )
    return drawing(found.x)
