"""Draws the README's picture: the sample portrait in each built-in style."""

from pathlib import Path

import numpy as np
from PIL import Image

import facesketch
from facesketch.face.portrait import Portrait
from facesketch.imaging import images
from facesketch.options import DrawOptions
from facesketch.style.manifest import BUILTIN


def main() -> None:
    photo = images.read_photo(facesketch.SAMPLE)
    portrait = Portrait.of(photo, DrawOptions())
    panels = [portrait.photo.view(portrait.grid, fill=255)]
    panels += [images.read_photo(facesketch.draw(photo, style)) for style in BUILTIN]
    Image.fromarray(np.hstack(panels)).reduce(2).save(
        Path(__file__).parents[1] / "docs/sample.jpg", quality=88
    )


if __name__ == "__main__":
    main()
