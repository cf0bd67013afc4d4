"""Small data sets for the evaluation's tests: aligned pairs of smooth noise, which show no one."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter


def made_pair(seed):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(250, 200)), 4)
    grey = (0.5 + 0.2 * noise / noise.std()).clip(0, 1)
    photo, sketch = (Image.fromarray((255 * v).astype(np.uint8)) for v in (grey, np.sqrt(grey)))
    return photo.convert("RGB"), sketch


def write_pairs(folder, seeds, name="{:02}.png"):
    for side in "photos", "sketches":
        (folder / side).mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        photo, sketch = made_pair(seed)
        photo.save(folder / "photos" / name.format(seed))
        sketch.save(folder / "sketches" / name.format(seed))
    return folder


def write_outputs(folder, seeds, change=lambda sketch: sketch, name="{:02}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        change(made_pair(seed)[1]).save(folder / name.format(seed))
    return folder
