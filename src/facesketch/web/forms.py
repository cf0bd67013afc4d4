"""Receives a form with its pictures, within the limits and without touching the disk."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from facesketch.errors import SettingError
from facesketch.runtime.settings import Description
from facesketch.web.limits import Limits

_DISCARD_SECONDS = 2
_MAX_PARTS = 100


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize


@dataclass(frozen=True)
class File:
    name: str
    content: bytes


@dataclass(frozen=True)
class Form:
    """An empty field, as a browser sends it, means the default and is left out."""

    fields: list[tuple[str, str]]
    uploads: list[tuple[str, File]]

    def check_names(self, known: Collection[str]) -> None:
        for name, _ in (*self.fields, *self.uploads):
            if name not in known:
                raise SettingError(f"unknown field {name!r}; the fields are: {', '.join(known)}")

    def texts(self, name: str) -> list[str]:
        return [value for field, value in self.fields if field == name and value]

    def text(self, name: str) -> str | None:
        return next(reversed(self.texts(name)), None)

    def value(self, field: Description) -> Any:
        return field.check(self.text(field.name) or field.default)

    def files(self, name: str) -> list[File]:
        if self.texts(name):
            raise SettingError(f"the field {name!r} takes a picture as a file, not text")
        return [file for field, file in self.uploads if field == name and (file.name or file.content)]

    def file(self, name: str) -> File | None:
        files = self.files(name)
        if len(files) > 1:
            raise HTTPException(400, f"the field {name!r} takes one file, not {len(files)}")
        return files[0] if files else None


async def receive(request: Request, limits: Limits) -> Form:
    try:
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise HTTPException(422, "send multipart/form-data, with each picture as a file")
        parser = _InMemoryParser(
            request.headers, _body(request, limits), max_files=_MAX_PARTS, max_fields=_MAX_PARTS
        )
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
        items = form.multi_items()
        uploads = [
            (name, File(value.filename or "", await value.read()))
            for name, value in items
            if isinstance(value, UploadFile)
        ]
        return Form([(name, value) for name, value in items if isinstance(value, str)], uploads)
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
