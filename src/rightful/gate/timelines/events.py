"""What a timeline is made of."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from rightful.core.readable_json import show_json
from rightful.provenance.approvals.fates import Fate

EventKind: TypeAlias = Literal[
    "session",
    "message",
    "proposal",
    "call",
    "result",
    "answer",
    "grant",
    "revocation",
    "delegation",
    "reply",
    "retraction",
    "label",
    "assessment",
    "erasure",
]


@dataclass(frozen=True, kw_only=True)
class ConversationEvent:
    """One thing that happened in a conversation. Its texts are as they were stored, with credentials redacted.

    Attributes:
        id: The id of its record, which `why` explains.
        kind: What it is, such as `message`, `call`, `result`, `answer` or `revocation`.
        conversation: The conversation in which it happened. That may be a sub-agent's.
        place: Where it stands. Give this as `after` or `before`, to read on from here.
        time: When it happened. A recorded transcript may not say.
        who: Who said or did it, if that is known.
        outcome: For a call, `allow`, `deny` or `ask`. For a result, `succeeded`, `failed`, `withheld`, `done` or
            `not-done`. For an answer, `approved`, `denied`, `confirmed` or `closed`.
        tool: The tool that it is about.
        arguments: A call's arguments.
        content: What was said or returned, if the store has kept it.
        note: What the gate or a person says of it, such as the reason for a denial.
        call: For a result or an answer, the id of its call.
        shadow: Whether a call's outcome was not enforced.
        unconfirmed: Whether a call was let through, and nobody knows yet whether it took effect.
        fate: For a call that asked a person, what became of the request.
        evidence: The ids of the evidence that a result gave, by which that can be retracted.
    """

    id: str
    kind: EventKind
    conversation: str = ""
    place: str = ""
    time: datetime | None = None
    who: str | None = None
    outcome: str | None = None
    tool: str | None = None
    arguments: Any = None
    content: Any = None
    note: str | None = None
    call: str | None = None
    shadow: bool = False
    unconfirmed: bool = False
    fate: Fate | None = None
    evidence: list[str] = field(default_factory=list)


def as_text(value: object) -> str:
    """Write an event's arguments or content for a person. A text stays as it is."""
    if isinstance(value, str):
        return value
    return show_json(value)
