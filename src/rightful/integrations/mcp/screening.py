"""What the proxy refuses of a client's message before the SDK reads it, on standard input and over HTTP alike."""

import json
from contextlib import suppress

import mcp_types as types

from rightful.core.strict_json import RepeatedKey, refuse_repeated_keys

MAX_REQUEST = 8 * 2**20


def error_reply(message: str, *, id: types.RequestId | None = None) -> types.JSONRPCError:
    """Make the reply to a message that is refused."""
    return types.JSONRPCError(jsonrpc="2.0", id=id, error=types.ErrorData(code=types.INVALID_REQUEST, message=message))


def refusal_of(message: bytes) -> types.JSONRPCError | None:
    """Refuse a batch, or JSON that repeats a key. The SDK would drop the one, and keep the last value of the other."""
    text = message.decode(errors="replace")
    try:
        members = json.loads(text, object_pairs_hook=refuse_repeated_keys)
    except RepeatedKey as error:
        return error_reply(f"The message is refused: {error}.", id=_id_of_request(text))
    except (ValueError, RecursionError):
        # The SDK's parser is the stricter, so it refuses this too, in its own words.
        return None
    if isinstance(members, list):
        return error_reply("Send one request at a time.")
    return None


def _id_of_request(text: str) -> types.RequestId | None:
    with suppress(ValueError):
        return types.JSONRPCRequest.model_validate_json(text).id
    return None
