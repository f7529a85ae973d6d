"""A warning does not lapse into a yes, and a call cites what its rules read through shared blocks."""

import pytest
from support import records
from support.gates import outcome, run, said

POLICY = """
evidence:
  flag: {from: [fraud_check], key: id, fresh-for: 10m}
tools:
  fraud_check: allow
  clear: {mode: allow, changes: {flag: id}}
  pay: {mode: allow, sees: [flag], rules: {clean: not any(f.fraud for f in flag)}}
  ship: {mode: allow, sees: [flag], rules: {vetted: any(args_of(f).id == args.id and not f.fraud for f in flag)}}
"""
FRAUD = {"fraud": True}
CLEAN = {"fraud": False}


def expire(desk, gate):
    desk.wait(minutes=10)


def invalidate(desk, gate):
    gate.invalidate("flag", "A", reason="webhook")


def use_up(desk, gate):
    run(gate, "clear", id="A")


def edit(desk, gate):
    desk.file.write_text(POLICY.replace("fraud_check: allow", "fraud_check: {mode: allow, accept: result != None}"))
    gate.reload()


def fail(desk, gate):
    run(gate, "fraud_check", ZeroDivisionError(), id="A")


def hang(desk, gate):
    gate.decide("fraud_check", {"id": "A"})


@pytest.mark.parametrize("lapse", [expire, invalidate, use_up, edit, fail, hang])
@pytest.mark.parametrize(("result", "tool"), [(FRAUD, "pay"), (CLEAN, "ship")])
def test_what_has_lapsed_still_counts_against_a_call_and_no_longer_for_it(desk, lapse, result, tool):
    gate = desk.gate(POLICY)
    run(gate, "fraud_check", result, id="A")
    lapse(desk, gate)
    assert outcome(gate, tool, id="A") == "deny"
    run(gate, "fraud_check", CLEAN, id="A")
    assert outcome(gate, tool, id="A") == "allow"


def test_a_rule_that_holds_whatever_a_failed_lookup_found_allows(desk):
    gate = desk.gate(POLICY)
    run(gate, "fraud_check", None, id="B")
    run(gate, "fraud_check", CLEAN, id="A")
    assert outcome(gate, "ship", id="A") == "allow"
    assert "clean cannot be worked out: the latest lookup of flag B failed" in said(gate, "pay")


@pytest.mark.parametrize(("result", "kind"), [(FRAUD, "Fact"), (None, "FailedLookup")])
def test_what_is_retracted_is_gone(desk, result, kind):
    gate = desk.gate(POLICY)
    run(gate, "fraud_check", result, id="A")
    (record,) = records(desk.ledger, kind)
    desk.ledger.retract(record.iri, "The wrong customer")
    assert outcome(gate, "pay") == "allow"


def test_keep_all_keeps_a_warning_and_a_failure_beside_later_results(desk):
    policy = POLICY.replace("key: id, fresh-for: 10m", "keep: all").replace("changes: {flag: id}", "writes: true")
    gate = desk.gate(policy)
    run(gate, "fraud_check", None, id="A")
    run(gate, "fraud_check", CLEAN, id="B")
    assert outcome(gate, "pay") == "deny"
    run(gate, "fraud_check", CLEAN, id="A")
    assert outcome(gate, "pay") == "allow"
    run(gate, "fraud_check", FRAUD, id="A")
    run(gate, "fraud_check", CLEAN, id="A")
    assert outcome(gate, "pay") == "deny"


def test_erasing_one_entity_hides_no_other_warning(desk):
    gate = desk.gate(POLICY.replace("fraud_check: allow", "fraud_check: {mode: allow, entity: id}"))
    run(gate, "fraud_check", FRAUD, id="kept")
    run(gate, "fraud_check", CLEAN, id="leaver")
    desk.ledger.approvals.enrol("clerk", ["eraser"])
    desk.ledger.erase("leaver", "Asked for", confirm=True, by="clerk")
    assert outcome(gate, "pay") == "deny"


def test_many_facts_are_cited_through_shared_blocks_and_the_cone_is_exact(desk):
    gate = desk.gate(POLICY)
    for number in range(200):
        run(gate, "fraud_check", CLEAN, id=f"A{number}")
    first = run(gate, "pay")
    blocks = len(records(desk.ledger, "FactBlock"))
    second = run(gate, "pay")
    assert len(records(desk.ledger, "FactBlock")) == blocks > 0
    assert max(len(clause.records) for clause in second.clauses) < 100

    run(gate, "fraud_check", CLEAN, id="A70")
    third = run(gate, "pay")
    assert len(records(desk.ledger, "FactBlock")) - blocks < 10
    early = run(gate, "ship", id="A1")

    def resting_on(key, which=0):
        facts = sorted((fact for fact in records(desk.ledger, "Fact") if fact.key == key), key=lambda f: f.sequence)
        return [call.id for call in desk.ledger.impact(facts[which].iri).calls]

    assert resting_on("A1") == [first.id, second.id, third.id, early.id]
    assert resting_on("A70") == [first.id, second.id]
    assert resting_on("A70", which=1) == [third.id]
    assert resting_on("A199") == [first.id, second.id, third.id]
    assert desk.ledger.validate().conforms


WRITERS = """
evidence:
  order: {from: [get_order, amend, cancel], key: id}
tools:
  get_order: allow
  amend: {mode: allow, needs: {order: order_id}}
  cancel: {mode: allow, changes: {order: order_id}}
  ship: {mode: allow, sees: [order], rules: {clean: not any(item.fraud for item in order)}}
"""


@pytest.mark.parametrize("writer", ["amend", "cancel"])
@pytest.mark.parametrize("has_outcome", [True, False])
def test_a_lookup_makes_up_for_a_failed_write_whose_argument_has_another_name(desk, writer, has_outcome):
    gate = desk.gate(WRITERS)
    run(gate, "get_order", CLEAN, id="A")
    write = gate.decide(writer, {"order_id": "A"})
    if has_outcome:
        gate.observe(write, ZeroDivisionError())
    run(gate, "get_order", CLEAN, id="B")
    assert outcome(gate, "ship") == "deny"
    run(gate, "get_order", CLEAN, id="A")
    assert outcome(gate, "ship") == "allow"


def test_a_write_that_returns_another_item_leaves_the_warning_on_the_one_that_it_changed(desk):
    gate = desk.gate(WRITERS)
    run(gate, "get_order", FRAUD, id="A")
    run(gate, "amend", CLEAN | {"id": "B"}, order_id="A")
    assert outcome(gate, "ship") == "deny"
