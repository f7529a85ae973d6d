"""A server's settings, and what it holds while it runs. A route gets that as a parameter, `service: Served`.

Queries wait on the framework's threads, and may fill them all. So decisions and checks of tokens have their own.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Request

from rightful.algebra.service import as_purpose
from rightful.client import Ledger
from rightful.core.errors import BadInput, RightfulError
from rightful.core.paths import File
from rightful.core.tracing import under_current_span
from rightful.gate.reloading import reload_and_tell
from rightful.gate.service import Gate, dispatcher_of, open_gate
from rightful.ledger.following import forget_erased
from rightful.ledger.shared_commits import commit_together
from rightful.provenance.approvals.history import History
from rightful.provenance.approvals.tally import WaitingTally
from rightful.runtime.notifications.notification import checked_public_url
from rightful.runtime.retention import RetentionJob, RetentionSchedule
from rightful.runtime.service import PRINCIPAL
from rightful.web.browsing.decisions import Decisions
from rightful.web.browsing.pulse import Pulse, take_pulse
from rightful.web.metrics import Metrics
from rightful.web.queues import RequestQueue, read_together

Result = TypeVar("Result")
_ERASURE_CHECK_SECONDS = 5


@dataclass(frozen=True)
class Settings:
    """How a server is set up. These are the options of `rightful serve`.

    Attributes:
        token: An admin's token, of 16 or more printable ASCII characters. It is not stored, and holds only while this
            server runs. Without it, only the tokens of `Ledger.tokens` are accepted.
        policy: The gate's policy file. Without it, the server decides on no call, and carries out no action.
        purposes: The files of the purposes under which clients may send events. Their timers fire.
        hosts: The host names by which clients may call the server, beside those of loopback.
        timeout: The seconds after which a query is stopped.
        max_rows: The most rows or triples that a query may give.
        tools: The tool lists and settings whose audit the explorer shows.
        notify: Whether each waiting request is posted to the webhook in $RIGHTFUL_NOTIFY_URL.
        notify_arguments: The same, with the request's arguments.
        public_url: The address at which people reach the server. Notifications link to it, and its host is allowed.
        retention: What the server erases by itself. Without it, nothing is.
    """

    token: str | None = None
    policy: File | None = None
    purposes: Sequence[File] = ()
    hosts: Sequence[str] = ()
    timeout: float = 30
    max_rows: int = 10_000
    tools: Sequence[File] = ()
    notify: bool = False
    notify_arguments: bool = False
    public_url: str | None = None
    retention: RetentionSchedule | None = None


class Service:
    """The ledger, the loaded files, the metrics and the threads that all requests share."""

    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self.ledger = ledger
        self.settings = settings
        if settings.public_url is not None:
            checked_public_url(settings.public_url)
        self.purposes = {purpose.name: purpose for purpose in map(as_purpose, settings.purposes)}
        if settings.tools:
            ledger.harness.audit(*settings.tools)  # A bad file is refused now, and not on a visit.
        ledger.session.journal()  # A missing store is a failure, and no clean slate.
        self.retention = RetentionJob(ledger.session, settings.retention) if settings.retention else None
        # This gate holds the policy in force, knows its file, and makes only the runtime's calls.
        self._own_gate = None
        if settings.policy is not None:
            self._own_gate = open_gate(ledger.session, settings.policy, principal=PRINCIPAL, conversation=None)
        self.runtime = ledger.runtime(self._own_gate, purposes=self.purposes.values())
        self.notifications = ledger.notifications
        if settings.notify or settings.notify_arguments:
            notifier = self.notifications.webhook(public_url=settings.public_url, arguments=settings.notify_arguments)
            self.runtime.notify(notifier)
        if self._own_gate:
            dispatcher_of(self._own_gate).tools()  # A mistake in a handler is refused now, and not at an alarm.
        self.waiting = WaitingTally(ledger.session)
        self.conversations = ledger.conversations
        self.metrics = Metrics(ledger, self.waiting)
        self.decisions = Decisions(ledger.session)
        self.history = History(ledger.session)
        # Deciding holds the interpreter, so a second thread would only lose races against the first.
        self._decision_thread = ThreadPoolExecutor(1, "decisions")
        self._check_thread = ThreadPoolExecutor(1, "tokens")
        self._work_threads = ThreadPoolExecutor(4, "work")
        self._pulse_thread = ThreadPoolExecutor(1, "pulse")
        self._waiting_calls = RequestQueue(ledger.session, self._decision_thread, commit_together)
        self._waiting_checks = RequestQueue(ledger.session, self._check_thread, read_together)

    def close(self) -> None:
        """Wait for the work that has begun, and end the threads."""
        self.runtime.stop()
        if self.retention:
            self.retention.stop()
        for threads in (self._decision_thread, self._check_thread, self._work_threads, self._pulse_thread):
            threads.shutdown()

    async def run_decision(self, work: Callable[[], Result]) -> Result:
        """Run a call of the gate on its one thread, in one transaction with the others that wait for that."""
        return await self._waiting_calls.run(work)

    async def run_alone(self, work: Callable[[], Result]) -> Result:
        """Run a call of the gate on that thread, between the shared transactions: one that is slow, or only reads."""
        return await asyncio.wrap_future(self._decision_thread.submit(under_current_span(work)))

    async def run_check(self, work: Callable[[], Result]) -> Result:
        """Run a quick read, such as that of a token, on a thread that nothing slow uses."""
        return await self._waiting_checks.run(work)

    async def run_work(self, work: Callable[[], Result]) -> Result:
        """Run anything else that uses the journal and not the index."""
        return await asyncio.wrap_future(self._work_threads.submit(work))

    async def pulse(self) -> Pulse:
        """Take the store's pulse, on a thread of its own, so that open pages hold up nothing else."""
        return await asyncio.wrap_future(self._pulse_thread.submit(take_pulse, self.ledger.session, self.waiting))

    async def follow_erasures(self) -> None:
        """Keep dropping what has been erased from every list in memory, even if nobody visits its page."""
        while True:
            await asyncio.sleep(_ERASURE_CHECK_SECONDS)
            with suppress(RightfulError):  # The store may be out of reach for a while.
                await self.run_work(lambda: forget_erased(self.ledger.session))
                await self.run_alone(self.ledger.session.view)  # A new view empties that thread's cache.

    def gate(self, principal: str, conversation: str | None) -> Gate:
        """Return the gate of one conversation, or of none, under the server's policy."""
        if self._own_gate is None:
            raise BadInput("no-policy", "This server has no gate. Start it with --policy FILE.")
        session = self.ledger.session
        policy = self._own_gate.policy
        # That cache is bounded, and drops the conversation's name when anything is erased.
        key = (Gate, policy.version, principal, conversation)
        return session.view().cache.get(key, lambda _: Gate(session, policy, principal, conversation))

    def reload_policy(self) -> None:
        """Have the policy's file taken up between two decisions. Standard error is told what came of that."""
        if self._own_gate is not None:
            self._decision_thread.submit(reload_and_tell, self._own_gate)


def service_of(request: Request) -> Service:
    """Return the service of the application that has a request."""
    service: Service = request.app.state.service
    return service


async def _service_of(request: Request) -> Service:
    # The framework would run a dependency that is not async on another thread.
    return service_of(request)


Served = Annotated[Service, Depends(_service_of)]
