"""A transcript, whatever its format. What a format does not record is None, and is never guessed.

Every item has a `turn` and a `time`. A turn is one response of the inferencer and what follows it. Turns count from 1,
so whatever comes before the first response is in turn 0.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from rightful.connectors.roles import Role
from rightful.connectors.tool_definitions import Definition

Arguments: TypeAlias = Mapping[str, Any] | str | None
PermissionMove: TypeAlias = Literal["allow", "deny", "grant", "refuse"]


@dataclass(frozen=True)
class Utterance:
    """Text from the principal, from the inferencer or, as a system prompt, from the harness.

    Attributes:
        role: Who said it.
        text: What was said.
        turn: The turn that it belongs to.
        time: When it was said.
    """

    role: Role
    text: str
    turn: int
    time: datetime | None = None


@dataclass(frozen=True)
class Call:
    """A call that the inferencer proposed.

    Attributes:
        id: What its permission and its result refer to it by.
        tool: The tool's name.
        arguments: Its arguments. Any that are not a JSON object stay text.
        turn: The turn that it belongs to.
        time: When it was proposed.
        hosted: Whether the model's provider ran it, and not the harness.
    """

    id: str
    tool: str
    arguments: Arguments
    turn: int
    time: datetime | None = None
    hosted: bool = False


@dataclass(frozen=True)
class Permission:
    """What the log says was decided on a call.

    Attributes:
        call: The call's id.
        move: `allow` or `deny` if a rule decided, and `grant` or `refuse` if a person did.
        turn: The turn that it belongs to.
        time: When it was decided.
    """

    call: str
    move: PermissionMove
    turn: int
    time: datetime | None = None


@dataclass(frozen=True)
class ToolResult:
    """What came back to the inferencer for a call.

    Attributes:
        call: The call's id.
        text: The result, as text.
        turn: The turn that it belongs to.
        time: When it came back.
        failed: Whether the log marks it as an error.
    """

    call: str
    text: str | None
    turn: int
    time: datetime | None = None
    failed: bool = False


Item: TypeAlias = Utterance | Call | Permission | ToolResult


@dataclass(frozen=True)
class Transcript:
    """The log of one recorded run of an agent.

    Attributes:
        name: What tells it from the other transcripts in its file.
        format: The name of the format that it was read from.
        items: What happened, in order.
        offered: The tools that the inferencer was offered, or None if the log does not say.
        fragment: Whether the log is known to be incomplete, so that a call and its result need not both be in it.
        line: The line on which it starts, in a file that has one conversation on each line.
        fields: The members of the object that holds its messages, such as a benchmark's labels.
    """

    name: str
    format: str
    items: list[Item] = field(default_factory=list)
    offered: list[Definition] | None = None
    fragment: bool = False
    line: int | None = field(default=None, compare=False)
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
