"""`ledger.gate(POLICY)`."""

from rightful.api.gate.gating import Gating


class Gate(Gating):
    """One policy, in front of one principal's calls in one conversation. Threads may share it."""
