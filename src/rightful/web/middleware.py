"""Checks every request before any route sees it: Host, Origin, the token, the body's size, and a form's secret.

A new route is therefore closed to strangers, whatever its author forgets.
"""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

from fastapi import Request, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rightful.core.errors import BadInput, RightfulError
from rightful.core.tracing import under_caller
from rightful.web.access import Access, Place
from rightful.web.pages import CONTENT_POLICY
from rightful.web.places import place_asked_for, place_of_form
from rightful.web.replies import wants_page
from rightful.web.service import Service

# The only two paths that need no token.
HEALTH = "/health"
SIGN_IN = "/sign-in"

MAX_BODY = 8 * 1024 * 1024
_MAX_STRANGERS_BODY = 256 * 1024
"""The form that signs in also carries a page's address, and the reason that was typed there."""
_RUNS_QUERIES = ("/query", "/sparql")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SECURITY_HEADERS = {
    "Content-Security-Policy": f"{CONTENT_POLICY}; script-src 'self'; connect-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class AdmissionMiddleware:
    """Admits a request or refuses it. Either way, it adds the security headers to the response, and times it."""

    def __init__(
        self, app: ASGIApp, *, service: Service, access: Access, refuse: Callable[[Request, RightfulError], Response]
    ) -> None:
        self._app = app
        self._service = service
        self._metrics = service.metrics
        self._access = access
        self._refuse = refuse
        self._hosts = {host.lower() for host in (*_LOOPBACK, *service.settings.hosts)}
        if public_url := service.settings.public_url:
            self._hosts.add(urlsplit(public_url).hostname or "")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Anything else, such as a WebSocket, would go unchecked, so it gets no answer.
        if scope["type"] == "http":
            await self._handle(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self._app(scope, receive, send)

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        _note_tls_proxy(scope)
        request = Request(scope, receive)
        started = time.perf_counter()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                _add_headers(request, message)
                route = getattr(scope.get("route"), "path", "none")
                self._metrics.requests.labels(route, message["status"]).observe(time.perf_counter() - started)
            await send(message)

        try:
            body = await self._admit(request)
        except RightfulError as error:
            refusal = self._refuse(request, error)
            await refusal(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass  # Nobody is left to answer.
        else:
            with under_caller(request.headers):
                await self._app(scope, _receive_again(body, receive), send_with_headers)

    async def _admit(self, request: Request) -> bytes:
        """Check a request, note its caller, its place and the pulse in `request.state`, and return its body."""
        request.state.caller = None
        request.state.place = Place()
        request.state.pulse = None
        path = request.scope["path"]
        if path == HEALTH:
            return b""
        self._check_host_and_origin(request)
        if path == SIGN_IN:
            return await _read_body(request, _MAX_STRANGERS_BODY)

        caller = await self._access.caller(request)
        is_form = request.method not in ("GET", "HEAD")
        if wants_page(request) and not is_form:
            request.state.place = place_asked_for(request)
        if caller is None:
            if wants_page(request) and is_form:
                with suppress(BadInput):  # A stranger is told to sign in, however much they have sent.
                    request.state.place = place_of_form(request, await _read_body(request, _MAX_STRANGERS_BODY))
            message = "Send a valid token, as `Authorization: Bearer TOKEN`. `rightful tokens create` makes one."
            raise BadInput("unauthenticated", message)
        request.state.caller = caller
        body = await _read_body(request, MAX_BODY)
        if caller.csrf and is_form:
            request.state.place = place_of_form(request, body)
            _check_form_secret(body, caller.csrf)
        elif caller.csrf:
            _check_link(request)
        if wants_page(request) and caller.may("reader", "approver"):
            # It is taken before the page reads anything, so that the page cannot miss a change that comes meanwhile.
            with suppress(RightfulError):  # The page itself may not need what is wrong, and will say so if it does.
                request.state.pulse = await self._service.pulse()
        return body

    def _check_host_and_origin(self, request: Request) -> None:
        """Refuse another site's page, whether it calls from its own origin or has pointed its name at this server."""
        host = request.headers.get("host", "").lower()
        if not self._is_known_host(host):
            raise BadInput("unknown-host", "This server does not answer to that host name. Add it with --allow-host.")
        origin = request.headers.get("origin")
        # A proxy may add TLS without saying so. Where it does say so, a page without TLS is another origin.
        if origin is not None and origin.lower() not in (f"{request.scope['scheme']}://{host}", f"https://{host}"):
            message = "A page of another origin cannot use this server. A proxy must pass on Host, with its port."
            raise BadInput("forbidden", message)

    def _is_known_host(self, host: str) -> bool:
        """Say whether a Host header is one of this server's names, with nothing added but a port."""
        try:
            parts = urlsplit(f"//{host}")
            port = parts.port
        except ValueError:
            return False
        return parts.hostname in self._hosts and parts.netloc == host and "@" not in host and port != 0


def _note_tls_proxy(scope: Scope) -> None:
    """Take a proxy's word that the browser uses TLS, so that cookies are Secure and redirects keep to TLS.

    uvicorn takes it only from 127.0.0.1. Anybody's will do here, since it only makes the sender's own request stricter.
    """
    first, _, _ = Headers(scope=scope).get("x-forwarded-proto", "").partition(",")
    if first.strip().lower() == "https":
        scope["scheme"] = "https"


def _add_headers(request: Request, response_start: Message) -> None:
    headers = MutableHeaders(scope=response_start)
    headers.update(_SECURITY_HEADERS)
    request_id = request.headers.get("x-request-id")
    if request_id:  # AuthZEN asks that it be sent back.
        headers["X-Request-ID"] = request_id


def _check_link(request: Request) -> None:
    """Refuse to run a query on a link from another site. That site could learn from the time that it takes."""
    is_from_elsewhere = request.headers.get("sec-fetch-site") == "cross-site"
    if is_from_elsewhere and request.scope["query_string"] and request.scope["path"].rstrip("/") in _RUNS_QUERIES:
        raise BadInput("link-from-elsewhere", "This link from another site would run a query in your name.")


def _check_form_secret(body: bytes, expected: str) -> None:
    """Refuse a browser's form unless it came from one of the pages that this sign-in was shown."""
    fields = parse_qs(body.decode("latin-1"))
    given = fields.get("csrf", [""])[0]
    if not secrets.compare_digest(given.encode(), expected.encode()):
        raise BadInput("forbidden", "This form is not from your present session. Load its page again.")


async def _read_body(request: Request, limit: int) -> bytes:
    """Read a request's body, and stop as soon as it passes the limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise BadInput("too-large", f"A request's body may take {limit:,} bytes at most. Send it in parts.")
    return bytes(body)


def _receive_again(body: bytes, receive: Receive) -> Receive:
    """Make a `receive` that first gives a route the body, which the checks have already taken from the connection."""
    pending: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_next() -> Message:
        if pending:
            return pending.pop()
        return await receive()

    return receive_next
