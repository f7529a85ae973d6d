"""The address of a query with its parameters, to come back to and to share.

Any site can link to such an address, and somebody's own SPARQL can hold the index until it is stopped. So an address
runs its text only with a seal, which pressing Run adds, and which holds for that sign-in alone.
"""

import base64
import hmac
import zlib
from collections.abc import Mapping
from urllib.parse import urlencode

from rightful.core.errors import BadInput
from rightful.graph.sparql.library import Query
from rightful.web.access import Caller

PATH = "/query"
_MAX_READABLE = 1500
"""A text that takes more than this in an address is compressed."""
_MAX_ADDRESS = 6000
"""Proxies commonly refuse a request whose first line passes 8,192 bytes."""
_MAX_TEXT_BYTES = 1 << 20


def address_of(query: Query, values: Mapping[str, str]) -> str | None:
    """Return the address that opens a query with these values, or None if it would be too long."""
    fields = {"name": query.name} if query.name else {"text": query.text}
    if len(urlencode(fields)) > _MAX_READABLE:
        encoded = query.text.encode()
        if len(encoded) > _MAX_TEXT_BYTES:
            return None
        fields = {"packed": base64.urlsafe_b64encode(zlib.compress(encoded)).decode().rstrip("=")}
    fields |= {f"${name}": value for name, value in values.items()}
    address = f"{PATH}?{urlencode(fields, safe='$')}"
    if len(address) > _MAX_ADDRESS:
        return None
    return address


def text_in(fields: Mapping[str, str]) -> str:
    """Return the text that an address holds, which may be none."""
    if "packed" not in fields:
        return fields.get("text", "")
    unpacker = zlib.decompressobj()
    try:
        unpacked = unpacker.decompress(base64.urlsafe_b64decode(fields["packed"] + "=="), _MAX_TEXT_BYTES + 1)
        if unpacker.eof:
            return unpacked.decode()
    except (ValueError, zlib.error):
        pass
    raise BadInput("bad-request", "The query in this address is cut short or damaged. Ask for the link again.")


def sealed(address: str, caller: Caller) -> str:
    """Add to an address the seal with which it runs for a caller."""
    if caller.csrf is None:
        return address
    return f"{address}&seal={_seal(address, caller.csrf)}"


def may_run(address: str | None, caller: Caller, *, seal: str) -> bool:
    """Say whether the caller has asked for this to run. One who sends a token has, since no link can add that."""
    if caller.csrf is None:
        return True
    return address is not None and hmac.compare_digest(seal.encode(), _seal(address, caller.csrf).encode())


def _seal(address: str, secret: str) -> str:
    return hmac.new(secret.encode(), address.encode(), "sha256").hexdigest()[:32]
