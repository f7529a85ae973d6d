"""The events of an entry that the gate decided. To show another class of record, add a case to `_event_of`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate import commands, explain, records, state
from rightful.gate.timelines.events import ConversationEvent
from rightful.gate.verdicts import of_class
from rightful.ledger import records as core
from rightful.ledger.command import Command
from rightful.ledger.view import View
from rightful.provenance import describers

USER = "user"
"""What the end user is called, whose name the gate does not know."""
_OBSTACLES = ("fail", "unknown", "ask")


def gate_events(view: View, command: Command, minted: Sequence[Record]) -> Iterator[ConversationEvent]:
    """Yield the events among an entry's records. Bookkeeping, such as a tally, is none."""
    if commands.HEAR.matches(command):
        yield ConversationEvent(id=minted[0].iri, kind="message", who=USER, content=command.content["text"])
        return
    for record in minted:
        if isinstance(record, records.Judgement):
            yield _call(view, record, minted)
        elif isinstance(record, records.Outcome):
            yield _result(view, record, minted, kept=command.content.get("result"))
        elif event := _answer_of(view, record) or _event_of(view, record):
            yield event


def _call(view: View, judgement: records.Judgement, minted: Sequence[Record]) -> ConversationEvent:
    (intent,) = of_class(records.Intent, minted)
    reasons = [clause.description for clause in of_class(records.Clause, minted) if clause.state in _OBSTACLES]
    subject = state.conversation_subject(intent.conversation)
    attempts = of_class(records.Attempt, minted)
    return ConversationEvent(
        id=judgement.iri,
        kind="call",
        who=explain.caller(intent),
        outcome=judgement.outcome,
        tool=intent.tool,
        arguments=json.loads(intent.arguments),
        note=" ".join(filter(None, reasons)) or None,
        shadow=judgement.shadow,
        unconfirmed=any(state.is_unconfirmed(view, subject, attempt.iri) for attempt in attempts),
    )


def _result(view: View, outcome: records.Outcome, minted: Sequence[Record], *, kept: Any) -> ConversationEvent:
    ending = "succeeded"
    if outcome.withheld:
        ending = "withheld"
        kept = None  # It is in no record, so no page or query gives it either.
    elif outcome.failed or outcome.description:
        ending = "failed"
    return ConversationEvent(
        id=outcome.iri,
        kind="result",
        outcome=ending,
        content=kept,
        note=outcome.description,
        evidence=[fact.iri for fact in of_class(records.Fact, minted)],
        **_about_call(view, view.record(outcome.attempt).used),
    )


def _about_call(view: View, iri: Iri[Any]) -> dict[str, Any]:
    """Give the fields by which a later event names its call."""
    judgement = view.record(iri)
    if judgement.erased:
        return {}
    return {"call": judgement.iri, "tool": view.record(judgement.intent).tool}


def _answer_of(view: View, record: Record) -> ConversationEvent | None:
    """Read a record that ends a request."""
    match record:
        case core.Approval():
            signer = view.record(record.was_attributed_to).name
            call = _about_call(view, record.answers)
            return ConversationEvent(
                id=record.iri, kind="answer", who=signer, outcome=record.verdict, note=record.description, **call
            )
        case records.Confirmation():
            call = _about_call(view, record.judgement)
            return ConversationEvent(id=record.iri, kind="answer", who=USER, outcome="confirmed", **call)
        case records.Closure():
            call = _about_call(view, record.judgement)
            note = f"It was closed, because {record.description}."
            return ConversationEvent(id=record.iri, kind="answer", outcome="closed", note=note, **call)
    return None


def _event_of(view: View, record: Record) -> ConversationEvent | None:
    match record:
        case records.SessionFact():
            return ConversationEvent(id=record.iri, kind="session", content={record.name: json.loads(record.content)})
        case records.Reconciliation():
            return ConversationEvent(
                id=record.iri,
                kind="result",
                who=view.record(record.was_attributed_to).name if record.was_attributed_to else None,
                outcome="done" if record.done else "not-done",
                note="It was reconciled.",
                **_about_call(view, view.record(record.attempt).used),
            )
        case records.ToolGrant():
            signer = view.record(record.was_attributed_to).name
            return ConversationEvent(
                id=record.iri, kind="grant", who=signer, outcome=record.mode, tool=record.tool, note=record.description
            )
        case records.ToolRevocation():
            return ConversationEvent(
                id=record.iri, kind="revocation", who=record.by, tool=record.tool, note=record.description
            )
        case records.Delegation():
            note = f"Delegation {explain.line(view, record).text}."
            return ConversationEvent(id=record.iri, kind="delegation", who=record.delegator, note=note)
        case records.SubAgentReply():
            return ConversationEvent(
                id=record.iri,
                kind="reply",
                who=view.record(record.was_derived_from[0]).principal,
                outcome="withheld" if record.withheld else None,
                content=json.loads(record.content),
                note=record.description,
            )
        case records.CallLabel():
            return ConversationEvent(
                id=record.iri,
                kind="label",
                who=view.record(record.was_attributed_to).name,
                outcome="failure" if record.failure else "fine",
                note=record.description,
                **_about_call(view, record.judgement),
            )
        case records.Fulfilment():
            return ConversationEvent(id=record.iri, kind="assessment", outcome=record.finding, note=record.description)
        case core.Withdrawal():
            return _retraction(view, record)
        case core.ErasureNotice():
            erasure = view.record(record.was_derived_from[0])
            note = f"Some earlier calls were erased: {erasure.description}"
            return ConversationEvent(id=record.iri, kind="erasure", who=erasure.by, note=note)
    return None


def _retraction(view: View, withdrawal: core.Withdrawal) -> ConversationEvent:
    note = withdrawal.description
    withdrawn = view.record(withdrawal.withdraws)
    if not withdrawn.erased:
        label, text = describers.line_of(view, withdrawn)
        note = f"{label.capitalize()} {text}: {note}"
    return ConversationEvent(id=withdrawal.iri, kind="retraction", who=withdrawal.by, note=note)
