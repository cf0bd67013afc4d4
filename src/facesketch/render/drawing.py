"""A drawing, from which every size and format is made."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from facesketch.imaging import images
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import resizing, size_of, warp
from facesketch.options import DrawOptions


@dataclass(frozen=True)
class Drawing:
    tone: Grey

    def render(self, options: DrawOptions) -> Image.Image:
        own = size_of(self.tone)
        size = options.pixel_size(own)
        sketch = self.tone if size == own else warp(self.tone, resizing(own, size), size)
        if options.darkness != 1:
            sketch = sketch.clip(0, 1) ** np.float32(options.darkness)  # as if gone over that many times
        if not options.transparent:
            return images.to_image(sketch)
        ink = images.to_image(1 - sketch)
        return Image.merge("RGBA", [*[Image.new("L", ink.size)] * 3, ink])
