"""Carrying out the actions that purposes emit. Ingesting rows never does that: only this does, through the gate."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from rightful.algebra import registry
from rightful.algebra.records import Action
from rightful.algebra.state import latest_action
from rightful.core.errors import BadInput, Damaged, suggest
from rightful.core.iris import Iri
from rightful.gate import state
from rightful.gate.attempts import LOG, Attempt, record_error, record_result, running
from rightful.gate.clauses.emitted import Emitted, EmittedKeys, read_unless_damaged
from rightful.gate.clauses.idempotency import action_key
from rightful.gate.definitions import definition_of
from rightful.gate.outcome_events import require_returnable, return_outcomes
from rightful.gate.paths import Site
from rightful.gate.schemas.signatures import Signature
from rightful.gate.values import as_json
from rightful.gate.verdicts import Stopped, Verdict
from rightful.graph.sparql.rules import variable_name
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance.validity import expiry_of

if TYPE_CHECKING:
    from rightful.gate.service import Gate

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class CarriedAction:
    """What became of one emitted action. Its handler ran if the verdict has an `attempt`.

    Attributes:
        action: The action's id.
        entity: The name of the entity that it is about.
        verdict: The gate's verdict on it.
        result: What the handler returned.
        error: What the handler raised, if it failed.
    """

    action: str
    entity: str
    verdict: Verdict
    result: Any = None
    error: Exception | None = None


class _Handler(NamedTuple):
    """A function, and what the policy says of its tool."""

    function: Callable[..., Any]
    tool: str
    entity_argument: str
    emitted: Emitted


class _DueAction(NamedTuple):
    """An action that has not been tried."""

    iri: Iri[Action]
    entity: str
    arguments: dict[str, Any]


class Dispatcher:
    """The handlers of one gate. `Gate.handler` and `Gate.carry_out` document its two methods."""

    def __init__(self, gate: "Gate", session: Session, *, hold_policy_to: Callable[[Signature], None]) -> None:
        self._gate = gate
        self._session = session
        self._functions: dict[str, Callable[..., Any]] = {}
        self._signatures: dict[str, Signature] = {}
        self._hold_policy_to = hold_policy_to

    def handler(self, tool: str) -> Callable[[Function], Function]:
        """Make the decorator that registers a tool's handler."""
        self._keys_of(tool)

        def register(function: Function) -> Function:
            self._register(tool, function)
            return function

        return register

    def _register(self, tool: str, function: Callable[..., Any]) -> None:
        if _runs_later(function):
            raise BadInput("bad-handler", f"The handler of {tool} must be a plain function: not async, no yield.")
        if tool in self._functions:
            raise BadInput("bad-handler", f"{tool} has a handler already.")
        signature = Signature(function, tool=tool, spell=variable_name)
        self._hold_policy_to(signature)
        self._signatures[tool] = signature
        self._functions[tool] = function

    def _keys_of(self, tool: str) -> EmittedKeys:
        """Give what the policy now says of a tool, or refuse one whose actions it cannot carry out."""
        policy = self._gate.policy
        emitting = [name for name, rule in policy.tools.items() if rule.keys_of(EmittedKeys).emitted]
        if tool not in emitting:
            message = f'The policy has no tool {tool!r} with `emitted`. Write @gate.handler("TOOL").'
            raise BadInput("not-emitted", message + suggest(str(tool), emitting))
        if policy.shadow:
            raise BadInput("shadow", "A policy in shadow stops nothing, so it cannot carry out actions.")
        return policy.tools[tool].keys_of(EmittedKeys)

    def _handler_of(self, tool: str) -> _Handler:
        keys = self._keys_of(tool)
        assert keys.emitted and keys.entity
        return _Handler(function=self._functions[tool], tool=tool, entity_argument=keys.entity, emitted=keys.emitted)

    def carry_out(self) -> list[CarriedAction]:
        """Put each action that is due to the gate, run its handler, and return the outcomes as events."""
        handlers = [self._handler_of(tool) for tool in self._functions]
        for handler in handlers:
            self._require_fit(handler)
        return_outcomes(self._session)
        carried = []
        for handler in handlers:
            for action in self._due_actions(handler.emitted):
                carried.append(self._carry(handler, action))
        try:
            return_outcomes(self._session)
        except Exception:
            # The handlers have run, and the caller must learn that.
            LOG.exception("Outcomes could not return as events. The next carry_out returns them.")
        return carried

    def _require_fit(self, handler: _Handler) -> None:
        """Refuse a handler that does not fit its action. A mistake that showed after the attempt would use that up."""
        emitted = handler.emitted
        purpose = registry.declared(self._session.view(), emitted.purpose)
        action = purpose.actions.get(emitted.action)
        if action is None:
            hint = suggest(emitted.action, purpose.actions)
            raise emitted.error("action", f"{purpose.key} has no such action.{hint}")
        names = [variable_name(name) for name in (handler.entity_argument, *action.arguments)]
        try:
            inspect.signature(handler.function).bind(**dict.fromkeys(names))
        except TypeError:
            raise BadInput("bad-handler", f"The handler of {handler.tool} must take {', '.join(names)}.") from None
        require_returnable(emitted, purpose, self._session.now())

    def _due_actions(self, emitted: Emitted) -> list[_DueAction]:
        """List each entity's latest emission of an action, unless it has been tried or has expired."""
        view = self._session.view()
        journal = self._session.journal()
        cases = registry.case_subject(emitted.purpose, "")
        due = []
        with journal.reading():
            for case in journal.subjects(cases):
                iri = latest_action(emitted.action).iri(view, case.name)
                if iri is None or state.user_of_key(view, action_key(iri)):
                    continue
                # A damaged action goes to the gate all the same, which says why it is refused.
                action = read_unless_damaged(view, iri)
                if action and self._has_expired(view, action):
                    continue
                arguments = dict(action.arguments) if action else {}
                due.append(_DueAction(iri=iri, entity=case.name.removeprefix(cases), arguments=arguments))
        return due

    def _has_expired(self, view: View, action: Action) -> bool:
        try:
            return expiry_of(view, action, self._session.now()) is not None
        except Damaged:
            return False

    def _carry(self, handler: _Handler, action: _DueAction) -> CarriedAction:
        arguments = action.arguments | {handler.entity_argument: action.entity}
        definition = definition_of(handler.function)
        site = Site(barred=self._signatures[handler.tool].objection_to(arguments))
        verdict = self._gate.decide(handler.tool, as_json(arguments, "arguments"), definition=definition, site=site)
        if not verdict.attempt:
            return CarriedAction(action=action.iri, entity=action.entity, verdict=verdict)
        attempt = Attempt(verdict.attempt, verdict, self._session)
        try:
            with running(attempt):
                result = handler.function(**{variable_name(name): value for name, value in arguments.items()})
        except Exception as error:
            record_error(self._gate, attempt, error)
            return CarriedAction(action=action.iri, entity=action.entity, verdict=verdict, error=error)
        try:
            record_result(self._gate, attempt, result)
        except Stopped as withheld:
            return CarriedAction(action=action.iri, entity=action.entity, verdict=verdict, error=withheld)
        return CarriedAction(action=action.iri, entity=action.entity, verdict=verdict, result=result)


def _runs_later(function: Callable[..., Any]) -> bool:
    """Say whether calling a function only prepares its work."""
    return (
        inspect.iscoroutinefunction(function)
        or inspect.isgeneratorfunction(function)
        or inspect.isasyncgenfunction(function)
    )
