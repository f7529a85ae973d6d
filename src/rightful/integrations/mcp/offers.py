"""What the server offers under one tool's name. A fault in one tool costs that tool alone."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import mcp_types as types
from mcp_types.methods import validate_server_result
from pydantic import ValidationError

from rightful.connectors.tool_definitions import Definition
from rightful.core.errors import BadInput
from rightful.gate.policy import Policy
from rightful.gate.schemas.fit import require_fit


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
        if not self.schema:
            return "The server's definition of it cannot be read."
        if any(definition.schema != self.schema for definition in self.definitions):
            return "The server lists it more than once, with different schemas."
        try:
            require_fit(policy, self.definitions)
        except BadInput as error:
            return error.message
        return None


def as_tool(definition: Definition, protocol_version: str) -> types.Tool | None:
    """Give a definition as it is sent to a client, or None if their protocol would refuse the whole list for it."""
    try:
        tool = types.Tool.model_validate(definition.whole, by_name=False)
        alone = types.ListToolsResult(tools=[tool]).model_dump(mode="json", by_alias=True, exclude_none=True)
        validate_server_result("tools/list", protocol_version, alone)
    except ValidationError:
        return None
    return tool
