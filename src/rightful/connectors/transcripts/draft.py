"""What every reader builds on: a JSON value that knows its place, and a transcript in the making."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from rightful.connectors.roles import Role
from rightful.connectors.tool_definitions import Definition, parse_definition
from rightful.connectors.transcripts.items import Call, Item, ToolResult, Transcript, Utterance
from rightful.connectors.transcripts.json_values import decode_if_json
from rightful.connectors.transcripts.nodes import Node
from rightful.core.errors import BadInput


def text_of(content: Any) -> str | None:
    """Text as it is, the text of content blocks, or else JSON. A picture or a document is only named."""
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, list) and content and all(Node(each).word("type") for each in content):
        return "\n".join(Node(each).word("text") or f"[{each['type']}]" for each in content)
    return json.dumps(content, ensure_ascii=False)


def arguments_of(value: Any) -> Mapping[str, Any] | str | None:
    found = decode_if_json(value)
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
            self.items.append(Utterance(role, text, self.turn, self.time))

    def call(self, id: str, tool: str, arguments: Any, hosted: bool = False) -> None:
        self.items.append(Call(id, tool, arguments_of(arguments), self.turn, self.time, hosted))

    def answer(self, call: str, content: Any, failed: bool = False) -> None:
        self.items.append(ToolResult(call, text_of(content), self.turn, self.time, failed))

    def offer(self, tools: Node) -> None:
        if not tools:
            return
        self.offered = self.offered or {}
        for entry in tools.elements():
            found = Definition(entry.name()) if isinstance(entry.value, str) else _definition(entry)
            self.offered.setdefault(found.name, found)

    def done(self) -> Transcript:
        offered = None if self.offered is None else list(self.offered.values())
        return Transcript(self.name, self.format, self.items, offered, self.fragment)


def _definition(entry: Node) -> Definition:
    try:
        return parse_definition(entry.value)
    except BadInput as error:
        raise entry.fault(f"is no definition of a tool: {error.message.rstrip('.')}") from None
