"""The forms of an answer: JSON, a file, a refusal, and a stream of events."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from facesketch.errors import FacesketchError, GalleryError, ModelError, OutputError, TooManyPixelsError

type Event = dict[str, Any]
type Emit = Callable[[Event], None]

PRIVATE = {"Cache-Control": "no-store"}
_UNBUFFERED = {"X-Accel-Buffering": "no"}  # or nginx holds the progress back
_UNREAD_EVENTS = 8  # a client that falls further behind misses some progress


class Json(JSONResponse):
    def init_headers(self, headers: Any = None) -> None:
        super().init_headers({**PRIVATE, **(headers or {})})

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()  # escaped, since a file's name need not be valid Unicode


def attachment(content: bytes, name: str, media_type: str) -> Response:
    headers = PRIVATE | {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=media_type, headers=headers)


def _reason(error: Exception) -> dict[str, str]:
    if isinstance(error, HTTPException):
        return {"detail": error.detail}
    return {"detail": str(error), "kind": type(error).__name__}


async def refuse(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return Json(_reason(error), error.status_code, error.headers)
        case TooManyPixelsError():
            return Json(_reason(error), 413)
        case ModelError() | OutputError() | GalleryError():
            return Json(_reason(error), 503)
    return Json(_reason(error), 422)


async def stream(start: Callable[[Emit], Coroutine[Any, Any, Event]]) -> Response:
    """Lines of JSON: the events that the work emits, from any thread, and then the one that it returns."""
    loop = asyncio.get_running_loop()
    events: asyncio.Queue[Event | None] = asyncio.Queue()

    def emit(event: Event) -> None:
        if events.qsize() < _UNREAD_EVENTS:
            loop.call_soon_threadsafe(events.put_nowait, event)

    def end(work: asyncio.Task[Event]) -> None:
        if not work.cancelled():
            work.exception()  # marks it as seen, for when the client has left
        events.put_nowait(None)

    async def lines(event: Event | None) -> AsyncIterator[str]:
        while event is not None:
            yield json.dumps(event) + "\n"
            event = await events.get()
        try:
            last = await work
        except (FacesketchError, HTTPException) as error:
            last = {"event": "error", **_reason(error)}
        yield json.dumps(last) + "\n"

    work = loop.create_task(start(emit))
    work.add_done_callback(end)
    first = await events.get()
    if first is None:
        await work  # it failed before the answer began, so the refusal keeps its own status
    return StreamingResponse(lines(first), media_type="application/x-ndjson", headers=PRIVATE | _UNBUFFERED)
