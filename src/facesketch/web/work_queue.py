"""Admits a bounded number of requests, and runs their work off the event loop until their clients leave."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
from starlette.exceptions import HTTPException
from starlette.requests import Request

from facesketch.runtime.progress import heard_by
from facesketch.web import forms
from facesketch.web.forms import Form
from facesketch.web.limits import Limits

type Check = Callable[[], None]
"""Raises once the client has left or the time is up. Work calls it whenever it can."""

_LEFT = 499, "the client left"


class WorkQueue:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.admitted = 0  # changed on the event loop alone
        self._threads = ThreadPoolExecutor(limits.threads)

    async def run[T](self, request: Request, work: Callable[[Form, Check], T]) -> T:
        """Returns, or raises as soon as the client leaves. The work keeps its place until its thread is
        free, so leaving early buys no extra work."""
        if self.admitted >= self.limits.requests:
            await forms.discard_body(request)
            raise HTTPException(503, "the server is busy; try again in a moment", {"Retry-After": "1"})
        self.admitted += 1
        try:
            form = await forms.receive(request, self.limits)
        except BaseException:
            self.admitted -= 1
            raise
        left = threading.Event()
        result = asyncio.wrap_future(self._threads.submit(self._work, work, form, left))
        result.add_done_callback(self._release)
        leaving: asyncio.Future[Any] = asyncio.create_task(_until_disconnected(request))
        try:
            await asyncio.wait([result, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            left.set()
        if not result.done():
            raise HTTPException(*_LEFT)
        return result.result()

    def _release(self, result: asyncio.Future[Any]) -> None:
        self.admitted -= 1
        result.exception()  # marks it as seen, for when the client has left

    def _work[T](self, work: Callable[[Form, Check], T], form: Form, left: threading.Event) -> T:
        seconds = self.limits.drawing_seconds
        deadline = time.monotonic() + seconds

        def check() -> None:
            if left.is_set():
                raise HTTPException(*_LEFT)
            if time.monotonic() > deadline:
                raise HTTPException(422, f"the drawing is past this server's limit of {seconds:g} seconds")

        check()
        try:
            with heard_by(lambda stage, fraction: check()):  # as in a method's preparation
                return work(form, check)
        except (MemoryError, cv2.error) as error:
            if isinstance(error, cv2.error) and error.code != cv2.Error.StsNoMem:
                raise
            reason = "the server ran out of memory; try again, or ask for a smaller picture"
            raise HTTPException(503, reason) from None


async def _until_disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
