"""Training examples, and crops from them under changed light, size and focus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facesketch.face.portrait import Sitter
from facesketch.face.scene import Scene
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey, Mask
from facesketch.imaging.flow import noise
from facesketch.imaging.geometry import Grid, Pyramid, apply, blur, scale_of, shift, size_of, smoothstep, warp
from facesketch.methods.network.inputs import channels
from facesketch.methods.network.method import working_grid
from facesketch.style.pair import Pair

CROP = 144


@dataclass(frozen=True)
class Example:
    scene: Scene
    sketch: Grey
    known: Mask  # where the sketch has pixels

    @classmethod
    def of(cls, pair: Pair) -> Example:
        photo, sketch = Pyramid(images.read_photo(pair.photo.png)), images.read_grey(pair.sketch.png)
        sketch /= max(0.5, float(np.quantile(sketch, 0.8)) - 0.015)  # scanned paper is grey; ours is white
        sitter = Sitter(photo, pair.photo.to_canvas, aligned=pair.aligned)
        grid = working_grid(sitter, Grid(photo.size, np.eye(3)))
        to_grid = sitter.canvas.to(grid) @ pair.sketch.to_canvas
        known = grid.inside(size_of(sketch), to_grid, feather=0.5)
        return cls(Scene.of(sitter, grid), warp(sketch, to_grid, grid.size, fill=1).clip(0, 1), known)


def split(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Pairs to learn from, and a tenth to validate on: 20 at most, and 3 if a quarter is as many.
    Fingerprints decide, so that
    the same pairs are set aside whatever their names and order."""
    ranked = sorted(pairs, key=lambda pair: pair.fingerprint[::-1])
    held = min(20, max(1, round(len(pairs) / 10), min(3, len(pairs) // 4)))
    return ranked[held:], ranked[:held]


def random_crop(example: Example, rng: np.random.Generator, most_zoom: float) -> np.ndarray:
    """CROP×CROP×12: the network's inputs, then the sketch and where it is known."""
    scene = example.scene
    to_crop = _placement(scene, rng, most_zoom)
    photo, person, oval, sketch = (
        warp(plane, to_crop, (CROP, CROP))
        for plane in (scene.photo, scene.person, scene.oval, example.sketch)
    )
    known = warp(example.known, to_crop, (CROP, CROP), fill=0).clip(0, 1)
    if (zoom := scale_of(to_crop)) > 1.05:  # a larger drawing has lines as sharp as a small one's
        sketch = sketch + (zoom - 1) * (sketch - blur(sketch, zoom))
    crop = replace(
        scene, photo=photo, person=person, oval=oval, to_canvas=scene.to_canvas @ np.linalg.inv(to_crop)
    )
    if rng.random() < 0.6:
        crop = _relit(crop, rng)
    return np.dstack([channels(crop, int(rng.integers(2**31))), sketch.clip(0, 1), known])


def _placement(scene: Scene, rng: np.random.Generator, most_zoom: float) -> np.ndarray:
    """Mostly on the face. Most crops keep the source's own pixels, and so the strokes' grain. None is
    mirrored, since an artist hatches one way and draws the two sides of a face differently."""
    size = np.array(size_of(scene.person))
    on_face = apply(np.linalg.inv(scene.to_canvas), rng.normal((100, 140), (28, 36)))
    centre = on_face if rng.random() < 0.45 else rng.random(2) * size
    zoom, angle = 1.0, 0.0
    if rng.random() < 0.4:
        zoom, angle = np.exp(rng.uniform(np.log(0.85), np.log(most_zoom))), rng.normal(0, 8)
    half = np.minimum(CROP / 2 / zoom, size / 2)
    centre = np.round(centre.clip(half, size - half))
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), angle, zoom), [0, 0, 1]])
    return shift(CROP // 2, CROP // 2) @ turn @ shift(*-centre)


def _relit(scene: Scene, rng: np.random.Generator) -> Scene:
    """Another exposure, colour cast and contrast, with a shadow across the person. The sketch stays."""
    direction = np.exp(1j * rng.uniform(0, 2 * np.pi) if rng.random() < 0.3 else 1j * np.pi * rng.integers(2))
    offset, softness, depth = (
        rng.normal(0, 22),
        rng.uniform(8, 70),
        rng.uniform(0, 0.65) * (rng.random() < 0.6),
    )
    gains = (rng.uniform(0.35, 1.15) * np.exp(rng.normal(0, 0.07, 3))).astype(np.float32)
    gamma, haze = np.float32(np.exp(rng.normal(0.05, 0.25))), np.float32(max(0, rng.normal(0, 0.07)))
    saturation = np.float32(0 if rng.random() < 0.2 else rng.uniform(0.6, 1.3))

    def change(colours: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        along = (x - 100) * np.float32(direction.real) + (y - 140) * np.float32(direction.imag)
        light = 1 - np.float32(depth) * smoothstep(along, offset - softness, offset + softness)
        lit = (colours * np.float32(1 / 255)) ** gamma * gains * light[..., None]
        grey = (lit @ np.full(3, 1 / 3, np.float32))[..., None]
        return (255 * (haze + (1 - haze) * (grey + saturation * (lit - grey)))).clip(0, 255)

    photo = change(scene.photo, *scene.places())
    if rng.random() < 0.2:
        photo = blur(photo, rng.uniform(0.4, 1.0))
    if rng.random() < 0.35:  # the grain of film, or of a phone in dim light
        grain = noise((CROP, CROP), float(rng.choice([0.0, 0.6, 1.0])), int(rng.integers(2**31)))
        photo += grain[..., None] * np.float32(rng.uniform(0, 0.045) * (np.mean(photo) + 40))
    return replace(scene, photo=photo.clip(0, 255), skin=change(scene.skin, *scene.skin_places.T))
