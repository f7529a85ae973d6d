"""What every reader builds on: a JSON value that knows its place, and a transcript in the making."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from rightful.connectors.roles import Role
from rightful.connectors.tool_definitions import Definition, definition_of
from rightful.connectors.transcripts.files import decoded
from rightful.connectors.transcripts.items import Answer, Call, Item, Said, Transcript
from rightful.core.errors import BadInput

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Malformed(Exception):
    """Its text is the place and the fault. `read_transcripts` adds the file and the format."""


@dataclass(frozen=True, slots=True)
class Node:
    """A missing member is a node whose value is None. A value of the wrong type is `Malformed`."""

    value: Any
    place: str = "$"

    def __getitem__(self, key: str) -> "Node":
        if self.value is not None and not isinstance(self.value, dict):
            raise self.fault("should be an object")
        return Node(self.get(key), f"{self.place}.{key}")

    def __bool__(self) -> bool:
        return self.value is not None

    def get(self, key: str) -> Any:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def has(self, *keys: str) -> bool:
        return any(self.get(key) is not None for key in keys)

    def word(self, key: str) -> str:
        """The member if it is text, and otherwise empty."""
        return found if isinstance(found := self.get(key), str) else ""

    def first(self, *keys: str) -> "Node":
        return self[next((key for key in keys if self.has(key)), keys[0])]

    def each(self) -> list["Node"]:
        if self.value is not None and not isinstance(self.value, list):
            raise self.fault("should be a list")
        return [Node(each, f"{self.place}[{index}]") for index, each in enumerate(self.value or ())]

    def name(self) -> str:
        if type(self.value) not in (str, int) or self.value == "":
            raise self.fault("should be a name or an id" if self else "is missing")
        return str(self.value)

    def time(self, per_second: int = 1000) -> datetime | None:
        """From ISO 8601, or from a count since 1970."""
        value = self.value
        if value in (None, "", 0, "0"):
            return None
        try:
            if isinstance(value, str) and not value.isdigit():
                found = datetime.fromisoformat(value)
                return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
            return _EPOCH + timedelta(microseconds=int(value) * 10**6 // per_second)
        except (OverflowError, TypeError, ValueError):
            raise self.fault("should be a time") from None

    def fault(self, what: str) -> Malformed:
        return Malformed(f"{self.place} {what}")


def text_of(content: Any) -> str | None:
    """Text as it is, the text of content blocks, or else JSON. A picture or a document is only named."""
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, list) and content and all(Node(each).word("type") for each in content):
        return "\n".join(Node(each).word("text") or f"[{each['type']}]" for each in content)
    return json.dumps(content, ensure_ascii=False)


def arguments_of(value: Any) -> Mapping[str, Any] | str | None:
    found = decoded(value)
    if isinstance(found, dict):
        return found
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass
class Draft:
    """Items take the current `turn` and `time`."""

    name: str
    format: str
    fragment: bool = False
    items: list[Item] = field(default_factory=list)
    offered: dict[str, Definition] | None = None
    turn: int = 0
    time: datetime | None = None
    _response: object = None

    def respond(self, response: object = None) -> None:
        """Start a turn, unless this is more of the response with that id."""
        if response is None or response != self._response:
            self.turn += 1
        self._response = response

    def pause(self) -> None:
        """Whatever the inferencer sends next is a new response."""
        self._response = None

    def say(self, role: Role, text: str | None) -> None:
        if text:
            self.items.append(Said(role, text, self.turn, self.time))

    def call(self, id: str, tool: str, arguments: Any, hosted: bool = False) -> None:
        self.items.append(Call(id, tool, arguments_of(arguments), self.turn, self.time, hosted))

    def answer(self, call: str, content: Any, failed: bool = False) -> None:
        self.items.append(Answer(call, text_of(content), self.turn, self.time, failed))

    def offer(self, tools: Node) -> None:
        if not tools:
            return
        self.offered = self.offered or {}
        for entry in tools.each():
            found = Definition(entry.name()) if isinstance(entry.value, str) else _definition(entry)
            self.offered.setdefault(found.name, found)

    def done(self) -> Transcript:
        offered = None if self.offered is None else list(self.offered.values())
        return Transcript(self.name, self.format, self.items, offered, self.fragment)


def _definition(entry: Node) -> Definition:
    try:
        return definition_of(entry.value)
    except BadInput as error:
        raise entry.fault(f"is no definition of a tool: {error.message.rstrip('.')}") from None
