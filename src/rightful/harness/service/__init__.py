"""`ledger.harness`."""

from rightful.harness.service.auditing import Auditing
from rightful.harness.service.conversing import Conversing
from rightful.harness.service.runs import Runs


class Harness(Auditing, Conversing, Runs):
    """What an agent's tools can do, and what it did with them."""
