"""Taking a tool's result out of the envelopes in which MCP carries it, so that a failure inside one is seen."""

from typing import Any

from rightful.gate.checked_json import parse_if_json
from rightful.gate.values import members_of

WRAPPER = "result"
"""MCP's structured content must be an object, so its Python SDK puts any other value under this one member."""
_MEMBERS_OF_REPLY = frozenset({"content", "structuredContent", "isError", "_meta"})
_MEMBERS_OF_BLOCK = frozenset({"type", "text", "annotations", "_meta", "meta"})


def without_envelope(result: Any) -> Any:
    """Give what is inside a successful MCP reply or a list of text blocks, and parse a text that is JSON.

    Raises:
        ValueError: A text is JSON with a repeated key, or with a number that is too long.
        RecursionError: It is nested too deeply to be parsed.
    """
    value = parse_if_json(result)
    if isinstance(value, dict) and value.keys() <= _MEMBERS_OF_REPLY and not value.get("isError"):
        text = _text_of_blocks(value.get("content"))
        if text is not None:
            return content_of_reply(structured=value.get("structuredContent"), text=text)
    text = _text_of_blocks(value)
    return value if text is None else parse_if_json(text)


def content_of_reply(*, structured: Any, text: str) -> Any:
    """Give what a tool returned, from the two forms in which an MCP reply holds it."""
    written = parse_if_json(text)
    if structured is None:
        return written
    # The text is made from the tool's own value, so it has the wrapper only if that value had.
    if is_wrapped(structured) and written != structured:
        return parse_if_json(structured[WRAPPER])
    return structured


def is_wrapped(value: Any) -> bool:
    """Say whether a value looks as if the SDK had wrapped it."""
    return isinstance(value, dict) and value.keys() == {WRAPPER}


def _text_of_blocks(value: Any) -> str | None:
    """Join the texts of a list that holds nothing but text blocks, or return None for any other value."""
    if not (isinstance(value, list) and value):
        return None
    texts = []
    for block in value:
        members = members_of(block)
        if members is None or not _is_text(members.get("type")) or not isinstance(members.get("text"), str):
            return None
        # A record of the user's may also have a `type` and a `text`, and then has more that a rule would read.
        if not members.keys() <= _MEMBERS_OF_BLOCK:
            return None
        texts.append(members["text"])
    return "\n".join(texts)


def _is_text(kind: Any) -> bool:
    return isinstance(kind, str) and kind == "text"
