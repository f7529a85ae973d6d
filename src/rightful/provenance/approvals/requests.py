"""A request in plain values, whichever module made it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rightful.core.records import Record
from rightful.core.redaction import hidden_members
from rightful.ledger.view import View
from rightful.provenance.approvals.kinds import RequestState, kind_of


@dataclass(frozen=True)
class Request:
    """Work that waits for a person.

    Attributes:
        id: The IRI of the request, which `approve` and `deny` take.
        state: `queued`, `proposed` or `held` under a purpose, and `asked` for a call at the gate.
        entity: The entity's name, or the principal who made the call.
        purpose: The purpose's name and version, or `gate` for a call.
        action: The name of the action or the tool. A hold has none.
        arguments: The exact arguments that an answer covers.
        role: The role that the approver must hold.
        reason: Why a person is asked.
        time: When it was made. Under a purpose, this is by the entity's clock.
        expires: When it can no longer be answered, by the same clock.
        hidden: The names of the arguments of which something is hidden. An answer covers that too, unseen.
    """

    id: str
    state: RequestState
    entity: str
    purpose: str
    action: str | None
    arguments: dict[str, Any]
    role: str
    reason: str
    time: datetime
    expires: datetime
    hidden: list[str]


def described(view: View, record: Record) -> Request:
    """Put a record that is known to be a request into plain values."""
    kind = kind_of(record)
    assert kind, f"{record.iri} is no request"
    summary = kind.summary(view, record)
    return Request(
        id=record.iri,
        role=kind.terms(view, record).role,
        expires=kind.expiry(record),
        hidden=hidden_members(summary.arguments),
        **summary._asdict(),
    )
