"""Works out where a browser was when it had to sign in, so that it can be sent back. That is never to another site."""

import re
from urllib.parse import parse_qs, urlsplit

from fastapi import Request

from rightful.web.access import Place

# A browser takes `//host` and `/\host` for another site, and drops the tabs and line breaks from an address.
_OWN_PAGE = re.compile(r"/(?![/\\]|sign-)[!-~]*")


def checked_place(page: str, reason: str = "") -> Place:
    """Return a place if its page is one of this server's, and otherwise the first page."""
    if _OWN_PAGE.fullmatch(page):
        return Place(page=page, reason=reason)
    return Place()


def place_asked_for(request: Request) -> Place:
    """Return the page that a browser asked for."""
    path = request.scope["raw_path"].decode("latin-1")
    return checked_place(_joined(path, request.scope["query_string"].decode("latin-1")))


def place_of_form(request: Request, body: bytes) -> Place:
    """Return the page that shows a form, with the reason that was typed into it. The form may name it, as `page`."""
    fields = parse_qs(body.decode(errors="replace"))
    reason = fields.get("reason", [""])[0]
    if "page" in fields:
        return checked_place(fields["page"][0], reason)
    try:
        referrer = urlsplit(request.headers.get("referer", ""))
    except ValueError:
        return Place()
    return checked_place(_joined(referrer.path, referrer.query), reason)


def _joined(path: str, query: str) -> str:
    return f"{path}?{query}" if query else path
