"""The routes. `facesketch.web.server.serve` puts them behind the guard."""

import asyncio
import functools
import json
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from PIL import Image
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse
from starlette.staticfiles import StaticFiles

from facesketch import SAMPLE, __version__
from facesketch.errors import FacesketchError, GalleryError, ModelError, OutputError
from facesketch.imaging import images
from facesketch.methods import METHODS
from facesketch.options import DrawOptions
from facesketch.web import drawing, schema
from facesketch.web.drawing import Event
from facesketch.web.searching import EYES, TOP, Galleries
from facesketch.web.studio import SEED, Studio
from facesketch.web.work_queue import WorkQueue

HEALTH = "/api/health"

_STATIC = Path(__file__).parent / "static"
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'"}
_PRIVATE = {"Cache-Control": "no-store"}
_UNREAD_EVENTS = 8  # a client that falls further behind misses some progress


class _Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()  # escaped, since a file's name need not be valid Unicode


def create_app(studio: Studio, galleries: Sequence[Path] = ()) -> FastAPI:
    # FastAPI's own docs pages load their scripts from another host.
    app = FastAPI(
        title="facesketch", version=__version__, docs_url=None, redoc_url=None, default_response_class=_Json
    )
    queue = WorkQueue(studio.limits)
    for kind in FacesketchError, HTTPException:
        app.add_exception_handler(kind, _refuse)
    _add_drawing(app, studio, queue)
    _add_search(app, Galleries(galleries), queue)
    _add_catalogue(app, studio, queue)
    _add_pages(app)
    return app


def _refusal(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    return HTTPException(
        503 if isinstance(error, ModelError | OutputError | GalleryError) else 422, str(error)
    )


async def _refuse(request: Request, error: Exception) -> Response:
    refusal = _refusal(error)
    kind = {"kind": type(error).__name__} if isinstance(error, FacesketchError) else {}
    return _Json({"detail": refusal.detail, **kind}, refusal.status_code, refusal.headers)


def _add_drawing(app: FastAPI, studio: Studio, queue: WorkQueue) -> None:
    operation = functools.partial(schema.form_operation, "photo", schema.drawing_properties(studio))

    @app.post("/api/draw", response_class=Response, **operation("image/png"))
    async def draw(request: Request) -> Response:
        """Sketch a photo. The answer is a PNG, and its header X-Faces says how many faces the photo has."""
        png, faces = await queue.run(request, "photo", functools.partial(drawing.draw, studio))
        return Response(png, media_type="image/png", headers={"X-Faces": str(faces), **_PRIVATE})

    @app.post("/api/draw/live", response_class=Response, **operation("application/x-ndjson"))
    async def draw_live(request: Request) -> Response:
        """Sketch a photo, and report on the way in lines of JSON: a "photo" event, any number of "progress"
        events, then "sketch" or "error". Pictures are data URLs. Closing the connection cancels it."""
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Event | None] = asyncio.Queue()

        def emit(event: Event) -> None:
            if events.qsize() < _UNREAD_EVENTS:
                loop.call_soon_threadsafe(events.put_nowait, event)

        work = loop.create_task(
            queue.run(request, "photo", functools.partial(drawing.draw_live, studio, emit))
        )
        work.add_done_callback(functools.partial(_end_events, events))
        first = await events.get()
        if first is None:
            await work  # it failed before the answer began, so the refusal keeps its own status
        return StreamingResponse(
            _lines(first, events, work), media_type="application/x-ndjson", headers=_PRIVATE
        )

    @app.post("/api/previews", **operation("application/json"))
    async def previews(request: Request) -> Response:
        """A small sketch of the face in every style, as data URLs by the style's name."""
        drawn = await queue.run(request, "photo", functools.partial(drawing.previews, studio))
        return _Json(drawn, headers=_PRIVATE)


def _end_events(events: asyncio.Queue[Event | None], work: asyncio.Task[Event]) -> None:
    if not work.cancelled():
        work.exception()  # marks it as seen, for when the client has left
    events.put_nowait(None)


async def _lines(
    event: Event | None, events: asyncio.Queue[Event | None], work: asyncio.Task[Event]
) -> AsyncIterator[str]:
    while event is not None:
        yield json.dumps(event) + "\n"
        event = await events.get()
    try:
        last = await work
    except (FacesketchError, HTTPException) as error:
        last = {"event": "error", "detail": _refusal(error).detail}
    yield json.dumps(last) + "\n"


def _add_search(app: FastAPI, galleries: Galleries, queue: WorkQueue) -> None:
    names = list(galleries.named)
    fields = {"gallery": schema.name_property(names, "A gallery's name."), **schema.properties(TOP, EYES)}

    @app.get("/api/galleries")
    async def list_galleries() -> list[str]:
        """The names of the galleries that can be searched."""
        return names

    @app.post("/api/gallery/search", **schema.form_operation("sketch", fields, "application/json"))
    async def search(request: Request) -> Response:
        """The gallery's photos that are most like a sketch, best first, with scores and thumbnails."""
        return _Json(await queue.run(request, "sketch", galleries.search), headers=_PRIVATE)

    @app.post("/api/gallery/sketch", **schema.form_operation("sketch", {}, "application/json"))
    async def show_sketch(request: Request) -> Response:
        """The sketch as a search sees it: an upright picture, and the size in which `eyes` are counted."""
        return _Json(await queue.run(request, "sketch", galleries.show), headers=_PRIVATE)


def _add_catalogue(app: FastAPI, studio: Studio, queue: WorkQueue) -> None:
    styles = [
        {"name": name, "description": style.description, "licence": style.licence}
        | {"method": style.method, "methods": studio.methods_for(name)}
        for name, style in studio.styles.items()
    ]
    methods = [
        {"name": name, "summary": row.summary, "settings": schema.method_settings(name)}
        for name, row in METHODS.items()
    ]
    options = {"options": schema.properties(*DrawOptions.describe(), SEED), "limits": asdict(studio.limits)}

    @app.get("/api/styles")
    async def list_styles() -> list[dict[str, Any]]:
        """The styles, the default first, each with its own method and all those that it can draw with."""
        return styles

    @app.get("/api/methods")
    async def list_methods() -> list[dict[str, Any]]:
        """The methods, each with its settings as JSON Schema, in the ranges that this server allows."""
        return methods

    @app.get("/api/options")
    async def list_options() -> dict[str, Any]:
        """The options that every method takes, as JSON Schema, and this server's limits."""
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
