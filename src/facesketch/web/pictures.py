"""Pictures for the page to show, as data URLs."""

from typing import Any

import numpy as np
from PIL import Image

from facesketch.imaging import images
from facesketch.imaging.data_urls import data_url
from facesketch.imaging.geometry import Grid, Pyramid

SCREEN_SIDE = 1600


def jpeg_url(image: Image.Image) -> str:
    return data_url(images.encode(image, "JPEG"), "image/jpeg")


def whole(photo: Pyramid) -> Grid:
    return Grid(photo.size, np.eye(3))


def within(grid: Grid, side: int) -> Grid:
    return grid.resized(min(1, side / max(grid.size)))


def view_url(photo: Pyramid, grid: Grid, side: int = SCREEN_SIDE) -> str:
    return jpeg_url(Image.fromarray(photo.view(within(grid, side), fill=255)))


def shown(photo: Pyramid) -> dict[str, Any]:
    """A view of a whole photo, since a browser cannot show every format, and its own upright size."""
    return {"picture": view_url(photo, whole(photo)), "width": photo.size[0], "height": photo.size[1]}
