"""What a server offers under one tool's name. A fault in one tool costs that tool alone."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from rightful.connectors.tool_definitions import Definition, parse_definition
from rightful.core.errors import BadInput
from rightful.gate.policy import Policy
from rightful.gate.schemas.fit import require_schema_fit
from rightful.integrations.mcp.connection import Json
from rightful.integrations.mcp.names import RESERVED


class Offer:
    """A server's entries under one name: usually one, and none if it does not list the name.

    Attributes:
        name: The name that the client knows, with its server's prefix.
        entries: The entries under that name, and otherwise as the server sent them.
    """

    def __init__(self, name: str, entries: Iterable[Json]) -> None:
        self.name = name
        self.entries: list[Json] = [entry | {"name": name} for entry in entries]

    @staticmethod
    def of(name: str, entries: Iterable[Json], *, prefix: str) -> "Offer":
        """Pick one name out of a server's list."""
        own_name = name.removeprefix(prefix)
        return Offer(name, [entry for entry in entries if entry["name"] == own_name])

    @staticmethod
    def all_in(entries: Iterable[Json], *, prefix: str) -> "list[Offer]":
        """Group a server's list by name."""
        by_name: dict[str, list[Json]] = {}
        for entry in entries:
            by_name.setdefault(prefix + entry["name"], []).append(entry)
        return [Offer(name, same) for name, same in by_name.items()]

    @cached_property
    def digest(self) -> str | None:
        """The digest that `harness audit` pins. Of several entries with one name, it has them all."""
        if not self._is_json:
            return None
        return " ".join(sorted({Definition(self.name, whole=entry).digest for entry in self.entries})) or None

    @cached_property
    def _is_json(self) -> bool:
        """False if an entry has a number such as `Infinity`, which no digest can pin."""
        try:
            json.dumps(self.entries, allow_nan=False)
        except ValueError:
            return False
        return True

    @property
    def schema(self) -> Mapping[str, Any] | None:
        """The JSON Schema of the tool's arguments, which are always an object. It is None if none can be read."""
        if not self.entries or not isinstance(self.entries[0].get("inputSchema"), dict):
            return None
        return {"type": "object", **self.entries[0]["inputSchema"]}

    def flaw(self) -> str | None:
        """Say why no policy could judge the tool's calls, if none could."""
        if self.name.startswith(RESERVED):
            return "Its name is one that a policy keeps for resources, prompts and roots."
        if not self.entries:
            return None
        if self.schema is None or not self._is_json or not all(map(_can_be_parsed, self.entries)):
            return "The server's definition of it cannot be read."
        if any(entry.get("inputSchema") != self.entries[0]["inputSchema"] for entry in self.entries):
            return "The server lists it more than once, with different schemas."
        return None

    def fault(self, policy: Policy) -> str | None:
        """Say why this policy cannot judge the tool's calls, if it cannot."""
        if flaw := self.flaw():
            return flaw
        if self.schema is None:
            return None
        try:
            require_schema_fit(policy, self.name, self.schema)
        except BadInput as error:
            return error.message
        return None


def _can_be_parsed(entry: Json) -> bool:
    try:
        parse_definition(entry)
    except BadInput:
        return False
    return True
