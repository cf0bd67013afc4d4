"""The built-in styles. Those that were learned have their weights and pairs in a file of the same name."""

from typing import Any

DEFAULT = "pencil"

_FREE = "MIT"
_LEARNED = "non-commercial research only"

STYLES: dict[str, dict[str, Any]] = {
    "graphite": {
        "description": "A finished graphite portrait: blended shading under fine strokes",
        "licence": _FREE,
        "method": "lines",
        "strokes": {
            "width": 1.9,
            "pressure": 0.48,
            "shading": 1.1,
            "hair": 1.2,
            "contour": 1.15,
            "smudge": 0.35,
            "grain": 0.75,
        },
    },
    "ink": {
        "description": "Pen and ink: lines of one width and cross-hatching, fit for a plotter",
        "licence": _FREE,
        "method": "lines",
        "strokes": {
            "pen": True,
            "width": 1.1,
            "crossing": 40,
            "shading": 0.62,
            "hair": 0.95,
            "contour": 1.15,
        },
    },
    "pencil": {
        "description": "Soft pencil with dark hair, after the artist of the CUHK student set",
        "licence": _LEARNED,
        "method": "network",
        "strokes": {"width": 1.4, "pressure": 0.32, "angle": 62, "contour": 0.9, "smudge": 0.68, "hair": 1.1},
    },
    "outline": {
        "description": "Light outlines and little shading, after FS2K's first artist",
        "licence": _LEARNED,
        "method": "network",
        "strokes": {
            "width": 3,
            "pressure": 0.5,
            "length": 80,
            "contour": 1.3,
            "shading": 0.35,
            "hair": 0.7,
            "smudge": 0.25,
            "grain": 0.9,
        },
    },
    "bold": {
        "description": "Broad, heavy strokes, after FS2K's second artist",
        "licence": _LEARNED,
        "method": "network",
        "strokes": {
            "width": 4.4,
            "pressure": 0.7,
            "length": 80,
            "contour": 1.7,
            "shading": 0.85,
            "skin": 0.8,
            "hair": 1.4,
            "smudge": 0.22,
            "grain": 1.1,
        },
    },
    "fine": {
        "description": "A sharp point and fine strands, after FS2K's third artist",
        "licence": _LEARNED,
        "method": "network",
        "strokes": {
            "width": 1.6,
            "pressure": 0.65,
            "shading": 0.8,
            "hair": 1.15,
            "smudge": 0.15,
            "contour": 1.3,
            "grain": 0.3,
        },
    },
}
"""`strokes` holds the fields of `StrokeSettings` that differ from the defaults."""
