"""`Runtime`: the loop that `rightful serve` and `rightful run --follow` share with Python programs."""

import signal
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rightful.algebra import service as algebra
from rightful.algebra.service import PurposeLike
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.gate.history import Calls
from rightful.gate.reloading import reload_and_tell
from rightful.gate.service import Gate, dispatcher_of
from rightful.ledger.session import Session
from rightful.runtime.actions import UNCONFIRMED_ADVICE, ActionJob
from rightful.runtime.following import FollowJob
from rightful.runtime.repeating import LOG, Repeater
from rightful.runtime.requests import RequestJob
from rightful.runtime.timers import TimerJob

if TYPE_CHECKING:
    from rightful.runtime.notifications.notifier import Notifier

PRINCIPAL = "runtime"
"""Who makes the calls under `serve` and `run --follow`. It is one name, so that an approval holds for either."""
_SIGNAL_SECONDS = 0.1
_MAX_ATTEMPTS_NAMED = 20


class Runtime:
    """Fires due timers, carries out emitted actions and follows files, on threads of its own.

    Get one from `Ledger.runtime`. Call `run`, or use it in a `with` block while the program does something else. What
    it does, and what goes wrong, is told to the logger `rightful.runtime`. Any number may run on one store.
    """

    def __init__(self, session: Session, gate: Gate | None, purposes: Iterable[PurposeLike]) -> None:
        self._session = session
        self._gate = gate
        self._keys = [algebra.declare(session, purpose).key for purpose in purposes]
        self._stopping = threading.Event()
        self._has_started = False
        self._files: list[FollowJob] = []
        self._threads: list[Repeater] = []
        self._notifiers: dict[str, Notifier] = {}
        self._actions: ActionJob | None = None
        self._action_thread: Repeater | None = None

    def follow(
        self, purpose: PurposeLike, file: File, *, entity: str | None = None, rows_at: str | None = None
    ) -> None:
        """Have a file's rows taken through a purpose, from its first line and as it grows. This writes the purpose.

        Files are first read in the order in which they are given here. Until then no timer fires, and no handler runs.

        Args:
            purpose: The purpose, or its file. Its timers fire too.
            file: CSV or JSON Lines. It may be missing for now, and may be rotated or truncated.
            entity: The entity of the rows that name none. It is registered.
            rows_at: The dotted path of the list of rows in each line, if a line holds several.

        Raises:
            BadInput: The purpose cannot be read, nothing names the rows' entity, or the runtime has started.
        """
        self._require_new()
        loaded = algebra.as_purpose(purpose)
        self._keys.append(algebra.run(self._session, loaded, entity=entity).purpose)
        job = FollowJob(
            self._session,
            loaded,
            Path(file).absolute(),
            entity=entity,
            rows_at=rows_at,
            on_pause=self.wake,
            stopping=self._stopping,
        )
        self._files.append(job)

    def notify(self, notifier: "Notifier") -> None:
        """Have a notifier told of each request that waits in the store, on a thread of its own.

        Args:
            notifier: One from `Ledger.notifications`.

        Raises:
            BadInput: The runtime has another of the same name, or has started.
        """
        self._require_new()
        if notifier.name in self._notifiers:
            message = f"Two notifiers are named {notifier.name}, so only one would get each request. Name them apart."
            raise BadInput("same-notifier", message)
        self._notifiers[notifier.name] = notifier

    def start(self) -> None:
        """Make the handlers ready, read the files to their present ends, and go on in the background.

        Raises:
            BadInput: A handler cannot be found or does not fit its action, a file cannot be read, or the runtime has
                started before.
        """
        for _ in self._starting():
            pass

    def _starting(self) -> Iterator[None]:
        """Start, and yield now and then while a file is being read."""
        self._require_new()
        self._warn_of_unconfirmed()
        self._has_started = True
        try:
            for job in self._files:
                self._repeat(f"Following {job.path}", job)
                while not job.wait_for_first_end(_SIGNAL_SECONDS):
                    yield
                if job.refusal:
                    raise job.refusal
        except BaseException:
            self.stop()
            raise
        # Only now, since an unread row may end a silence, or take an action back.
        if self._gate:
            self._actions = ActionJob(self._gate, stopping=self._stopping)
            self._action_thread = self._repeat("Carrying out actions", self._actions)
        timers = TimerJob(self._session, purposes=self._purposes, heard_until=self._heard_until, on_firing=self.wake)
        self._repeat("Firing timers", timers)
        self._repeat("Looking for requests", RequestJob(self._session, purposes=self._purposes))
        for name, notifier in self._notifiers.items():
            self._repeat(f"Notifying {name}", notifier)

    def _repeat(self, name: str, job: "FollowJob | ActionJob | TimerJob | RequestJob | Notifier") -> Repeater:
        thread = Repeater(name, job.step, stopping=self._stopping)
        self._threads.append(thread)
        thread.start()
        return thread

    def _require_new(self) -> None:
        if self._has_started:
            raise BadInput("started", "This runtime has started already. Make another with `Ledger.runtime`.")

    def _warn_of_unconfirmed(self) -> None:
        names = {tool.name for tool in dispatcher_of(self._gate).tools()} if self._gate else set()
        if not names:
            return
        attempts = [attempt for attempt in Calls(self._session).unconfirmed() if attempt.tool in names]
        for attempt in attempts[-_MAX_ATTEMPTS_NAMED:]:
            LOG.warning("%s of %s is unconfirmed. %s", Iri(attempt.id).short, attempt.tool, UNCONFIRMED_ADVICE)

    def _purposes(self) -> list[str]:
        """List the purposes that were given, and then any others whose actions have a handler."""
        given = {key.partition("@")[0] for key in self._keys}
        handled = [tool.emitted.purpose for tool in dispatcher_of(self._gate).tools()] if self._gate else []
        others = [purpose for purpose in handled if purpose.partition("@")[0] not in given]
        return list(dict.fromkeys(self._keys + others))

    def _heard_until(self) -> datetime:
        return min([self._session.now(), *(job.heard_until for job in self._files if job.heard_until)])

    def wake(self) -> None:
        """Look for new actions now, which otherwise happens twenty times a second. Call it after `Ledger.run`."""
        if self._action_thread:
            self._action_thread.wake()

    def stop(self) -> None:
        """Begin nothing more, and wait for the handlers that are running, each for at most its timeout."""
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        if self._actions:
            self._actions.close()

    def run(self) -> None:
        """Start, and run until SIGTERM, SIGINT or `stop`. SIGHUP reloads the policy. Call it in the main thread.

        Raises:
            BadInput: As for `start`.
        """
        with _noting_signals() as signals:
            for _ in self._starting():
                self._obey(signals)
                if self._stopping.is_set():
                    break
            else:
                LOG.info("Running. SIGTERM or Ctrl-C stops it.")
            while not self._stopping.is_set():
                time.sleep(_SIGNAL_SECONDS)
                self._obey(signals)
        self.stop()

    def _obey(self, signals: deque[int]) -> None:
        while signals:
            if signals.popleft() in (signal.SIGTERM, signal.SIGINT):
                self._stopping.set()
            elif self._gate:
                reload_and_tell(self._gate)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


@contextmanager
def _noting_signals() -> Iterator[deque[int]]:
    """Put signals on a queue, since a signal's handler may take no lock."""
    signals: deque[int] = deque()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGHUP") if hasattr(signal, name)]
    earlier = {number: signal.signal(number, lambda received, _: signals.append(received)) for number in numbers}
    try:
        yield signals
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
