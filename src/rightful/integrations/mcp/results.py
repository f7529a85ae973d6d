"""The results that a client gets in place of a tool's own: an error, or as much as the policy's `show` has read."""

import json

import mcp_types as types

from rightful.gate.envelopes import content_of
from rightful.gate.values import as_json


def error_result(text: str) -> types.CallToolResult:
    """Make a tool error, which the agent reads."""
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def only_what_was_read(result: types.CallToolResult) -> types.CallToolResult:
    """Make a result anew from what the gate read of it. Its other parts have passed no `show`."""
    value = as_json(content_of(result).value, "result", is_result=True)
    written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return types.CallToolResult(content=[types.TextContent(text=written)], structured_content=result.structured_content)
