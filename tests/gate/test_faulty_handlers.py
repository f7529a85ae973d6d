"""A handler that decides wrongly cannot commit what it decided, and the tool does not run."""

from collections import ChainMap

import pytest
from support import records

from rightful import RightfulError


def spoil(ledger, command, kind, changes):
    """Make the real handler of a command write some wrong values on its first record of a class."""
    writer = ledger.session.writer()
    real = writer.handlers[command]

    def faulty(run):
        real(run)
        place = [record.type for record in run.minted].index(kind)
        record = run.minted[place]
        run.minted[place] = record.with_properties({**record.properties, **changes})

    writer.handlers = ChainMap({command: faulty}, writer.handlers)


@pytest.fixture
def gate(ledger, tmp_path):
    (tmp_path / "gate.yaml").write_text("tools: {pay: allow}")
    return ledger.gate(tmp_path / "gate.yaml", create=True)


@pytest.mark.parametrize(
    ("kind", "changes", "shape"),
    [
        ("gate:Clause", {"gate:state": "fail"}, "Judgement-earned"),
        ("gate:Clause", {"gate:state": "unknown"}, "Judgement-earned"),
        ("gate:Clause", {"gate:state": "ask"}, "Judgement-earned"),
        ("gate:Judgement", {"gate:outcome": "deny"}, "Attempt-allowed"),
    ],
)
def test_a_call_that_was_not_earned_does_not_run(gate, ledger, kind, changes, shape):
    spoil(ledger, "gate-decide", kind, changes)
    before = ledger.session.journal().last_position()
    with pytest.raises(RightfulError, match=shape):
        gate.guard(lambda: pytest.fail("It ran"), name="pay")()
    assert ledger.session.journal().last_position() == before


def test_a_failed_outcome_is_not_accepted(gate, ledger):
    spoil(ledger, "gate-outcome", "gate:Outcome", {"gate:failed": True})
    with pytest.raises(RightfulError, match="Acceptance-succeeded"):
        gate.observe(gate.decide("pay", {}), "paid")
    assert records(ledger, "Acceptance") == []
