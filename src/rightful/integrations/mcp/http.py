"""Running an MCP server over Streamable HTTP, at `/mcp` and at `/mcp/NAME` for a client that is named in its URL."""

import asyncio
import ipaddress
import logging
import re
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import uvicorn
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import (
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rightful.core.errors import BadInput
from rightful.core.sockets import HTTP_PARSER, listen
from rightful.integrations.mcp.clients import MAX_CLIENTS, NAME_IN_URL
from rightful.integrations.mcp.screening import MAX_REQUEST, refusal_of

_LEAST_TOKEN_LENGTH = 16
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PATH = re.compile(r"/mcp(?:/(?P<name>[\w.@-]{1,200}))?/?", re.ASCII)
_SECONDS_TO_STOP = 1


@dataclass(frozen=True)
class Address:
    """Where a server listens, and whom it lets in. One that others could reach without a token cannot be made."""

    port: int
    host: str = "127.0.0.1"
    other_names: Sequence[str] = ()
    """The other names by which clients call this host."""
    token: str | None = field(default=None, repr=False)
    token_variable: str = "RIGHTFUL_PROXY_TOKEN"
    """Where errors tell the operator to put the token."""

    def __post_init__(self) -> None:
        if self.token is None and not all(map(_is_loopback, (self.host, *self.other_names))):
            message = f"Beyond loopback, clients must send a token. Put one in the variable {self.token_variable}."
            raise BadInput("no-token", message)
        if self.token is not None and len(self.token) < _LEAST_TOKEN_LENGTH:
            message = f"{self.token_variable} must hold at least {_LEAST_TOKEN_LENGTH} characters."
            raise BadInput("bad-token", message)

    def hosts(self) -> list[str]:
        """List the values that a Host header may have, with `:*` for any port."""
        names = [_in_url(name) for name in (*_LOOPBACK, self.host, *self.other_names)]
        return [*names, *(f"{name}:*" for name in names)]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


class _Admission:
    """Checks a request's Host, Origin, token, path, size and keys, in that order, before the SDK sees it."""

    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app = app
        self._token = address.token
        self.is_stopping = False
        # No origin is listed, so no page in a browser gets in, even one from another port of this machine.
        self._hosts = TransportSecurityMiddleware(TransportSecuritySettings(allowed_hosts=address.hosts()))
        self._within_size = RequestBodyLimitMiddleware(self._screen, MAX_REQUEST)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Anything else, such as a WebSocket, would go unchecked, so it gets no answer.
        if scope["type"] != "http":
            return
        request = Request(scope)
        path = _PATH.fullmatch(scope["path"])
        if refusal := await self._hosts.validate_request(request) or self._refusal_of_token(request):
            await refusal(scope, receive, send)
        elif path is None:
            await PlainTextResponse("The server is at /mcp, and at /mcp/NAME.", 404)(scope, receive, send)
        else:
            named = {NAME_IN_URL: path["name"]} if path["name"] else {}
            await self._within_size({**scope, "path_params": named}, receive, send)

    def _refusal_of_token(self, request: Request) -> Response | None:
        if self._token is None:
            return None
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), self._token.encode()):
            return None
        advice = "Send the server's token, as `Authorization: Bearer TOKEN`."
        return PlainTextResponse(advice, 401, headers={"WWW-Authenticate": "Bearer"})

    async def _screen(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return
        if refusal := refusal_of(body):
            text = refusal.model_dump_json(by_alias=True, exclude_unset=True)
            await Response(text, 400, media_type="application/json")(scope, receive, send)
            return
        if self.is_stopping:
            await PlainTextResponse("The server is stopping.", 503)(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send)


@asynccontextmanager
async def open_app(server: Server[Any], address: Address) -> AsyncIterator[ASGIApp]:
    """Give the ASGI application of a server, whose sessions last until the block ends."""
    sessions = StreamableHTTPSessionManager(server, max_request_body_size=MAX_REQUEST, max_sessions=MAX_CLIENTS)
    admission = _Admission(sessions.handle_request, address)
    async with sessions.run():
        try:
            yield admission
        finally:
            # Connections stay open while the servers behind the proxy are stopped.
            admission.is_stopping = True


async def serve_on_http(server: Server[Any], address: Address, announce: Callable[[str], None]) -> None:
    """Serve until the process is told to stop. `announce` is given the URL once clients can connect."""
    with listen(address.host, address.port) as listener:
        async with open_app(server, address) as app:
            # Streams of notices never end by themselves, so they are not waited for.
            config = uvicorn.Config(
                app,
                lifespan="off",
                http=HTTP_PARSER,
                ws="none",
                log_level="warning",
                timeout_graceful_shutdown=_SECONDS_TO_STOP,
            )
            logging.getLogger("uvicorn.error").addFilter(_is_not_about_stopping)
            announce(f"http://{_in_url(address.host)}:{listener.getsockname()[1]}/mcp")
            await uvicorn.Server(config).serve([listener])


def _is_not_about_stopping(record: logging.LogRecord) -> bool:
    """Uvicorn reports each stream that it ends on stopping as a fault."""
    if record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError):
        return False
    return "graceful shutdown" not in str(record.msg)
