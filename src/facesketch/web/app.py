"""The routes. `facesketch.web.serve` puts them behind the guard."""

import asyncio
import functools
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from PIL import Image
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from facesketch import SAMPLE, __version__
from facesketch.errors import FacesketchError
from facesketch.imaging import images
from facesketch.methods import METHODS
from facesketch.options import COLOURS, PAPERS, DrawOptions
from facesketch.web import answers, forms, schema
from facesketch.web.answers import Json
from facesketch.web.cache import Cache
from facesketch.web.catalogue import Catalogue, describe_style
from facesketch.web.drawing import MEDIA_TYPES, SEED, DrawingService
from facesketch.web.limits import Limits
from facesketch.web.own_styles import StyleService
from facesketch.web.searching import SearchService
from facesketch.web.work_queue import WorkQueue

HEALTH = "/api/health"

_STATIC = Path(__file__).parent / "static"
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'"}
_EXPIRY_CHECKS = 60  # within the time for which a thing is kept


def create_app(catalogue: Catalogue, galleries: Sequence[Path] = (), limits: Limits | None = None) -> FastAPI:
    limits = limits or Limits()
    queue, cache = WorkQueue(limits), Cache(limits.kept_bytes, limits.kept_seconds)

    async def expire() -> None:
        while True:
            await asyncio.sleep(limits.kept_seconds / _EXPIRY_CHECKS)
            cache.expire()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        expiring = asyncio.create_task(expire())
        yield
        expiring.cancel()

    app = FastAPI(
        title="facesketch",
        version=__version__,
        docs_url=None,  # FastAPI's own docs pages load their scripts from another host
        redoc_url=None,
        default_response_class=Json,
        lifespan=lifespan,
        telemetry={"auto_configure": False},  # whatever the environment says
    )
    for kind in FacesketchError, HTTPException:
        app.add_exception_handler(kind, answers.refuse)
    _add_drawing(app, DrawingService(catalogue, cache, limits), queue)
    _add_search(app, SearchService(galleries, cache), queue)
    _add_styles(app, StyleService(cache, limits), queue)
    _add_forgetting(app, cache, limits)
    _add_catalogue(app, catalogue, queue)
    _add_pages(app)
    return app


def _add_drawing(app: FastAPI, service: DrawingService, queue: WorkQueue) -> None:
    fields = schema.drawing_properties(service.catalogue)

    @app.post("/api/draw", response_class=Response, **schema.form_operation(fields, *MEDIA_TYPES.values()))
    async def draw(request: Request) -> Response:
        """Sketch a photo. The answer is the file, and its header X-Faces counts the faces that were found."""
        content, media_type, faces = await queue.run(request, service.draw)
        return Response(content, media_type=media_type, headers={"X-Faces": str(faces), **answers.PRIVATE})

    @app.post(
        "/api/draw/live", response_class=Response, **schema.form_operation(fields, "application/x-ndjson")
    )
    async def draw_live(request: Request) -> Response:
        """Sketch a photo, and report on the way in lines of JSON: a "photo" event, any number of "progress"
        events, then "sketch" or "error". Pictures are data URLs. Closing the connection cancels it."""
        return await answers.stream(
            lambda emit: queue.run(request, functools.partial(service.draw_live, emit))
        )

    @app.post("/api/previews", **schema.form_operation(fields | schema.ONLY))
    async def previews(request: Request) -> Response:
        """A small sketch of the face in every style, as data URLs by the style's name."""
        return Json(await queue.run(request, service.previews))

    @app.post("/api/photos", **schema.form_operation(schema.picture_properties("photo")))
    async def keep_photo(request: Request) -> Response:
        """Keep a photo in memory, and show it and its faces. Its drawings are kept with it, so that another
        size, colour, paper or format only renders the same strokes again. Whoever has its id can see it."""
        return Json(await queue.run(request, service.keep_photo))

    @app.post("/api/mask", **schema.form_operation(schema.mask_properties()))
    async def mask(request: Request) -> Response:
        """The found mask of the chosen people over the whole photo, to mend and send back as `mask`."""
        return Json(await queue.run(request, service.mask))


def _add_search(app: FastAPI, service: SearchService, queue: WorkQueue) -> None:
    names = list(service.galleries)
    fields = schema.search_properties(names)

    @app.get("/api/galleries")
    async def list_galleries() -> list[str]:
        """The names of the galleries that can be searched."""
        return names

    @app.post("/api/gallery/search", **schema.form_operation(fields))
    async def search(request: Request) -> Response:
        """The gallery's photos that are most like the sketches, best first. Each has its `chance`: how often
        a gallery of this size, without the person in it, has a candidate who scores as high."""
        return Json(await queue.run(request, service.search))

    @app.post("/api/gallery/report", response_class=Response, **schema.form_operation(fields, "text/html"))
    async def report(request: Request) -> Response:
        """The same search as one self-contained page, for a case file."""
        return answers.attachment(await queue.run(request, service.report), "case-report.html", "text/html")

    @app.post("/api/gallery/sketch", **schema.form_operation(schema.picture_properties("sketch")))
    async def keep_sketch(request: Request) -> Response:
        """The sketch as a search sees it: an upright picture, and the size in which `eyes` are counted.
        It is kept in memory under its id."""
        return Json(await queue.run(request, service.keep_sketch))

    @app.post("/api/gallery/photo", **schema.form_operation(schema.candidate_properties(names)))
    async def photo(request: Request) -> Response:
        """A match's whole photo, and the size in which its `box` is counted."""
        return Json(await queue.run(request, service.photo))


def _add_styles(app: FastAPI, service: StyleService, queue: WorkQueue) -> None:
    @app.post("/api/style/build", **schema.form_operation(schema.DRAWINGS | schema.STYLE_ID))
    async def build(request: Request) -> Response:
        """Make a style from one artist's drawings and keep it in memory, or describe one that was made.
        Only its id reaches it. `skipped` names the drawings that could not be used."""
        return Json(await queue.run(request, service.build))

    operation = schema.form_operation(schema.STYLE_ID, "application/zip")

    @app.post("/api/style/file", response_class=Response, **operation)
    async def file(request: Request) -> Response:
        """The file of a style that was made here. It holds the drawings."""
        return answers.attachment(await queue.run(request, service.file), "mine.style", "application/zip")


def _add_forgetting(app: FastAPI, cache: Cache, limits: Limits) -> None:
    @app.post("/api/forget", **schema.form_operation(schema.IDS))
    async def forget(request: Request) -> dict[str, Any]:
        """Erase kept things from memory at once, with all that was made from them."""
        form = await forms.receive(
            request, replace(limits, upload_bytes=10**5)
        )  # it takes no place in the queue
        form.check_names(schema.IDS)
        for id in form.texts("id"):
            cache.forget((id,))
        return {}


def _add_catalogue(app: FastAPI, catalogue: Catalogue, queue: WorkQueue) -> None:
    styles = [describe_style(name, style) for name, style in catalogue.styles.items()]
    options = {
        "options": schema.properties(*DrawOptions.describe(), SEED),
        "papers": list(PAPERS),
        "colours": COLOURS,
        "limits": asdict(queue.limits),
    }

    @app.get("/api/styles")
    async def list_styles() -> list[dict[str, Any]]:
        """The styles, the default first, each with its own method and all those that it can draw with."""
        return styles

    @app.get("/api/methods")
    def list_methods() -> list[dict[str, Any]]:  # on a thread, since the first call imports them all
        """The methods, each with its settings as JSON Schema, in the ranges that this server allows.
        `unavailable` says what to install, for one that needs a missing extra."""
        return [schema.describe_method(name) for name in METHODS]

    @app.get("/api/options")
    async def list_options() -> dict[str, Any]:
        """The options that every method takes, as JSON Schema; named papers and colours; and the limits."""
        return options

    @app.get(HEALTH)
    async def health() -> dict[str, Any]:
        """Answers at once, even while drawing, and needs no token. `requests` counts those in hand."""
        return {"status": "ok", "requests": queue.admitted}


def _add_pages(app: FastAPI) -> None:
    sample = images.encode(Image.fromarray(images.read_photo(SAMPLE)), "JPEG")

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html", headers=_PAGE_HEADERS)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(_STATIC / "docs.html", headers=_PAGE_HEADERS)

    @app.get("/sample.jpg", include_in_schema=False)
    async def sample_photo() -> Response:
        return Response(sample, media_type="image/jpeg")

    app.mount("/static", StaticFiles(directory=_STATIC))
