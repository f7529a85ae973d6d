"""`ledger.harness`."""

from rightful.api.harness.auditing import Auditing
from rightful.api.harness.conversing import Conversing
from rightful.api.harness.runs import Runs


class Harness(Auditing, Conversing, Runs):
    """What an agent's tools can do, and what it did with them."""
