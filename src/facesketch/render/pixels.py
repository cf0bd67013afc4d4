"""Layers as pixels, at any size."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image, ImageOps

from facesketch.imaging.arrays import Size
from facesketch.imaging.geometry import resizing, shift, size_of
from facesketch.options import OutputOptions
from facesketch.render.layers import BLACK, WHITE, Layers, placed
from facesketch.render.paper import darkening, on_tooth
from facesketch.render.raster import deposit

_BAND_PIXELS = 2_000_000  # worked on at once, which bounds the memory


def image_of(layers: Layers, size: Size, options: OutputOptions) -> Image.Image:
    """Mode L for grey on white, RGBA where paper is missing, and otherwise RGB."""
    left, top, width, height = (round(each) for each in placed(layers.page, size, options))
    drawn = on_paper(layers, darkness_of(layers, (max(1, width), max(1, height))))
    if drawn.size == size:
        return drawn
    blank = 0 if drawn.mode == "RGBA" else 255 if drawn.mode == "L" else layers.paper
    sheet = Image.new(drawn.mode, size, blank)
    sheet.paste(drawn, (left, top))
    return sheet


def darkness_of(layers: Layers, size: Size) -> np.ndarray:
    """How much light each pixel absorbs, as uint8."""
    if size[1] < layers.page[1]:  # shrunk from the page's own size, so that every size is one drawing
        return cv2.resize(darkness_of(layers, layers.page), size, interpolation=cv2.INTER_AREA)
    pencil, scale = layers.pencil, size[1] / layers.page[1]
    # The page's sides are rounded, so its proportions are not quite the output's.
    stretch = np.array([size[0] / layers.page[0] / scale, 1], np.float32)
    strokes = replace(layers.strokes, points=(layers.strokes.points + 0.5) * stretch - 0.5)
    darkness = np.empty((*size[::-1], *layers.smudge.shape[2:]), np.uint8)
    rows = max(64, _BAND_PIXELS // size[0] // 64 * 64)  # whole cells of the coarsest dabs, so no seam shows
    for top in range(0, size[1], rows):
        band = size[0], min(rows, size[1] - top)
        marks = deposit(strokes, band, pencil.width, scale, (0, -top), layers.pigments)
        if pencil.pen and layers.pigments is None:  # ink has an edge, however large it is shown
            marks = ((marks - 0.35) * max(1, pencil.width * scale / 2.5) + 0.35).clip(0)
        marks += cv2.warpAffine(
            layers.smudge,
            (shift(0, -top) @ resizing(layers.page, size))[:2],
            band,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if not pencil.pen:
            marks = darkening(on_tooth(marks, pencil.grain, scale * pencil.tooth, top))
        darkness[top : top + rows] = cv2.convertScaleAbs(marks, alpha=255)
    return darkness


def on_paper(layers: Layers, darkness: np.ndarray) -> Image.Image:
    if layers.paper and layers.cutout is None:
        if darkness.ndim == 3:
            return Image.fromarray(cv2.multiply(255 - darkness, layers.paper, scale=1 / 255))
        grey = Image.fromarray(255 - darkness)
        plain = (layers.colour, layers.paper) == (BLACK, WHITE)
        return grey if plain else ImageOps.colorize(grey, layers.colour, layers.paper)
    size = size_of(darkness)
    if darkness.ndim == 3:
        alpha = darkness.max(axis=2)
        marks = Image.fromarray(255 - cv2.divide(darkness, cv2.merge([alpha] * 3), scale=255))
    else:
        alpha, marks = darkness, Image.new("RGB", size, layers.colour)
    marks.putalpha(Image.fromarray(alpha))
    if layers.cutout is None:
        return marks
    paper = Image.new("RGB", size, layers.paper)
    paper.putalpha(Image.fromarray(cv2.resize(cv2.convertScaleAbs(layers.cutout, alpha=255), size)))
    return Image.alpha_composite(paper, marks)
