"""Taking a tool's own result out of the envelopes in which protocols and frameworks carry it.

Every adapter's results are read here, so a tool gives the same evidence however it is called. An envelope may be JSON,
a pydantic model or a dataclass, and may hold another.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from rightful.gate.checked_json import MAX_DEPTH, parse_if_json
from rightful.gate.values import as_json, members_of

_WRAPPER = "result"
"""MCP's structured content must be an object, so its SDKs put any other value under this one member."""

# An MCP reply's members are spelt in one way in JSON, and in another in Python.
_STRUCTURED = ("structuredContent", "structured_content")
_IS_ERROR = ("isError", "is_error")
_MEMBERS_OF_REPLY = frozenset({"content", *_STRUCTURED, *_IS_ERROR, "_meta", "meta", "resultType", "result_type"})
_MEMBERS_OF_FASTMCP_REPLY = frozenset({"content", "structured_content", "meta", "data", "is_error"})

# The content blocks of MCP, Anthropic and OpenAI. A record of the user's may also have such a `type`, and then has
# other members too, which a rule would read.
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_MEDIA_BLOCKS = ("image", "audio", "resource", "resource_link", "input_image", "input_file")
_MEMBERS_OF_ANY_BLOCK = frozenset({"type", "annotations", "_meta", "meta", "cache_control", "citations"})
_MEMBERS_OF_TEXT_BLOCK = _MEMBERS_OF_ANY_BLOCK | {"text"}
_MEMBERS_OF_MEDIA_BLOCK = _MEMBERS_OF_ANY_BLOCK | {
    *("data", "mimeType", "mime_type", "source", "resource"),
    *("uri", "name", "title", "description", "size", "icons"),
    *("image_url", "detail", "file_id", "file_data", "file_url", "filename"),
}

ERROR_REPLY: Mapping[str, Any] = {"content": [], "isError": True}
"""Stands for a result that a framework has marked as an error."""


class Content(NamedTuple):
    """What a tool returned."""

    value: Any
    is_error: bool
    """Whether an envelope marked it as an error."""


def content_of(result: Any) -> Content:
    """Open MCP replies, content blocks, the wrapper `{"result": ...}` and texts that are JSON, until none is left.

    Raises:
        ValueError: A text is JSON with a repeated key or too long a number, or the envelopes never end.
        RecursionError: A text is nested too deeply to be parsed.
    """
    value = result
    for _ in range(MAX_DEPTH):
        members = members_of(value)
        if members is not None and _is_reply(members):
            if any(members.get(name) for name in _IS_ERROR):
                return Content(members.get("content"), is_error=True)
            inside = _inside_reply(members)
        elif members is not None and list(members) == [_WRAPPER]:
            inside = members[_WRAPPER]
        elif texts := _texts_of_blocks(value):
            inside = _joined(texts)
        else:
            inside = parse_if_json(value)
        if inside is value:
            return Content(value, is_error=False)
        value = inside
    raise ValueError("the result has too many envelopes")


def text_of_content(result: Any) -> str:
    """Write out just what the gate reads of a result. That is all which has passed the policy's `show`."""
    value = as_json(content_of(result).value, "result", is_result=True)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_reply(members: Mapping[Any, Any]) -> bool:
    """Tell an MCP reply from a record of the user's that also has a `content`."""
    names = set(members)
    if not (names <= _MEMBERS_OF_REPLY or names == _MEMBERS_OF_FASTMCP_REPLY):
        return False
    blocks = members.get("content")
    if isinstance(blocks, list):
        return all(_text_of(block) is not None or _is_media(block) for block in blocks)
    return blocks is None and not names.isdisjoint(_STRUCTURED)


def _inside_reply(members: Mapping[Any, Any]) -> Any:
    """Give a reply's structured content, or else its blocks. A reply with neither holds None."""
    for name in _STRUCTURED:
        if members.get(name) is not None:
            return members[name]
    return members.get("content") or None


def _texts_of_blocks(value: Any) -> list[str]:
    """Give the texts in a block or a list of blocks, passing over pictures and the like. Other values have none."""
    blocks = value if isinstance(value, list) else [value]
    texts = []
    for block in blocks:
        text = _text_of(block)
        if text is not None:
            texts.append(text)
        elif not _is_media(block):
            return []
    return texts


def _joined(texts: list[str]) -> Any:
    """Make one value of several blocks' texts. The Python SDK sends a list of objects as one block for each."""
    if len(texts) > 1:
        items = [parse_if_json(text) for text in texts]
        if not any(isinstance(item, str) for item in items):
            return items
    return "\n".join(texts)


def _text_of(block: Any) -> str | None:
    """Give the text of a text block or of an embedded resource, or None for any other value."""
    members = members_of(block) or {}
    text = None
    if _type_in(members) in _TEXT_BLOCKS and set(members) <= _MEMBERS_OF_TEXT_BLOCK:
        text = members.get("text")
    elif _is_media(members):
        text = (members_of(members.get("resource")) or {}).get("text")
    return text if isinstance(text, str) else None


def _is_media(block: Any) -> bool:
    members = members_of(block) or {}
    return _type_in(members) in _MEDIA_BLOCKS and set(members) <= _MEMBERS_OF_MEDIA_BLOCK


def _type_in(members: Mapping[Any, Any]) -> str | None:
    kind = members.get("type")
    return kind if isinstance(kind, str) else None
