"""Lists everything that was decided: calls at the gate, actions taken or not, and authorizations."""

import json
import sys
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, TypeAlias

from rightful.algebra import outcomes
from rightful.algebra import records as algebra
from rightful.client import Ledger
from rightful.contracts import records as contracts
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.resources import QUERIES
from rightful.gate import records as gate
from rightful.journal.entries import Cut
from rightful.ledger.rdf.query import Rows
from rightful.ledger.view import View
from rightful.provenance.describers import Conclusion
from rightful.web.browsing.minted import minted_in

Kind: TypeAlias = Literal["call", "action", "authorization"]
KINDS = ("call", "action", "authorization")
OUTCOMES = ("allow", "emitted", "ask", "queued", "proposed", "held", "withheld", "indeterminate", "deny")
"""In the order in which a chart stacks them."""

_ACTION_OUTCOMES = {
    "Action": "emitted",
    "QueueEntry": "queued",
    "Proposal": "proposed",
    "Block": "withheld",
    "Deferral": "withheld",
    "Hold": "held",
}
_DECIDING_CLASSES = ("Judgement", "Decision", "Authorization", *_ACTION_OUTCOMES)


class Decided(NamedTuple):
    """Just enough of a decision to count it and to sort it. The time is in UTC."""

    time: datetime
    id: Iri
    kind: Kind
    outcome: str


@dataclass(frozen=True)
class Particulars:
    """The rest of a decision's row, which is read only for those on the page."""

    who: str
    """A principal, or an action's entity."""
    what: str
    arguments: dict[str, Any]
    reason: str
    shadow: bool = False


class Decisions:
    """A list that follows the journal, so that a visit reads only what is new. Only a search waits for the index."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = threading.Lock()
        self._known: list[Decided] = []
        self._read_up_to = Cut({})
        self._edition = ""

    def mentioning(self, text: str, timeout: float) -> list[Decided]:
        """List the decisions that mention a text, newest first. An empty text is in all of them."""
        if not text:
            return self._catch_up()
        rows = self._ledger.query(QUERIES / "explorer" / "mentions.rq", {"text": text}, timeout=timeout)
        assert isinstance(rows, Rows)
        ids = {row["id"] for row in rows}
        return [decided for decided in self._catch_up() if decided.id in ids]

    def _catch_up(self) -> list[Decided]:
        """Read the entries that are new, and return the whole list."""
        journal = self._ledger.session.journal()
        with self._lock, journal.reading():
            present = journal.cut()
            edition = journal.edition()
            if edition != self._edition or not journal.holds(self._read_up_to):
                # Something was erased, or the store was replaced, so what was read may no longer be there.
                self._known = []
                self._read_up_to = Cut({})
                self._edition = edition
            new = []
            for record in minted_in(journal.between(self._read_up_to, present), *_DECIDING_CLASSES):
                decided = _as_decided(record)
                if decided:
                    new.append(decided)
            # The list is replaced and never changed, as other threads may still be reading the old one.
            self._known = sorted(new + self._known, reverse=True)
            self._read_up_to = present
            return self._known


def _as_decided(record: Record) -> Decided | None:
    kind: Kind
    outcome: str
    match record:
        case gate.Judgement():
            kind = "call"
            outcome = record.outcome
        case contracts.Answer():
            kind = "authorization"
            outcome = record.outcome.lower()
        case algebra.Hold() if record.reason not in ("conflict", "no-weight"):
            return None  # A window that is empty, or still filling, has held nothing back.
        case algebra.Deferral() if not record.name:
            return None  # No action's rule was true.
        case algebra.Action() | algebra.ControlRecord():
            kind = "action"
            outcome = _ACTION_OUTCOMES[record.iri.kind]
        case _:
            return None
    # Every decision of the store is kept in memory, so they share the few words of their outcomes.
    return Decided(time=record.generated_at_time.astimezone(UTC), id=record.iri, kind=kind, outcome=sys.intern(outcome))


def particulars(ledger: Ledger, decided: Decided) -> Particulars:
    """Read who and what a decision was about, and its reason."""
    view = ledger.session.view()
    record = view.record(decided.id)
    if isinstance(record, gate.Judgement):
        return _call_particulars(view, record)
    if isinstance(record, contracts.Answer):
        arguments = {"resource": record.resource}
        return Particulars(who=record.principal, what=record.action, arguments=arguments, reason=record.description)
    conclusion = Conclusion.of(record, view)
    return Particulars(
        who=conclusion.entity,
        what=conclusion.name or "any action",
        arguments=conclusion.values,
        reason=_action_reason(record),
    )


def _call_particulars(view: View, judgement: gate.Judgement) -> Particulars:
    intent = view.record(judgement.intent)
    objections = []
    for ground in view.records(judgement.grounds):
        if isinstance(ground, gate.Clause) and ground.state in ("fail", "unknown", "ask") and ground.description:
            objections.append(ground.description)
    return Particulars(
        who=intent.principal,
        what=intent.tool,
        arguments=json.loads(intent.arguments),
        reason=" ".join(objections) or "Every required clause passed.",
        shadow=judgement.shadow,
    )


def _action_reason(record: Record) -> str:
    if isinstance(record, algebra.Action):
        return record.approval_state.replace("-", " ")
    if isinstance(record, algebra.ControlRecord) and record.description:
        return record.description
    return outcomes.OUTCOMES[record.type]
