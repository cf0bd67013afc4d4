"""The pipeline from a picture to a sketch: the one way in for every interface."""

import functools
import hashlib
import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from PIL import Image

from facesketch import __version__
from facesketch.errors import SettingError, StyleError
from facesketch.face.portrait import Portrait, Sitter
from facesketch.imaging import images
from facesketch.imaging.arrays import Mask
from facesketch.imaging.geometry import Grid
from facesketch.methods import find_method
from facesketch.methods.base import Job, Method, Progress, Tone
from facesketch.options import DrawKeywords, DrawOptions, SketchKeywords, SketchOptions
from facesketch.render import stage
from facesketch.render.drawing import Drawing
from facesketch.runtime.devices import check_device
from facesketch.style.builtin import DEFAULT
from facesketch.style.manifest import BUILTIN, locate
from facesketch.style.strokes import StrokeSettings
from facesketch.style.style import Style


class Sketcher:
    """Draws in one style with one method, and keeps its models warm. Threads may share it.

    `style` is a built-in name, a style file or a `Style`. `method` defaults to the style's own, and
    `settings` are that method's. One seed gives one sketch.
    """

    def __init__(
        self,
        style: str | os.PathLike[str] | Style = DEFAULT,
        method: str | None = None,
        settings: Mapping[str, Any] | None = None,
        device: str = "cpu",
        seed: int = 0,
    ) -> None:
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
            raise SettingError(f"seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}")
        self.style = style if isinstance(style, Style) else Style.load(style)
        self.method = method or self.style.method
        row = find_method(self.method)
        self._kind = row.load()
        self.settings = self._kind.Settings.parse(settings or {})
        if lack := row.lack(self.style):
            advice = ""
            if row.needs_weights and self.style.pairs:
                option = "" if row.needs_weights == "network" else f" --method {row.needs_weights}"
                advice = (
                    f"; run: facesketch style train {'FILE' if isinstance(style, Style) else style}{option}"
                )
            raise StyleError(f"{self.method} {lack}{advice}")
        self.pencil = StrokeSettings.parse(self.style.strokes)
        self.device = check_device(device)
        self.seed = int(seed)
        self._prepared: Method | None = None
        self._lock = threading.Lock()

    def prepare(self) -> Method:
        """Do the work that the method needs once for this style. The first drawing does it otherwise."""
        with self._lock:
            if self._prepared is None:
                self._prepared = self._kind(self.style, self.settings, self.device)
            return self._prepared

    def sketch(
        self,
        photo: images.Picture,
        progress: Progress | None = None,
        *,
        mask: images.Picture | None = None,
        **options: Unpack[SketchKeywords],
    ) -> Drawing:
        """The strokes for a path, bytes, PIL image or array. `mask` is white where the subject is."""
        chosen = DrawOptions.parse(vars(SketchOptions.parse(options)))
        return self.sketch_portrait(_portrait(photo, chosen, mask), progress)

    def draw(
        self,
        photo: images.Picture,
        progress: Progress | None = None,
        *,
        mask: images.Picture | None = None,
        **options: Unpack[DrawKeywords],
    ) -> Image.Image:
        """`sketch(...).image(...)` in one call."""
        return self.render(_portrait(photo, DrawOptions.parse(options), mask), progress)

    def render(
        self, portrait: Portrait, progress: Progress | None = None, without: int | None = None
    ) -> Image.Image:
        """Sketch a portrait whose faces were found already, leaving out the style's pair `without`."""
        portrait.options.pixel_size(portrait.grid.size)  # refused before the work
        return self.sketch_portrait(portrait, progress, without).render(portrait.options)

    def sketch_portrait(
        self, portrait: Portrait, progress: Progress | None = None, without: int | None = None
    ) -> Drawing:
        """As `render`, but as strokes."""
        method, hear = self.prepare(), progress or Job().progress

        def tone_of(sitter: Sitter, region: Grid, hair: Callable[[], Mask] | None) -> Tone:
            done, count = portrait.sitters.index(sitter), len(portrait.sitters)
            job = Job(
                self.seed,
                lambda fraction, drawing: hear((done + fraction) / count, drawing),
                without,
                portrait.options.background == "drawn",
                hair,
            )
            job.progress(0, None)
            return method.tone(sitter, region, job)

        return stage.draw(portrait, tone_of, self.pencil, self.seed)

    def record(self, photo: bytes, options: DrawOptions, mask: bytes | None = None) -> str:
        """A digest of all that decides the sketch of this file."""
        recipe = __version__, self.style.digest, self.method, self.settings, self.seed, options
        digest = hashlib.sha256(photo)
        digest.update(repr(recipe).encode() + (mask or b""))
        return digest.hexdigest()


def _portrait(photo: images.Picture, options: DrawOptions, mask: images.Picture | None) -> Portrait:
    return Portrait.of(images.read_photo(photo), options, None if mask is None else images.read_grey(mask))


def draw(
    photo: images.Picture,
    style: str | os.PathLike[str] | Style = DEFAULT,
    method: str | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "cpu",
    seed: int = 0,
    *,
    mask: images.Picture | None = None,
    **options: Unpack[DrawKeywords],
) -> Image.Image:
    """Sketch one photo. The arguments are those of `Sketcher` and of `Sketcher.draw`."""
    source = style if isinstance(style, Style | str) else Path(style)
    # Training changes a file.
    stamp = None if isinstance(source, Style) or source in BUILTIN else locate(source).stat().st_mtime_ns
    chosen = tuple((key, str(value)) for key, value in (settings or {}).items())
    return _recent_sketcher(source, method, chosen, device, seed, stamp).draw(photo, mask=mask, **options)


@functools.lru_cache(maxsize=4)
def _recent_sketcher(
    style: Any,
    method: str | None,
    settings: tuple[tuple[str, str], ...],
    device: str,
    seed: int,
    stamp: object,
) -> Sketcher:
    return Sketcher(style, method, dict(settings), device, seed)
