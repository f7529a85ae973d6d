"""The job that tells one recipient of each request that waits: at least once, and not once it has been answered."""

import time
from collections import deque
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from rightful.core.iris import Iri
from rightful.ledger.session import Session
from rightful.provenance.approvals.tally import WaitingTally
from rightful.runtime.notifications.deliveries import Delivery, read_deliveries, remove_deliveries, swap_delivery
from rightful.runtime.notifications.notification import notification_of
from rightful.runtime.notifications.recipients import TIMEOUT_SECONDS, NotDelivered, Recipient
from rightful.runtime.repeating import LOG

_POLL_SECONDS = 0.25
_CLAIM = timedelta(seconds=4 * TIMEOUT_SECONDS)
_FIRST_RETRY_SECONDS = 5
_LONGEST_RETRY_SECONDS = 600
_LONGEST_PAUSE_SECONDS = 30
_CLOCK_SKEW = timedelta(hours=1)
"""A delivery is kept this long after its request expires, or a host whose clock is behind would send it again."""


class _Due(NamedTuple):
    request: Iri[Any]
    earlier: Delivery | None

    @property
    def tries(self) -> int:
        return self.earlier.tries if self.earlier else 0


class Notifier:
    """Tells one recipient of the requests that wait, whichever process made them.

    Get one from `Ledger.notifications`. Give it to `Runtime.notify`, or else call `send` now and then.

    Attributes:
        name: What the store knows the recipient by. Notifiers of one name share the work, in any number of processes.
    """

    name: str

    def __init__(
        self, session: Session, recipient: Recipient, *, name: str, public_url: str | None, with_arguments: bool
    ) -> None:
        self.name = name
        self._session = session
        self._recipient = recipient
        self._public_url = public_url
        self._with_arguments = with_arguments
        self._tally = WaitingTally(session)
        self._due: deque[_Due] = deque()
        self._all_delivered: list[Iri[Any]] | None = None
        """The requests that waited when the store was last read, if every one had been delivered."""
        self._failures_in_a_row = 0
        self._retry_after = 0.0
        """The seconds for which the recipient asked to be left alone, at the last try."""

    def send(self) -> list[Delivery]:
        """Try once each notification that is due, and wait for that. It is for a program that has no runtime.

        Returns:
            What came of each try. One that failed is due again later, for any notifier of this name.
        """
        tried: list[Delivery] = []
        for due in self._find_due():
            if tried:
                time.sleep(self._recipient.seconds_between)
            if delivery := self._try(due):
                tried.append(delivery)
                if self._retry_after:
                    break
        return tried

    def step(self) -> float:
        """Try one notification, if any is due. The runtime calls this again and again.

        Returns:
            The seconds after which to call it again.
        """
        if not self._due:
            self._due.extend(self._find_due())
        if not self._due:
            return _POLL_SECONDS
        delivery = self._try(self._due.popleft())
        if delivery and delivery.state == "delivered":
            return self._recipient.seconds_between
        # The list is out of date, or else a new request would wait behind many that keep failing.
        self._due.clear()
        if delivery is None:
            return _POLL_SECONDS
        # The recipient may be down, so it is left alone for a while.
        pause = _doubled(1, times=self._failures_in_a_row - 1, up_to=_LONGEST_PAUSE_SECONDS)
        return max(pause, self._retry_after)

    def _find_due(self) -> list[_Due]:
        """List what is to be sent now, the least tried first. This removes the deliveries that no longer matter."""
        if self._tally.requests() == self._all_delivered:
            return []
        journal = self._session.journal()
        # Read first, so that a delivery whose request is not found below is certainly over, and not new.
        deliveries = read_deliveries(journal)
        waiting = self._tally.requests()
        recent = set(self._tally.requests(or_expired_within=_CLOCK_SKEW))
        remove_deliveries(journal, [delivery for delivery in deliveries if delivery.request not in recent])

        own = {delivery.request: delivery for delivery in deliveries if delivery.recipient == self.name}
        now = self._session.now()
        due = []
        self._all_delivered = waiting
        for request in waiting:
            earlier = own.get(request)
            if earlier is None or earlier.state != "delivered":
                self._all_delivered = None
            if earlier is None or (earlier.next_try and earlier.next_try <= now):
                due.append(_Due(request, earlier))
        return sorted(due, key=lambda candidate: candidate.tries)

    def _try(self, due: _Due) -> Delivery | None:
        """Send a notification and write what came of it. Return None if it is another's to send, or no longer waits."""
        journal = self._session.journal()
        claim = Delivery(
            request=str(due.request),
            recipient=self.name,
            state="sending",
            tries=due.tries + 1,
            next_try=self._session.now() + _CLAIM,
            problem=due.earlier.problem if due.earlier else None,
        )
        if not swap_delivery(journal, old=due.earlier, new=claim):
            return None
        with journal.reading():
            if due.request not in self._tally.requests():
                self._all_delivered = None
                return None
            notification = notification_of(
                self._session.view(), due.request, public_url=self._public_url, with_arguments=self._with_arguments
            )
        try:
            self._recipient.deliver(notification)
        except NotDelivered as failure:
            ending = self._after_failure(claim, failure)
        else:
            ending = self._after_success(claim)
        swap_delivery(journal, old=claim, new=ending)
        return ending

    def _after_success(self, claim: Delivery) -> Delivery:
        self._failures_in_a_row = 0
        self._retry_after = 0
        LOG.info("%s was told of %s.", self.name, Iri(claim.request).short)
        return replace(claim, state="delivered", next_try=None, problem=None)

    def _after_failure(self, claim: Delivery, failure: NotDelivered) -> Delivery:
        self._failures_in_a_row += 1
        self._retry_after = failure.retry_after
        wait = _doubled(_FIRST_RETRY_SECONDS, times=claim.tries - 1, up_to=_LONGEST_RETRY_SECONDS)
        wait = max(wait, failure.retry_after)
        request = Iri(claim.request).short
        LOG.warning("%s was not told of %s, and is tried again in %g s. %s", self.name, request, wait, failure)
        next_try = self._session.now() + timedelta(seconds=wait)
        return replace(claim, state="failed", next_try=next_try, problem=str(failure))


def _doubled(seconds: int, *, times: int, up_to: int) -> float:
    return min(seconds << times, up_to)
