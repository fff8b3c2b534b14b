"""The server's routes."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lookonce import webserver
from lookonce.errors import LookonceError
from lookonce.inference.detector import Detector
from lookonce.names import find_class_ids, split_items
from lookonce.serving.limits import Limits
from lookonce.serving.openapi import openapi_document
from lookonce.serving.uploads import Uploads
from lookonce.serving.workers import Workers
from lookonce.settings import parse_conf

_STATIC = Path(__file__).with_name("static")
_FILES = {
    "/": ("index.html", "text/html"),
    "/index.js": ("index.js", "text/javascript"),
    "/docs": ("docs.html", "text/html"),
    "/docs.js": ("docs.js", "text/javascript"),
    "/style.css": ("style.css", "text/css"),
}


def create_app(detector: Detector, limits: Limits, *, conf: float | None = None, key: str | None = None) -> Starlette:
    """`conf` is for requests that give none. Without a `key`, the app answers only to localhost."""
    api = _Api(detector, limits, detector.spec.threshold if conf is None else parse_conf(conf), key)
    routes = [
        Route("/predict", api.predict, methods=["POST"]),
        Route("/model", api.model),
        _fixed_route("/health", partial(_json, {"status": "ok"})),
        _fixed_route("/openapi.json", partial(_json, openapi_document(limits, needs_key=key is not None))),
    ]
    for path, (name, media_type) in _FILES.items():
        routes.append(_fixed_route(path, partial(Response, (_STATIC / name).read_bytes(), media_type=media_type)))
    return webserver.create_app(routes, local_only=key is None)


class _Api:
    def __init__(self, detector: Detector, limits: Limits, conf: float, key: str | None) -> None:
        self._spec, self._conf, self._key = detector.spec, conf, key
        self._uploads, self._workers = Uploads(limits), Workers(detector, limits)

    async def predict(self, request: Request) -> Response:
        self._check_key(request)
        self._workers.check_room()  # so that an upload which would be refused takes no memory
        async with self._uploads.read(request) as upload:
            found = await self._workers.detect(upload.picture, *self._parse_options(upload.options))
        return _json(replace(found, source=upload.name).to_dict())

    async def model(self, request: Request) -> Response:
        self._check_key(request)
        return _json({"name": self._spec.name, "classes": self._spec.classes, "conf": self._conf})

    def _check_key(self, request: Request) -> None:
        if self._key is None:
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(given.strip().encode(), self._key.encode()):
            message = 'the key is missing or wrong; send it in the header "Authorization: Bearer KEY"'
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    def _parse_options(self, options: list[tuple[str, str]]) -> tuple[float, list[int] | None]:
        conf = self._conf
        classes: list[str] = []
        for name, value in options:
            if name == "conf":
                conf = parse_conf(value)
            elif name == "classes":
                classes += split_items([value], self._spec.classes)
            else:
                raise LookonceError(f"there is no option {name!r}; the options are conf and classes")
        return conf, find_class_ids(classes, self._spec.classes) if classes else None


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


def _fixed_route(path: str, make_response: Callable[[], Response]) -> Route:
    async def endpoint(_: Request) -> Response:
        return make_response()

    return Route(path, endpoint)
