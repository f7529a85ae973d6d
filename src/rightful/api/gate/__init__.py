"""`ledger.gate(POLICY)`."""

from rightful.api.gate.guarding import Guarding


class Gate(Guarding):
    """One policy, in front of one principal's calls in one conversation. Threads may share it."""
