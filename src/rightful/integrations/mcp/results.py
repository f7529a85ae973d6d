"""The results that a client gets in place of a tool's own: an error, or as much as the policy's `show` has read."""

import mcp_types as types

from rightful.gate.envelopes import text_of_content


def error_result(text: str) -> types.CallToolResult:
    """Make a tool error, which the agent reads."""
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def only_what_was_read(result: types.CallToolResult) -> types.CallToolResult:
    """Make a result anew from what the gate read of it. Its other parts have passed no `show`."""
    text = types.TextContent(text=text_of_content(result))
    return types.CallToolResult(content=[text], structured_content=result.structured_content)
