"""The example `suppliers`. The expected outcomes are read off its two registers."""

from typer.testing import CliRunner

from rightful.cli import app
from rightful.core.resources import EXAMPLES


def test_payments_follow_the_register_in_force_and_impact_lists_those_of_the_old_one(ledger):
    may, draft, june, impact = ledger.demo("suppliers")
    assert [row[2] for row in may.rows] == ["allow", "allow", "deny", "deny", "deny"]
    assert draft.rows == [("https://example.org/suppliers#ink", "A supplier has one account, such as ACC-1001.")]
    assert [row[:3] for row in june.rows] == [("ACC-1002", "800", "deny"), ("ACC-1003", "300", "allow")]
    assert [row[1:] for row in impact.rows] == [row[:3] for row in may.rows]
    assert not ledger.replay().findings

    shown = CliRunner().invoke(app, ["impact", "example-suppliers@2", "--store", str(ledger.folder)]).output
    assert "On it rest: 2 calls." in shown
    assert '{"account": "ACC-1003", "amount": 300, "invoice": "INV-2-2"}  payments-agent  allow' in shown


def test_a_refused_repeat_shows_the_earlier_attempt_and_keeps_the_graph_consistent(ledger):
    ledger.demo("suppliers")
    gate = ledger.gate(EXAMPLES / "suppliers" / "gate.yaml")
    payment = {"invoice": "X", "account": "ACC-1001", "amount": 1}
    first, repeat = gate.decide("pay", payment), gate.decide("pay", payment)
    assert repeat.clauses[0].records == [first.attempt]
    assert not ledger.reason().inconsistencies


def test_it_can_be_played_again_in_one_store(ledger):
    first, again = ledger.demo("suppliers"), ledger.demo("suppliers")
    assert first[:3] == again[:3]
