"""Reading what Claude Code sends to a hook. The names are those of the types in its Agent SDK."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from rightful.core.errors import BadInput
from rightful.core.strict_json import RepeatedKey, refuse_repeated_keys
from rightful.gate.checked_json import checked_json

BEFORE = "PreToolUse"
AFTER = "PostToolUse"
AFTER_FAILURE = "PostToolUseFailure"
EVENTS = (BEFORE, AFTER, AFTER_FAILURE)
MAX_INPUT = 64 << 20

_SIGNS_OF_NO_END = ("interrupted", "backgroundTaskId", "timedOutAfterMs", "timedOut")
_LAUNCHED = ("async_launched", "remote_launched")


class Event(NamedTuple):
    """What the client sends on standard input."""

    name: str
    conversation: str
    cwd: str
    tool: str
    arguments: dict[str, Any]
    use_id: str
    """The client's id for this use of the tool. It is the call's idempotency key, by which its attempt is found."""
    result: Any
    """After the call, what the tool returned, or its error."""
    is_unfinished: bool
    """Whether the client stopped waiting for the call, which may then still take effect."""


def read_event(text: bytes) -> Event:
    """Read the hook's standard input, or refuse it."""
    given = _read_json(text)
    if not isinstance(given, dict) or given.get("hook_event_name") not in EVENTS:
        raise BadInput("bad-hook-input", f"Standard input must be the JSON of one of: {', '.join(EVENTS)}.")
    for key in ("session_id", "tool_name", "tool_use_id", "cwd"):
        if not (isinstance(given.get(key), str) and given[key]):
            raise BadInput("bad-hook-input", f"The hook's input needs the text {key}.")
    if not isinstance(given.get("tool_input"), dict):
        raise BadInput("bad-hook-input", "The hook's input needs the object tool_input.")
    name = given["hook_event_name"]
    return Event(
        name=name,
        conversation=given["session_id"],
        cwd=given["cwd"],
        tool=given["tool_name"],
        arguments=checked_json(given["tool_input"], "arguments"),
        use_id=given["tool_use_id"],
        result=_result_in(given),
        is_unfinished=_is_unfinished(given),
    )


def _read_json(text: bytes) -> Any:
    """Parse the input, or return None if it is no JSON."""
    if len(text) > MAX_INPUT:
        raise BadInput("too-large", f"The hook's input is larger than the limit of {MAX_INPUT >> 20} MiB.")
    try:
        return json.loads(text, object_pairs_hook=refuse_repeated_keys)
    except RepeatedKey as error:
        raise BadInput("bad-hook-input", f"In the hook's input, {error}.") from None
    except (ValueError, RecursionError):
        return None


def _result_in(given: Mapping[str, Any]) -> Any:
    """Give what the tool returned, or its error."""
    if given["hook_event_name"] == AFTER_FAILURE:
        return given.get("error")
    return given.get("tool_response")


def _is_unfinished(given: Mapping[str, Any]) -> bool:
    """Say whether a call timed out, was interrupted or was put in the background."""
    if given["hook_event_name"] == AFTER_FAILURE:
        # No member marks a timeout, so the error's words must do.
        return bool(given.get("is_interrupt")) or "timed out" in str(given.get("error")).lower()
    response = given.get("tool_response")
    # The members of an MCP tool's result are the server's own, and mean something else.
    if given["tool_name"].startswith("mcp__") or not isinstance(response, dict):
        return False
    return any(response.get(sign) for sign in _SIGNS_OF_NO_END) or response.get("status") in _LAUNCHED
