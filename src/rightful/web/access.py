"""Finds out who is calling. The principal and the role come from a token, which is looked up again on every request.

A route states the role that it needs by the type of a parameter, as in `caller: Reader`.
"""

import base64
import secrets
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated

from fastapi import Depends, Request

from rightful.core.errors import BadInput
from rightful.ledger.session import user
from rightful.provenance.approvals.answers import ADMIN_TOKEN
from rightful.provenance.tokens.issuing import digest_of
from rightful.sandbox.terms import SandboxTerms
from rightful.web.service import Service

MIN_TOKEN_LENGTH = 16
SIGN_IN_SECONDS = 12 * 3600
_MAX_SIGN_INS = 1000


@dataclass(frozen=True)
class Place:
    """Where a visitor was when they had to sign in.

    Attributes:
        page: The path and the query of one of this server's pages.
        reason: What they had typed into that page's form. It is shown there again, and is never sent for them.
    """

    page: str = "/"
    reason: str = ""


@dataclass(frozen=True)
class Caller:
    """Whoever sent a request.

    Attributes:
        name: The principal of their token.
        role: The role of their token.
        token: The id of their token, never its secret.
        csrf: For a browser, the secret that its forms must carry.
        sandbox: The sandbox from which they call, if this process has started it.
        came_from: For a browser, where it was when it had to sign in.
    """

    name: str
    role: str
    token: str
    csrf: str | None = None
    sandbox: SandboxTerms | None = None
    came_from: Place = Place()

    def may(self, *roles: str) -> bool:
        """Say whether the caller has one of the roles. An admin has them all."""
        return self.role == "admin" or self.role in roles


@dataclass(frozen=True)
class _SignIn:
    """One browser that has signed in."""

    token_digest: str
    csrf: str
    came_from: Place
    started: datetime
    monotonic_start: float = field(default_factory=lambda: time.monotonic())

    def is_current(self, now: datetime) -> bool:
        """Say whether both clocks find it young enough. One can step back, and the other stops during sleep."""
        age = max((now - self.started).total_seconds(), time.monotonic() - self.monotonic_start)
        return age < SIGN_IN_SECONDS


class Access:
    """Turns tokens and cookies into callers.

    A cookie holds the key of a sign-in and never the token, because a browser sends it to every port of the host.
    """

    def __init__(self, service: Service) -> None:
        self._service = service
        self._now = service.ledger.session.now
        self._sign_ins: OrderedDict[str, _SignIn] = OrderedDict()
        self._admin_digest: str | None = None
        self.code: str | None = None
        """It signs one browser in as the admin, once, so that the token itself stays out of the address bar."""

        admin_token = service.settings.token
        if admin_token is not None:
            _check_strength(admin_token)
            self._admin_digest = digest_of(admin_token.strip())
            self.code = secrets.token_urlsafe(24)

    async def caller(self, request: Request) -> Caller | None:
        """Identify a caller by their Authorization header or, only if there is none, by their cookie."""
        header = request.headers.get("authorization")
        if header is not None:
            return await self._holder(digest_of(_token_in(header)))
        sign_in = self._sign_ins.get(_cookie_of(request))
        if sign_in is None:
            return None
        if not sign_in.is_current(self._now()):
            self.sign_out(request)  # So that a clock which steps back does not revive it.
            return None
        holder = await self._holder(sign_in.token_digest)
        if holder is None:
            return None
        return replace(holder, csrf=sign_in.csrf, came_from=sign_in.came_from)

    async def _holder(self, token_digest: str) -> Caller | None:
        """Return the holder of a token, or None if it is unknown or no longer stands."""
        if self._admin_digest and secrets.compare_digest(token_digest, self._admin_digest):
            return Caller(name=user(None), role="admin", token=ADMIN_TOKEN)
        token = await self._service.run_check(lambda: self._service.ledger.tokens.holder(token_digest))
        if token is None:
            return None
        return Caller(name=token.name, role=token.role, token=str(token.id))

    async def sign_in(self, *, token: str, code: str, came_from: Place) -> str | None:
        """Sign a browser in by the one-time code, or by a token that may read. Return its cookie's value, or None."""
        token_digest = digest_of(token.strip())
        if self._admin_digest and self.code and secrets.compare_digest(digest_of(code), digest_of(self.code)):
            token_digest = self._admin_digest
            self.code = None
        caller = await self._holder(token_digest)
        if caller is None or not caller.may("reader", "approver"):
            return None

        key = secrets.token_urlsafe(32)
        self._sign_ins[key] = _SignIn(
            token_digest=token_digest, csrf=secrets.token_urlsafe(32), came_from=came_from, started=self._now()
        )
        if len(self._sign_ins) > _MAX_SIGN_INS:
            self._sign_ins.popitem(last=False)  # The oldest makes room.
        return key

    def sign_out(self, request: Request) -> None:
        """Forget the sign-in that a request's cookie names."""
        self._sign_ins.pop(_cookie_of(request), None)


def _check_strength(token: str) -> None:
    if len(token) < MIN_TOKEN_LENGTH or not token.isascii() or not token.isprintable():
        raise BadInput("weak-token", f"RIGHTFUL_TOKEN must be {MIN_TOKEN_LENGTH} or more printable ASCII characters.")


def cookie_name(request: Request) -> str:
    """Name the cookie after the port, so that two servers on one host keep their own sign-ins."""
    return f"rightful-{request.url.port or 0}"


def _cookie_of(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")


def _token_in(header: str) -> str:
    """Return an Authorization header's token, or an empty text. SPARQL clients send it as the password of Basic."""
    scheme, _, credentials = header.partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if scheme.lower() != "basic":
        return ""
    try:
        name_and_password = base64.b64decode(credentials).decode()
    except ValueError:
        return ""
    return name_and_password.partition(":")[2]


def caller_with_role(request: Request, *roles: str) -> Caller:
    """Return a request's caller, and refuse one who has none of the roles."""
    caller: Caller = request.state.caller
    if not caller.may(*roles):
        needed = " or ".join([*roles, "admin"])
        raise BadInput("forbidden", f"This needs the role {needed}, and the token's role is {caller.role}.")
    return caller


def _require(*roles: str) -> Callable[[Request], Awaitable[Caller]]:
    """Make a dependency that gives a route its caller, and refuses one who has none of the roles."""

    async def check_role(request: Request) -> Caller:
        return caller_with_role(request, *roles)

    return check_role


Anyone = Annotated[Caller, Depends(_require("reader", "agent", "host", "approver"))]
Reader = Annotated[Caller, Depends(_require("reader", "approver"))]
Agent = Annotated[Caller, Depends(_require("agent", "host"))]
Host = Annotated[Caller, Depends(_require("host"))]
Approver = Annotated[Caller, Depends(_require("approver"))]
Admin = Annotated[Caller, Depends(_require())]
