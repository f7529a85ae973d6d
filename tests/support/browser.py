"""What the tests in `web/browser` share besides their fixtures."""

from contextlib import contextmanager
from dataclasses import dataclass

from rightful import Ledger
from support.served import listening

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 844}


@dataclass(frozen=True)
class Site:
    """A running server, and the token with which the browser signs in to it."""

    ledger: Ledger
    address: str
    token: str


@contextmanager
def serving(ledger, person="reviewer", **settings):
    """Serve a ledger on loopback. The browser signs in as `person`, an admin, who must be enrolled to approve."""
    token = ledger.tokens.create(person, "admin")
    with listening(ledger, **settings) as address:
        yield Site(ledger, address, token)


def scrolls_sideways(page):
    """Say whether the page is wider than its window."""
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
