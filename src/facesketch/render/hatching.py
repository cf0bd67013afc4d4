"""Hatching: patches of parallel strokes, in layers that cross as the tone deepens."""

import numpy as np

from facesketch.imaging.arrays import Size
from facesketch.imaging.filters import masked_blur
from facesketch.imaging.geometry import size_of
from facesketch.render.paper import firm_deposit
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.tracing import on_page, sample, smoothed
from facesketch.style.strokes import StrokeSettings

_PATCH = 12  # strokes that the hand makes without moving on
_POINTS = 15
_OVERLAP = 1.05  # of the patches, less what the strokes lose by tapering
_TURNS = 0, -1, 0.3, 1.4, -0.6, 0.8, -1.5  # of each layer, in the style's `crossing`
_PEN_SHARES = np.resize([0.35, 0.75], _PATCH)  # as the tone pales, a pen drops every other stroke


def hatching(
    wanted: np.ndarray, relief: np.ndarray, step: int, pencil: StrokeSettings, rng: np.random.Generator
) -> Strokes:
    """Strokes that add up to `wanted`, each pushed aside by `relief` so that it bends over the form.
    Both pictures are `step` times coarser than the page."""
    page = size_of(wanted)[0] * step, size_of(wanted)[1] * step
    spacing = pencil.width * (3.8 if pencil.pen else 2.7)
    layer = firm_deposit(pencil) * pencil.width / spacing * (1 if pencil.pen else _OVERLAP)
    calm = masked_blur(wanted, (wanted > 0.3 * layer).astype(np.float32), 7 / step) if pencil.pen else wanted
    laid = []
    for index, turn in enumerate(_TURNS):
        if (wanted > (index + 0.2) * layer).mean() < 2e-4:
            break
        angle = pencil.angle + turn * pencil.crossing
        paths, force = patches(page, angle, spacing, pencil.length, rng, 0.4 if pencil.pen else 1)
        aside = np.array([np.sin(np.radians(angle)), np.cos(np.radians(angle))], np.float32)
        paths += aside * sample(relief, paths, step)[..., None]
        share = sample(wanted, paths, step) / layer - index
        if pencil.pen:
            least = np.resize(_PEN_SHARES, force.shape) * force + 0.15 * min(index, 1)
            pressures = (smoothed(sample(calm, paths, step), 1) / layer - index > least) & (
                share > 0.75 * least - 0.5 * index
            )
        else:
            least = rng.uniform(0.08, 0.4, force.shape)
            pressures = (share > least) * firm_deposit(pencil) * force * smoothed(share.clip(0.2, 1), 1)
        widths = pencil.width * np.sqrt(force)
        laid.append(
            Strokes.along(
                paths,
                pressures * on_page(paths, page),
                widths,
                Stage.SHADING,
                7 if pencil.pen and index else 3,
            ).tapered()
        )
    return Strokes.joined(laid)


def patches(
    page: Size, angle: float, spacing: float, length: float, rng: np.random.Generator, looseness: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Paths that cover a page at `angle` degrees, and N×1 factors for how hard each is pressed."""
    radius, heading = np.hypot(*page) / 2, np.exp(-1j * np.radians(angle))
    rows = np.arange(-radius, radius, spacing * _PATCH)[:, None]
    pitch = length * (1.06 - 0.16 * looseness)
    columns = np.arange(-radius - length, radius, pitch) + rng.uniform(0, length, rows.shape)
    centres = (heading * (columns + 1j * rows)).ravel()
    centres = centres[(abs(centres.real) < page[0] / 2 + length) & (abs(centres.imag) < page[1] / 2 + length)]

    def by_patch(deviation: float) -> np.ndarray:
        return looseness * deviation * rng.standard_normal((len(centres), 1, 1), np.float32)

    def by_stroke(deviation: float) -> np.ndarray:
        return looseness * deviation * rng.standard_normal((len(centres), _PATCH, 1), np.float32)

    rank = np.arange(_PATCH, dtype=np.float32)[:, None] - (_PATCH - 1) / 2
    t = np.linspace(-0.5, 0.5, _POINTS, dtype=np.float32)
    lengths = 1.1 * length * np.exp(by_patch(0.05) + by_stroke(0.13))
    along = lengths * t + rank * spacing * by_patch(0.5) + length * by_stroke(0.07)
    arc = (t * t - 0.1) * (0.12 * looseness + by_patch(0.05))  # about the wrist
    across = (rank + by_stroke(0.13)) * spacing + lengths * (t * by_stroke(0.018) + arc)
    places = (centres + complex(*page) / 2).astype(np.complex64)[:, None, None]
    paths = places + np.complex64(heading) * np.exp(1j * by_patch(0.035)) * (along + 1j * across)
    force = np.exp(by_patch(0.08) + by_stroke(0.16))
    return paths.astype(np.complex64).view(np.float32).reshape(-1, _POINTS, 2), force.reshape(-1, 1)
