"""`ledger.harness.conversation(NAME)`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from rightful.connectors.json_rows import row_from_mapping
from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.core.redaction import redacted
from rightful.core.rows import Row
from rightful.harness import turns
from rightful.harness.actions import Proposal, checked_name, role_named
from rightful.harness.conversation import Entry, State
from rightful.ledger.command import Command, received_at
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.ledger.writer import Receipt

_PROSE = {"text", "system", "instructions"}
"""The keys of an action that hold free text. `tools` does not, though a tool may be named `get_token`."""


@dataclass(frozen=True)
class Stepped:
    """What became of an action. `messages` are those that it added, for the caller to pass to their receivers."""

    id: str
    action: str
    status: str
    messages: list[Entry]


class Conversation:
    """One conversation. Rightful keeps its state, and the caller runs the model and the tools."""

    def __init__(self, session: Session, name: str) -> None:
        self._session, self.name = session, checked_name("conversation", name)
        self._subject = turns.CONVERSATION + name
        # The store has no credentials, and a tool needs them. These are by the ids of calls that are yet to run.
        self._exact_arguments: dict[str, str] = {}

    def step(self, actions: File | Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> list[Stepped]:
        """Take one action, several, or those of a JSON Lines file. If any is refused, none is written.

        Texts and arguments are stored without credentials. An `execute` message has its call's exact arguments if
        this object took the step that proposed the call.
        """
        receipts = self._submit(actions)
        return [
            Stepped(
                str(receipt.run),
                receipt.command.content.get("action", ""),
                receipt.status,
                [self._to_deliver(turns.entry_of(record)) for record in receipt.records if record.get("har:kind")],
            )
            for receipt in receipts
        ]

    def _to_deliver(self, message: Entry) -> Entry:
        if message.kind not in ("execute", "deny", "refuse"):
            return message
        exact = self._exact_arguments.pop(str(message.call), None)
        if exact and message.kind == "execute":
            return replace(message, text=exact)
        return message

    def extract(self, role: str = "inferencer") -> list[Entry]:
        """Record that an actor is given its view, and give it as it was at that step."""
        (receipt,) = self._submit({"action": "extract", "role": role})
        return self._state(receipt.records[0].all("prov:used")).view(role_named(role))

    def view(self, role: str = "inferencer") -> list[Entry]:
        """What an actor would be given now. Nothing is written."""
        return self.state().view(role_named(role))

    def state(self) -> State:
        """The present state, less the ids of answered calls."""
        return self._state(None)

    def log(self) -> list[Entry]:
        """Every message, including those that were compacted."""
        with self._reading() as view:
            return turns.full_log(view, self._subject)

    def _state(self, until: tuple[Iri, ...] | None) -> State:
        with self._reading() as view:
            latest = view.state(self._subject).get("message") if until is None else next(iter(until), None)
            return turns.with_messages(view, self._subject, latest)

    @contextmanager
    def _reading(self) -> Iterator[View]:
        with self._session.journal().reading():
            view = self._session.view()
            if not view.state(self._subject):
                message = f"There is no conversation {self.name!r}. Open it with `rightful harness step`."
                raise BadInput("unknown-conversation", message)
            yield view

    def _submit(self, actions: File | Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> list[Receipt]:
        commands: list[Command] = []
        now = self._session.now()
        for row in _rows(actions):
            place, content = f"{row.source}, line {row.line}", dict(row.values)
            try:
                if row.problem:
                    raise BadInput("bad-action", row.problem)
                step_id = None if (given := content.pop("id", None)) is None else checked_name("id", given)
                command = Command("harness-step", self._subject, content, step_id, received_at(now, place=place))
                command.content_text()
            except BadInput as error:
                raise BadInput(error.code, f"{place}: {error}") from None
            except ValueError:
                raise BadInput("bad-action", f"{place}: A number is too large. Write it as a string.") from None
            commands.append(command)
        if not commands:
            return []
        shown = [replace(command, content=_without_credentials(command.content)) for command in commands]
        # A step may have been stored before its credentials were recognised. Its exact form is tried only where its
        # id is taken, so that form is never stored.
        exact_forms = {id(command): exact for command, exact in zip(shown, commands, strict=True)}
        writer = self._session.writer(create=True)
        receipts = writer.submit(shown, lambda conflict: exact_forms[id(conflict.command)])
        for exact, receipt in zip(commands, receipts, strict=True):
            if receipt.status == "committed" and exact.content != receipt.command.content:
                for call in exact.content.get("calls") or ():
                    proposal = Proposal(id=call["id"], tool=call["tool"], arguments=call.get("arguments") or {})
                    self._exact_arguments[proposal.id] = proposal.text
        return receipts


def _without_credentials(action: Mapping[str, Any]) -> dict[str, Any]:
    """What is malformed is left as it is. It will be refused, and so not stored."""
    shown = dict(action)
    for key in _PROSE & shown.keys():
        shown[key] = redacted(shown[key])
    if isinstance(shown.get("calls"), list):
        shown["calls"] = [_call_without_credentials(call) for call in shown["calls"]]
    return shown


def _call_without_credentials(call: Any) -> Any:
    if isinstance(call, dict) and "arguments" in call:
        return call | {"arguments": redacted(call["arguments"])}
    return call


def _rows(actions: File | Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> Iterator[Row]:
    if isinstance(actions, str | os.PathLike):
        try:
            yield from filter(None, read_rows(actions, ["action"]))
        except BadInput as error:
            if error.code != "no-columns":
                raise
            message = 'The actions are not JSON Lines. Write one object a line, such as {"action": "extract"}.'
            raise BadInput("bad-action", message) from None
    else:
        for line, values in enumerate([actions] if isinstance(actions, Mapping) else actions, 1):
            yield row_from_mapping("Python", line, values)


class Conversing:
    _session: Session

    def conversation(self, name: str) -> Conversation:
        return Conversation(self._session, name)
