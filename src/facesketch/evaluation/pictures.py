"""Pictures as they are scored, and as reports and studies keep them."""

import numpy as np
from PIL import Image

from facesketch.imaging import images
from facesketch.imaging.arrays import Grey, Size
from facesketch.imaging.geometry import resizing, size_of, warp

_SHOWN_SIDE = 600


def to_png(picture: np.ndarray) -> bytes:
    """Of a Grey or an Rgb. Lossless, since strokes are what is being judged."""
    return images.encode(images.to_image(picture) if picture.ndim == 2 else Image.fromarray(picture))


def resized(sketch: Grey, size: Size) -> Grey:
    """Stretched to that size. Lanczos keeps most of its strokes."""
    return np.asarray(Image.fromarray(sketch).resize(size, Image.Resampling.LANCZOS)).clip(0, 1)


def for_page(picture: np.ndarray) -> np.ndarray:
    """No larger than a page shows it, so that a data set of large photos gives a page that opens."""
    width, height = size_of(picture)
    scale = _SHOWN_SIDE / max(width, height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return warp(picture, resizing((width, height), size), size) if scale < 1 else picture
