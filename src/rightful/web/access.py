"""Who is calling. The principal and the role come from a token, which is looked up again on every request."""

import base64
import secrets
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from rightful.core.errors import BadInput
from rightful.ledger.session import user
from rightful.provenance.approvals.answers import ADMIN_TOKEN
from rightful.provenance.tokens.issuing import digest_of
from rightful.web.service import Service

MIN_TOKEN = 16
SESSION_SECONDS = 12 * 3600
_SESSIONS = 1000


@dataclass(frozen=True)
class Caller:
    """`token` is their token's id, never its secret. `csrf` is set for a browser, whose forms must carry it."""

    name: str
    role: str
    token: str
    csrf: str | None = None

    def may(self, *roles: str) -> bool:
        return self.role in (*roles, "admin")


@dataclass(frozen=True)
class _Session:
    digest: str
    csrf: str
    began: tuple[float, float] = field(default_factory=lambda: (time.time(), time.monotonic()))

    @property
    def open(self) -> bool:
        """One clock can step back, and the other stops while the machine sleeps."""
        return max(time.time() - self.began[0], time.monotonic() - self.began[1]) < SESSION_SECONDS


class Access:
    """A cookie holds a session and never the token, because a browser sends it to every port of the host."""

    def __init__(self, service: Service) -> None:
        self._service, token = service, service.settings.token
        if token is not None and not (len(token) >= MIN_TOKEN and token.isascii() and token.isprintable()):
            raise BadInput("weak-token", f"RIGHTFUL_TOKEN must be {MIN_TOKEN} or more printable ASCII characters.")
        self._admin = token and digest_of(token.strip())
        self._sessions: OrderedDict[str, _Session] = OrderedDict()
        self.code: str | None = secrets.token_urlsafe(24) if token else None
        """It signs one browser in as the admin, once, so that the token itself stays out of the address bar."""

    async def _holder(self, digest: str, csrf: str | None = None) -> Caller | None:
        if self._admin and secrets.compare_digest(digest, self._admin):
            return Caller(name=user(None), role="admin", token=ADMIN_TOKEN, csrf=csrf)
        token = await self._service.checking(lambda: self._service.ledger.tokens.holder(digest))
        return Caller(name=token.name, role=token.role, token=str(token.id), csrf=csrf) if token else None

    async def caller(self, request: Request) -> Caller | None:
        if (header := request.headers.get("authorization")) is not None:
            return await self._holder(digest_of(_secret(header)))
        session = self._sessions.get(request.cookies.get(cookie_name(request), ""))
        return await self._holder(session.digest, session.csrf) if session and session.open else None

    async def sign_in(self, token: str, code: str) -> str | None:
        """A new session, for a token that may read or for the code."""
        digest = digest_of(token.strip())
        if self._admin and self.code and secrets.compare_digest(digest_of(code), digest_of(self.code)):
            digest, self.code = self._admin, None
        caller = await self._holder(digest)
        if caller is None or not caller.may("reader", "approver"):
            return None
        key = secrets.token_urlsafe(32)
        self._sessions[key] = _Session(digest, secrets.token_urlsafe(32))
        if len(self._sessions) > _SESSIONS:
            self._sessions.popitem(last=False)
        return key

    def sign_out(self, request: Request) -> None:
        self._sessions.pop(request.cookies.get(cookie_name(request), ""), None)


def cookie_name(request: Request) -> str:
    """Servers on two ports of one host keep their own sessions."""
    return f"rightful-{request.url.port or 0}"


def _secret(header: str) -> str:
    """A bearer token or, since SPARQL clients prefer it, the password of Basic."""
    scheme, _, value = header.partition(" ")
    if scheme.lower() != "basic":
        return value.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(value).decode().partition(":")[2]
    except ValueError:
        return ""


def _allowing(*roles: str) -> Callable[[Request], Awaitable[Caller]]:
    async def allowed(request: Request) -> Caller:
        caller: Caller = request.state.caller
        if not caller.may(*roles):
            needed = " or ".join([*roles, "admin"])
            raise BadInput("forbidden", f"This needs the role {needed}, and the token's role is {caller.role}.")
        return caller

    return allowed


Anyone = Annotated[Caller, Depends(_allowing("reader", "agent", "approver"))]
Reader = Annotated[Caller, Depends(_allowing("reader", "approver"))]
Agent = Annotated[Caller, Depends(_allowing("agent"))]
Approver = Annotated[Caller, Depends(_allowing("approver"))]
Admin = Annotated[Caller, Depends(_allowing())]
