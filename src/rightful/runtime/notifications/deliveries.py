"""What has been sent to whom. Each delivery is a note in the store, which lasts for as long as its request waits.

A process claims a try by swapping the note, so of several that see it due only one sends it. A claim lapses, and so
what a killed process was sending is sent again.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from rightful.journal.journal import Journal
from rightful.journal.notes import read_notes, remove_notes, swap_note

_PREFIX = "notification "


@dataclass(frozen=True)
class Delivery:
    """How the notification of one request to one recipient stands.

    Attributes:
        request: The IRI of the request.
        recipient: The name of the notifier.
        state: `delivered`, `failed` until the next try, or `sending` while a try is under way.
        tries: How many tries have begun.
        next_try: When it is sent again. None once it is delivered.
        problem: Why the last try that ended failed, if it did.
    """

    request: str
    recipient: str
    state: Literal["sending", "failed", "delivered"]
    tries: int
    next_try: datetime | None
    problem: str | None


def read_deliveries(journal: Journal) -> list[Delivery]:
    """Return the deliveries of all recipients."""
    deliveries = []
    for name, value in read_notes(journal, _PREFIX).items():
        request, _, recipient = name.removeprefix(_PREFIX).partition(" ")
        state, tries, next_try, problem = json.loads(value)
        time = datetime.fromisoformat(next_try) if next_try else None
        deliveries.append(
            Delivery(request=request, recipient=recipient, state=state, tries=tries, next_try=time, problem=problem)
        )
    return deliveries


def swap_delivery(journal: Journal, *, old: Delivery | None, new: Delivery) -> bool:
    """Write a delivery, unless another process has changed it since it was `old`. Say whether it was written."""
    return swap_note(journal, _name_of(new), old=_value_of(old) if old else None, new=_value_of(new))


def remove_deliveries(journal: Journal, deliveries: list[Delivery]) -> None:
    """Remove the deliveries of requests that no longer wait."""
    remove_notes(journal, [_name_of(delivery) for delivery in deliveries])


def _name_of(delivery: Delivery) -> str:
    return f"{_PREFIX}{delivery.request} {delivery.recipient}"


def _value_of(delivery: Delivery) -> bytes:
    next_try = delivery.next_try.isoformat() if delivery.next_try else None
    return json.dumps([delivery.state, delivery.tries, next_try, delivery.problem]).encode()
