"""Which way hair runs, and its sheen and locks, even where the photo is too dark to show them."""

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.imaging.arrays import Mask
from facesketch.imaging.filters import masked_blur
from facesketch.imaging.flow import LineIntegral, edge_flow, standardised, value_noise
from facesketch.imaging.geometry import smoothstep
from facesketch.render.regions import COARSE, Regions
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.tracing import from_middle, on_page, sample, scattered, streamlines
from facesketch.style.strokes import StrokeSettings

_DARKEST = 1.5  # strokes would no longer show in more graphite


def hair_flow(regions: Regions, rng: np.random.Generator) -> np.ndarray:
    """Along the photo's strands. Where there are none, round the head and then down."""
    near, clear = regions.structure[1], regions.stranded * regions.person
    usual = cv2.split(edge_flow(regions.blur(regions.person - 0.7 * regions.face, 14), regions.pixels(14)))
    usual[0][...] -= 2e-5 / regions.unit**2
    weight = 0.0025 / (cv2.magnitude(*usual) + 1e-9)
    beard = _beard(regions)
    # A beard grows down and outwards, in tufts, though its edges run along the jaw.
    outwards = cv2.phase(regions.x - 100, regions.y - 95) + 0.28 * value_noise(
        regions.grid.size, regions.pixels(14), rng
    )
    tilt = float(np.arctan2(*regions.sitter.canvas.to(regions.grid)[1::-1, 0]))
    tufts = cv2.polarToCart(0.004 * beard, 2 * (outwards + tilt))
    planes = []
    for seen, assumed, tuft in zip(cv2.split(near), usual, tufts, strict=True):
        seen *= clear
        planes.append(
            (0.6 * seen + 2 * regions.blur(seen * regions.hair, 15) + weight * assumed) * (1 - beard) + tuft
        )
    return cv2.merge(planes)


def _beard(regions: Regions) -> Mask:
    """Where hair would be one."""
    if regions.mesh is None:
        return np.zeros_like(regions.person)
    chin = regions.mesh[anatomy.JAW[3:-3]]
    below = chin + 0.3 * (chin[len(chin) // 2] - regions.mesh[anatomy.NOSE_BASE].mean(axis=0))
    zone = np.maximum(regions.face, anatomy.filled(regions.grid.size, np.vstack([chin, below[::-1]])))
    return smoothstep(regions.blur(zone, 8), 0.15, 0.5) * smoothstep(regions.y, 145, 160) * regions.bearded


def stray_hairs(
    regions: Regions, tone: np.ndarray, flow: np.ndarray, pencil: StrokeSettings, rng: np.random.Generator
) -> Strokes:
    """Light strokes that drift off the hair's edge, which would otherwise look cut out."""
    edge = regions.blur(tone, 5).clip(0, 0.6) * (1 - smoothstep(regions.blur(regions.coverage, 6), 0.6, 0.9))
    edge *= smoothstep(regions.fade, 0.8, 1) * (1 - smoothstep(regions.y, 200, 260))
    length = 1.3 * pencil.length
    seeds = scattered(edge * (0.5 if pencil.pen else 3), 9 * pencil.width**0.5, rng, COARSE)
    paths, turns = streamlines(flow, seeds, 7, length / 14, COARSE, 0.6, rng.normal(0, 0.1, len(seeds)))
    near = sample(regions.blur(regions.hair, 8), paths, COARSE) > 0.04
    live = from_middle(near & (turns > 0.85) & on_page(paths, regions.page.size))
    pressures = live * pencil.pressure * rng.uniform(0.4, 1.1, (len(seeds), 1))
    return Strokes.along(paths, pressures, 0.7 * pencil.width, Stage.HAIR, 6).tapered(0.4, 0.5)


def locks(
    regions: Regions, tone: np.ndarray, broad: np.ndarray, flow: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The broad tone with highlights and strands. Combing those of the tone and of the photo along the hair
    wipes out what runs across it, and where they are too few, combed noise stands in."""
    brightness, comb = regions.brightness, LineIntegral(flow)
    if not (inside := regions.hair > 0.9).any():
        return broad
    near, wide = (masked_blur(brightness, regions.hair, regions.pixels(reach)) for reach in (5, 35))
    sheen = smoothstep((near - wide) / ((near - wide)[inside].std() + 0.03), 0, 2.2) * smoothstep(
        broad, 0.3, 0.8
    )
    rim = 1 - smoothstep(regions.blur(regions.person, 9), 0.6, 0.95)  # white hair, too, has an edge
    base = _DARKEST * np.tanh(np.maximum(broad, 0.2 * rim) / _DARKEST) * (1.08 - 0.55 * sheen)
    ridges = (regions.blur(brightness, 5) - brightness).clip(-0.25, 0.25)
    seen = comb(0.6 * (tone - regions.blur(tone, 5)) + 2 * ridges * (0.2 + base), (1, 2, 4, 7))
    made = standardised(comb(value_noise(regions.grid.size, regions.pixels(6), rng), (1.5, 3, 6, 12, 20)))
    lacking = np.maximum(0.26 * base - 1.2 * regions.blur(np.abs(seen), 10), 0)
    return np.maximum(base + regions.options.detail * seen + lacking * made, 0)
