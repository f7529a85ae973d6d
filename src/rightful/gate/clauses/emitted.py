"""The key `emitted`: the call carries out an action that a purpose emitted, on grounds that still hold.

The algebra is imported late, since most policies do not use it and the hook must start quickly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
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


@dataclass(frozen=True, kw_only=True)
class Emitted(Declaration):
    """The action that a tool carries out."""

    TYPE = "emitted"
    purpose: str
    """NAME@VERSION."""
    action: str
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
        case, iri = inquiry.once(find_emission)
        if iri is None:
            entity = inquiry.call.name_in(tool.entity)
            yield found("fail", f"{tool.emitted.purpose} has not emitted {name} for {entity}.")
            return
        view = inquiry.transaction.view
        require_intact(view, case, [iri, *_warrants_of(view, iri)])
        faults = list(_faults(view.record(iri), case, inquiry))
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


def find_emission(inquiry: Inquiry) -> Emission:
    """Find the action that a call would carry out, for a tool that has `emitted`."""
    from rightful.algebra import registry
    from rightful.algebra.state import latest_action

    emitted = inquiry.tool.keys_of(EmittedKeys).emitted
    assert emitted
    entity = registry.resolve(inquiry.transaction, inquiry.call.name_in(inquiry.tool.entity) or "")
    case = registry.case_subject(emitted.purpose, entity.name if entity else "")
    return Emission(case, latest_action(emitted.action).iri(inquiry.transaction, case))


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


def _faults(action: "Action", case: str, inquiry: Inquiry) -> Iterator[str]:
    """Give a sentence for each reason why the call may not carry an action out."""
    from rightful.algebra.state import latest_actions

    transaction = inquiry.transaction
    others = transaction.view.records(latest_actions(transaction, case))
    if expiry := expiry_of(transaction.view, action, transaction.received):
        yield f"Its grounds expired at {show_time(expiry.time)}."
    if not Validity.on_subject(transaction, case).stands(action):
        yield "It rests on something that was retracted."
    if any(other.retracts == action.iri for other in others):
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
