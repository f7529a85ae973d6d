"""What the state machines share: a store in a folder of its own, dice, and a way to run the histories of one seed."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, run_state_machine_as_test

from rightful.graph import turtle

START = datetime(2026, 3, 2, tzinfo=UTC)
TICK = 0.001  # No two things happen at once, and the manual does not say what holds at the very end of a period.


def newest(ledger, kind):
    """Give the IRI of the last record of a class that a store has written."""
    journal = ledger.session.journal()
    for position in reversed(range(journal.last_position())):
        entry = next(iter(journal.entries(position)))
        for record in turtle.read(entry.header.transaction, entry.body.turtle):
            if record.iri.kind == kind:
                return record.iri
    raise LookupError(kind)


class History(RuleBasedStateMachine):
    """One history. A subclass gives `prepare`, `make_world`, `pursue` and its other rules."""

    def __init__(self, number, prepared, counts, audited):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.number = number
        self.audited = audited
        self.world = self.make_world(prepared, Path(self.folder.name, "store"), counts)
        self.model = self.world.model
        counts.update(["histories"])

    def teardown(self):
        try:
            assert self.world.ledger.verify().ok
        finally:
            self.world.close()
            self.folder.cleanup()

    @initialize(salt=st.integers())
    def begin(self, salt):
        """Hypothesis orders the rules. Its own draws favour the first choices, so the details are left to dice."""
        self.random = Random(f"{self.number}/{salt}")
        self.pursue()

    @invariant()
    def it_agrees_validates_and_replays(self):
        self.world.counts.update(["steps"])
        self.world.compare_lists()
        if self.audited:
            self.world.audit()
            self.world.counts.update(["audits"])


def explore(machine, number, histories, steps, *, audited=True, counts=None):
    """Run a machine's histories for one seed, and count what they met. A failure prints its steps."""
    counts = Counter() if counts is None else counts
    options = {"max_examples": histories, "stateful_step_count": steps, "phases": [Phase.generate]}
    chosen = settings(**options, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    with TemporaryDirectory() as folder:
        prepared = machine.prepare(Path(folder))
        run_state_machine_as_test(seed(number)(lambda: machine(number, prepared, counts, audited)), settings=chosen)
    return counts
