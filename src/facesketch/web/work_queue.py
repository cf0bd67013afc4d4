"""Admits a bounded number of requests, and runs their work off the event loop until their clients leave."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from starlette.exceptions import HTTPException
from starlette.requests import Request

from facesketch.runtime.progress import heard_by
from facesketch.web import uploads
from facesketch.web.limits import Limits
from facesketch.web.uploads import Upload

Check = Callable[[], None]
"""Raises once the client has left or the time is up. Work calls it whenever it can."""


class WorkQueue:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.admitted = 0  # changed on the event loop alone
        self._threads = ThreadPoolExecutor(limits.threads)

    async def run[T](self, request: Request, file_field: str, work: Callable[[Upload, Check], T]) -> T:
        """The request keeps its place until its thread is free, so leaving early buys no extra work."""
        if self.admitted >= self.limits.requests:
            await uploads.discard_body(request)
            raise HTTPException(503, "the server is busy; try again in a moment", {"Retry-After": "1"})
        self.admitted += 1
        try:
            upload = await uploads.receive(request, file_field, self.limits)
            left = threading.Event()
            watcher = asyncio.create_task(_watch(request, left))
            try:
                return await asyncio.wrap_future(self._threads.submit(self._work, work, upload, left))
            finally:
                watcher.cancel()
                left.set()
        finally:
            self.admitted -= 1

    def _work[T](self, work: Callable[[Upload, Check], T], upload: Upload, left: threading.Event) -> T:
        seconds = self.limits.drawing_seconds
        deadline = time.monotonic() + seconds

        def check() -> None:
            if left.is_set():
                raise HTTPException(499, "the client left")
            if time.monotonic() > deadline:
                raise HTTPException(422, f"the drawing is past this server's limit of {seconds:g} seconds")

        check()
        with heard_by(lambda stage, fraction: check()):  # as in a method's preparation
            return work(upload, check)


async def _watch(request: Request, left: threading.Event) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    left.set()
