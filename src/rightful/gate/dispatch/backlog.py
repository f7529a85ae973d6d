"""Which of one tool's actions to look at. It follows the journal, so its cost is that of what has changed.

It is only a hint, and lives in memory. Whether an action may run, and whether it has, is always read from the store.
"""

import heapq
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rightful.algebra.records import Action
from rightful.algebra.state import latest_action
from rightful.core.iris import Iri
from rightful.gate.verdicts import Verdict
from rightful.journal.entries import Cut
from rightful.ledger.session import Session
from rightful.ledger.view import View

_FIRST_DELAY_SECONDS = 1.0
_LONGEST_DELAY_SECONDS = 60.0
_SECONDS_BETWEEN_REMINDERS = 0.2
"""However many actions wait, looking at them again takes only a small share of the time."""


@dataclass
class _Wait:
    """Why a case's action has not been carried out, or may have to be again."""

    subject: str | None = None
    """Where an approval or a reconciliation would be written."""
    verdict: Verdict | None = None
    """The verdict that stopped it."""
    delay: float = _FIRST_DELAY_SECONDS
    has_reminder: bool = False


class Backlog:
    """The cases whose latest emission of one action may need carrying out. Threads may share it.

    Args:
        action: The action's name.
        cases: Gives what the names of the purpose's cases start with.
    """

    def __init__(self, action: str, cases: Callable[[View], str]) -> None:
        self._slot = latest_action(action)
        self._cases = cases
        self._following = threading.Lock()
        self._cut = Cut()
        self._prefix: str | None = None
        self._seen: dict[str, Iri | None] = {}

        self._lock = threading.Lock()
        self._ready: dict[str, None] = {}
        self._taken: set[str] = set()
        self._waits: dict[str, _Wait] = {}
        self._watchers: defaultdict[str | None, set[str]] = defaultdict(set)
        self._reminders: list[tuple[float, str]] = []
        self._next_reminder = 0.0
        self._expired: dict[str, Iri[Action]] = {}
        self._expired_until_change: dict[str, Iri[Action]] = {}
        self._missed: dict[str, Iri[Action]] = {}

    def catch_up(self, session: Session) -> None:
        """Make ready each case that has a new emission, or for which a person may have answered."""
        journal = session.journal()
        with self._following, journal.reading():
            cut = journal.cut()
            if cut == self._cut:
                return
            view = session.view()
            prefix = self._cases(view)
            if prefix == self._prefix and journal.holds(self._cut):
                changed = journal.subjects_between(self._cut, cut)
            else:
                self._seen.clear()
                changed = [case.name for case in journal.subjects(prefix)]
            for subject in changed:
                if subject.startswith(prefix):
                    self._note_emission(subject, self._slot.iri(view, subject))
                with self._lock:
                    self._ready |= dict.fromkeys(self._watchers.get(subject, ()))
            self._cut = cut
            self._prefix = prefix

    def _note_emission(self, case: str, action: Iri | None) -> None:
        with self._lock:
            expired = self._expired_until_change.pop(case, None)
        if expired and expired == action:
            self.note_expired(case, expired)
        if action != self._seen.get(case):
            self._seen[case] = action
            self.forget(case)
            self.make_ready(case)

    def make_ready(self, case: str) -> None:
        """Have a case looked at."""
        with self._lock:
            self._ready[case] = None

    def remind(self) -> None:
        """Make ready the stopped case that has waited longest, since time or another subject can change a verdict."""
        now = time.monotonic()
        with self._lock:
            if now < self._next_reminder or not self._reminders or self._reminders[0][0] > now:
                return
            self._next_reminder = now + _SECONDS_BETWEEN_REMINDERS
            _, case = heapq.heappop(self._reminders)
            if wait := self._waits.get(case):
                wait.has_reminder = False
                self._ready[case] = None

    def count_ready(self) -> int:
        """Count the cases that are to be looked at."""
        return len(self._ready)

    def take_all(self) -> list[str]:
        """Take every case that is ready or waits, by name. Each counts as waiting until it is forgotten."""
        with self._lock:
            for case in self._ready:
                self._waits.setdefault(case, _Wait())
            self._ready.clear()
            return sorted(self._waits)

    def take(self) -> str | None:
        """Take the case that has been ready for longest. No other thread gets it until it is released."""
        with self._lock:
            case = next((case for case in self._ready if case not in self._taken), None)
            if case is not None:
                del self._ready[case]
                self._taken.add(case)
            return case

    def release(self, case: str) -> None:
        """Let other threads take a case again."""
        with self._lock:
            self._taken.remove(case)

    def verdict_on(self, case: str) -> Verdict | None:
        """Return the verdict that last stopped a case's action, if it still waits."""
        wait = self._waits.get(case)
        return wait.verdict if wait else None

    def was_judged(self, case: str) -> bool:
        """Say whether a case waits because its action has been put to the gate."""
        wait = self._waits.get(case)
        return wait is not None and wait.subject is not None

    def wait(self, case: str, *, subject: str | None, verdict: Verdict | None = None, remind: bool = True) -> None:
        """Have a case looked at again when a subject changes and, with `remind`, also less and less often."""
        with self._lock:
            wait = self._waits.setdefault(case, _Wait())
            wait.verdict = verdict
            if subject != wait.subject:
                self._watchers[wait.subject].discard(case)
                self._watchers[subject].add(case)
                wait.subject = subject
                # It may have changed since the caller read it.
                self._ready[case] = None
            if remind and not wait.has_reminder:
                heapq.heappush(self._reminders, (time.monotonic() + wait.delay, case))
                wait.has_reminder = True
                wait.delay = min(2 * wait.delay, _LONGEST_DELAY_SECONDS)

    def note_missed(self, case: str, action: Iri[Action]) -> None:
        """Note that a case's action had expired when this process first saw it, as after an outage."""
        with self._lock:
            self._missed[case] = action

    def take_missed(self) -> list[Iri[Action]]:
        """Take the actions that are noted as missed."""
        with self._lock:
            missed = list(self._missed.values())
            self._missed.clear()
        return missed

    def note_expired(self, case: str, action: Iri[Action]) -> None:
        """Note that a case's action has expired, though nothing stopped it and it had no effect."""
        with self._lock:
            self._expired[case] = action

    def note_expired_at_next_change(self, case: str, action: Iri[Action]) -> None:
        """Have an action noted as expired once more when its case changes, unless a new emission has replaced it."""
        with self._lock:
            self._expired_until_change[case] = action

    def take_expired(self) -> Iterator[tuple[str, Iri[Action]]]:
        """Take the cases that are noted as expired by now, one at a time, each with its action."""
        with self._lock:
            cases = list(self._expired)
        for case in cases:
            with self._lock:
                action = self._expired.pop(case)
            yield case, action

    def forget(self, case: str) -> None:
        """Note that a case waits for nothing but its next emission."""
        with self._lock:
            if wait := self._waits.pop(case, None):
                self._watchers[wait.subject].discard(case)
