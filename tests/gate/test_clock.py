"""What a store has seen expire does not come back to life when the clock steps back."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from rightful import BadInput, Ledger, StorageFailure
from rightful.core.resources import EXAMPLES
from rightful.ledger.clock import TRUST

UPDATE = "protected-endpoint:update", "api:/v1/admin/accounts/7"
POLICY = {
    "evidence": {"order": {"from": ["look"], "fresh-for": "10m"}},
    "tools": {
        "look": "allow",
        "refund": {"mode": "allow", "needs": {"order": None}},
        "mail": "ask",
        "pay": {"mode": "allow", "limits": {"one": {"max": 1, "within": "10m"}}},
    },
}


class Clock:
    """Call it to set it to so many minutes after the start."""

    def __init__(self):
        self._start = datetime.now(UTC)
        self._minutes = 0

    def __call__(self, minutes):
        self._minutes = minutes

    def now(self):
        return self._start + timedelta(minutes=self._minutes)


@pytest.fixture
def at():
    return Clock()


@pytest.fixture
def ledger(tmp_path, at):
    with Ledger(tmp_path / "store", clock=at.now) as opened:
        yield opened


@pytest.fixture
def gate(ledger, tmp_path, at):
    (tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    return ledger.gate(tmp_path / "gate.yaml", create=True)


def test_evidence_stays_stale_in_any_process_whatever_is_written_meanwhile(store, tmp_path, at):
    (policy := tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    with Ledger(store, clock=at.now) as first, Ledger(store, clock=at.now) as second:
        gate = first.gate(policy, conversation="talk", create=True)
        gate.observe(gate.decide("look", {}), {})
        at(9)
        allowed = gate.decide("refund", {})
        assert allowed.attempt
        at(11)
        assert not gate.decide("refund", {}).attempt
        at(8)
        gate.observe(allowed, "done")
        assert "older than" in str(second.gate(policy, conversation="talk").decide("refund", {}))
        assert second.replay().ok


def test_an_approval_and_a_signed_answer_stay_expired(ledger, gate, at):
    ledger.approvals.enrol("lead")
    ledger.approvals.approve(gate.decide("mail", {"to": "a"}).request, by="lead")
    answer = ledger.approvals.sign(gate.decide("mail", {"to": "b"}).request, approve=True, by="lead")
    at(16)
    gate.decide("look", {})
    at(14)
    assert gate.decide("mail", {"to": "a"}).outcome == "ask"
    with pytest.raises(BadInput, match="expired"):
        ledger.approvals.submit(answer)


def test_what_expires_during_the_wait_for_the_lock_does_not_count(store, tmp_path, at, monkeypatch):
    (policy := tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    with Ledger(store, clock=at.now) as ledger:
        gate = ledger.gate(policy, conversation="talk", create=True)
        ledger.approvals.enrol("lead")
        gate.observe(gate.decide("look", {}), {})
        ledger.approvals.approve(gate.decide("mail", {"to": "a"}).request, by="lead")
        answer = ledger.approvals.sign(gate.decide("mail", {"to": "b"}).request, approve=True, by="lead")
        engine = ledger.session.journal().engine

        def late(*arguments):
            del engine.hold
            at(16)
            time.sleep(0.02)
            return engine.hold(*arguments)

        def waiting(decide, *arguments):
            monkeypatch.setenv(TRUST, "1")  # So that each starts before anything has expired.
            at(1)
            engine.hold = late
            return decide(*arguments)

        monkeypatch.setattr("rightful.ledger.writer.FRESH_SECONDS", 0.01)
        assert "older than" in str(waiting(gate.decide, "refund", {}))
        assert waiting(gate.decide, "mail", {"to": "a"}).outcome == "ask"
        with pytest.raises(BadInput, match="expired"):
            waiting(ledger.approvals.submit, answer)
        assert ledger.replay().ok


def test_a_request_stays_closed(ledger, gate, at):
    gate.decide("mail", {})
    at(24 * 60 + 1)
    gate.decide("look", {})
    at(1)
    assert ledger.approvals.list() == []


def test_a_limit_is_not_refunded(gate, at):
    at(4)
    assert gate.decide("pay", {}).attempt
    for minutes, allowed in [(0, False), (13, False), (15, True), (11, False)]:
        at(minutes)
        assert bool(gate.decide("pay", {}).attempt) == allowed


def test_a_grant_stays_expired_and_can_be_revoked_however_far_the_clock_is_behind(ledger, at):
    ledger.approvals.enrol("lead", ["grantor", "publisher"])
    ledger.contracts.publish(EXAMPLES / "protected-endpoint" / "catalogue.yaml", by="lead")
    grant = ledger.contracts.grant("agent", *UPDATE, lifetime="10m", by="lead")
    at(11)
    ledger.contracts.authorize("agent", *UPDATE)
    ledger.approvals.enrol("other")
    at(9)
    assert ledger.contracts.authorize("agent", *UPDATE).reason == "EXPIRED_GRANT"
    assert ledger.contracts.grants("agent")[0].status == "EXPIRED_GRANT"
    at(1)
    with pytest.raises(StorageFailure, match="Set the clock right"):
        ledger.contracts.authorize("agent", *UPDATE)
    assert ledger.contracts.revoke(grant.id, "Left", by="lead").status == "REVOKED_GRANT"


def test_a_clock_that_was_wrongly_ahead_does_not_stop_a_store_for_good(gate, at, monkeypatch):
    at(10**6)
    gate.decide("look", {})
    at(0)
    with pytest.raises(StorageFailure, match=TRUST):
        gate.decide("look", {})
    monkeypatch.setenv(TRUST, "1")
    assert gate.decide("look", {}).attempt
    monkeypatch.delenv(TRUST)
    assert gate.decide("look", {}).attempt
