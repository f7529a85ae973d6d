"""Withdrawing a ground, and finding what rests on one."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from rightful.algebra.purpose import Purpose
from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.core.redaction import redacted_text
from rightful.graph import turtle
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.ids import locate
from rightful.ledger.session import Session, user
from rightful.ledger.view import View
from rightful.memory.transitions import GROUNDS
from rightful.provenance import withdrawals

RETRACTABLE = ("alg:RawData", "alg:Evidence", "alg:Claim", "alg:Signal", "gate:Fact", *GROUNDS)


@dataclass(frozen=True)
class Conclusion:
    """A claim, a signal or an action, in plain values. `values` are its arguments, or its axes.

    For an actor's belief or decision, `entity` is the actor and `purpose` the branch. For a call, they are
    its principal and its outcome.
    """

    id: str
    entity: str
    purpose: str
    name: str | None
    time: datetime
    values: dict[str, Any]

    @staticmethod
    def of(record: Record, view: View) -> "Conclusion":
        if record.type == "gate:Judgement":
            intent = view.record(record["gate:intent"])
            who, values = (intent["gate:principal"], record["gate:outcome"]), json.loads(intent["gate:arguments"])
            return Conclusion(record.iri, *who, intent["gate:tool"], record["prov:generatedAtTime"], values)
        if record.get("mem:branch"):
            about = {term[4:]: record[term] for term in ("mem:topic", "mem:scope", "mem:text")}
            actor, _, branch = view.record(record["mem:branch"])["core:name"].partition("/")
            return Conclusion(record.iri, actor, branch, record["mem:id"], record["prov:generatedAtTime"], about)
        entity, purpose = view.record(record["alg:entity"])["core:name"], stored(Purpose, record["alg:purpose"], view)
        values = record.under("arg:") | record.under("axis:")
        return Conclusion(
            record.iri, entity, purpose.key, record.get("core:name"), record["prov:generatedAtTime"], values
        )


@dataclass(frozen=True)
class Impact:
    """What has a record in its cone, oldest first. `entities` were acted on, and may need a correction."""

    record: str
    withdrawal: str | None
    claims: list[Conclusion] = field(default_factory=list)
    signals: list[Conclusion] = field(default_factory=list)
    actions: list[Conclusion] = field(default_factory=list)
    beliefs: list[Conclusion] = field(default_factory=list)
    decisions: list[Conclusion] = field(default_factory=list)
    calls: list[Conclusion] = field(default_factory=list)
    entities: list[str] = field(default_factory=list)


def checked_text(text: str) -> str:
    """Give back a text that must be stored exactly, such as a name. Raises BadInput if it is blank or broken."""
    if not text.strip() or text != text.encode(errors="replace").decode():
        raise BadInput("no-reason", "Give a reason, in words. It is kept for whoever asks why.")
    return text


def checked_reason(reason: str) -> str:
    """Give somebody's words as they may be signed and stored, which is without credentials."""
    return redacted_text(checked_text(reason))


def retract(session: Session, id: str, reason: str, *, by: str | None = None) -> Impact:
    """Withdraw raw data, evidence, a claim, a signal or a remembered event, for good. Gives what rested on it."""
    journal = session.journal()
    records, record = locate(journal, id)
    if record is None or record.type not in RETRACTABLE:
        choices = ", ".join(each.iri.short for each in records if each.type in RETRACTABLE) or "none"
        message = f"Name raw data, evidence, a claim, a signal or a remembered event. That run has: {choices}."
        raise BadInput("not-retractable", message)
    subject, now = session.view().subject_of(record.iri), session.now()
    session.writer().submit([withdrawals.retraction(subject, record.iri, checked_reason(reason), user(by), now)])
    return impact(session, record.iri)


def impact(session: Session, id: str) -> Impact:
    """What rests on a record, whether or not it is withdrawn. The id of a run stands for its raw data."""
    journal, view = session.journal(), session.view()
    with journal.reading():
        records, record = locate(journal, id)
        record = record or next((each for each in records if each.type in RETRACTABLE), records[-1])
        withdrawal = withdrawals.withdrawal_of(view, record.iri)
        impact = Impact(record.iri, withdrawal.iri if withdrawal else None)
        lists = {"Claim": impact.claims, "Signal": impact.signals, "Action": impact.actions}
        lists |= {"Belief": impact.beliefs, "Reply": impact.decisions, "Judgement": impact.calls}
        for iri, body in withdrawals.resting_on(journal, record.iri):
            if iri.kind in lists and (found := turtle.find(iri, body)):
                lists[iri.kind].append(Conclusion.of(found, view))
    impact.entities.extend(dict.fromkeys(action.entity for action in impact.actions))
    return impact
