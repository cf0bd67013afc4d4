"""Strokes that follow a flow until they add up to a tone: hair, brows and lips."""

from collections.abc import Sequence

import numpy as np

from facesketch.imaging.geometry import blur, size_of
from facesketch.render.paper import firm_deposit
from facesketch.render.raster import deposit
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.tracing import (
    from_middle,
    on_page,
    sample,
    scattered,
    smoothed,
    streamlines,
    unclaimed,
)
from facesketch.style.strokes import StrokeSettings


def strands(
    wanted: np.ndarray,
    flow: np.ndarray,
    step: int,
    pencils: Sequence[StrokeSettings],
    faintest: float,
    stage: Stage,
    rng: np.random.Generator,
) -> tuple[Strokes, np.ndarray]:
    """The strokes, and what they leave to be drawn. Each pencil in turn fills in what the earlier ones
    left, down to `faintest`. The pictures are `step` times coarser than the page."""
    missing, laid = wanted.copy(), []
    page = size_of(wanted)[0] * step, size_of(wanted)[1] * step
    for pencil in pencils:
        width, pressure = pencil.width, firm_deposit(pencil)
        # A soft pencil fills the gaps between its strokes, and a dark one leaves them.
        near = blur(missing, max(0.5, (0.3 + pencil.pressure) * width / step))
        density = near / pressure * (2 - 0.9 * pencil.pressure)
        seeds = scattered(density, np.sqrt(0.75 * width * pencil.length), rng, step)
        steps, each = int(np.clip(pencil.length / 8, 3, 14)), (len(seeds), 1)
        drift = rng.normal(0, 0.02 if pencil.pen else 0.045, len(seeds))
        paths, turns = streamlines(flow, seeds, steps, pencil.length / 2 / steps, step, 0.4, drift)
        need = smoothed(sample(near, paths, step), 0.8)
        enough = np.maximum(0.3 * need[:, steps, None], faintest)
        reach = np.abs(np.arange(-steps, steps + 1)) <= steps * rng.uniform(0.55, 1.2, each)
        within = (sample(wanted, paths, step) > enough / 2) & on_page(paths, page)
        live = from_middle((need > enough) & (turns > 0.75) & reach & within)
        live = from_middle(
            live
            & (
                smoothed(unclaimed(paths, live, (0.8 + 0.6 * pencil.pressure) * width), 1)
                > 0.4 * smoothed(live, 1)
            )
        )
        eagerness = 0.8 + 2.5 * pencil.pressure
        pressures = rng.lognormal(0, 0.3, each) * pressure * np.tanh(smoothed(need, 2) * eagerness / pressure)
        new = Strokes.along(
            paths,
            live * pressures,
            width * rng.uniform(0.8, 1.25, each),
            stage,
            max(5 if pencil.pen else 3, steps // 3),
        )
        laid.append(new.in_pen(width) if pencil.pen else new.tapered(0.25, 0.35))
        missing -= deposit(laid[-1], size_of(missing), width, 1 / step)
    return Strokes.joined(laid), missing
