"""Where a SPARQL server is, and how to sign in. The password is in no address, so an address may be shown."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from rightful.core.errors import BadInput, one_of

_FORBIDDEN_IN_ADDRESS = re.compile("[^!-~]|[@?#]")
"""Anything but visible ASCII, and the marks after or before which a secret could be written."""


@dataclass(frozen=True, slots=True)
class Server:
    """A SPARQL server that holds the index.

    Attributes:
        url: The endpoint for queries.
        update_url: The endpoint for updates.
        auth: How to sign in: "basic" or "digest".
        user: Who signs in, or "" for nobody.
        password: That user's password.
    """

    url: str
    update_url: str
    auth: str = "basic"
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    @staticmethod
    def of(index: str | None) -> "Server | None":
        """Return the server that this address or $RIGHTFUL_INDEX names, or None for the embedded index.

        Raises:
            BadInput: An address, or one of the other $RIGHTFUL_INDEX_ settings, cannot be used.
        """
        url = index or os.environ.get("RIGHTFUL_INDEX")
        if not url:
            return None
        user = os.environ.get("RIGHTFUL_INDEX_USER", "")
        password = os.environ.get("RIGHTFUL_INDEX_PASSWORD", "")
        if bool(user) != bool(password):
            raise BadInput("bad-index", "Set both RIGHTFUL_INDEX_USER and RIGHTFUL_INDEX_PASSWORD, or neither.")
        update_url = os.environ.get("RIGHTFUL_INDEX_UPDATE") or re.sub("/query$", "/update", url)
        auth = os.environ.get("RIGHTFUL_INDEX_AUTH") or "basic"
        auth = one_of("authentication", auth.lower(), ("basic", "digest"))
        _check_address(url)
        _check_address(update_url)
        return Server(url=url, update_url=update_url, auth=auth, user=user, password=password)


def _check_address(url: str) -> None:
    """Refuse an address that is not a plain one. The message does not repeat it, as it may hold a password."""
    if not _is_http(url) or _FORBIDDEN_IN_ADDRESS.search(url):
        message = (
            "The index is the http:// or https:// address of a SPARQL endpoint, with no `?` and no `@`. "
            "A user and a password go in RIGHTFUL_INDEX_USER and RIGHTFUL_INDEX_PASSWORD."
        )
        raise BadInput("bad-index", message)


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
