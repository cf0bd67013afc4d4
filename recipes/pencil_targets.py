"""Pencil drawings of ordinary photos, for `pencil` to learn from beside its 88 studio pairs.

No artist drew FS2K's photos in pencil. Each target takes its lines from the FS2K artist, who knew an
eyelid from a shadow, and its shading from the photo, in the tones of the CUHK artist.
"""

from dataclasses import replace

import numpy as np

from facesketch.imaging.geometry import blur, smoothstep
from facesketch.training.examples import Example

# Luma relative to lit skin, and the ink that it gets.
_LIGHT = 0.0, 0.18, 0.35, 0.55, 0.75, 0.92, 1.05
_INK = 0.70, 0.64, 0.48, 0.29, 0.14, 0.045, 0.01


def in_pencil(example: Example, line_weight: float) -> Example:
    scene = example.scene
    light, _ = scene.relative()
    person = smoothstep(scene.person, 0.35, 0.7)
    lines = (1 - example.sketch - 0.03).clip(0, 1)

    # Half of the broad shadow on the face is lifted, as an artist sees through it.
    face = smoothstep(blur(scene.oval, 3), 0.2, 0.8)
    broad = blur(light * scene.oval, 12) / (blur(scene.oval, 12) + 1e-4)
    light = light / (1 + face * (np.clip(broad / 0.85, 0.3, 1) ** 0.6 - 1))
    shade = np.interp(blur(light, 0.5), _LIGHT, _INK).astype(np.float32)

    # Below the chin only hair is dark, which is where the artist's lines are dense. Clothes stay light.
    dense = smoothstep(blur(lines, 5) * line_weight, 0.04, 0.12)
    shade *= 1 - 0.6 * smoothstep(scene.places()[1], 175, 215) * (1 - dense) * (1 - face)

    logarithm = np.log(light + 0.12)
    ridges = (blur(logarithm, 2.2) - blur(logarithm, 0.6)).clip(-0.25, 0.4)
    ink = (shade + 0.75 * ridges * np.where(ridges > 0, 1, 2 * shade)).clip(0, 0.9) * person
    drawn = (1 - ink) * (1 - line_weight * lines * (1 - 0.45 * face))
    return replace(example, sketch=drawn.astype(np.float32))
