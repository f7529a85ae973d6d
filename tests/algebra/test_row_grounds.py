"""Evidence rests on the tool's result that it was made from."""

from datetime import UTC, datetime

import pytest
from support import ACT, purpose, records
from support.fridges import about, is_same, load

from rightful import BadInput
from rightful.algebra import service
from rightful.gate.result_rows import result_rows

POLICY = """
evidence:
  reading: {from: read_fridge, key: fridge}
  again: {from: read_fridge, key: fridge}
  listing: {from: list_fridges}
tools:
  read_fridge: {mode: allow}
  list_fridges: {mode: allow}
  alert: {mode: allow, entity: fridge, emitted: {purpose: test@1, action: alert}}
"""
READING = {"time": "call.time", "entity": {"from": "fridge", "register": True}, "fields": {"value": "number"}}
COLD = purpose(events={"reading": READING}, aggregate={"compose": "sum"}, actions={"alert": ACT})


@pytest.fixture
def gate(ledger, tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    return ledger.gate(tmp_path / "policy.yaml", create=True)


def read(gate, value, conversation="one"):
    with gate.conversation(conversation):
        gate.guard(lambda fridge: {"fridge": fridge, "value": value}, name="read_fridge")("dairy")


def facts(ledger):
    return [fact.iri for fact in records(ledger, "Fact") if fact.name == "reading"]


def test_why_shows_the_call_and_each_result_counts_once(ledger, gate):
    read(gate, 9)
    read(gate, 9)
    assert ledger.run(COLD, tool="read_fridge").new == 2
    assert ledger.run(COLD, tool="read_fridge").duplicates == 2
    lines = {step.label: step.text for step in ledger.why(ledger.actions()[-1].iri).walk()}
    assert lines["call"].startswith('allow read_fridge {"fridge":"dairy"}')
    assert [len(ledger.impact(fact).actions) for fact in facts(ledger)] == [2, 1]
    assert ledger.validate().conforms
    assert ledger.replay().ok


def test_retracting_a_result_makes_unfit_what_rested_on_it(ledger, gate):
    read(gate, 9)
    action = ledger.run(COLD, tool="read_fridge").latest_action
    assert gate.check("alert", {"fridge": "dairy"}).outcome == "allow"
    ledger.retract(facts(ledger)[0], "The probe was in a pocket")
    assert "UNFIT" in str(ledger.why(action))
    assert gate.check("alert", {"fridge": "dairy"}).outcome == "deny"

    # With the first reading still in the window, the sum would be 7, and there would be another alert.
    read(gate, -2, conversation="two")
    summary = ledger.run(COLD, tool="read_fridge")
    assert (summary.rows, summary.actions) == (1, {})
    assert is_same(ledger.what_if(COLD))
    assert ledger.replay().ok


def test_a_result_that_is_retracted_meanwhile_gives_no_row(ledger, gate):
    read(gate, 9)
    rows = list(result_rows(ledger.session, "read_fridge"))
    ledger.retract(facts(ledger)[0], "Wrong")
    with pytest.raises(BadInput, match="Run again"):
        service.run(ledger.session, COLD, results=rows)
    assert records(ledger, "RawData") == []


def test_erasing_the_conversation_makes_the_evidence_unfit(ledger, gate):
    read(gate, 9)
    action = ledger.run(COLD, tool="read_fridge").latest_action
    ledger.approvals.enrol("officer", ["eraser"])
    ledger.erase("one", "Asked to", confirm=True, by="officer")
    assert "UNFIT" in str(ledger.why(action))
    read(gate, -2, conversation="two")
    assert ledger.run(COLD, tool="read_fridge").actions == {}


def test_a_list_gives_a_row_for_each_item(ledger, gate):
    items = [{"fridge": "dairy", "value": 1}, {"fridge": "fish", "value": 2}, "nonsense"]
    with gate.conversation("one"):
        gate.guard(lambda: items, name="list_fridges")()
    summary = ledger.run(COLD, tool="list_fridges")
    assert (summary.rows, summary.refused, summary.actions) == (3, 1, {"alert": 2})
    with pytest.raises(BadInput, match="Did you mean 'list_fridges'"):
        ledger.run(COLD, tool="list_fridge")


def test_a_returned_outcome_rests_on_its_call_and_stays_with_its_entity(ledger, tmp_path):
    load(ledger, tmp_path)
    ledger.register("SN-1")
    events = {
        "reading": {"time": "at", "entity": "fridge", "fields": {"value": "number"}},
        "outcome": {"time": "at", "match": {"event": "outcome"}, "fields": {"succeeded": "boolean"}},
    }
    sections = {"entity-iri": {"match": "ex:serial"}, "evidence": {"sample": "reading", "done": "outcome"}}
    returning = purpose(events=events, actions={"alert": ACT}, **sections)
    ledger.run(returning, [{"at": datetime.now(UTC), "fridge": "SN-1", "value": 1}])
    load(ledger, tmp_path, 'ex:fish ex:serial "SN-1" .')

    (tmp_path / "policy.yaml").write_text(POLICY.replace("action: alert", "action: alert, returns: outcome"))
    gate = ledger.gate(tmp_path / "policy.yaml")
    gate.handler("alert")(lambda fridge: "sent")
    gate.carry_out()
    assert about(ledger, "Evidence") == ["dairy", "dairy"]
    lines = {step.label: step.text for step in ledger.why(records(ledger, "Evidence")[-1].iri).walk()}
    assert lines["acceptance"].startswith("alert was accepted")
    assert lines["call"].startswith("allow alert")
