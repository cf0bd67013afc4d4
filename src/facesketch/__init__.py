"""Turn a photo of a face into a pencil sketch in the hand of a real artist."""

from pathlib import Path

from facesketch.errors import (
    ClusterError,
    FacesketchError,
    GalleryError,
    ImageError,
    MissingExtraError,
    ModelError,
    NoFaceError,
    OutputError,
    SettingError,
    StyleError,
)
lazy from facesketch.gallery.gallery import Gallery
lazy from facesketch.sketcher import Sketcher, draw
lazy from facesketch.style.style import Style

__version__ = "0.2.0"
lazy from facesketch.imaging import images
lazy from facesketch.nets.models import download
lazy from facesketch.render.drawing import Drawing
lazy from facesketch.style.strokes import StrokeSettings

__all__ = [
    "SAMPLE",
    "ClusterError",
    "Drawing",
    "FacesketchError",
    "Gallery",
    "GalleryError",
    "ImageError",
    "MissingExtraError",
    "ModelError",
    "NoFaceError",
    "OutputError",
    "SettingError",
    "Sketcher",
    "StrokeSettings",
    "Style",
    "StyleError",
    "download",
    "draw",
    "images",
]

SAMPLE = Path(__file__).with_name("sample.png")
"""A photo to try things on: NASA's public-domain portrait of Eileen Collins."""
