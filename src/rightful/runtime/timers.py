"""The job that fires schedules and silences by the clock. While nothing is due or written, it reads one row."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

from rightful.algebra.timers.service import next_due, tick
from rightful.journal.entries import Cut
from rightful.ledger.session import Session
from rightful.runtime.repeating import ErrorLog

_POLL_SECONDS = 0.2
_SHORTEST_WAIT_SECONDS = 0.01


class TimerJob:
    """Fires the timers of some purposes.

    Args:
        session: The store.
        purposes: Gives the purposes, each as NAME or NAME@VERSION.
        heard_until: Gives the time up to which every row that has arrived is in the store.
        on_firing: Is called when timers have fired.
    """

    def __init__(
        self,
        session: Session,
        *,
        purposes: Callable[[], Sequence[str]],
        heard_until: Callable[[], datetime],
        on_firing: Callable[[], None],
    ) -> None:
        self._session = session
        self._purposes = purposes
        self._heard_until = heard_until
        self._on_firing = on_firing
        self._cut: Cut | None = None
        self._due: dict[str, datetime | None] = {}
        self._errors: defaultdict[str, ErrorLog] = defaultdict(ErrorLog)

    def step(self) -> float:
        """Write what is due, and return the seconds after which to look again."""
        purposes = self._purposes()
        if not purposes:
            return _POLL_SECONDS
        cut = self._session.journal().cut()
        if cut != self._cut:
            self._due.clear()
            self._cut = cut
        waits = [_POLL_SECONDS]
        for purpose in purposes:
            try:
                waits.append(self._fire(purpose))
            except Exception as error:
                self._errors[purpose].report(f"The timers of {purpose} could not fire.", error)
        return max(min(waits), _SHORTEST_WAIT_SECONDS)

    def _fire(self, purpose: str) -> float:
        if purpose not in self._due:
            self._due[purpose] = next_due(self._session, purpose)
        due = self._due[purpose]
        # A row that is still unread in a file would show that there was no silence.
        heard_until = self._heard_until()
        if due is None:
            return _POLL_SECONDS
        if due > heard_until:
            return (due - self._session.now()).total_seconds()
        tick(self._session, purpose, until=heard_until)
        del self._due[purpose]
        self._on_firing()
        return 0
