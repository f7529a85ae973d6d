"""What one server holds. Queries wait on the framework's threads, so nothing that decides may need those."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Request

from rightful.algebra.service import as_purpose
from rightful.client import Ledger
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.gate.policy import load_policy
from rightful.gate.service import Gate
from rightful.web.browsing.decisions import Decisions
from rightful.web.metrics import Metrics

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    """`token` is an admin's, for this run only. `hosts` are the names by which clients may call it, beside loopback."""

    token: str | None = None
    policy: File | None = None
    purposes: Sequence[File] = ()
    hosts: Sequence[str] = ()
    timeout: float = 30
    max_rows: int = 10_000
    tools: Sequence[File] = ()


class Service:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self.ledger, self.settings = ledger, settings
        self._policy = None if settings.policy is None else load_policy(settings.policy)
        self.purposes = {purpose.name: purpose for purpose in map(as_purpose, settings.purposes)}
        if settings.tools:
            ledger.harness.audit(*settings.tools)  # A bad file is refused now, and not on a visit.
        ledger.session.journal()  # A missing store is a failure, and no clean slate.
        self.metrics, self.decisions = Metrics(ledger), Decisions(ledger)
        # Deciding holds the interpreter, so a second thread would only lose races against the first.
        self._deciding = ThreadPoolExecutor(1, "decisions")
        self._checking = ThreadPoolExecutor(1, "tokens")
        self._working = ThreadPoolExecutor(4, "work")

    def close(self) -> None:
        for threads in (self._deciding, self._checking, self._working):
            threads.shutdown()

    async def deciding(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._deciding.submit(work))

    async def checking(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._checking.submit(work))

    async def working(self, work: Callable[[], T]) -> T:
        """For whatever else uses the journal and not the index."""
        return await asyncio.wrap_future(self._working.submit(work))

    def gate(self, principal: str, conversation: str) -> Gate:
        if self._policy is None:
            raise BadInput("no-policy", "This server has no gate. Start it with --policy FILE.")
        return Gate(self.ledger.session, self._policy, principal, conversation)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
