"""The key `emitted`: the call carries out an action that a purpose emitted, on grounds that still hold.

The algebra is imported late, since most policies do not use it and the hook must start quickly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.core.times import show_time
from rightful.gate.calls import Call
from rightful.gate.clauses.check import Check, Inquiry, ToolKeys, declares_keys, require_entity
from rightful.gate.findings import Finding, found
from rightful.ledger.cones import require_intact
from rightful.ledger.declarations.table import Declaration
from rightful.ledger.view import View
from rightful.provenance.validity import Validity, expiry_of

if TYPE_CHECKING:
    from rightful.algebra.records import Action
    from rightful.gate.policy import Policy
    from rightful.ledger.session import Session


@dataclass(frozen=True, kw_only=True)
class Emitted(Declaration):
    """The action that a tool carries out."""

    TYPE = "emitted"
    purpose: str
    """NAME@VERSION, or NAME for the version in force: the one that was declared last."""
    action: str
    """The name of the purpose's action."""
    returns: str | None = None
    """The event type under which the tool's outcome is fed back to the purpose."""


@declares_keys
class EmittedKeys(ToolKeys):
    """The action that a tool carries out, if any."""

    emitted: Emitted | None = None


class EmittedCheck(Check[EmittedKeys]):
    keys = EmittedKeys
    wording_order = 60

    def applies(self, tool: EmittedKeys) -> bool:
        return tool.emitted is not None

    def validate(self, tool: EmittedKeys, policy: "Policy") -> None:
        require_entity(tool)

    def evaluate(self, tool: EmittedKeys, inquiry: Inquiry) -> Iterator[Finding]:
        assert tool.emitted
        name = tool.emitted.action
        emission = inquiry.once(find_emission)
        iri = emission.action
        if iri is None:
            entity = inquiry.call.name_in(tool.entity)
            yield found("fail", f"{tool.emitted.purpose} has not emitted {name} for {entity}.")
            return
        view = inquiry.transaction.view
        require_intact(view, emission.case, [iri, *_warrants_of(view, iri)])
        faults = list(_faults(view.record(iri), emission, inquiry))
        if faults:
            yield found("fail", f"{name} was emitted. {' '.join(faults)}", iri)
        else:
            yield found("pass", f"{name} was emitted.", iri)

    def describe(self, tool: EmittedKeys, policy: "Policy") -> Iterator[str]:
        assert tool.emitted
        yield (
            f"{tool.emitted.purpose} must have emitted {tool.emitted.action} for this {tool.entity}, "
            "with the same arguments and on grounds that still hold. Each emission is good for one call."
        )


class Emission(NamedTuple):
    """What a purpose has emitted for the entity of a call."""

    case: str
    """The subject of the entity under the purpose."""
    action: "Iri[Action] | None"
    """The latest emission of the tool's action there."""
    related: list[str]
    """The subjects of the related cases."""
    twins: "list[Iri[Action]]"
    """The emissions that the same row caused in those. Release 0.1.0 made one for each version."""


def versions_for(session: "Session", tool: ToolKeys) -> list[str]:
    """List the versions of the purpose whose actions a tool carries out, if it has `emitted`."""
    emitted = tool.keys_of(EmittedKeys).emitted
    if emitted is None:
        return []
    from rightful.algebra.versions import versions_of

    return versions_of(session.journal(), emitted.purpose.partition("@")[0])


def purpose_key_for(emitted: Emitted, call: Call) -> str:
    """Name, as NAME@VERSION, the version whose action a call carries out."""
    if "@" in emitted.purpose or not call.versions:
        return emitted.purpose
    return call.versions[-1]


def find_emission(inquiry: Inquiry) -> Emission:
    """Find the action that a call would carry out, for a tool that has `emitted`."""
    from rightful.algebra import emissions, registry
    from rightful.algebra.related_cases import related_cases
    from rightful.algebra.state import latest_action

    emitted = inquiry.tool.keys_of(EmittedKeys).emitted
    assert emitted
    transaction = inquiry.transaction
    key = purpose_key_for(emitted, inquiry.call)
    entity = registry.resolve(transaction, inquiry.call.name_in(inquiry.tool.entity) or "")
    if entity is None:
        return Emission(case=registry.case_subject(key, ""), action=None, related=[], twins=[])
    others = related_cases(transaction, key, entity.name, versions=inquiry.call.versions)
    case = registry.case_subject(key, entity.name)
    subjects = [case, *[other.subject for other in others if not other.only_during]]
    # An entity that was merged into this one may have an emission that is still due.
    merged = [other.subject for other in others if other.purpose == key and not other.only_during]
    if merged:
        case = max([case, *merged], key=lambda subject: _time_of_latest(transaction.view, subject, emitted.action))
    action = latest_action(emitted.action).iri(transaction, case)
    related = [subject for subject in subjects if subject != case]
    twins = emissions.twins_of_latest(transaction, case, name=emitted.action, among=related)
    return Emission(case=case, action=action, related=related, twins=twins)


def _time_of_latest(view: View, case: str, name: str) -> datetime:
    from rightful.algebra.state import latest_action

    action = latest_action(name).read(view, case)
    return action.generated_at_time if action else datetime.min.replace(tzinfo=UTC)


def read_unless_damaged(view: View, action: "Iri[Action]") -> "Action | None":
    """Read an action, or return None if its entry is damaged. The check refuses such an action, and says why."""
    try:
        return view.record(action)
    except Damaged:
        return None


def _warrants_of(view: View, iri: "Iri[Action]") -> list[Iri]:
    """List the records that an action depends on, though they are not in its cone."""
    action = read_unless_damaged(view, iri)
    if action is None:
        return []
    warrants: list[Iri] = [action.purpose, action.entity]
    if action.approval:
        warrants.append(action.approval)
    return warrants


def _faults(action: "Action", emission: Emission, inquiry: Inquiry) -> Iterator[str]:
    """Give a sentence for each reason why the call may not carry an action out."""
    from rightful.algebra.state import latest_actions

    transaction = inquiry.transaction
    case = emission.case
    others = []
    for subject in (case, *emission.related):
        others += transaction.view.records(latest_actions(transaction, subject))
    if expiry := expiry_of(transaction.view, action, transaction.received):
        yield f"Its grounds expired at {show_time(expiry.time)}."
    if not Validity.on_subject(transaction, case).stands(action):
        yield "It rests on something that was retracted."
    if any(other.retracts in (action.iri, *emission.twins) for other in others):
        yield "It was taken back."
    differing = [name for name, value in action.arguments.items() if not _has_argument(inquiry.call, name, value)]
    if differing:
        yield f"It has another {', '.join(differing)}."


def _has_argument(call: Call, name: str, value: object) -> bool:
    """Say whether a call has one of an action's arguments, with that value in each spelling that it uses."""
    # Few policies have `emitted`, and the hook must start quickly.
    from rightful.graph.sparql.rules import variable_name

    given = [argument for key, argument in call.arguments.items() if variable_name(key) == variable_name(name)]
    return bool(given) and all(_is_same(argument, value) for argument in given)


def _is_same(given: object, emitted: object) -> bool:
    """Compare a JSON value with a stored one. Unlike in Python, True is not 1."""
    if isinstance(emitted, Decimal):
        emitted = float(emitted)
    elif isinstance(emitted, datetime):
        emitted = emitted.isoformat()
    return given == emitted and isinstance(given, bool) == isinstance(emitted, bool)
