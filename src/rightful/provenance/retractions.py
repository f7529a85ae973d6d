"""The service that retracts a ground, and finds what rests on one. A retraction is never undone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.modules import MODULES
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.ledger import withdrawals
from rightful.ledger.ids import locate, locate_erased
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user
from rightful.ledger.view import View
from rightful.provenance.describers import Conclusion, Copy, SharedRecord, copies_of, describer_of, is_retractable

LET_THROUGH = ("ran", "failed", "unconfirmed")
"""The states of a call whose tool was started. Even one that failed may have taken effect."""
_MAY_YET_RUN = ("waiting", "approved")


@dataclass(frozen=True)
class Impact:
    """What rests on a record. Each list is oldest first.

    Attributes:
        record: The IRI of the record.
        withdrawal: The IRI of its withdrawal or its erasure, if it has either.
        claims: The claims that rest on it.
        signals: The signals that rest on it.
        actions: The emitted actions that rest on it.
        beliefs: The actors' beliefs that rest on it.
        decisions: The actors' decisions that rest on it.
        calls: The gate's judgements that rest on it, each with the `state` of its call.
        entities: The entities that those actions were on, which may need a correction.
        copies: For the gate's evidence, the records that hold the very same result and are not withdrawn.
        retracted_copies: The copies that were retracted together with it. The other lists then cover these too.
        readings: For a row, its raw data under each purpose and version that has it. The other lists cover them all.
        standing: `stands`, or else `withdrawn`, `retired` on some branch, `out-of-date` if it is a check whose files
            differ, or `needs-review` if it is a memory whose own grounds are in doubt.
        doubts: For the last three of those, the reasons.
        effects: The effects that carried out those decisions.
        testimony: The testimony that passed it, or something that rests on it, to a branch.
        told: The branches that got that testimony, and the recipients of those effects.
        findings: The findings on contracts that rest on it.
    """

    record: str
    withdrawal: str | None
    claims: list[Conclusion] = field(default_factory=list)
    signals: list[Conclusion] = field(default_factory=list)
    actions: list[Conclusion] = field(default_factory=list)
    beliefs: list[Conclusion] = field(default_factory=list)
    decisions: list[Conclusion] = field(default_factory=list)
    calls: list[Conclusion] = field(default_factory=list)
    entities: list[str] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)
    retracted_copies: list[Copy] = field(default_factory=list)
    readings: list[str] = field(default_factory=list)
    standing: Literal["stands", "withdrawn", "retired", "out-of-date", "needs-review"] = "stands"
    doubts: list[str] = field(default_factory=list)
    effects: list[Conclusion] = field(default_factory=list)
    testimony: list[Conclusion] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    findings: list[Conclusion] = field(default_factory=list)

    def calls_by_state(self) -> dict[str, list[Conclusion]]:
        """Sort the calls by what became of them.

        Returns:
            In this order: under `ran`, those that were let through, however they ended; under `waiting`, those that
            wait for a person or hold an unused yes; those that were `denied`; and the asks that are `closed`.
        """
        calls: dict[str, list[Conclusion]] = {"ran": [], "waiting": [], "denied": [], "closed": []}
        for call in self.calls:
            if call.state in LET_THROUGH:
                calls["ran"].append(call)
            elif call.state in _MAY_YET_RUN:
                calls["waiting"].append(call)
            elif call.state == "denied":
                calls["denied"].append(call)
            else:
                calls["closed"].append(call)
        return calls


def retract(session: Session, id: str, reason: str, *, by: str | None = None, copies: bool = False) -> Impact:
    """Withdraw raw data, evidence, a claim, a signal, a remembered event or a load, for good. This writes.

    `Ledger.retract` describes the arguments.
    """
    records, record = locate(session.journal(), id)
    if record is not None and (shared := _shared(session, record)):
        withdrawn = shared.retract(reason=checked_reason(reason), by=user(by))
        with session.journal().reading():
            return _impact_of(session, record, retracted_copies=[], readings=withdrawn)
    if record is None or not is_retractable(record):
        raise _not_retractable(id, choices=_retractable_among(session.view(), records))

    reason = checked_reason(reason)
    view = session.view()
    retracted_copies = _standing_copies(view, record) if copies else []
    now = session.now()
    commands = [
        withdrawals.retraction_command(view.subject_of(iri), iri, reason=reason, by=user(by), now=now)
        for iri in _with_copies(record, retracted_copies)
    ]
    session.writer().submit(commands)
    with session.journal().reading():
        return _impact_of(session, record, retracted_copies)


def impact(session: Session, id: str) -> Impact:
    """Find what rests on a record, whether it stands, is withdrawn or was erased.

    `Ledger.impact` describes the arguments.
    """
    journal = session.journal()
    with journal.reading():
        if erased := locate_erased(journal, id):
            return _impact_of(session, session.view().record(erased), retracted_copies=[])
        records, record = locate(journal, id)
        if record is None:
            record = next(filter(is_retractable, records), records[-1])
        shared = _shared(session, record)
        return _impact_of(session, record, retracted_copies=[], readings=shared.records() if shared else ())


def _not_retractable(id: str, choices: Sequence[Iri]) -> BadInput:
    message = f"{id} cannot be retracted. Name raw data, evidence, a claim, a signal, a remembered event or a load."
    if choices:
        advice = f"That run has: {', '.join(iri.short for iri in choices)}."
    else:
        advice = f"To see what it rests on, run: rightful why {id}"
    return BadInput("not-retractable", f"{message} {advice}")


def _retractable_among(view: View, records: Sequence[Record]) -> list[Iri]:
    """List an entry's records that can be retracted. Those of a call are in the entry of its result."""
    own = [record.iri for record in records if is_retractable(record)]
    if own or not records:
        return own
    return [iri for iri in _reached_through(view, records[-1]) if is_retractable(view.record(iri))]


def _reached_through(view: View, record: Record) -> list[Iri]:
    find = describer_of(record).reached_through
    if find is None:
        return []
    return find(view, record)


def _shared(session: Session, record: Record) -> SharedRecord | None:
    find = describer_of(record).shared
    if find is None:
        return None
    return find(session, record)


def _standing_copies(view: View, record: Record) -> list[Copy]:
    return [copy for copy in copies_of(view, record) if not withdrawals.withdrawal_of(view, Iri(copy.id))]


def _with_copies(record: Record, copies: list[Copy]) -> list[Iri]:
    return [record.iri, *(Iri(copy.id) for copy in copies)]


def _impact_of(session: Session, record: Record, retracted_copies: list[Copy], readings: Sequence[Iri] = ()) -> Impact:
    view = session.view()
    roots = readings or _with_copies(record, retracted_copies)
    withdrawal = withdrawals.withdrawal_of(view, roots[0])
    found = Impact(
        record=record.iri,
        withdrawal=withdrawal.iri if withdrawal else None,
        copies=_standing_copies(view, record),
        retracted_copies=retracted_copies,
        readings=list(readings),
        standing="withdrawn" if withdrawal else "stands",
    )
    lists_by_class = {
        "Claim": found.claims,
        "Signal": found.signals,
        "Action": found.actions,
        "Belief": found.beliefs,
        "Reply": found.decisions,
        "Judgement": found.calls,
        "Fulfilment": found.findings,
        "Testimony": found.testimony,
    }
    further_roots = [iri for root in view.records(roots) for iri in _reached_through(view, root)]
    for iri, body in withdrawals.resting_on(session.journal(), *roots, *further_roots):
        if iri.kind not in lists_by_class:
            continue
        if dependant := turtle.find(iri, body):
            lists_by_class[iri.kind].append(Conclusion.of(dependant, view))
    found.entities.extend(dict.fromkeys(action.entity for action in found.actions))
    for module in MODULES:
        if module.impact_part:
            found = module.part(module.impact_part).complete_impact(session, view, found, roots)
    return found
