"""What the server offers under one tool's name. A fault in one tool costs that tool alone."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import mcp_types as types
from pydantic import ValidationError

from rightful.connectors.tool_definitions import Definition
from rightful.core.errors import BadInput
from rightful.gate.policy import Policy
from rightful.gate.schemas.fit import require_fit
from rightful.gate.schemas.validation import validator_of


class Offer(NamedTuple):
    """The server's definitions of one name: usually one, and none if it does not list the tool."""

    tool: str
    definitions: Sequence[Definition]

    @staticmethod
    def of(tool: str, offered: Sequence[Definition]) -> "Offer":
        """Pick one name out of the server's list."""
        return Offer(tool, [definition for definition in offered if definition.name == tool])

    @property
    def digest(self) -> str | None:
        """The digest that `harness audit` pins. Of several tools with one name, it has them all."""
        return " ".join(sorted({definition.digest for definition in self.definitions})) or None

    @property
    def schema(self) -> Mapping[str, Any] | None:
        """The JSON Schema of the tool's arguments, if the server lists it."""
        return self.definitions[0].schema if self.definitions else None

    def fault(self, policy: Policy) -> str | None:
        """Say why the tool's calls cannot be judged, or return None if they can."""
        if self.schema is None:
            return None
        if any(as_tool(definition) is None for definition in self.definitions):
            return "The server's definition of it is not valid MCP."
        if any(definition.schema != self.schema for definition in self.definitions):
            return "The server lists it more than once, with different schemas."
        try:
            validator_of(self.schema)
            require_fit(policy, self.definitions)
        except BadInput as error:
            return error.message
        return None


def as_tool(definition: Definition) -> types.Tool | None:
    """Give a definition as it is sent to a client, or None if a client would refuse the whole list for it."""
    try:
        tool = types.Tool.model_validate(definition.whole, by_name=False)
    except ValidationError:
        return None
    if definition.schema.get("type") != "object":
        return None
    return tool
