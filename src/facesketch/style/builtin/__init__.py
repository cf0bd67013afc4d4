"""The built-in styles. Those that were learned have their weights and pairs in a file of the same name."""

from typing import Any

DEFAULT = "pencil"

_FREE = "MIT"
_LEARNED = "non-commercial research only"

STYLES: dict[str, dict[str, Any]] = {
    "graphite": {
        "description": "Deep graphite, with firm contours and open hatching",
        "licence": _FREE,
        "method": "lines",
        "strokes": {
            "width": 2.1,
            "length": 70,
            "pressure": 0.55,
            "angle": 48,
            "crossing": 32,
            "contour": 1.3,
            "shading": 1.3,
            "skin": 0.8,
            "hair": 1.3,
            "smudge": 0.33,
            "grain": 0.8,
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
            "skin": 1.2,
            "hair": 0.72,
            "contour": 1.25,
        },
    },
    "pencil": {
        "description": "Soft, blended pencil, after the artist of the CUHK student set",
        "licence": _LEARNED,
        "method": "network",
        "strokes": {
            "width": 1.4,
            "pressure": 0.32,
            "angle": 62,
            "contour": 0.9,
            "smudge": 0.72,
            "grain": 0.45,
            "hair": 0.95,
            "shading": 0.9,
        },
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
            "shading": 0.5,
            "skin": 1.4,
            "hair": 0.6,
            "smudge": 0.25,
            "grain": 0.85,
            "tooth": 1.6,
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
            "skin": 1.2,
            "hair": 1.4,
            "smudge": 0.22,
            "grain": 0.95,
            "tooth": 2.2,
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
