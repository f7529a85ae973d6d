"""What every request passes before any route sees it: Host, Origin, the token, the body's size, and a form's secret.

A new route is therefore closed to strangers, whatever its author forgets.
"""

import secrets
import time
from collections.abc import Callable
from urllib.parse import parse_qs, urlsplit

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rightful.core.errors import BadInput, RightfulError
from rightful.web.access import Access
from rightful.web.pages import CONTENT_POLICY
from rightful.web.service import Service

HEALTH, SIGN_IN = "/health", "/sign-in"
MAX_BODY = 8 << 20
_MAX_SIGN_IN = 4096
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HEADERS = {
    "Content-Security-Policy": f"{CONTENT_POLICY}; script-src 'self'; connect-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Door:
    def __init__(
        self, app: ASGIApp, service: Service, access: Access, refusal: Callable[[Request, RightfulError], Response]
    ) -> None:
        self._app, self._service, self._access, self._refusal = app, service, access, refusal
        self._hosts = {*_LOOPBACK, *(host.lower() for host in service.settings.hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send) if scope["type"] == "lifespan" else None
        request, start = Request(scope, receive), time.perf_counter()

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if echoed := request.headers.get("x-request-id"):  # AuthZEN asks for it.
                    headers["X-Request-ID"] = echoed
                route = getattr(scope.get("route"), "path", "none")
                self._service.metrics.requests.labels(route, message["status"]).observe(time.perf_counter() - start)
            await send(message)

        try:
            pending: list[Message] = [{"type": "http.request", "body": await self._admit(request)}]
        except RightfulError as error:
            return await self._refusal(request, error)(scope, receive, sending)
        except ClientDisconnect:
            return None

        async def receiving() -> Message:
            return pending.pop() if pending else await receive()

        return await self._app(scope, receiving, sending)

    async def _admit(self, request: Request) -> bytes:
        """The body of a request that may go on."""
        request.state.caller, path = None, request.scope["path"]
        if path == HEALTH:
            return b""
        self._check_place(request)
        if path == SIGN_IN:
            return await _body(request, _MAX_SIGN_IN)
        caller = request.state.caller = await self._access.caller(request)
        if caller is None:
            message = "Send a valid token, as `Authorization: Bearer TOKEN`. `rightful tokens create` makes one."
            raise BadInput("unauthenticated", message)
        body = await _body(request, MAX_BODY)
        if caller.csrf and request.method not in ("GET", "HEAD"):
            given = parse_qs(body.decode("latin-1")).get("csrf", [""])[0]
            if not secrets.compare_digest(given.encode(), caller.csrf.encode()):
                raise BadInput("forbidden", "This form is not from your present session. Load its page again.")
        return body

    def _check_place(self, request: Request) -> None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        try:
            place = urlsplit(f"//{host}")
            known = place.hostname in self._hosts and place.netloc == host and "@" not in host and place.port != 0
        except ValueError:
            known = False
        if not known:
            raise BadInput("unknown-host", "This server does not answer to that host name. Add it with --allow-host.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise BadInput("forbidden", "A page of another origin cannot use this server.")


async def _body(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise BadInput("too-large", f"A request's body may take {limit:,} bytes at most. Send it in parts.")
    return bytes(body)
