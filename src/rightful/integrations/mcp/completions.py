"""Asking a server to complete an argument of a prompt or of a resource's template."""

import mcp_types as types
from mcp import MCPError

from rightful.integrations.mcp.connection import PATIENCE, Json
from rightful.integrations.mcp.faults import NotDone
from rightful.integrations.mcp.results import items_under
from rightful.integrations.mcp.upstream import Upstream

_MAX_VALUES = 100
"""The protocol's limit."""


async def completions_from(upstream: Upstream, reference: Json, params: types.CompleteRequestParams) -> list[str]:
    """Give the values that a server suggests. One that cannot complete suggests none."""
    sent: Json = {"ref": reference, "argument": {"name": params.argument.name, "value": params.argument.value}}
    if params.context and params.context.arguments:
        sent["context"] = {"arguments": params.context.arguments}
    try:
        answer = await upstream.call("completion/complete", sent, seconds=PATIENCE)
    except (MCPError, NotDone):
        return []
    completion = answer.get("completion")
    if not isinstance(completion, dict):
        return []
    return [value for value in items_under("values", completion) if isinstance(value, str)][:_MAX_VALUES]
