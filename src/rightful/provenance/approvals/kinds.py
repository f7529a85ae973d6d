"""What a module must say about its own requests, so that they can share one life cycle.

A module whose row in the registry has `makes_requests` has an `approvals.py`, in which `REQUESTS` is a `RequestKind`.
Shared code reaches it only through the registry, and so imports no module.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from rightful.core.errors import BadInput
from rightful.core.modules import MODULE_BY_PREFIX, MODULES, Module
from rightful.core.records import Record
from rightful.ledger.command import Command
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import Answer

R_contra = TypeVar("R_contra", bound=Record, contravariant=True)

ResultWord: TypeAlias = Literal[
    "emitted", "queued", "proposed", "blocked", "deferred", "held", "no-signal", "no-reading", "rejected"
]
"""What a decision under a purpose can come to."""
RequestState: TypeAlias = Literal["queued", "proposed", "held", "asked"]
AnswerOutcome: TypeAlias = Literal["approved", "denied", ResultWord]


class Terms(NamedTuple):
    """What a request asks, and of whom."""

    slot: str
    """The slot that holds the request while it is open."""
    call: str
    """The digest of the exact call, which an answer must name."""
    role: str
    """The role that the approver must hold."""
    requesters: set[str]
    """The names that may not answer, because they asked."""


class Summary(NamedTuple):
    """A request in plain values, for the person who must answer it. `requests.Request` describes each."""

    state: RequestState
    entity: str
    purpose: str
    action: str | None
    arguments: dict[str, Any]
    reason: str
    time: datetime


class RequestKind(Protocol[R_contra]):
    """One module's requests. No method writes."""

    open_group: str
    """The group of slots that holds the open requests. It starts with `all/`, so that they can be listed."""
    answer_group: str
    """The group of slots that holds the answers that still matter, by the digest of their call."""

    def is_request(self, record: Record) -> bool:
        """Say whether one of the module's records asks a person, or once did."""

    def terms(self, view: View, request: R_contra) -> Terms:
        """Return what a request asks, and of whom."""

    def summary(self, view: View, request: R_contra) -> Summary:
        """Describe a request for its approver."""

    def clock(self, view: View, subject: str, now: datetime) -> datetime:
        """Return the time by which a subject's requests expire, given the time of day."""

    def expiry(self, request: R_contra) -> datetime:
        """Return the time, by that clock, at which a request expires."""

    def refusal(self, view: View, request: R_contra, *, expired: bool) -> BadInput:
        """Return the error for an answer to a request that has expired, or else is closed."""

    def command(self, view: View, request: R_contra, answer: Answer) -> Command:
        """Return the command that carries an answer to the request's subject. The caller adds its receipt."""

    def outcome(self, request: R_contra, minted: Sequence[Record]) -> tuple[AnswerOutcome, Record]:
        """Return what an answer led to, as a word and a record, given the records of its transaction."""


def all_kinds() -> list[RequestKind[Any]]:
    """Return the kind of request of each module that makes any."""
    return [_kind_in(module) for module in MODULES if module.makes_requests]


def kind_of(record: Record) -> RequestKind[Any] | None:
    """Return the kind of request that a record is, or None if it is no request."""
    prefix = record.type.partition(":")[0]
    module = MODULE_BY_PREFIX.get(prefix)
    if module is None or not module.makes_requests:
        return None
    kind = _kind_in(module)
    return kind if kind.is_request(record) else None


def _kind_in(module: Module) -> RequestKind[Any]:
    kind: RequestKind[Any] = module.part("approvals").REQUESTS
    return kind
