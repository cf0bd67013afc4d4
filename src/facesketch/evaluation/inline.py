"""Pictures inside a page's own text."""

import base64

import numpy as np
from PIL import Image

from facesketch import images


def data_uri(content: bytes, media_type: str = "image/png") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def to_png(picture: np.ndarray) -> bytes:
    """Of a Grey or an Rgb. Lossless, since strokes are what is being judged."""
    return images.encode(images.to_image(picture) if picture.ndim == 2 else Image.fromarray(picture))


def picture_uri(picture: np.ndarray) -> str:
    return data_uri(to_png(picture))
