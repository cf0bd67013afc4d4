"""The work behind the drawing endpoints. It runs on the queue's threads."""

import hashlib
import pickle
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from facesketch.errors import ImageError, MissingExtraError, SettingError, StyleError
from facesketch.face.portrait import Portrait, smallest_face
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey
from facesketch.imaging.data_urls import data_url
from facesketch.imaging.geometry import CANVAS, Grid, resizing, size_of, warp
from facesketch.options import DrawOptions, SketchOptions
from facesketch.render import formats
from facesketch.render.drawing import Drawing
from facesketch.runtime.progress import heard_by
from facesketch.runtime.settings import Description
from facesketch.sketcher import Sketcher
from facesketch.web.answers import Emit, Event
from facesketch.web.cache import Cache
from facesketch.web.catalogue import Catalogue
from facesketch.web.forms import Form
from facesketch.web.limits import Limits
from facesketch.web.own_styles import OwnStyle
from facesketch.web.photos import Photo
from facesketch.web.pictures import jpeg_url, view_url, whole, within
from facesketch.web.work_queue import Check

MEDIA_TYPES = {
    "png": "image/png",
    "jpeg": "image/jpeg",
    "webp": "image/webp",
    "gif": "image/gif",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}
SEED = Description("seed", int, 0, "One seed gives one sketch.", 0, 2**32 - 1, ())
FORMAT = Description("format", str, "png", "A time-lapse is webp or gif.", None, None, tuple(MEDIA_TYPES))

_OPTIONS = [field.name for field in DrawOptions.describe()]
_FIELDS = ["photo", "photo_id", "mask", "style", "style_id", "method", "set", "seed", "format", *_OPTIONS]
_EMERGING_SIDE, _PREVIEW_HEIGHT, _MASK_SIDE = 600, 300, 1024
_SECONDS_BETWEEN_EVENTS = 0.2


@dataclass(frozen=True)
class _Request:
    photo: Photo
    mask: bytes | None
    sketcher: Sketcher
    options: DrawOptions
    format: str

    @property
    def recipe(self) -> str:
        """All that decides the strokes."""
        chosen = [getattr(self.options, field.name) for field in SketchOptions.describe()]
        sketcher = self.sketcher
        recipe = sketcher.style.digest, sketcher.method, sketcher.settings, sketcher.seed, chosen
        return hashlib.sha256(repr(recipe).encode() + (self.mask or b"")).hexdigest()


@dataclass(frozen=True)
class _Drawn:
    drawing: Drawing
    grid: Grid


class _Listener:
    """Hears how a drawing goes. It stops the work by raising."""

    def __init__(self, check: Check) -> None:
        self.check = check

    def framed(self, request: _Request, grid: Grid) -> None:
        self.check()

    def progress(self, portrait: Portrait, fraction: float, drawing: Grey | None) -> None:
        self.check()


class _Reporter(_Listener):
    """Emits the photo as it lies under the sketch, and then the progress."""

    def __init__(self, check: Check, emit: Emit) -> None:
        super().__init__(check)
        self._emit = emit
        self._told = time.monotonic()
        self._unsent: tuple[Portrait, Grey] | None = None

    def framed(self, request: _Request, grid: Grid) -> None:
        self.check()
        photo = request.photo
        width, height = request.options.pixel_size(grid.size)
        searched = smallest_face(request.options, request.mask is not None) is not None
        faces = photo.face_choices if searched else {"faces": [], "largest": None}
        view = view_url(photo.pyramid, grid.resized(height / grid.size[1]))
        self._emit({"event": "photo", "photo": view, "width": width, "height": height, **faces})
        self._told = time.monotonic()

    def progress(self, portrait: Portrait, fraction: float, drawing: Grey | None) -> None:
        if drawing is not None:
            self._unsent = portrait, drawing
        self.stage(None, fraction)

    def stage(self, name: str | None, fraction: float) -> None:
        self.check()
        if time.monotonic() - self._told >= _SECONDS_BETWEEN_EVENTS:
            shown = _emerging(*self._unsent) if self._unsent else None
            self._emit({"event": "progress", "stage": name, "fraction": float(fraction), "drawing": shown})
            self._told, self._unsent = time.monotonic(), None


@dataclass(frozen=True)
class DrawingService:
    catalogue: Catalogue
    cache: Cache
    limits: Limits

    def keep_photo(self, form: Form, check: Check) -> dict[str, Any]:
        form.check_names(["photo", "photo_id"])
        photo = Photo.of(form, "photo", self.cache)
        faces = photo.face_choices
        check()
        return faces | photo.keep(self.cache)

    def draw(self, form: Form, check: Check) -> tuple[bytes, str, int]:
        """The file, its media type, and how many faces the photo has."""
        request = self._request(form)
        content = self._file(request, _Listener(check))
        faces = request.photo.faces(smallest_face(request.options, request.mask is not None))
        return content, MEDIA_TYPES[request.format], len(faces)

    def draw_live(self, emit: Emit, form: Form, check: Check) -> Event:
        """Returns the last event."""
        request, reporter, start = self._request(form), _Reporter(check, emit), time.monotonic()
        with heard_by(reporter.stage):
            sketch = data_url(self._file(request, reporter), MEDIA_TYPES[request.format])
        return {"event": "sketch", "sketch": sketch, "seconds": round(time.monotonic() - start, 3)}

    def previews(self, form: Form, check: Check) -> dict[str, str]:
        """A small sketch of one face in each style that can draw, from one search for faces."""
        asked = self._request(form, "only")
        several = asked.options.face == "all" or "," in asked.options.face
        options = replace(
            asked.options,
            face="largest" if several else asked.options.face,
            frame="portrait",
            size=_PREVIEW_HEIGHT,
            paper="",
            transparent=False,
            cutout=False,
            timelapse=0,
        )

        def preview(sketcher: Sketcher) -> str:
            request = replace(asked, sketcher=sketcher, options=options, format="jpeg")
            return data_url(self._file(request, _Listener(check)), MEDIA_TYPES[request.format])

        if form.text("style_id"):
            return {asked.sketcher.style.name: preview(asked.sketcher)}
        drawn = {}
        for name in form.texts("only") or self.catalogue.styles:
            with suppress(StyleError, MissingExtraError):
                drawn[name] = preview(self.catalogue.sketcher(name))
        return drawn

    def mask(self, form: Form, check: Check) -> dict[str, Any]:
        form.check_names(["photo", "photo_id", "face"])
        photo = Photo.of(form, "photo", self.cache)
        portrait = self._portrait(photo, DrawOptions(face=form.text("face") or "largest", frame="photo"))
        grid = within(whole(photo.pyramid), _MASK_SIDE)
        mask = images.to_image(np.sum([sitter.mask.on(grid) for sitter in portrait.sitters], axis=0))
        return {"mask": data_url(images.encode(mask)), "width": mask.width, "height": mask.height}

    def _request(self, form: Form, *other_fields: str) -> _Request:
        form.check_names([*_FIELDS, *other_fields])
        options = DrawOptions(**{field.name: form.value(field) for field in DrawOptions.describe()})
        format = form.value(FORMAT)
        formats.check(format.upper(), options)
        sketcher, mask = self._sketcher(form), form.file("mask")
        photo = Photo.of(form, "photo", self.cache)
        return _Request(photo, mask.content if mask else None, sketcher, options, format)

    def _sketcher(self, form: Form) -> Sketcher:
        chosen = form.text("method"), form.texts("set"), form.value(SEED)
        if id := form.text("style_id"):
            return self.cache.require(id, OwnStyle, "style").sketcher(*chosen)
        return self.catalogue.sketcher(form.text("style"), *chosen)

    def _file(self, request: _Request, listener: _Listener) -> bytes:
        drawing = self._drawing(request, listener)
        listener.check()
        record = request.sketcher.record(request.photo.file.content, request.options, request.mask)
        return drawing.encode(request.format.upper(), request.options, record)

    def _drawing(self, request: _Request, listener: _Listener) -> Drawing:
        """The drawings of a kept photo are kept with it."""
        key = (request.photo.id, request.recipe) if request.photo.id else None
        if key and (kept := self.cache.get(key, _Drawn)):
            self._check_size(request, kept.grid)
            listener.framed(request, kept.grid)
            return kept.drawing
        portrait = self._portrait(request.photo, request.options, request.mask)
        self._check_size(request, portrait.grid)
        listener.framed(request, portrait.grid)
        drawing = request.sketcher.sketch_portrait(
            portrait, lambda fraction, drawing: listener.progress(portrait, fraction, drawing)
        )
        if key:
            self.cache.put(key, _Drawn(drawing, portrait.grid), len(pickle.dumps(drawing)))
        return drawing

    def _portrait(self, photo: Photo, options: DrawOptions, mask: bytes | None = None) -> Portrait:
        try:
            given = None if mask is None else images.read_grey(mask)
        except ImageError as error:
            raise type(error)(f"the mask: {error}") from error
        portrait = Portrait.framed(
            photo.pyramid, photo.faces(smallest_face(options, mask is not None)), options, given
        )
        if len(portrait.sitters) > self.limits.faces:
            raise SettingError(f"this server draws at most {self.limits.faces} faces in one sketch")
        return portrait

    def _check_size(self, request: _Request, grid: Grid) -> None:
        formats.check(request.format.upper(), request.options, grid.size)
        if request.format in ("svg", "pdf"):
            return
        width, height = request.options.pixel_size(grid.size)
        if width * height > self.limits.sketch_pixels:
            limit = f"this server's limit of {self.limits.sketch_pixels / 1e6:g} megapixels"
            advice = "lower dpi" if request.options.paper else "smaller size"
            raise SettingError(f"a {width}×{height} sketch is past {limit}; ask for a {advice}")


def _emerging(portrait: Portrait, drawing: Grey) -> str | None:
    """An unfinished drawing, of the canvas or of the whole grid, laid where the sketch will be."""
    grid = within(portrait.grid, _EMERGING_SIDE)
    if len(portrait.sitters) != 1:
        return None  # it could be anyone's
    if size_of(drawing) == CANVAS:
        to_grid = portrait.sitters[0].canvas.to(grid)
    else:
        to_grid = resizing(size_of(drawing), grid.size)
    return jpeg_url(images.to_image(warp(np.asarray(drawing, np.float32), to_grid, grid.size, fill=1)))
