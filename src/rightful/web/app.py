"""Puts the ASGI application together from its routes, and serves it. A new file of routes is listed in `_ROUTERS`."""

import asyncio
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route

from rightful.client import Ledger
from rightful.core.errors import BadInput, RightfulError
from rightful.core.sockets import HTTP_PARSER, listen
from rightful.ledger.index.server import Server
from rightful.ledger.index.service import BEHIND
from rightful.ledger.index.warming import Warmer
from rightful.web import api, authzen, calls, operations, otlp, replies, sign_in, sparql
from rightful.web.access import Access
from rightful.web.delegation import router as delegation_router
from rightful.web.explorer import (
    approvals,
    contracts,
    conversations,
    decisions,
    editor,
    entities,
    impact,
    live,
    memory,
    purposes,
    shadow,
    tools,
    why,
)
from rightful.web.host import router as host_router
from rightful.web.middleware import SIGN_IN, AdmissionMiddleware
from rightful.web.service import Service, Settings

__all__ = ["Settings", "create_app", "serve"]

_ROUTERS = (
    calls.router,
    host_router,
    delegation_router,
    api.router,
    authzen.router,
    operations.router,
    sign_in.router,
    live.router,
    decisions.router,
    conversations.router,
    why.router,
    approvals.router,
    impact.router,
    sparql.router,
    otlp.router,
    entities.router,
    purposes.router,
    contracts.router,
    memory.router,
    tools.router,
    shadow.router,
    editor.router,
)
_ERROR_SCHEMA = {"type": "object", "properties": {"code": {"type": "string"}, "message": {"type": "string"}}}
_REFUSED = {
    "description": "Refused. At the gate, that means no.",
    "content": {"application/json": {"schema": {"type": "object", "properties": {"error": _ERROR_SCHEMA}}}},
}
_CODE_BY_STATUS = {404: "not-found", 405: "bad-method"}
_MAX_PROBLEMS_SHOWN = 5


def create_app(ledger: Ledger, settings: Settings) -> FastAPI:
    """Make the ASGI application that `rightful serve` runs: the API, the SPARQL endpoint and the explorer.

    Args:
        ledger: The store to serve. It must exist already. The caller closes it, once the server has stopped.
        settings: The admin's token, the files to load, and the limits on queries.

    Returns:
        An application for any ASGI server, such as uvicorn.

    Raises:
        BadInput: The token is weak, a file that the settings name is not valid, or the index's address is not.
        RightfulError: The store is missing, or cannot be opened.
    """
    service = Service(ledger, settings)
    Server.of(ledger.session.index_url)  # Bad settings are refused now, and not on a visit.
    BEHIND.set(0)  # Each request starts from a copy of this context.
    ledger.session.index.share(settings.timeout)
    access = Access(service)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.runtime.start()
        if service.retention:
            service.retention.start()
        warmer = Warmer(ledger.session)
        warmer.start()
        following = asyncio.create_task(service.follow_erasures())
        yield
        following.cancel()
        warmer.stop()
        service.close()

    app = _Application(
        title="Rightful",
        version=version("rightful"),
        # The framework's pages about the API load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        responses={"4XX": _REFUSED, "5XX": _REFUSED},
    )
    app.state.service = service
    app.state.access = access
    for router in _ROUTERS:
        app.include_router(router)
    refuse_errors(app)
    app.add_middleware(AdmissionMiddleware, service=service, access=access, refuse=_refuse)
    return app


def refuse_errors(app: FastAPI) -> None:
    """Have an application answer our errors, and the framework's, in our form."""
    for error_class in (RightfulError, RequestValidationError, HTTPException):
        app.add_exception_handler(error_class, _handle_error)


class _Application(FastAPI):
    """An application whose description says that it needs a token. The framework cannot see that in the middleware."""

    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return description | {"security": [{"token": []}]}


def _refuse(request: Request, error: RightfulError) -> Response:
    """Put an error in the form that the path's protocol asks for."""
    path = request.scope["path"]
    if path == otlp.PATH:
        response = otlp.refusal(request, error)
    elif path in authzen.PATHS:
        response = authzen.refusal(error)
    else:
        response = replies.refusal(request, error)
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


async def _handle_error(request: Request, error: Exception) -> Response:
    """Refuse a request that raised an error. The framework's own errors get the same form as ours."""
    if isinstance(error, RequestValidationError):
        return _refuse(request, BadInput("bad-request", _describe_invalid(request, error)))
    if isinstance(error, HTTPException):
        return _refuse_for_framework(request, error)
    assert isinstance(error, RightfulError)
    return _refuse(request, error)


def _describe_invalid(request: Request, error: RequestValidationError) -> str:
    """Say where a request does not fit its route's model."""
    is_json = "json" in request.headers.get("content-type", "")
    if not is_json and isinstance(error.body, bytes):
        return "Send JSON, with `Content-Type: application/json`."
    sentences = []
    for problem in error.errors()[:_MAX_PROBLEMS_SHOWN]:
        place = ".".join(str(part) for part in problem["loc"])
        sentences.append(f"{place}: {problem['msg']}.")
    return " ".join(sentences)


def _refuse_for_framework(request: Request, error: HTTPException) -> Response:
    """Refuse a request that the framework turned away, such as one with an unknown path or method."""
    code = _CODE_BY_STATUS.get(error.status_code, "bad-request")
    response = _refuse(request, BadInput(code, f"{error.detail}. /openapi.json lists what this server does."))
    response.headers.update(error.headers or {})
    if error.status_code == 405:
        methods = _allowed_methods(request.scope["path"])
        if methods:
            response.headers["Allow"] = ", ".join(methods)
    return response


def _allowed_methods(path: str) -> list[str]:
    """List the methods of every route on a path. The framework names only those of the first."""
    methods: set[str] = set()
    for router in _ROUTERS:
        for route in router.routes:
            if isinstance(route, Route) and route.path_regex.match(path):
                methods.update(route.methods or ())
    return sorted(methods)


def serve(ledger: Ledger, settings: Settings, host: str, port: int, ready: Callable[[str, str], None]) -> None:
    """Serve until interrupted. `ready` is given the address, and a link that signs a browser in as the admin."""
    with listen(host, port) as listener:
        address = f"http://{_host_in_links(host)}:{listener.getsockname()[1]}"
        if settings.public_url is None and (settings.notify or settings.notify_arguments):
            settings = replace(settings, public_url=address)
        app = create_app(ledger, settings)
        # An access log would hold queries and ids.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, http=HTTP_PARSER, ws="none", timeout_graceful_shutdown=3
        )
        server = _HttpServer(config, app.state.service)
        if settings.policy is not None and sys.platform != "win32":
            signal.signal(signal.SIGHUP, server.note_hangup)
        # uvicorn raises the signal again once it has shut down, which would end the process as if it were killed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        ready(address, f"{address}{SIGN_IN}?code={app.state.access.code}")
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _host_in_links(host: str) -> str:
    """Return the name by which a browser on this machine reaches a server that listens on a host."""
    if host in ("0.0.0.0", "::"):
        return "localhost"
    if ":" in host:
        return f"[{host}]"
    return host


class _HttpServer(uvicorn.Server):
    """A server that reloads its policy on SIGHUP, and that stops the index before it stops itself."""

    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service
        self._should_reload = False

    def note_hangup(self, number: int, frame: object) -> None:
        """Leave the reload to the next tick, since a signal's handler may take no lock."""
        self._should_reload = True

    async def on_tick(self, counter: int) -> bool:
        if self._should_reload:
            self._should_reload = False
            self._service.reload_policy()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # The threads that wait for queries would otherwise keep the process alive.
        self._service.ledger.session.index.stop()
        await super().shutdown(sockets)
