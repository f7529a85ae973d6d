"""The ASGI application, and running it."""

import socket
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route

from rightful.client import Ledger
from rightful.core.errors import BadInput, RightfulError, StorageFailure
from rightful.ledger.index.asking import BEHIND
from rightful.ledger.index.server import Server
from rightful.web import authzen, calls, operations, otlp, records, replies, sessions, sparql
from rightful.web.access import Access
from rightful.web.explorer import (
    approvals,
    contracts,
    decisions,
    editor,
    entities,
    impact,
    memory,
    purposes,
    tools,
    why,
)
from rightful.web.middleware import SIGN_IN, Door
from rightful.web.service import Service, Settings

_ROUTES = (
    calls,
    records,
    authzen,
    operations,
    sessions,
    decisions,
    why,
    approvals,
    impact,
    sparql,
    otlp,
    entities,
    purposes,
    contracts,
    memory,
    tools,
    editor,
)
_ERROR = {"type": "object", "properties": {"code": {"type": "string"}, "message": {"type": "string"}}}
_REFUSED = {
    "description": "Refused. At the gate, that means no.",
    "content": {"application/json": {"schema": {"type": "object", "properties": {"error": _ERROR}}}},
}
_REFUSALS = {otlp.PATH: otlp.refusal, **dict.fromkeys(authzen.PATHS, authzen.refusal)}


def refusal(request: Request, error: RightfulError) -> Response:
    """In the form that the path's protocol asks for."""
    response = _REFUSALS.get(request.scope["path"], replies.refusal)(request, error)
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _methods(request: Request) -> list[str]:
    """Of every route on the path. The framework names only those of the first."""
    routes = (each for module in _ROUTES for each in module.router.routes if isinstance(each, Route))
    here = (each for each in routes if each.path_regex.match(request.scope["path"]))
    return sorted({method for each in here for method in each.methods or ()})


async def _refused(request: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        said = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:5]]
        if "json" not in request.headers.get("content-type", "") and isinstance(error.body, bytes):
            said = ["Send JSON, with `Content-Type: application/json`."]
        error = BadInput("bad-request", " ".join(said))
    if isinstance(error, HTTPException):
        code = {404: "not-found", 405: "bad-method"}.get(error.status_code, "bad-request")
        response = refusal(request, BadInput(code, f"{error.detail}. /openapi.json lists what this server does."))
        response.headers.update(error.headers or {})
        if error.status_code == 405 and (methods := _methods(request)):
            response.headers["Allow"] = ", ".join(methods)
        return response
    return refusal(request, error)


def create_app(ledger: Ledger, settings: Settings) -> FastAPI:
    service = Service(ledger, settings)
    Server.of(ledger.session.index_url)  # Bad settings are refused now, and not on a visit.
    BEHIND.set(0)  # Each request starts from a copy of this context.
    ledger.session.index.share(settings.timeout)

    @asynccontextmanager
    async def lifetime(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    # The framework's pages about the API load their scripts from another host.
    app = FastAPI(
        title="Rightful",
        version=version("rightful"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifetime,
        responses={"4XX": _REFUSED, "5XX": _REFUSED},
    )
    app.state.service, app.state.access = service, Access(service)
    for module in _ROUTES:
        app.include_router(module.router)
    for kind in (RightfulError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refused)
    app.add_middleware(Door, service, app.state.access, refusal)
    describe = app.openapi

    def with_security() -> dict[str, Any]:
        description = describe()
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return description | {"security": [{"token": []}]}

    app.openapi = with_security  # type: ignore[method-assign]
    return app


def _catch_up(ledger: Ledger) -> None:
    with suppress(RightfulError):  # The first real query will say what is wrong.
        ledger.query("ASK {}")


def serve(ledger: Ledger, settings: Settings, host: str, port: int, ready: Callable[[str, str], None]) -> None:
    """Serve until interrupted. `ready` is given the address, and a link that signs a browser in as the admin."""
    app, six = create_app(ledger, settings), ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if six else socket.AF_INET, backlog=2048)
    except OSError as error:
        message = f"Cannot listen on {host} port {port}: {error.strerror}. Choose another with --port."
        raise StorageFailure("cannot-listen", message) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if six else host
    address = f"http://{name}:{listener.getsockname()[1]}"
    threading.Thread(target=_catch_up, args=[ledger], daemon=True).start()
    ready(address, f"{address}{SIGN_IN}?code={app.state.access.code}")
    # An access log would hold queries and ids.
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=3)

    class Stopping(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            ledger.session.index.stop()  # Or the threads that wait for queries would keep the process alive.
            await super().shutdown(sockets)

    with listener, suppress(KeyboardInterrupt):
        Stopping(config).run([listener])
