"""Carrying out the actions that purposes emit. Running events never does it: only `carry_out` does, by the gate."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from rightful.algebra import registry
from rightful.algebra.ingestion.batches import Ingestion
from rightful.algebra.ingestion.intake import Addressed, commit
from rightful.algebra.perception import Perceiver
from rightful.algebra.purpose import EventType, Purpose
from rightful.connectors.json_rows import row_from_mapping
from rightful.core.errors import BadInput, Damaged, suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.rows import Row
from rightful.gate.calls import group, name_in
from rightful.gate.decorator import LOG, Attempt, Guarding, running
from rightful.gate.effects import RETURNING, policy_of
from rightful.gate.emitted import action_or_stand_in
from rightful.gate.limits import user_of
from rightful.gate.policy import ToolRule
from rightful.gate.values import as_json
from rightful.gate.verdicts import Verdict
from rightful.graph.sparql.rules import spelling
from rightful.ledger.command import Command, received_at
from rightful.ledger.view import View
from rightful.provenance.validity import expiry_of

F = TypeVar("F", bound=Callable[..., Any])
_COLUMNS = {"state": "accepted", "succeeded": True, "tool": "tool", "action": "action", "attempt": "attempt"}


@dataclass(frozen=True)
class CarriedAction:
    """One emitted action. The handler ran if the verdict has an `attempt`, and gave a `result` or raised an `error`."""

    action: str
    entity: str
    verdict: Verdict
    result: Any = None
    error: Exception | None = None


class Carrying(Guarding):
    @cached_property
    def _handlers(self) -> dict[str, Callable[..., Any]]:
        return {}

    def handler(self, tool: str) -> Callable[[F], F]:
        """Register the function for a tool that the policy ties to an action, with `emitted`.

        It is called with the tool's `entity` and the action's arguments, by name.
        """
        emitted = [name for name, each in self.policy.tools.items() if each.emitted]
        if tool not in emitted:
            message = f'The policy has no tool {tool!r} with `emitted`. Write @gate.handler("TOOL").'
            raise BadInput("not-emitted", message + suggest(str(tool), emitted))
        if self.policy.shadow:
            raise BadInput("shadow", "A policy in shadow stops nothing, so it cannot carry out actions.")

        def register(function: F) -> F:
            lazy = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
            if any(test(function) for test in lazy):
                raise BadInput("bad-handler", f"The handler of {tool} must be a plain function: not async, no yield.")
            if tool in self._handlers:
                raise BadInput("bad-handler", f"{tool} has a handler already.")
            self._handlers[tool] = function
            return function

        return register

    def carry_out(self) -> list[CarriedAction]:
        """Put to the gate each entity's latest emission of each handled action, unless it has expired or been tried.

        A handler's error does not stop the others. Outcomes then return as events, those left by a crash too.
        """
        handlers = [(self.policy.tools[name], function) for name, function in self._handlers.items()]
        for tool, function in handlers:
            self._check(tool, function)
        self._return_outcomes()
        carried = [self._carry(tool, function, *due) for tool, function in handlers for due in self._due(tool)]
        try:
            self._return_outcomes()
        except Exception:  # The handlers have run, and the caller must learn that.
            LOG.exception("Outcomes could not return as events. The next carry_out returns them.")
        return carried

    def _check(self, tool: ToolRule, function: Callable[..., Any]) -> None:
        """A mistake that showed only after the attempt would use the action up."""
        assert tool.emitted and tool.entity
        purpose = registry.declared(self._view(), tool.emitted.purpose)
        if (action := purpose.actions.get(tool.emitted.action)) is None:
            hint = suggest(tool.emitted.action, purpose.actions)
            raise tool.emitted.error("action", f"{purpose.key} has no such action.{hint}")
        names = [spelling(name) for name in (tool.entity, *action.arguments)]
        try:
            inspect.signature(function).bind(**dict.fromkeys(names))
        except TypeError:
            raise BadInput("bad-handler", f"The handler of {tool.name} must take {', '.join(names)}.") from None
        if tool.emitted.returns:
            kind, now = purpose.events.get(tool.emitted.returns), self._now()
            if kind is None or kind.time is None:
                raise tool.emitted.error("returns", f"{purpose.key} has no such type of event with a `time`.")
            arrival = Perceiver(purpose, "entity").perceive(_row(kind, "id", now, _COLUMNS), now)
            if arrival.refused or arrival.kind != kind:
                columns = f"It can read {', '.join(_COLUMNS)} and, as optional, provider_id; its time has no `format`."
                raise tool.emitted.error("returns", f"{kind.name} cannot be made from an outcome. {columns}")

    def _due(self, tool: ToolRule) -> list[tuple[str, Record]]:
        assert tool.emitted
        view, journal, due = self._view(), self._session.journal(), []
        prefix = registry.case_subject(tool.emitted.purpose, "")
        with journal.reading():
            for subject in journal.subjects(prefix):
                iri = view.state(subject.name).get(f"acted/{tool.emitted.action}")
                if iri and not user_of(view, group("key", iri)):
                    action = action_or_stand_in(view, iri)
                    if not self._has_expired(view, action):
                        due.append((subject.name.removeprefix(prefix), action))
        return due

    def _has_expired(self, view: View, action: Record) -> bool:
        """Of a damaged action that is not known, so it goes to the gate, which says why it is refused."""
        if not action.properties:
            return False
        try:
            return expiry_of(view, action, self._now()) is not None
        except Damaged:
            return False

    def _carry(self, tool: ToolRule, function: Callable[..., Any], entity: str, action: Record) -> CarriedAction:
        assert tool.entity
        arguments = action.under("arg:") | {tool.entity: entity}
        verdict = self.decide(tool.name, as_json(arguments, "arguments"), definition=self.definition(function))
        if not verdict.attempt:
            return CarriedAction(action.iri, entity, verdict)
        attempt = Attempt(verdict.attempt, verdict, self)
        try:
            with running(attempt):
                result = function(**{spelling(name): value for name, value in arguments.items()})
        except Exception as error:
            self._record(attempt, type(error).__name__, failed=True)
            return CarriedAction(action.iri, entity, verdict, error=error)
        self._record(attempt, result)
        return CarriedAction(action.iri, entity, verdict, result)

    def _return_outcomes(self) -> None:
        """Feed every waiting outcome to its purpose, all in one transaction unless one meets a damaged entry."""
        waiting = [iri for _, iri in self._session.journal().state_everywhere(RETURNING)]
        if not waiting:
            return
        try:
            self._return_together(waiting)
        except Damaged:
            # One entity's damage must not hold up the outcomes and actions of all the others.
            for iri in waiting:
                try:
                    self._return_together([iri])
                except Damaged as damage:
                    LOG.error("%s cannot return as an event, and goes on waiting. %s", iri.short, damage)

    def _return_together(self, waiting: list[Iri]) -> None:
        """Commit the outcomes' events, and take them off the queue.

        An outcome always gives the same row, so one that its purpose already has is a duplicate.
        """
        writer = self._session.writer()
        view = writer.view()
        rows: list[Addressed] = []
        for record in sorted(view.records(waiting), key=lambda record: _observed(view, record)["prov:generatedAtTime"]):
            purpose, entity, row = self._as_event(record)
            # An event would bring back an entity that was erased.
            if row and not _action_was_erased(view, record):
                Ingestion(self._session, Perceiver(purpose, entity), deliver=rows.extend).feed([row])
            subject = view.subject_of(record.iri)
            command = Command("gate-returned", subject, {"record": record.iri}, receipt=received_at(self._now()))
            rows.append(Addressed(entity="", command=command, registers=False, on_conflict=None))
        commit(writer, rows)

    def _as_event(self, record: Record) -> tuple[Purpose, str | None, Row | None]:
        view = self._view()
        attempt = view.record(record["gate:attempt"])
        intent = view.record(attempt["gate:intent"])
        tool = policy_of(view, attempt).tools[intent["gate:tool"]]
        assert tool.emitted
        purpose = registry.declared(view, tool.emitted.purpose)
        if record.type == "gate:Reconciliation":
            state = "done" if record["gate:done"] else "not-done"
        elif record.type == "gate:Acceptance":
            state, record = "accepted", _observed(view, record)
        else:
            state = "failed" if record["gate:failed"] else "not-accepted"
        values = {
            "state": state,
            "succeeded": state in ("accepted", "done"),
            "tool": tool.name,
            "action": tool.emitted.action,
            "attempt": str(attempt.iri),
            "provider_id": record.get("gate:providerId"),
        }
        kind = purpose.events.get(tool.emitted.returns or "")
        row = _row(kind, record.iri, record["prov:generatedAtTime"], values) if kind and kind.time else None
        return purpose, name_in(json.loads(intent["gate:arguments"]), tool.entity), row


def _action_was_erased(view: View, record: Record) -> bool:
    """Say whether the action that an outcome is about has been erased, which happens with its entity."""
    attempt = view.record(record["gate:attempt"])
    judgement = view.record(attempt["prov:used"])
    cited = [iri for clause in view.records(judgement.grounds) for iri in clause.grounds]
    return any(iri.kind == "Action" and view.erased(iri) for iri in cited)


def _observed(view: View, record: Record) -> Record:
    return view.record(record.grounds[0]) if record.type == "gate:Acceptance" else record


def _row(kind: EventType, id: str, time: datetime, values: dict[str, Any]) -> Row:
    assert kind.time
    matched = {column: match.one_of[0] for column, match in kind.match.items()}
    return row_from_mapping(
        "gate", 1, matched | values | {kind.time.column: time.isoformat(), kind.id or "id": str(id)}
    )
