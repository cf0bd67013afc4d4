"""Pictures for the page to show, as data URLs."""

from PIL import Image

from facesketch.imaging import images
from facesketch.imaging.data_urls import data_url
from facesketch.imaging.geometry import Grid, Pyramid

SCREEN_SIDE = 1600


def jpeg_url(image: Image.Image) -> str:
    return data_url(images.encode(image, "JPEG"), "image/jpeg")


def within(grid: Grid, side: int) -> Grid:
    return grid.resized(min(1, side / max(grid.size)))


def view_url(photo: Pyramid, grid: Grid, side: int = SCREEN_SIDE) -> str:
    return jpeg_url(Image.fromarray(photo.view(within(grid, side), fill=255)))
