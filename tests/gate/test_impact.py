"""`impact` lists every call that rests on a result, in whatever way, and says what became of each."""

from datetime import UTC, datetime

import pytest
from formats.frozen import unpack
from support import records
from support.gates import outcome, run
from typer.testing import CliRunner

from rightful import BadInput, Ledger
from rightful.cli import app
from rightful.core.iris import Iri
from rightful.gate.clauses import order
from rightful.web.browsing.dossier import Dossier

POLICY = """
evidence:
  order: {from: get_order, key: id, reusable: true}
  said: {from: principal}
tools:
  get_order: allow
  refund:
    mode: allow
    needs: {order: id}
    rules:
      small: args.amount <= order.total
      large: {require: args.amount < 30, otherwise: ask}
  notify: {mode: allow, after: get_order}
  list: {mode: allow, sees: order, rules: {paid: "all(item.total > 0 for item in order) and len(order) > 0"}}
  copy: {mode: allow, grounded: {card: [order]}}
  mail: {mode: allow, grounded: [to]}
  cancel: {mode: allow, needs: {order: id}, confirm: user}
"""
ORDER = {"total": 40, "card": "visa-1"}


def latest_fact(ledger, name="order"):
    return [fact.iri for fact in records(ledger, "Fact") if fact.name == name][-1]


def states(impact):
    return {call.id: call.state for call in impact.calls}


def on_withdrawn(ledger):
    return [row["id"] for row in ledger.query("on-withdrawn")]


@pytest.fixture
def gate(desk):
    gate = desk.gate(POLICY)
    run(gate, "get_order", ORDER, id="A")
    return gate


@pytest.mark.parametrize(
    ("tool", "arguments", "kind"),
    [
        ("refund", {"id": "A", "amount": 1}, "order"),
        ("notify", {}, "order"),
        ("list", {}, "order"),
        ("copy", {"card": "visa-1"}, "order"),
        ("mail", {"to": "ann@example.com"}, "said"),
    ],
)
def test_a_call_that_a_retraction_would_have_stopped_is_in_its_impact(desk, gate, tool, arguments, kind):
    gate.hear("Write to ann@example.com")
    call = run(gate, tool, **arguments)
    impact = desk.ledger.retract(latest_fact(desk.ledger, kind), "Wrong")
    assert outcome(gate, tool, **arguments) == "deny"
    assert states(impact) == {call.id: "ran"}
    assert "WITHDRAWN" in str(desk.ledger.why(call.id))
    assert list(Dossier(desk.ledger, call.id).withdrawn) == [impact.record]
    assert on_withdrawn(desk.ledger) == [call.id]


def test_impact_and_the_query_agree_on_each_way_of_resting_that_no_cone_shows(desk, gate):
    ledger = desk.ledger
    ledger.approvals.enrol("lead")

    def look_up():
        run(gate, "get_order", ORDER, id="A")
        return latest_fact(ledger)

    def run_on_approval(amount):
        ledger.approvals.approve(gate.decide("refund", {"id": "A", "amount": amount}).request, by="lead")
        look_up()
        return run(gate, "refund", id="A", amount=amount).id

    expected = {}
    shown = look_up()
    expected[shown] = run_on_approval(31)

    gate.decide("refund", {"id": "A", "amount": 32})
    shown_on_asking_again = look_up()
    expected[shown_on_asking_again] = run_on_approval(32)

    shown_to_user = look_up()
    gate.confirm(gate.decide("cancel", {"id": "A"}).request)
    look_up()
    expected[shown_to_user] = run(gate, "cancel", id="A").id

    gate.hear("Write to ann@example.com")
    expected[latest_fact(ledger, "said")] = run(gate, "mail", to="ann@example.com").id
    gate.hear("And to bob@example.com")
    run(gate, "mail", to="bob@example.com")

    for fact, call in expected.items():
        assert [ran.id for ran in ledger.retract(fact, "Wrong").calls_by_state()["ran"]] == [call]
    assert {(row["ground"], row["id"]) for row in ledger.query("on-withdrawn")} == set(expected.items())


def test_a_call_that_no_longer_needed_its_approval_does_not_rest_on_it(desk, gate):
    desk.ledger.approvals.enrol("lead")
    fact = latest_fact(desk.ledger)
    asked = gate.decide("refund", {"id": "A", "amount": 31})
    desk.ledger.approvals.approve(asked.request, by="lead")
    lenient = desk.gate(POLICY.replace("< 30", "< 35"))
    run(lenient, "get_order", ORDER, id="A")
    run(lenient, "refund", id="A", amount=31)
    assert states(desk.ledger.retract(fact, "Wrong")) == {asked.id: "made-again"}
    assert on_withdrawn(desk.ledger) == []


def test_a_call_that_cites_only_the_success_as_the_first_release_did_is_found(tmp_path, monkeypatch):
    found = order.found
    monkeypatch.setattr(order, "found", lambda state, says, *grounds: found(state, says, *grounds[:1]))
    (tmp_path / "gate.yaml").write_text(POLICY)
    with Ledger(tmp_path / "store") as ledger:
        gate = ledger.gate(tmp_path / "gate.yaml", conversation="one", create=True)
        run(gate, "get_order", ORDER, id="A")
        fact = latest_fact(ledger)
        call = run(gate, "notify")
        run(gate, "get_order", ORDER, id="B")
        run(gate, "notify")
        assert fact not in [record for clause in call.clauses for record in clause.records]
        assert states(ledger.retract(fact, "Wrong")) == {call.id: "ran"}
        assert "WITHDRAWN" in str(ledger.why(call.id))
        assert on_withdrawn(ledger) == [call.id]


def test_the_calls_of_a_store_of_the_first_release_have_their_state_and_their_rules(tmp_path):
    with Ledger(unpack("whole", tmp_path)) as ledger:
        (fact,) = (fact for fact in records(ledger, "Fact") if fact.key == "retracted")
        (call,) = ledger.impact(fact.iri).calls
        rules = {rule.name: rule.text for rule in Dossier(ledger, call.id).rules}
    assert (call.name, call.state) == ("ship", "ran")
    assert rules["rule paid"] == "require: { ?order field:paid true }"


def test_each_call_has_its_state_and_the_command_puts_those_that_ran_first(desk, gate):
    desk.now = datetime.now(UTC)  # The command goes by the real clock.
    ledger = desk.ledger
    ledger.approvals.enrol("lead")
    fact = latest_fact(ledger)

    def refund(amount):
        return gate.decide("refund", {"id": "A", "amount": amount})

    denied, waiting, refused, unused, asked = (refund(amount) for amount in (99, 31, 32, 33, 34))
    ledger.approvals.deny(refused.request, by="lead")
    ledger.approvals.approve(unused.request, by="lead")
    ledger.approvals.approve(asked.request, by="lead")
    running, failed = refund(1), refund(2)
    gate.observe(failed, "It broke", failed=True)
    run(gate, "get_order", ORDER, id="A")
    approved = run(gate, "refund", id="A", amount=34)
    run(gate, "refund", id="A", amount=3)

    assert list(states(ledger.impact(fact)).items()) == [
        (denied.id, "denied"),
        (waiting.id, "waiting"),
        (refused.id, "denied"),
        (unused.id, "approved"),
        (asked.id, "made-again"),
        (running.id, "unconfirmed"),
        (failed.id, "failed"),
        (approved.id, "ran"),
    ]
    lines = CliRunner().invoke(app, ["impact", fact, "--store", str(ledger.folder)]).output.splitlines()
    assert lines[1] == "Calls: 3 ran, 2 waiting, 2 denied, 1 closed."
    assert [line.split()[-5] for line in lines[3:6]] == ["unconfirmed", "failed", "ran"]


def test_a_call_that_was_denied_in_shadow_ran(desk):
    gate = desk.gate(f"{POLICY}shadow: true\n")
    run(gate, "get_order", ORDER, id="A")
    run(gate, "refund", id="A", amount=99)
    (call,) = desk.ledger.impact(latest_fact(desk.ledger)).calls_by_state()["ran"]
    assert (call.purpose, call.state) == ("deny", "ran")


def test_a_denial_rests_on_the_retracted_result_or_the_failed_lookup_that_caused_it(desk, gate):
    fact = desk.ledger.retract(latest_fact(desk.ledger), "Wrong").record
    after = gate.decide("notify", {})
    gate.observe(gate.decide("get_order", {"id": "B"}), "It broke", failed=True)
    seeing = gate.decide("list", {})
    assert states(desk.ledger.impact(fact)) == {after.id: "denied"}
    assert states(desk.ledger.impact(records(desk.ledger, "FailedLookup")[0].iri)) == {seeing.id: "denied"}


def test_the_id_of_a_lookup_leads_to_its_result(desk, gate):
    lookup = records(desk.ledger, "Judgement")[0].iri
    calls = {run(gate, "notify").id: "ran", run(gate, "refund", id="A", amount=1).id: "ran"}
    assert states(desk.ledger.impact(lookup)) == states(desk.ledger.impact(lookup.transaction)) == calls
    with pytest.raises(BadInput, match=latest_fact(desk.ledger).short):
        desk.ledger.retract(lookup, "Wrong")


@pytest.fixture
def shipping(desk):
    """A gate on which an order has been read and then shipped, and the verdict on the shipping."""
    gate = desk.gate(
        "evidence: {order: {from: get_order, key: id}}\n"
        "tools: {get_order: allow, ship: {mode: allow, needs: {order: id}}}"
    )
    run(gate, "get_order", {"paid": True}, id="A")
    return gate, run(gate, "ship", "done", id="A")


def test_retracting_a_call_says_how_to_find_its_evidence(desk, shipping):
    _, shipped = shipping
    with pytest.raises(BadInput, match="cannot be retracted") as refusal:
        desk.ledger.retract(shipped.id, "It was not paid")
    assert refusal.value.code == "not-retractable"
    assert str(refusal.value).endswith(f"run: rightful why {shipped.id}")


def test_why_names_the_call_that_used_evidence_up(desk, shipping):
    gate, shipped = shipping
    denied = gate.decide("ship", {"id": "A"})
    assert f"the call {Iri(shipped.id).short.split('/')[0]}/Attempt1 used it up" in str(desk.ledger.why(denied.id))
