"""What the gate reads of a tool's result, and what the client may have of one that is screened."""

import json
from contextlib import suppress
from typing import Any

import mcp_types as types

from rightful.gate.envelopes import content_of_reply


def error_result(text: str) -> types.CallToolResult:
    """Make a tool error, which the agent reads."""
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def value_of(result: types.CallToolResult) -> Any:
    """Give what the gate reads of a result: its structured content, or else its text, or else all its parts."""
    text = _text_of(result)
    if result.structured_content is not None:
        with suppress(ValueError, RecursionError):
            return content_of_reply(structured=result.structured_content, text=text or "")
        return result.structured_content
    if text is not None:
        return text
    return [part.model_dump(mode="json", by_alias=True, exclude_none=True) for part in result.content]


def _text_of(result: types.CallToolResult) -> str | None:
    texts = [part.text for part in result.content if isinstance(part, types.TextContent)]
    return "\n".join(texts) if texts else None


def only_what_was_read(result: types.CallToolResult) -> types.CallToolResult:
    """Make a result anew from what the gate read of it. Its other parts have passed no `show`."""
    if result.structured_content is not None:
        value = value_of(result)
        written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        parts: list[types.ContentBlock] = [types.TextContent(text=written)]
        return types.CallToolResult(content=parts, structured_content=result.structured_content)
    if (text := _text_of(result)) is not None:
        return types.CallToolResult(content=[types.TextContent(text=text)])
    return types.CallToolResult(content=result.content)
