"""What the gate reads of a tool's result, and what the client may have of one that is screened."""

import json
from typing import Any

import mcp_types as types


def error_result(text: str) -> types.CallToolResult:
    """Make a tool error, which the agent reads."""
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def value_of(result: types.CallToolResult) -> Any:
    """Give what the gate reads of a result: its structured content, or else its text, or else all its parts."""
    if result.structured_content is not None:
        return result.structured_content
    texts = [part.text for part in result.content if isinstance(part, types.TextContent)]
    if texts:
        return "\n".join(texts)
    return [part.model_dump(mode="json", by_alias=True, exclude_none=True) for part in result.content]


def only_what_was_read(result: types.CallToolResult) -> types.CallToolResult:
    """Make a result anew from what the gate read of it. Its other parts have passed no `show`."""
    value = value_of(result)
    if result.structured_content is not None:
        text = json.dumps(value, ensure_ascii=False)
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=value)
    if isinstance(value, str):
        return types.CallToolResult(content=[types.TextContent(text=value)])
    return types.CallToolResult(content=result.content)
