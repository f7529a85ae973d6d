"""What a row of the list of decisions says. `decided.py` gathers the same words, so that a search finds them."""

import json
from dataclasses import dataclass
from typing import Any

from rightful.algebra import outcomes
from rightful.algebra import records as algebra
from rightful.contracts import records as contracts
from rightful.core.records import Record
from rightful.gate import records as gate
from rightful.ledger.view import View
from rightful.provenance.describers import Conclusion

OBJECTING = ("fail", "unknown", "ask")
"""The states of the clauses that give a call's reason."""
ALL_PASSED = "Every required clause passed."
ANY_ACTION = "any action"


@dataclass(frozen=True)
class Particulars:
    """The rest of a decision's row, which is read only for those on the page."""

    who: str
    """A principal, or an action's entity."""
    what: str
    arguments: dict[str, Any]
    reason: str
    shadow: bool = False


def particulars(view: View, record: Record) -> Particulars:
    """Read who and what a decision was about, and its reason."""
    if isinstance(record, gate.Judgement):
        return _call_particulars(view, record)
    if isinstance(record, contracts.Answer):
        arguments = {"resource": record.resource}
        return Particulars(who=record.principal, what=record.action, arguments=arguments, reason=record.description)
    conclusion = Conclusion.of(record, view)
    return Particulars(
        who=conclusion.entity,
        what=conclusion.name or ANY_ACTION,
        arguments=conclusion.values,
        reason=_action_reason(record),
    )


def _call_particulars(view: View, judgement: gate.Judgement) -> Particulars:
    intent = view.record(judgement.intent)
    objections = []
    for ground in view.records(judgement.grounds):
        if isinstance(ground, gate.Clause) and ground.state in OBJECTING:
            objections.append(ground)
    # What denies a call comes before any question, which nobody was then asked.
    objections.sort(key=lambda clause: clause.state == "ask")
    return Particulars(
        who=intent.principal,
        what=intent.tool,
        arguments=json.loads(intent.arguments),
        reason=" ".join(clause.description or "" for clause in objections) or ALL_PASSED,
        shadow=judgement.shadow,
    )


def _action_reason(record: Record) -> str:
    if isinstance(record, algebra.Action):
        return record.approval_state.replace("-", " ")
    if isinstance(record, algebra.ControlRecord) and record.description:
        return record.description
    return outcomes.OUTCOMES[record.type]
