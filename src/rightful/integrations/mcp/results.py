"""What a client gets of a list or a result. A part that its protocol would refuse is left out, and the rest is kept."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar

import mcp_types as types
from mcp_types.methods import validate_server_result
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from rightful.gate.envelopes import text_of_content

Result = TypeVar("Result", bound=BaseModel)

LEFT_OUT = "(The gate left out a part of this result, which was not valid MCP.)"


def result_of(cls: type[Result], method: str, version: str, member: str, items: Iterable[Any]) -> Result:
    """Make the result of a method, with those of some items under one member that are valid in a protocol's version."""

    def valid(some: list[Any]) -> Result | None:
        with suppress(ValueError):
            result = cls.model_validate({member: some}, by_name=False)
            validate_server_result(method, version, result.model_dump(mode="json", by_alias=True, exclude_none=True))
            return result
        return None

    items = list(items)
    result = valid(items) or valid([item for item in items if valid([item])])
    assert result, "a result is valid if each of its items is"
    return result


def items_under(member: str, answer: dict[str, Any]) -> list[Any]:
    """Give a list in a server's answer. One that is missing is empty, and anything else is taken for one item."""
    items = answer.get(member)
    if items is None:
        return []
    return items if isinstance(items, list) else [items]


def error_result(text: str) -> types.CallToolResult:
    """Make a tool error, which the agent reads."""
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def with_valid_structure(result: types.CallToolResult, version: str) -> types.CallToolResult:
    """Give an older client as text the structured content that is no object, since it would refuse the result."""
    structured = result.structured_content
    if version in MODERN_PROTOCOL_VERSIONS or isinstance(structured, dict | None):
        return result
    content = result.content or [types.TextContent(text=json.dumps(structured, ensure_ascii=False))]
    return types.CallToolResult(content=content, is_error=result.is_error)


def only_what_was_read(result: types.CallToolResult) -> types.CallToolResult:
    """Make a result anew from what the gate read of it. Its other parts have passed no `show`."""
    text = types.TextContent(text=text_of_content(result))
    return types.CallToolResult(content=[text], structured_content=result.structured_content)
