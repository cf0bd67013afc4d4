"""A drawing, from which every size and format is made."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
from PIL import Image

from facesketch.imaging import images
from facesketch.imaging.arrays import Mask, Rgb, Size
from facesketch.options import MM_PER_INCH, OutputKeywords, OutputOptions, SaveKeywords, rgb
from facesketch.render import formats
from facesketch.render.layers import BLACK, Layers, placed
from facesketch.render.pixels import image_of
from facesketch.render.strokes import Strokes
from facesketch.runtime.files import write_atomically
from facesketch.style.strokes import StrokeSettings
lazy from facesketch.render import timelapse, vector
lazy from facesketch.render.colour import in_colour

_OWN_LENGTH = 250  # millimetres: the longer side of paths that are given no paper


@dataclass(frozen=True, eq=False, repr=False)
class Drawing:
    """Ordered strokes over a layer of smudge, with no pixel size. It keeps the photo, small, for colour."""

    strokes: Strokes
    smudge: np.ndarray  # one value to a unit of the page
    pencil: StrokeSettings
    frame: Size  # of the output, when no size is asked for
    photo: Rgb  # this and the masks cover the page, more coarsely
    subject: Mask
    fade: Mask
    seed: int = 0

    def __repr__(self) -> str:
        return f"<Drawing of {len(self.strokes)} strokes>"

    def image(self, **options: Unpack[OutputKeywords]) -> Image.Image:
        """Mode L for grey on white, RGB with colour, and RGBA when transparent or cut out."""
        return self.render(OutputOptions.parse(options))

    def save(self, path: str | os.PathLike[str], **options: Unpack[SaveKeywords]) -> None:
        """Write PNG, JPEG, WebP, GIF, SVG or PDF, as the name's suffix says."""
        write_atomically(Path(path), self.encode(formats.format_of(Path(path)), OutputOptions.parse(options)))

    def render(self, options: OutputOptions) -> Image.Image:
        size = options.pixel_size(self.frame)
        image = image_of(self._layers(options), size, options)
        if options.resolution:
            image.info["dpi"] = options.resolution, options.resolution
        return image

    def encode(self, format: str, options: OutputOptions, record: str = "") -> bytes:
        """A file's content. `record` is its only metadata, beside the resolution."""
        formats.check(format, options, self.frame)
        if format in ("SVG", "PDF"):
            layers, sheet = self._layers(options), self._millimetres(options)
            write = vector.svg if format == "SVG" else vector.pdf
            return write(layers, sheet, placed(layers.page, sheet, options), images.record_text(record))
        if options.timelapse:
            return timelapse.animation(
                self._layers(options), options.pixel_size(self.frame), options, format, record
            )
        return images.encode(self.render(options), format, record, options.resolution)

    def _millimetres(self, options: OutputOptions) -> tuple[float, float]:
        scale = _OWN_LENGTH / max(self.frame)
        if options.dpi:
            scale = (options.size or self.frame[1]) / self.frame[1] * MM_PER_INCH / options.dpi
        return options.sheet(self.frame) or (self.frame[0] * scale, self.frame[1] * scale)

    def _layers(self, options: OutputOptions) -> Layers:
        colour = self.pencil.colour if options.colour == "style" else options.colour
        paper = self.pencil.paper_colour if options.paper_colour == "style" else options.paper_colour
        layers = Layers(
            self.strokes,
            self.smudge,
            self.pencil,
            colour=BLACK if colour in ("none", "photo") else rgb(colour),
            paper=None if options.transparent else rgb(paper),
            cutout=self.subject if options.cutout else None,
        )
        if colour != "photo":
            return layers
        return in_colour(layers, self.photo, self.subject * self.fade, np.random.default_rng(self.seed))
