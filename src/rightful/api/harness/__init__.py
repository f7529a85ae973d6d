"""`ledger.harness`."""

from rightful.api.harness.auditing import Auditing


class Harness(Auditing):
    """What an agent's tools can do, and what it did with them."""
