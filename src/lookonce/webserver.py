"""What `serve` and `label` share: a listening socket, a Starlette app that other sites cannot use, and uvicorn."""

import asyncio
import errno
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lookonce.errors import LookonceError

UPLOAD_SECONDS = 60  # the longest that a request's body may take to arrive
_DISCARD_SECONDS = 5

# A page loads nothing from outside, runs only the scripts that are served as files, and cannot be put in a frame.
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free port. Clients can connect at once, and are answered when `run` starts."""
    if not 0 <= port <= 65535:
        raise LookonceError(f"port {port} should be from 0 to 65535")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise LookonceError(f"port {port} is in use; choose another with --port") from None
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address was found"
        raise LookonceError(f"cannot listen on {host}, port {port}: {reason}") from None
    # Connections inherit this. Without it, a response's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def create_app(routes: Sequence[BaseRoute], *, local_only: bool = True) -> Starlette:
    """An app that answers an HTTPException with `{"error": detail}`, and a LookonceError likewise with status 400.

    With `local_only`, it refuses requests that name another host or that come from another site's page.
    """
    return Starlette(
        routes=routes,
        middleware=[Middleware(_DiscardUnreadBody), Middleware(_Guard, local_only=local_only)],
        exception_handlers={HTTPException: _error_response, LookonceError: _error_response},
    )


def uvicorn_config(app: ASGIApp) -> uvicorn.Config:
    # h11 limits the size of a request's headers.
    return uvicorn.Config(app, http="h11", ws="none", lifespan="off", log_level="warning", access_log=False)


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until Ctrl-C or SIGTERM, and then finish the requests that have begun."""
    with suppress(KeyboardInterrupt):  # uvicorn raises the signal again after it has shut down
        uvicorn.Server(uvicorn_config(app)).run([listener])


async def read_body(request: Request, limit: int) -> bytes:
    """The request's body. One of more than `limit` bytes is refused, before it is read if it states its length."""
    too_large = HTTPException(413, f"the request is larger than the limit of {limit / 10**6:g} MB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    chunks, size = [], 0
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for chunk in request.stream():
                size += len(chunk)
                if size > limit:
                    raise too_large
                chunks.append(chunk)
    except TimeoutError:
        raise HTTPException(408, f"the request took more than {UPLOAD_SECONDS} s to arrive") from None
    except ClientDisconnect:
        raise HTTPException(400, "the client left before it had sent the whole request") from None
    return b"".join(chunks)


async def _error_response(_: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        error = HTTPException(400, str(error))
    # A file name may hold undecodable bytes, which UTF-8 cannot encode.
    return JSONResponse({"error": error.detail.encode(errors="replace").decode()}, error.status_code, error.headers)


def _refusal(request: Request) -> str | None:
    """Any site that the user visits can make the browser call a local port, also under a name that the site owns."""
    headers = request.headers
    host = headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):
        return "this server answers only to localhost"
    foreign_origin = headers.get("origin", f"http://{host}") != f"http://{host}"
    foreign_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    if foreign_origin or (foreign_site and not follows_link):
        return "this server does not answer pages of other sites"
    return None


class _Guard:
    """Refuses requests from other sites, and adds the security headers to every response."""

    def __init__(self, app: ASGIApp, local_only: bool) -> None:
        self._app, self._local_only = app, local_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        refusal = _refusal(Request(scope)) if self._local_only and scope["type"] == "http" else None
        app = JSONResponse({"error": refusal}, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)


class _DiscardUnreadBody:
    """Keeps the connection open after an early refusal, until the client has finished sending.

    Most clients send the whole body before they read. If the connection closed first, they would get a broken pipe
    and never see the status.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = scope.get("method") in ("POST", "PUT")

        async def watching_receive() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def lingering_send(message: Message) -> None:
            if unread and message["type"] == "http.response.body" and not message.get("more_body"):
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(_DISCARD_SECONDS):
                        while unread:
                            await watching_receive()
                message = {"type": "http.response.body"}
            await send(message)

        await self._app(scope, watching_receive, lingering_send)
