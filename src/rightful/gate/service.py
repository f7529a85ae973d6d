"""`ledger.gate(POLICY)`."""

from rightful.gate.dispatcher import Carrying


class Gate(Carrying):
    """One policy, in front of one principal's calls in one conversation. Threads may share it."""
