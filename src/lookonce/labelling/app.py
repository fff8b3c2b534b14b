"""The page's HTTP API. Every address starts with a secret token, and photos are named only by their numbers."""

import json
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lookonce import webserver
from lookonce.labelling.previews import SIDES
from lookonce.labelling.session import Session
from lookonce.labelling.store import Conflict

_Handler = Callable[[Request, bytes], object]

MAX_BOXES = 10_000  # in a photo
_MAX_BODY_BYTES = 4 * 10**6
_PAGE = Path(__file__).with_name("page")
# The system's own table of types is often wrong about scripts on Windows.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}


class _Box(msgspec.Struct):
    box: tuple[float, float, float, float]
    class_: int | str = msgspec.field(name="class")


class _Confirmation(msgspec.Struct):
    boxes: Annotated[list[_Box], msgspec.Meta(max_length=MAX_BOXES)]
    version: str


class _Next(msgspec.Struct):
    leaving: int | None = None


class _Name(msgspec.Struct):
    name: str


def create_app(session: Session, token: str) -> Starlette:
    api = _Api(session)
    handlers: list[tuple[str, str, _Handler]] = [
        ("GET", "api/state", lambda *_: session.state()),
        ("POST", "api/next", lambda _, body: session.next(_decoded(body, _Next).leaving)),
        ("GET", "api/photos", lambda *_: session.listing()),
        ("GET", "api/photos/{photo:int}", lambda request, _: session.open(api.photo_id(request))),
        ("PUT", "api/photos/{photo:int}", api.confirm),
        ("GET", "api/photos/{photo:int}/{kind}.jpg", api.picture),
        ("POST", "api/classes", lambda _, body: {"id": session.add_class(_decoded(body, _Name).name)}),
        ("PUT", "api/classes/{class_id:int}", api.rename_class),
        ("GET", "", _page_file),
        ("GET", "{name}", _page_file),
    ]
    routes = [Route(f"/{{token}}/{path}", _endpoint(handle, token), methods=[how]) for how, path, handle in handlers]
    return webserver.create_app([*routes, Route("/", _endpoint(_page_file, token))])


class _Api:
    def __init__(self, session: Session) -> None:
        self._session = session

    def photo_id(self, request: Request) -> int:
        if (index := request.path_params["photo"]) >= len(self._session.photos):
            raise HTTPException(404, "there is no such photo")
        return index

    def confirm(self, request: Request, body: bytes) -> object:
        given = _decoded(body, _Confirmation)
        boxes = [(each.box, each.class_) for each in given.boxes]
        try:
            return self._session.confirm(self.photo_id(request), boxes, given.version)
        except Conflict as error:
            raise HTTPException(409, str(error)) from None

    def picture(self, request: Request, _: bytes) -> Response:
        if (kind := request.path_params["kind"]) not in SIDES:
            raise HTTPException(404, "there is no such copy of a photo")
        preview = self._session.previews.get(self._session.photos[self.photo_id(request)], kind)
        return Response(preview.jpeg, headers=_HEADERS, media_type="image/jpeg")

    def rename_class(self, request: Request, body: bytes) -> None:
        self._session.rename_class(request.path_params["class_id"], _decoded(body, _Name).name)


def _endpoint(handle: _Handler, token: str) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        if not secrets.compare_digest(request.path_params.get("token", "").encode(), token.encode()):
            raise HTTPException(403, "open the whole address that `lookonce label` printed when it started")
        try:
            result: Any = await run_in_threadpool(handle, request, await webserver.read_body(request, _MAX_BODY_BYTES))
        except OSError as error:  # such as a full disk, or a folder that cannot be written
            raise HTTPException(500, f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None
        if isinstance(result, Response):
            return result
        return Response(json.dumps(result), headers=_HEADERS, media_type="application/json")

    return endpoint


def _page_file(request: Request, _: bytes) -> Response:
    files = {file.name: file for file in _PAGE.iterdir() if file.suffix in _TYPES}
    if (file := files.get(request.path_params.get("name", "index.html"))) is None:
        raise HTTPException(404, "there is no such file")
    return Response(file.read_bytes(), headers=_HEADERS, media_type=_TYPES[file.suffix])


def _decoded[T](body: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HTTPException(400, f"the request is not valid: {error}") from None
