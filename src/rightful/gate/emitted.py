"""The key `emitted`: a call must carry out an action that a purpose emitted, on grounds that still hold."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_time
from rightful.gate.calls import Call, Finding, found
from rightful.gate.policy import ToolRule
from rightful.graph.sparql.rules import spelling
from rightful.ledger.cones import require_intact
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.validity import Validity, expiry_of


def emitted_for(run: Transaction, tool: ToolRule, call: Call) -> tuple[str, Record | None]:
    """The subject of the call's entity under the tool's purpose, and the action's latest emission there."""
    assert tool.emitted
    from rightful.algebra.registry import case_subject, resolve

    entity = resolve(run, call.name_in(tool.entity) or "")
    subject = case_subject(tool.emitted.purpose, entity["core:name"] if entity else "")
    iri = run.slot(f"acted/{tool.emitted.action}", subject)
    return subject, action_or_stand_in(run.view, iri) if iri else None


def action_or_stand_in(view: View, iri: Iri) -> Record:
    """Read an action. If its entry is damaged, give one with no properties, which `check_emitted` refuses."""
    try:
        return view.record(iri)
    except Damaged:
        return Record.of(iri, "alg:Action", {})


def check_emitted(run: Transaction, tool: ToolRule, call: Call) -> Iterator[Finding]:
    if not tool.emitted:
        return
    (subject, action), name = emitted_for(run, tool, call), tool.emitted.action
    if action is None:
        yield found("fail", f"{tool.emitted.purpose} has not emitted {name} for {call.name_in(tool.entity)}.")
        return
    warrants = [action.get(term) for term in ("alg:purpose", "alg:entity", "alg:approval")]
    require_intact(run.view, subject, [action.iri, *filter(None, warrants)])
    others = run.view.records(iri for slot, iri in run.state(subject).items() if slot.startswith("acted/"))
    faults = []
    if expiry := expiry_of(run.view, action, run.received):
        faults.append(f"Its grounds expired at {show_time(expiry.time)}.")
    if not Validity.on_subject(run, subject).stands(action):
        faults.append("It rests on something that was retracted.")
    if any(other.get("alg:retracts") == action.iri for other in others):
        faults.append("It was taken back.")
    differing = [key for key, value in action.under("arg:").items() if not _gives(call, key, value)]
    if differing:
        faults.append(f"It has another {', '.join(differing)}.")
    said = " ".join(faults)
    yield found("fail" if said else "pass", f"{name} was emitted. {said}".rstrip(), action.iri)


def _gives(call: Call, name: str, value: object) -> bool:
    """Whether the call has this argument of an action, in each spelling that it uses. True is not 1."""
    given = [each for key, each in call.arguments.items() if spelling(key) == spelling(name)]
    return bool(given) and all(e == _plain(value) and isinstance(e, bool) == isinstance(value, bool) for e in given)


def _plain(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else value.isoformat() if isinstance(value, datetime) else value
