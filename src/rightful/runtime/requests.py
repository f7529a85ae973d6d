"""The job that tells the log when a purpose waits for a person. Such work has not reached the gate yet."""

from collections.abc import Callable, Sequence

from rightful.algebra import approvals, state
from rightful.algebra.registry import CASES
from rightful.core.iris import Iri
from rightful.journal.entries import Cut
from rightful.ledger.session import Session
from rightful.provenance.approvals import life_cycle
from rightful.runtime.repeating import LOG

_POLL_SECONDS = 1.0
_MAX_NAMED_AT_ONCE = 20


class RequestJob:
    """Logs each open request of some purposes, once.

    Args:
        session: The store.
        purposes: Gives the purposes, each as NAME or NAME@VERSION.
    """

    def __init__(self, session: Session, *, purposes: Callable[[], Sequence[str]]) -> None:
        self._session = session
        self._purposes = purposes
        self._cut: Cut | None = None
        self._seen: set[Iri] = set()

    def step(self) -> float:
        """Log the requests that have been opened since the last step, and return the seconds until the next."""
        prefixes = tuple(f"{CASES}{purpose.partition('@')[0]}@" for purpose in self._purposes())
        if not prefixes:
            return _POLL_SECONDS
        journal = self._session.journal()
        with journal.reading():
            cut = journal.cut()
            if cut == self._cut:
                return _POLL_SECONDS
            self._cut = cut
            slots = journal.state_everywhere(state.OPEN_REQUESTS)
            cases = {iri: subject for subject, iri in slots if subject.startswith(prefixes)}
            new = {iri: subject for iri, subject in cases.items() if iri not in self._seen}
            self._seen = set(cases)
            self._log(new)
        return _POLL_SECONDS

    def _log(self, cases: dict[Iri, str]) -> None:
        view = self._session.view()
        count = 0
        for iri, subject in cases.items():
            request = approvals.read_request(view, iri)
            now = approvals.REQUESTS.clock(view, subject, self._session.now())
            if life_cycle.has_expired(approvals.REQUESTS, request, now):
                continue
            count += 1
            if count <= _MAX_NAMED_AT_ONCE:
                what = f"{approvals.slot_of(request)} for {view.record(request.entity).name}"
                LOG.warning("%s waits for a person: rightful approvals approve %s", what, iri.short)
        if count > _MAX_NAMED_AT_ONCE:
            LOG.warning("%d more wait for a person: rightful approvals list", count - _MAX_NAMED_AT_ONCE)
