"""The work behind the drawing endpoints. It runs on the queue's threads."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from facesketch.errors import StyleError
from facesketch.face.detection import largest_face
from facesketch.face.portrait import Portrait, Sitter
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey
from facesketch.imaging.data_urls import data_url
from facesketch.imaging.geometry import CANVAS, resizing, size_of, warp
from facesketch.methods.base import Progress
from facesketch.runtime.progress import heard_by
from facesketch.web.pictures import jpeg_url, view_url, within
from facesketch.web.studio import Order, Studio
from facesketch.web.uploads import Upload
from facesketch.web.work_queue import Check

Event = dict[str, Any]

_EMERGING_SIDE, _PREVIEW_HEIGHT, _FACE_HEIGHT = 600, 300, 120
_SECONDS_BETWEEN_EVENTS = 0.2


def _png(order: Order, upload: Upload, portrait: Portrait, progress: Progress) -> bytes:
    sketch = order.sketcher.render(portrait, progress)
    return images.encode(sketch, "PNG", order.sketcher.record(upload.content, order.options))


def draw(studio: Studio, upload: Upload, check: Check) -> tuple[bytes, int]:
    """The PNG, and how many faces the photo has."""
    order = studio.order(upload.fields)
    portrait = studio.portrait(upload.decode(), order.options)
    check()
    return _png(order, upload, portrait, lambda fraction, drawing: check()), len(portrait.faces)


def draw_live(studio: Studio, emit: Callable[[Event], None], upload: Upload, check: Check) -> Event:
    """Emit the photo as it lies under the sketch, then the progress. Returns the last event."""
    order = studio.order(upload.fields)
    portrait = studio.portrait(upload.decode(), order.options)
    check()
    emit(_photo_event(portrait))
    start = time.monotonic()
    told, unsent = start, None

    def progress(fraction: float, drawing: Grey | None, stage: str | None = None) -> None:
        nonlocal told, unsent
        check()
        unsent = unsent if drawing is None else drawing
        if time.monotonic() - told >= _SECONDS_BETWEEN_EVENTS:
            shown = _emerging(portrait, unsent)
            emit({"event": "progress", "stage": stage, "fraction": float(fraction), "drawing": shown})
            told, unsent = time.monotonic(), None

    with heard_by(lambda stage, fraction: progress(fraction, None, stage)):
        sketch = data_url(_png(order, upload, portrait, progress))
    return {"event": "sketch", "sketch": sketch, "seconds": round(time.monotonic() - start, 3)}


def _photo_event(portrait: Portrait) -> Event:
    faces = portrait.faces
    width, height = portrait.options.pixel_size(portrait.grid.size)
    frames = [Sitter(portrait.photo, face.to_canvas, face).frame for face in faces]
    return {
        "event": "photo",
        "photo": view_url(portrait.photo, portrait.grid),
        "width": width,
        "height": height,
        "faces": [view_url(portrait.photo, frame, _FACE_HEIGHT) for frame in frames],
        "largest": faces.index(largest_face(faces)) + 1 if faces else None,
    }


def _emerging(portrait: Portrait, drawing: Grey | None) -> str | None:
    """An unfinished drawing, of the canvas or of the whole grid, laid where the sketch will be."""
    if drawing is None:
        return None
    grid = within(portrait.grid, _EMERGING_SIDE)
    if size_of(drawing) != CANVAS:
        to_grid = resizing(size_of(drawing), grid.size)
    elif len(portrait.sitters) == 1:
        to_grid = portrait.sitters[0].canvas.to(grid)
    else:
        return None  # it could be anyone's canvas
    return jpeg_url(images.to_image(warp(np.asarray(drawing, np.float32), to_grid, grid.size, fill=1)))


def previews(studio: Studio, upload: Upload, check: Check) -> dict[str, str]:
    """A small sketch of the chosen face in each style that can draw, from one search for faces."""
    asked = studio.order(upload.fields).options
    face = "largest" if asked.face == "all" else asked.face
    options = replace(asked, face=face, frame="portrait", size=_PREVIEW_HEIGHT, transparent=False)
    portrait = studio.portrait(upload.decode(), options)
    drawn = {}
    for name in studio.styles:
        check()
        try:
            sketch = studio.sketcher(name).render(portrait, lambda fraction, drawing: check())
        except StyleError:
            continue
        drawn[name] = jpeg_url(sketch)
    return drawn
