"""A store with a clock that tests move, and gates on policies that they write."""

from datetime import UTC, datetime, timedelta

from rightful import Ledger

START = datetime(2026, 5, 4, 9, tzinfo=UTC)


class Desk:
    """One store, and one policy's file that may be edited."""

    def __init__(self, folder, store=None):
        self.now = START
        self.file = folder / "gate.yaml"
        self.ledger = Ledger(store or folder / "store", clock=lambda: self.now)

    def gate(self, policy=None, conversation="one", **options):
        """Open a gate. Given a policy's text, write that to the file first."""
        if policy is not None:
            self.file.write_text(policy)
        return self.ledger.gate(self.file, conversation=conversation, create=True, **options)

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def close(self):
        """Close the store, once it has verified and replayed."""
        with self.ledger as ledger:
            findings = ledger.verify().findings + ledger.replay().findings
        # A replay reports each erasure, since it cannot decide those entries again.
        assert all(" erased " in finding.problem for finding in findings), findings


def run(gate, tool, result="done", **arguments):
    """Make a call that must be let through, and report its result."""
    verdict = gate.decide(tool, arguments)
    assert verdict.attempt, verdict
    gate.observe(verdict, result)
    return verdict


def said(gate, tool, **arguments):
    """Give what the agent would be told of a call."""
    return str(gate.check(tool, arguments))


def outcome(gate, tool, **arguments):
    return gate.check(tool, arguments).outcome
