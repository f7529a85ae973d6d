"""What the proxy refuses of a client's message before the SDK reads it, on standard input and over HTTP alike."""

import json
import re
from contextlib import suppress

import mcp_types as types
from pydantic_core import from_json

from rightful.core.strict_json import RepeatedKey, refuse_repeated_keys

MAX_REQUEST = 8 * 2**20
END_LENGTH = 1024
"""How much of each end of a message over that size is searched for its id."""

_LAST_ID = re.compile(rb',\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*)*\}\s*$')
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def error_reply(message: str, *, id: types.RequestId | None = None) -> types.JSONRPCError:
    """Make the reply to a message that is refused."""
    return types.JSONRPCError(jsonrpc="2.0", id=id, error=types.ErrorData(code=types.INVALID_REQUEST, message=message))


def refusal_of_size(message: bytes) -> types.JSONRPCError:
    """Refuse a message that is too long, of which only the ends are needed. A client waits for a reply with its id."""
    members = {}
    with suppress(ValueError):
        start = from_json(message[:END_LENGTH], allow_partial=True)
        if isinstance(start, dict):
            members = start
        # The TypeScript SDK writes the id last.
        if last := _LAST_ID.search(message[-END_LENGTH:]):
            members["id"] = json.loads(last[1])
    return error_reply(f"A message may take {MAX_REQUEST >> 20} MiB at most.", id=_id_of_request(members))


def refusal_of(message: bytes) -> types.JSONRPCError | None:
    """Refuse a batch, JSON that repeats a key, or a lone surrogate.

    The SDK would drop the first, keep the last value of the second, and answer the third without its id.
    """
    text = message.decode(errors="replace")
    try:
        members = json.loads(text, object_pairs_hook=refuse_repeated_keys)
    except RepeatedKey as error:
        return error_reply(f"The message is refused: {error}.", id=_id_in(text))
    except (ValueError, RecursionError):
        # The SDK's parser is the stricter, so it refuses this too, in its own words.
        return None
    if isinstance(members, list):
        return error_reply("Send one request at a time.")
    if _ESCAPED_SURROGATE.search(text) and _SURROGATE.search(json.dumps(members, ensure_ascii=False)):
        return error_reply("The message holds half of a character (a lone surrogate). Remove it.", id=_id_in(text))
    return None


def _id_in(text: str) -> types.RequestId | None:
    with suppress(ValueError, RecursionError):
        return _id_of_request(json.loads(text))
    return None


def _id_of_request(members: object) -> types.RequestId | None:
    """Give the id of a request. That of a client's reply is the proxy's own, and must not be answered."""
    if not isinstance(members, dict) or not ("method" in members or "params" in members):
        return None
    id = members.get("id")
    if type(id) is int or (isinstance(id, str) and id.isprintable()):
        return id
    return None
