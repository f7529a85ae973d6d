import asyncio
import json
import subprocess
import sys
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from unittest import mock

import pytest
from support import ACT, READING, purpose, reading, records

from rightful import RightfulError, Stopped
from rightful.core.errors import StorageFailure
from rightful.gate import outcome_events
from rightful.gate.reconciliation import unsigned_reconciliation
from rightful.gate.state import RETURNING
from rightful.ledger.handlers import HANDLERS

EMITTED = {"purpose": "test@1", "action": "cool", "returns": "outcome"}
POLICY = {
    "evidence": {"order": {"from": ["get_order"], "key": "id"}},
    "tools": {
        "pay": {"mode": "allow", "key": "ref"},
        "get_order": "allow",
        "refund": {"mode": "allow", "needs": {"order": "id"}, "rules": {"small": "args.amount < 10"}},
        "cool": {"mode": "allow", "entity": "machine", "emitted": EMITTED},
    },
}
OUTCOME = {"match": {"event": "outcome"}, "time": "at", "fields": {"state": "text", "succeeded": "boolean"}}
PURPOSE = purpose(
    events={"reading": READING, "outcome": OUTCOME}, actions={"cool": ACT | {"arguments": {"by-degrees": "?x"}}}
)
PAYER = """
import os, sys
from rightful import Ledger, Stopped
gate = Ledger("store").gate("gate.yaml")
@gate.guard
def pay(ref):
    with open("paid", "a") as file:
        file.write(gate.attempt().id + "\\n")
    gate.attempt().identify("ch_1")
    os._exit(9)
try:
    pay("a")
except Stopped:
    sys.exit(1)
"""


@pytest.fixture
def gate(ledger, tmp_path):
    (tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    return ledger.gate(tmp_path / "gate.yaml", conversation="one", create=True)


def broken(*_, **__):
    raise StorageFailure("disk-full", "The disk is full.")


def test_a_crash_leaves_an_attempt_that_nothing_retries_until_it_is_reconciled(gate, ledger, tmp_path, monkeypatch):
    payers = [subprocess.Popen([sys.executable, "-c", PAYER], cwd=tmp_path) for _ in range(2)]
    assert sorted(each.wait() for each in payers) == [1, 9]
    (attempt,) = ledger.calls.unconfirmed()
    assert ((tmp_path / "paid").read_text().split(), attempt.provider_id) == ([attempt.id], "ch_1")
    pay = gate.guard(lambda ref: pytest.fail("It ran again"), name="pay")
    with monkeypatch.context() as patch, pytest.raises(StorageFailure):
        patch.setitem(HANDLERS, "gate-decide", broken)
        pay("a")
    for witness in ({"provider_id": "ch_2"}, {"provider_id": " "}, {"by": "nobody"}):
        with pytest.raises(RightfulError):
            ledger.calls.reconcile(attempt.id, done=False, **witness)
    with pytest.raises(Stopped, match="not run again"):
        pay("a")
    assert ledger.calls.unconfirmed() == [attempt]
    ledger.calls.reconcile(attempt.id, done=True, provider_id="ch_1")
    with pytest.raises(RightfulError, match="not an attempt whose outcome is unconfirmed"):
        ledger.calls.reconcile(attempt.id, done=False, provider_id="ch_1")
    assert (ledger.calls.unconfirmed(), gate.decide("pay", {"ref": "a"}).outcome) == ([], "deny")
    assert ledger.verify().ok and ledger.replay().ok


def test_a_failure_keeps_its_key_until_somebody_else_signs_that_it_was_not_done(gate, ledger):
    for name in ("agent", "lead"):
        ledger.approvals.enrol(name)
    with pytest.raises(ZeroDivisionError):
        gate.guard(lambda ref: 1 / 0, name="pay")("a")
    (attempt,) = ledger.calls.unconfirmed()
    with pytest.raises(RightfulError, match="cannot reconcile"):
        ledger.calls.reconcile(attempt.id, done=False, by="agent")
    assert gate.decide("pay", {"ref": "a"}).outcome == "deny"
    reconciliation = ledger.calls.reconcile(attempt.id, done=False, by="lead")
    assert "pay was not done, signed by lead" in str(ledger.why(reconciliation))
    assert [gate.decide("pay", {"ref": "a"}).outcome for _ in range(2)] == ["allow", "deny"]


def test_a_providers_identifier_alone_frees_no_key(gate, ledger):
    verdict = gate.decide("pay", {"ref": "a"})
    gate.observe(verdict, "timeout", failed=True, provider_id="ch_1")
    with pytest.raises(RightfulError, match="role operator"):
        ledger.calls.reconcile(verdict.attempt, done=False, provider_id="ch_1")
    content = {"attempt": verdict.attempt, "done": False, "provider_id": "ch_1"}
    with pytest.raises(RightfulError, match="signature"):
        ledger.session.writer().submit([unsigned_reconciliation(ledger.session, content)])
    words = ["gate", "reconcile", verdict.attempt, "--not-done", "--provider-id", "ch_1", "--store", ledger.folder]
    assert subprocess.run([sys.executable, "-m", "rightful", *words], capture_output=True).returncode == 2
    assert gate.decide("pay", {"ref": "a"}).outcome == "deny"

    ledger.approvals.enrol("lead")
    ledger.calls.reconcile(verdict.attempt, done=False, provider_id="ch_1", by="lead")
    assert gate.decide("pay", {"ref": "a"}).outcome == "allow"


@pytest.mark.parametrize("awaited", [False, True])
def test_the_caller_gets_what_ran_though_its_outcome_cannot_be_recorded(gate, ledger, monkeypatch, caplog, awaited):
    def pay(ref):
        gate.attempt().identify(ref)
        return 1 / ref

    async def pay_later(ref):
        return pay(ref)

    guarded = gate.guard(pay_later if awaited else pay, name="pay")
    call = (lambda ref: asyncio.run(guarded(ref))) if awaited else guarded
    for kind in ("gate-identify", "gate-outcome"):
        monkeypatch.setitem(HANDLERS, kind, broken)
    assert call(2) == 0.5
    with pytest.raises(ZeroDivisionError):
        call(0)
    assert len(ledger.calls.unconfirmed()) == 2 and "pay ran, but" in caplog.text
    with pytest.raises(RightfulError, match="only inside"):
        gate.attempt()


def test_an_async_function_under_a_plain_wrapper_has_its_outcome_once_awaited(gate, ledger):
    async def pay():
        return gate.attempt().id

    started = gate.guard(lambda ref: pay(), name="pay")("a")
    assert [each.id for each in ledger.calls.unconfirmed()] == [asyncio.run(started)]
    assert not ledger.calls.unconfirmed()


def test_python_values_are_read_as_json_and_handed_on_unchanged(gate, ledger):
    pydantic = pytest.importorskip("pydantic")

    @dataclass
    class Order:
        id: str
        placed: datetime

    class Note(pydantic.BaseModel):
        hidden: int = pydantic.Field(exclude=True)
        pin: pydantic.SecretStr

    order, note = Order("7", datetime(2026, 3, 2, tzinfo=UTC)), Note(hidden=1, pin="hunter2")
    refund = gate.guard(lambda id, amount, note=None: note, name="refund")
    assert gate.guard(lambda: order, name="get_order")() is order
    assert json.loads(records(ledger, "Fact")[0]["gate:content"]) == {"id": "7", "placed": "2026-03-02T00:00:00+00:00"}
    assert refund("7", Decimal("9.99"), note) is note
    stored = records(ledger, "Intent")[-1]["gate:arguments"]
    assert '"hidden":1' in stored and "hunter2" not in stored
    gate.guard(lambda: order, name="get_order")()
    with pytest.raises(Stopped, match="small"):
        refund("7", Decimal("10.01"))
    with pytest.raises(RightfulError, match=r"cannot read note\[0\], of the type object"):
        refund("7", 1, [object()])


def emit(ledger, entity, ago=timedelta()):
    row = reading(0, 5, at=(datetime.now(UTC) - ago).isoformat())
    assert ledger.run(PURPOSE, [row], entity=entity).actions["cool"] == 1


def returned(ledger):
    return [each["field:state"] for each in records(ledger, "RawData") if each.get("core:name") == "outcome"]


def test_only_fresh_unretracted_actions_are_carried_out_and_each_once(gate, ledger):
    ran = []
    gate.handler("cool")(lambda machine, by_degrees: ran.append((machine, by_degrees)))
    emit(ledger, "retracted")
    ledger.retract(records(ledger, "Evidence")[0].iri, "A loose wire")
    emit(ledger, "old", timedelta(days=30))
    emit(ledger, "fresh")
    assert not ran
    with ThreadPoolExecutor(3) as pool:
        carried = [each for some in pool.map(lambda _: gate.carry_out(), range(3)) for each in some]
    assert [each.entity for each in carried if each.verdict.attempt] == ["fresh"]
    assert [(each.entity, each.verdict.outcome) for each in gate.carry_out()] == [("retracted", "deny")]
    assert (ran, returned(ledger)) == ([("fresh", 5)], ["accepted"])
    assert ledger.replay().ok


def test_an_action_that_breaks_its_handlers_annotations_is_denied(gate, ledger):
    @gate.handler("cool")
    def cool(machine: str, by_degrees: str):
        pytest.fail("It ran")

    emit(ledger, "press")
    (carried,) = gate.carry_out()
    assert str(carried.verdict) == "deny: cool. The argument by_degrees must be a text, not a number."


def test_a_failed_handler_is_not_retried_and_each_outcome_returns_once(gate, ledger, monkeypatch):
    gate.handler("cool")(lambda machine, by_degrees: 1 / 0)
    emit(ledger, "press")
    with monkeypatch.context() as patch:
        patch.setattr(outcome_events, "commit", broken)
        (carried,) = gate.carry_out()
    assert isinstance(carried.error, ZeroDivisionError) and gate.carry_out() == []
    ledger.calls.reconcile(carried.verdict.attempt, done=True, provider_id="job-1")
    assert (gate.carry_out(), returned(ledger)) == ([], ["failed", "done"])


def test_an_outcome_that_has_returned_leaves_the_queue_and_an_idle_call_writes_nothing(gate, ledger):
    gate.handler("cool")(lambda machine, by_degrees: "done")
    emit(ledger, "press")
    gate.carry_out()
    journal = ledger.session.journal()
    assert journal.state_everywhere(RETURNING) == []
    (record,) = records(ledger, "Return")
    assert record["gate:returns"] == records(ledger, "Acceptance")[0].iri
    assert "cool was accepted" in str(ledger.why(record.iri))
    last = journal.last_position()
    assert gate.carry_out() == []
    assert journal.last_position() == last
    assert ledger.verify().ok and ledger.replay().ok and ledger.validate().conforms


def leave_a_backlog(gate, ledger, monkeypatch, entities):
    """Release 0.1.0 fed each outcome to its purpose, and left it on the queue."""
    gate.handler("cool")(lambda machine, by_degrees: "done")
    for entity in entities:
        emit(ledger, entity)
    with monkeypatch.context() as patch:
        patch.setattr(ledger.session.writer(), "handlers", ChainMap({"gate-returned": lambda run: None}, HANDLERS))
        gate.carry_out()
    assert len(ledger.session.journal().state_everywhere(RETURNING)) == len(entities)


def test_a_backlog_drains_in_one_transaction_and_nothing_returns_twice(gate, ledger, monkeypatch):
    leave_a_backlog(gate, ledger, monkeypatch, ["a", "b", "c"])
    journal = ledger.session.journal()
    with mock.patch.object(journal, "append", wraps=journal.append) as append:
        assert gate.carry_out() == []
    assert append.call_count == 1
    assert journal.state_everywhere(RETURNING) == []
    assert returned(ledger) == ["accepted"] * 3


def test_a_waiting_outcome_does_not_bring_back_an_erased_entity(gate, ledger, monkeypatch):
    leave_a_backlog(gate, ledger, monkeypatch, ["press"])
    ledger.approvals.enrol("officer", roles=["eraser"])
    ledger.erase("entity/press", "Request 7", confirm=True, by="officer")
    assert gate.carry_out() == []
    assert ledger.session.journal().state_everywhere(RETURNING) == []
    assert records(ledger, "RawData") == []


@pytest.mark.parametrize(
    ("emitted", "more", "handler", "message"),
    [
        ({}, {}, lambda machine: None, "must take machine, by_degrees"),
        ({"action": "col"}, {}, lambda **_: None, "Did you mean 'cool'"),
        ({"returns": "reading"}, {}, lambda **_: None, "cannot be made from an outcome"),
        ({}, {"shadow": True}, lambda **_: None, "in shadow"),
    ],
)
def test_a_mistake_is_refused_before_it_uses_an_action_up(ledger, tmp_path, emitted, more, handler, message):
    tools = {"cool": POLICY["tools"]["cool"] | {"emitted": EMITTED | emitted}}
    (tmp_path / "gate.yaml").write_text(json.dumps({"tools": tools} | more))
    emit(ledger, "press")
    gate = ledger.gate(tmp_path / "gate.yaml")
    with pytest.raises(RightfulError, match=message):
        gate.handler("cool")(handler)
        gate.carry_out()
    assert not records(ledger, "Attempt")


def test_a_key_that_was_redacted_is_refused_with_that_cause(ledger, tmp_path):
    (tmp_path / "keyed.yaml").write_text("tools: {pay: {mode: allow, key: api_token}}")
    verdict = ledger.gate(tmp_path / "keyed.yaml", create=True).decide("pay", {"api_token": "abc"})
    assert verdict.outcome == "deny"
    assert "redacted as a credential" in str(verdict)
