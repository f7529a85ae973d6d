"""Takes a store's pulse: the little that an open page asks for, again and again, to learn whether it is out of date."""

from dataclasses import dataclass
from hashlib import sha256

from rightful.ledger.session import Session
from rightful.provenance.approvals.tally import WaitingTally


@dataclass(frozen=True)
class Pulse:
    """A store's state, in brief."""

    marker: str
    """It changes with every commit of any process, and when a request expires."""
    waiting: int
    """How many requests wait for a person."""


def take_pulse(session: Session, tally: WaitingTally) -> Pulse:
    """Read the pulse. In a store that has not changed, this reads the streams' heads and the store's time."""
    heads = sorted(session.journal().cut().items())
    waiting = tally.count()
    marker = sha256(repr((heads, waiting)).encode()).hexdigest()[:16]
    return Pulse(marker=marker, waiting=waiting)
