"""Receives a form with one picture, within the limits and without touching the disk."""

import asyncio
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from facesketch.errors import TooManyPixelsError
from facesketch.imaging import images
from facesketch.imaging.arrays import Rgb
from facesketch.web.limits import Limits

_DISCARD_SECONDS = 2


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize


@dataclass(frozen=True)
class Upload:
    content: bytes
    fields: list[tuple[str, str]]

    def decode(self) -> Rgb:
        try:
            return images.read_photo(self.content)
        except TooManyPixelsError as error:
            raise HTTPException(413, str(error)) from error


async def receive(request: Request, file_field: str, limits: Limits) -> Upload:
    expected = f"send multipart/form-data with the picture as a file in the field {file_field!r}"
    try:
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise HTTPException(422, expected)
        parser = _InMemoryParser(request.headers, _body(request, limits), max_files=1, max_fields=100)
        async with asyncio.timeout(limits.upload_seconds):
            form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        await discard_body(request)
        raise HTTPException(400, f"the form cannot be read: {error}") from error
    except TimeoutError as error:
        raise HTTPException(408, f"the upload took more than {limits.upload_seconds:g} seconds") from error
    except ClientDisconnect as error:
        raise HTTPException(400, "the upload was cut off") from error
    except HTTPException:
        await discard_body(request)
        raise
    try:
        file = form.get(file_field)
        if not isinstance(file, UploadFile):
            raise HTTPException(422, expected)
        fields = [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
        return Upload(await file.read(), fields)
    finally:
        await form.close()


async def _body(request: Request, limits: Limits) -> AsyncGenerator[bytes]:
    too_large = HTTPException(413, f"the upload is past the limit of {limits.upload_bytes / 1e6:g} MB")
    if int(request.headers.get("content-length", 0)) > limits.upload_bytes:
        raise too_large
    received = 0
    async for chunk in request.stream():
        received += len(chunk)
        if received > limits.upload_bytes:
            raise too_large
        yield chunk


async def discard_body(request: Request) -> None:
    """Before a refusal: many clients read no answer until they have sent everything."""
    if request.headers.get("expect", "").lower() == "100-continue":
        return
    with suppress(TimeoutError, ClientDisconnect, RuntimeError):  # the last, if it was all read already
        async with asyncio.timeout(_DISCARD_SECONDS):
            async for _ in request.stream():
                pass
