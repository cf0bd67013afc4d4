"""Made-up people, for the gallery's tests."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from facesketch.imaging import images

NAMES = "ada", "bea", "cleo", "dora"


def stranger(astronaut, seed):
    """The sample face, bent into another."""
    head = astronaut[:256, 100:356]
    bends = cv2.resize(np.random.default_rng(seed).normal(0, 3, (10, 10, 2)), (256, 256), interpolation=2)
    grid = np.dstack(np.meshgrid(np.arange(256), np.arange(256)))
    return cv2.remap(head, (grid + bends).astype(np.float32), None, 2, borderMode=cv2.BORDER_REFLECT)


def scanned(photo):
    """A pencil-like rendering, enlarged and askew on a page with a caption."""
    grey = images.to_grey(photo) + 0.02
    page = Image.new("L", (600, 800), 255)
    page.paste(
        images.to_image((grey / cv2.GaussianBlur(grey, (0, 0), 4)) ** 2).resize((380, 380)), (150, 200)
    )
    ImageDraw.Draw(page).text((200, 100), "Case 17, second sitting", 0, font_size=24)
    return page.rotate(8, Image.Resampling.BICUBIC, fillcolor=255)


def statuses(outcomes):
    return {Path(outcome.photo).name: outcome.status for outcome in outcomes}
