"""Feeding what came of an action back to its purpose, as an event of the type that `returns` names.

A report waits on a queue until its event commits. It always gives the same row, so one that its purpose already has
is a duplicate.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from rightful.algebra import registry
from rightful.algebra.entity_iris import exact_spelling
from rightful.algebra.ingestion.batches import Ingestion
from rightful.algebra.ingestion.inputs import ResultRow
from rightful.algebra.ingestion.intake import Addressed, commit
from rightful.algebra.perception import Perceiver
from rightful.algebra.purposes.model import EventType, Purpose
from rightful.algebra.versions import version_in_force
from rightful.connectors.json_rows import row_from_mapping
from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.core.rows import Row
from rightful.gate import records, state
from rightful.gate.attempts import LOG
from rightful.gate.calls import name_in
from rightful.gate.clauses.emitted import Emitted, EmittedKeys
from rightful.gate.commands import RETURNED, ReturnedContent
from rightful.gate.policy import policy_of
from rightful.ledger.command import received_at
from rightful.ledger.session import Session
from rightful.ledger.view import View

_SAMPLE = {"state": "accepted", "succeeded": True, "tool": "tool", "action": "action", "attempt": "attempt"}
"""The columns that every report gives, each with a value of its type."""


def require_returnable(emitted: Emitted, purpose: Purpose, now: datetime) -> None:
    """Refuse a `returns` that names no type of event which an outcome could fill."""
    if not emitted.returns:
        return
    event_type = purpose.events.get(emitted.returns)
    if event_type is None or event_type.time is None:
        raise emitted.error("returns", f"{purpose.key} has no such type of event with a `time`.")
    sample = _row(event_type, id="id", time=now, columns=_SAMPLE)
    arrival = Perceiver(purpose, "entity").perceive(sample, now)
    if arrival.refused or arrival.kind != event_type:
        advice = f"It can read {', '.join(_SAMPLE)} and, as optional, provider_id; its time has no `format`."
        raise emitted.error("returns", f"{event_type.name} cannot be made from an outcome. {advice}")


def return_outcomes(session: Session) -> None:
    """Write every waiting report as an event. They commit together, unless one meets a damaged entry."""
    waiting = state.all_queued_returns(session.journal())
    if not waiting:
        return
    try:
        _return_together(session, waiting)
    except Damaged:
        # One entity's damage must not hold up the outcomes and actions of all the others.
        for report in waiting:
            try:
                _return_together(session, [report])
            except Damaged as damage:
                LOG.error("%s cannot return as an event, and goes on waiting. %s", report.short, damage)


def _return_together(session: Session, waiting: Sequence[Iri[state.Report]]) -> None:
    """Commit the reports' events, oldest first, and take the reports off the queue."""
    view = session.view()
    rows: list[Addressed] = []
    for report in sorted(view.records(waiting), key=lambda report: _observation(view, report).generated_at_time):
        rows += _event_of(session, view, report)
        content = ReturnedContent(record=report.iri)
        returned = RETURNED.command(view.subject_of(report.iri), content, receipt=received_at(session.now()))
        rows.append(Addressed(entity="", command=returned, registers=False, on_conflict=None))
    commit(session.writer(), rows)


def _event_of(session: Session, view: View, report: state.Report) -> list[Addressed]:
    """Make a report's event ready to commit. The list is empty if it has none."""
    attempt = view.record(report.attempt)
    intent = view.record(attempt.intent)
    rule = policy_of(view, attempt).rule_for(intent.tool)
    assert rule
    tool = rule.keys_of(EmittedKeys)
    assert tool.emitted, "only the reports of such tools are queued"
    purpose = registry.declared(view, version_in_force(view, tool.emitted.purpose))
    event_type = purpose.events.get(tool.emitted.returns or "")
    if event_type is None or event_type.time is None:
        return []
    if _action_was_erased(view, attempt):
        # An event would bring back the entity that was erased with it.
        return []

    observation = _observation(view, report)
    ending = _ending(report)
    columns = {
        "state": ending,
        "succeeded": ending in ("accepted", "done"),
        "tool": intent.tool,
        "action": tool.emitted.action,
        "attempt": str(attempt.iri),
        "provider_id": observation.provider_id,
    }
    row = _row(event_type, id=observation.iri, time=observation.generated_at_time, columns=columns)
    entity = exact_spelling(view, purpose, name_in(json.loads(intent.arguments), tool.entity))
    addressed: list[Addressed] = []
    Ingestion(session, Perceiver(purpose, entity), deliver=addressed.extend).feed([ResultRow(row, (report.iri,))])
    return addressed


def _ending(report: state.Report) -> Literal["accepted", "not-accepted", "failed", "done", "not-done"]:
    """Give the value of the column `state`."""
    if isinstance(report, records.Acceptance):
        return "accepted"
    if isinstance(report, records.Reconciliation):
        return "done" if report.done else "not-done"
    return "failed" if report.failed else "not-accepted"


def _observation(view: View, report: state.Report) -> records.Outcome | records.Reconciliation:
    """Return the record that has a report's time and its provider's identifier."""
    if isinstance(report, records.Acceptance):
        return view.record(report.was_derived_from[0])
    return report


def _action_was_erased(view: View, attempt: records.Attempt) -> bool:
    """Say whether the action that an attempt carried out has been erased, which happens with its entity."""
    judgement = view.record(attempt.used)
    for clause in view.records(judgement.grounds):
        if any(ground.kind == "Action" and view.erased(ground) for ground in clause.grounds):
            return True
    return False


def _row(event_type: EventType, *, id: str, time: datetime, columns: Mapping[str, Any]) -> Row:
    """Make a row that the event type matches."""
    assert event_type.time
    values: dict[str, Any] = {column: match.one_of[0] for column, match in event_type.match.items()}
    values.update(columns)
    values[event_type.time.column] = time.isoformat()
    values[event_type.id or "id"] = str(id)
    return row_from_mapping("gate", 1, values)
