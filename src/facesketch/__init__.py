"""Turn a photo of a face into a pencil sketch in the hand of a real artist."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facesketch.errors import (
    ClusterError,
    FacesketchError,
    GalleryError,
    ImageError,
    ModelError,
    NoFaceError,
    OutputError,
    SettingError,
    StyleError,
)

if TYPE_CHECKING:
    from facesketch.gallery.gallery import Gallery
    from facesketch.sketcher import Sketcher, draw
    from facesketch.style.style import Style

__version__ = "0.1.0"
__all__ = [
    "ClusterError",
    "FacesketchError",
    "Gallery",
    "GalleryError",
    "ImageError",
    "ModelError",
    "NoFaceError",
    "OutputError",
    "SettingError",
    "Sketcher",
    "Style",
    "StyleError",
    "draw",
]

# Imported on first use, so that `import facesketch` costs nothing.
_LAZY = {
    "Sketcher": "sketcher",
    "draw": "sketcher",
    "Style": "style.style",
    "Gallery": "gallery.gallery",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'facesketch' has no attribute {name!r}")
    return getattr(import_module(f"facesketch.{_LAZY[name]}"), name)
