"""`ledger.harness.conversation(NAME)`: taking steps in a stored conversation, and reading it.

No credential that is recognised reaches the store.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, TypeAlias

from rightful.connectors.json_rows import row_from_mapping
from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.redaction import redacted
from rightful.core.rows import Row
from rightful.harness import records
from rightful.harness.conversation import storage
from rightful.harness.conversation.actions import Proposal
from rightful.harness.conversation.handler import STEP, StepContent
from rightful.harness.conversation.model import ConversationMessage, ConversationState
from rightful.harness.conversation.parsing import checked_name, role_named
from rightful.harness.state import conversation_subject, is_opened, last_message
from rightful.ledger.command import Command, received_at
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.ledger.writer import Receipt

Actions: TypeAlias = File | Mapping[str, Any] | Iterable[Mapping[str, Any]]

_FREE_TEXT_KEYS = ("text", "system", "instructions")
"""The keys of an action that hold free text. `tools` does not, though a tool may be named `get_token`."""


@dataclass(frozen=True)
class StepReceipt:
    """What became of one action.

    Attributes:
        id: The digest of its transaction. For a duplicate or a conflict, that of the earlier one with its id.
        action: `extract`, `gate`, `inject`, `meta` or `yield`.
        status: `committed` if it was written, `duplicate` if its id was taken by the same action, and `conflict` if
            its id was taken by another.
        messages: The messages that it added, for the caller to pass to their receivers.
    """

    id: str
    action: str
    status: Literal["committed", "unchanged", "duplicate", "conflict"]
    messages: list[ConversationMessage]


class HarnessConversation:
    """One conversation. Rightful keeps its state, and the caller runs the model and the tools.

    Attributes:
        name: Its name in the store.
    """

    def __init__(self, session: Session, name: str) -> None:
        self.name = checked_name("conversation", name)
        self._session = session
        self._subject = conversation_subject(name)
        # The store has no credentials, and a tool needs them. These are by the ids of calls that are yet to run.
        self._exact_arguments: dict[str, str] = {}

    def step(self, actions: Actions) -> list[StepReceipt]:
        """Take some actions, and write them. If any is refused, none is written.

        Texts and arguments are stored without credentials. An `execute` message has its call's exact arguments if
        this object took the step that proposed the call.

        Args:
            actions: One action as a mapping, several, or a JSON Lines file of them.

        Returns:
            What became of each action, in order.

        Raises:
            BadInput: An action is malformed or out of turn, breaks the protocol, or costs more tokens than are left.
        """
        return [self._step_receipt(receipt) for receipt in self._submit(actions)]

    def extract(self, role: str = "inferencer") -> list[ConversationMessage]:
        """Give an actor its view, and write that it was given. The inferencer's view starts a turn.

        Args:
            role: `principal`, `inferencer`, `executor` or `harness`.

        Returns:
            The messages that the actor sees, as they were at that step.

        Raises:
            BadInput: The role is unknown, the conversation is not open, or a turn cannot start now.
        """
        (receipt,) = self._submit({"action": "extract", "role": role})
        taken = receipt.records[0]
        assert isinstance(taken, records.HarnessStep)
        with self._reading() as view:
            extracted = storage.load_with_messages(view, self._subject, latest=taken.used)
        return extracted.view(role_named(role))

    def view(self, role: str = "inferencer") -> list[ConversationMessage]:
        """Show what an actor would be given now. Nothing is written.

        Args:
            role: `principal`, `inferencer`, `executor` or `harness`.

        Returns:
            The messages that the actor sees, in order.

        Raises:
            BadInput: The role is unknown, or the store has no such conversation.
        """
        return self.state().view(role_named(role))

    def state(self) -> ConversationState:
        """Read where the conversation stands.

        Returns:
            The present state. Its `answered` is empty, as those ids are not read.

        Raises:
            BadInput: The store has no such conversation.
        """
        with self._reading() as view:
            return storage.load_with_messages(view, self._subject, latest=last_message(view, self._subject))

    def log(self) -> list[ConversationMessage]:
        """Read the whole log, with no scope.

        Returns:
            Every message in order, including those that were compacted.

        Raises:
            BadInput: The store has no such conversation.
        """
        with self._reading() as view:
            return storage.load_log(view, self._subject)

    @contextmanager
    def _reading(self) -> Iterator[View]:
        """Give a view of the store at one moment, if it has this conversation."""
        with self._session.journal().reading():
            view = self._session.view()
            if not is_opened(view, self._subject):
                message = f"There is no conversation {self.name!r}. Open it with `rightful harness step`."
                raise BadInput("unknown-conversation", message)
            yield view

    def _submit(self, actions: Actions) -> list[Receipt]:
        """Write the actions without their credentials, all or none."""
        now = self._session.now()
        exact = [self._command(row, now) for row in _rows(actions)]
        if not exact:
            return []
        stored = [replace(command, content=_without_credentials(command.content)) for command in exact]
        # A step may have been stored before its credentials were recognised. Its exact form is tried only where its
        # id is taken, so that form is never stored.
        exact_by_identity = {id(command): original for command, original in zip(stored, exact, strict=True)}
        writer = self._session.writer(create=True)
        receipts = writer.submit(stored, lambda conflict: exact_by_identity[id(conflict.command)])
        for original, receipt in zip(exact, receipts, strict=True):
            if receipt.status == "committed" and original.content != receipt.command.content:
                self._keep_exact_arguments(original.content)
        return receipts

    def _command(self, row: Row, now: datetime) -> Command[StepContent]:
        """Make the command for one action. Its handler checks all but the id."""
        place = f"{row.source}, line {row.line}"
        if row.problem:
            raise BadInput("bad-action", f"{place}: {row.problem}")
        content = dict(row.values)
        step_id = content.pop("id", None)
        try:
            if step_id is not None:
                step_id = checked_name("id", step_id)
            command = STEP.command(self._subject, content, id=step_id, receipt=received_at(now, place=place))
            command.content_text()  # This fails on a number that JSON cannot hold.
        except BadInput as error:
            raise BadInput(error.code, f"{place}: {error}") from None
        except ValueError:
            raise BadInput("bad-action", f"{place}: A number is too large. Write it as a string.") from None
        return command

    def _keep_exact_arguments(self, action: StepContent) -> None:
        for call in action.get("calls") or ():
            proposal = Proposal(id=call["id"], tool=call["tool"], arguments=call.get("arguments") or {})
            self._exact_arguments[proposal.id] = proposal.text

    def _step_receipt(self, receipt: Receipt) -> StepReceipt:
        messages = [storage.message_of(record) for record in receipt.records if isinstance(record, records.Message)]
        return StepReceipt(
            id=str(receipt.run),
            action=receipt.command.content.get("action", ""),
            status=receipt.status,
            messages=[self._for_delivery(message) for message in messages],
        )

    def _for_delivery(self, message: ConversationMessage) -> ConversationMessage:
        """Give an `execute` message its exact arguments. They are forgotten once the call runs or is stopped."""
        if message.kind not in ("execute", "deny", "refuse"):
            return message
        exact = self._exact_arguments.pop(str(message.call), None)
        if exact and message.kind == "execute":
            return replace(message, text=exact)
        return message


def _without_credentials(action: StepContent) -> StepContent:
    """Copy an action without its credentials. What is malformed is left as it is, since it will be refused."""
    copy = dict(action)
    for key in _FREE_TEXT_KEYS:
        if key in copy:
            copy[key] = redacted(copy[key])
    if isinstance(copy.get("calls"), list):
        copy["calls"] = [_call_without_credentials(call) for call in copy["calls"]]
    return copy


def _call_without_credentials(call: object) -> object:
    if isinstance(call, dict) and "arguments" in call:
        return call | {"arguments": redacted(call["arguments"])}
    return call


def _rows(actions: Actions) -> Iterator[Row]:
    """Give each action with its place, by which an error names it."""
    if isinstance(actions, str | os.PathLike):
        yield from _rows_of_file(actions)
    elif isinstance(actions, Mapping):
        yield row_from_mapping("Python", 1, actions)
    else:
        for line, action in enumerate(actions, 1):
            yield row_from_mapping("Python", line, action)


def _rows_of_file(file: File) -> Iterator[Row]:
    try:
        yield from filter(None, read_rows(file, ["action"]))
    except BadInput as error:
        if error.code != "no-columns":
            raise
        message = 'The actions are not JSON Lines. Write one object a line, such as {"action": "extract"}.'
        raise BadInput("bad-action", message) from None
