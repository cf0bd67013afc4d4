"""The drawing being made, as an animation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from facesketch.errors import SettingError
from facesketch.imaging import images
from facesketch.imaging.arrays import Size
from facesketch.options import OutputOptions
from facesketch.render.layers import Layers
from facesketch.render.pixels import image_of
from facesketch.render.strokes import Stage

_FRAMES_A_SECOND, _MOST_FRAMES = 10, 120
_MOST_PIXELS = 400_000_000  # of all the frames together
_HELD = 0.2  # the share of the time for which the finished drawing stays
_SHARES = {Stage.OUTLINE: 0.2, Stage.FEATURES: 0.2, Stage.HAIR: 0.28, Stage.SHADING: 0.32}


def frame_count(size: Size, seconds: float) -> int:
    count = int(np.clip(round(seconds * (1 - _HELD) * _FRAMES_A_SECOND), len(Stage), _MOST_FRAMES))
    if count * size[0] * size[1] > _MOST_PIXELS:
        raise SettingError(
            f"{count} frames of {size[0]}×{size[1]} are past a time-lapse's limit of "
            f"{_MOST_PIXELS // 10**6} megapixels in all; ask for a smaller size or fewer seconds"
        )
    return count


def frames(layers: Layers, size: Size, options: OutputOptions) -> Iterator[Image.Image]:
    """Each stage has its share of the time, however many strokes it has. The smudge comes last."""
    stages, due = layers.strokes.stages, np.empty(len(layers.strokes))
    ends = np.cumsum(list(_SHARES.values()))
    for stage, end in zip(_SHARES, ends, strict=True):
        lengths = np.cumsum(layers.strokes.counts[stages == stage])
        due[stages == stage] = end - _SHARES[stage] * (1 - lengths / lengths.max(initial=1))
    for now in np.linspace(0, 1, frame_count(size, options.timelapse) + 1)[1:-1]:
        drawn = np.flatnonzero(due <= now)
        so_far = replace(
            layers,
            strokes=layers.strokes.taken(drawn),
            pigments=None if layers.pigments is None else layers.pigments[drawn],
            smudge=layers.smudge * np.float32(max(0, 1 - (1 - now) / _SHARES[Stage.SHADING])),
        )
        yield image_of(so_far, size, options)
    yield image_of(layers, size, options)


def animation(layers: Layers, size: Size, options: OutputOptions, format: str, record: str = "") -> bytes:
    first, *rest = frames(layers, size, options)
    # GIF counts in hundredths of a second.
    each = max(20, 10 * round(100 * options.timelapse * (1 - _HELD) / len(rest)))
    durations = [each] * len(rest) + [max(each, round(1000 * options.timelapse) - each * len(rest))]
    # Lossless, so that the last frame is the drawing; frames differ little, which keeps that small.
    own = {"lossless": True, "quality": 10, "method": 1, "kmax": 0} if format == "WEBP" else {}
    return images.encode(
        first, format, record, save_all=True, append_images=rest, duration=durations, loop=0, **own
    )
