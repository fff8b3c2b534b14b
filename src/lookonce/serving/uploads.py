"""Reading a picture and its options out of a request. Nothing is written to disk."""

import traceback
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from starlette.datastructures import Headers, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.types import Message

from lookonce.serving.limits import Limits
from lookonce.serving.workers import overloaded
from lookonce.webserver import read_body

_HOW_TO_SEND = 'send one picture, as the body or as a file in the form field "file"'


class Upload(NamedTuple):
    picture: bytes
    name: str | None  # the client's name for the file, which is only sent back
    options: list[tuple[str, str]]  # from the query, and from the form's other fields


class Uploads:
    """Counts the bytes that have arrived and not the requests, so that slow clients do not keep others out."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._held = 0

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[Upload]:
        """The upload counts against the limit until the block ends."""
        received = 0

        async def receive() -> Message:
            nonlocal received
            message = await request.receive()
            size = len(message.get("body", b""))
            if self._held + size > self._limits.held_bytes:
                raise overloaded()
            received += size
            self._held += size
            return message

        try:
            yield await _parse(request, await read_body(Request(request.scope, receive), self._limits.upload_bytes))
        finally:
            self._held -= received


async def _parse(request: Request, body: bytes) -> Upload:
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    upload = await _parse_form(request.headers, body) if is_form else Upload(body, None, [])
    if not upload.picture:
        raise HTTPException(400, f"the upload is empty; {_HOW_TO_SEND}")
    return upload._replace(options=request.query_params.multi_items() + upload.options)


async def _parse_form(headers: Headers, body: bytes) -> Upload:
    async def stream() -> AsyncGenerator[bytes]:
        yield body

    parser = MultiPartParser(headers, stream(), max_files=1, max_fields=100)
    parser.spool_max_size = len(body)  # a larger file would go to disk
    try:
        form = await parser.parse()
    except MultiPartException as error:
        if error.__cause__:  # its frames form a cycle, which would hold the body until the next garbage collection
            traceback.clear_frames(error.__cause__.__traceback__)
        raise HTTPException(400, f"the form cannot be read ({error.message.rstrip('.')}); {_HOW_TO_SEND}") from None
    try:
        if not isinstance(file := form.get("file"), UploadFile):
            raise HTTPException(400, _HOW_TO_SEND)
        fields = [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
        return Upload(await file.read(), file.filename or None, fields)
    finally:
        await form.close()
