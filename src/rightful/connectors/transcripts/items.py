"""A recorded run, whatever its format. What a format does not record is None, and is never guessed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from rightful.connectors.roles import Role
from rightful.connectors.tool_definitions import Definition


@dataclass(frozen=True)
class Utterance:
    """Text from the principal, the inferencer or, as a system prompt, the harness."""

    role: Role
    text: str
    turn: int
    time: datetime | None = None


@dataclass(frozen=True)
class Call:
    """A proposed call. Arguments that are not a JSON object stay text. `hosted` means that the provider ran it."""

    id: str
    tool: str
    arguments: Mapping[str, Any] | str | None
    turn: int
    time: datetime | None = None
    hosted: bool = False


@dataclass(frozen=True)
class Permission:
    """What the log says was decided on a call: by a rule (`allow`, `deny`), or by a person (`grant`, `refuse`)."""

    call: str
    move: Literal["allow", "deny", "grant", "refuse"]
    turn: int
    time: datetime | None = None


@dataclass(frozen=True)
class ToolResult:
    """What came back to the inferencer for a call."""

    call: str
    text: str | None
    turn: int
    time: datetime | None = None
    failed: bool = False


Item: TypeAlias = Utterance | Call | Permission | ToolResult


@dataclass(frozen=True)
class Transcript:
    """Items in their order. A turn is one response of the inferencer, counted from 1, and what follows it.

    `name` tells it from others in its file. `offered` is None if the log does not say which tools there were.
    With `fragment`, the log is known to be part of a run, so a call and its answer need not both be in it.
    """

    name: str
    format: str
    items: list[Item] = field(default_factory=list)
    offered: list[Definition] | None = None
    fragment: bool = False
