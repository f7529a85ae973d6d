import json
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from support import ACT, key_file, minute, purpose, reading, readings, reasons, records

from rightful import BadInput, Ledger
from rightful.ledger.keys.keyring import load_key

STOP = {"when": "?x > 0", "approval": "operator"}
SURE = {"sample": "reading"}


def ask(ledger, rows=None, role="operator", **sections):
    declared = purpose(**{"actions": {"stop": STOP}} | sections)
    ledger.run(declared, rows or readings(1), entity="e")
    ledger.approvals.enrol("night", role)
    (request,) = ledger.approvals.list()
    return declared, request


def refused(call, *arguments, **keywords):
    with pytest.raises(BadInput) as error:
        call(*arguments, **keywords)
    return error.value.code


class Clock:
    """The time of day, which a test can put ahead."""

    ahead = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.ahead


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def ledger(tmp_path, clock):
    with Ledger(tmp_path / "store", clock=clock) as opened:
        yield opened


DOUBTFUL = {"evidence": {"sample": {"of": "reading", "trust": 0.6}}, "aggregate": {"confidence": "noisy-or"}}


@pytest.mark.parametrize(
    ("setting", "waiting", "state"),
    [
        ({}, "queued", "human-approved"),
        ({"actions": {"stop": ACT}, "policy": {"advisory": True}}, "proposed", "human-approved"),
        ({"actions": {"stop": ACT}, "rows": readings(-20, 99), "evidence": SURE}, "held", "human-approved"),
        (
            DOUBTFUL
            | {"actions": {"stop": STOP | {"confidence": 0.8}}, "rows": [reading(0, 1, source=s) for s in "ab"]},
            "queued",
            "human-approved-after-deferral",
        ),
        ({"policy": {"escalate": {"risk": "low", "to": "chief"}}, "role": "chief"}, "queued", "escalated-then-emitted"),
    ],
)
def test_an_approval_starts_a_fresh_run_and_the_state_is_true(ledger, setting, waiting, state):
    _, request = ask(ledger, **setting)
    assert (request.state, ledger.actions()) == (waiting, [])
    continuation = ledger.approvals.approve(request.id, by="night", reason="Seen")
    (action,) = ledger.actions()
    assert (continuation.outcome, continuation.result, action["alg:approvalState"]) == ("emitted", action.iri, state)
    assert action["alg:aggregate"].transaction == action["alg:approval"].transaction != request.id.transaction
    assert "by night" in str(ledger.why()) and ledger.approvals.list() == []
    assert ledger.replay().ok and ledger.validate().conforms


def test_the_signature_verifies_on_its_own_and_the_key_is_private(ledger):
    ledger.approvals.approve(ask(ledger)[1].id, by="night")
    (approval,), (approver,) = records(ledger, "Approval"), records(ledger, "Approver")
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(approver["core:publicKey"]))
    key.verify(
        bytes.fromhex(approval["core:signature"]), b"rightful approval 1\n" + approval["core:statement"].encode()
    )
    assert json.loads(approval["core:statement"])["request"] == approval["core:answers"]
    assert stat.S_IMODE(key_file(ledger, "night").stat().st_mode) == 0o600


def test_an_answer_is_used_once_even_by_many_at_a_time(ledger):
    answer = ledger.approvals.sign(ask(ledger)[1].id, approve=True, by="night")

    def use(_):
        try:
            return ledger.approvals.submit(answer).outcome
        except BadInput as error:
            return error.code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(use, range(4))) == ["emitted", "not-open", "not-open", "not-open"]
    assert len(ledger.actions()) == 1


def test_who_may_not_answer(ledger, tmp_path):
    _, request = ask(ledger)
    desk = ledger.approvals
    other_key = desk.enrol("visitor", "guest", tmp_path / "visitor.pem")
    desk.enrol("test")
    assert refused(desk.approve, request.id, by="stranger") == "not-approver"
    assert refused(desk.approve, request.id, by="visitor", key=other_key) == "not-approver"
    assert refused(desk.approve, request.id, by="night", key=other_key) == "bad-signature"
    assert refused(desk.approve, request.id, by="test") == "own-request"
    denial = desk.sign(request.id, approve=False, by="night")
    assert (
        refused(desk.submit, replace(denial, statement=denial.statement.replace("denied", "approved")))
        == "bad-signature"
    )
    assert refused(desk.submit, replace(denial, statement="[]")) == "bad-answer"
    misdirected = replace(denial.read(), call="0" * 64).sign(load_key(key_file(ledger, "night")))
    assert refused(desk.submit, misdirected) == "other-call"
    desk.enrol("night", [])
    assert refused(desk.submit, denial) == "not-approver"
    assert (records(ledger, "Approval"), desk.list()) == ([], [request])


def test_answers_and_requests_expire(ledger, clock):
    _, request = ask(ledger)
    answer = ledger.approvals.sign(request.id, approve=True, by="night")
    clock.ahead = timedelta(minutes=16)
    assert refused(ledger.approvals.submit, answer) == "expired-answer"
    clock.ahead = timedelta(hours=25)
    assert (ledger.approvals.list(), refused(ledger.approvals.approve, request.id, by="night")) == (
        [],
        "expired-request",
    )


def test_signals_age_while_a_request_waits_but_the_clock_does_not_move(ledger, clock):
    declared, request = ask(ledger)
    clock.ahead = timedelta(hours=2)
    assert ledger.approvals.approve(request.id, by="night").outcome == "held"
    ledger.run(declared, reading(1, 1), entity="e")
    latest = records(ledger, "AggregatedMeaning")[-1]
    assert (latest["prov:generatedAtTime"], latest["alg:count"], ledger.actions()) == (minute(1), 2, [])


def test_an_approval_does_not_outlive_its_evidence(ledger):
    _, request = ask(ledger)
    ledger.retract(records(ledger, "RawData")[0].iri, "Wrong")
    assert (ledger.approvals.approve(request.id, by="night").outcome, ledger.actions()) == ("held", [])
    assert ledger.replay().ok


def test_an_approval_covers_its_exact_arguments_only(ledger):
    declared, request = ask(ledger, readings(1, 1), actions={"stop": STOP | {"arguments": {"units": "5 * ?x"}}})
    ledger.run(declared, reading(2, 4), entity="e")
    assert refused(ledger.approvals.approve, request.id, by="night") == "not-open"
    (newer,) = ledger.approvals.list()
    ledger.retract(records(ledger, "Signal")[-1].iri, "Wrong")
    assert (ledger.approvals.approve(newer.id, by="night").outcome, ledger.actions()) == ("queued", [])
    assert ledger.approvals.list()[0].arguments == {"units": 5}


def test_a_denial_stands_until_its_request_would_have_expired(ledger):
    declared, request = ask(ledger, policy={"requests-expire": "10m"})
    assert ledger.approvals.deny(request.id, by="night", reason="Not now").outcome == "denied"
    assert ledger.run(declared, [reading(9, 1), reading(10, 1)], entity="e").outcomes == {"blocked": 1, "queued": 1}
    assert reasons(ledger, "Block") == ["denied"]


def test_releasing_a_hold_does_not_approve_the_action(ledger):
    _, hold = ask(ledger, readings(-20, 99, 99), evidence=SURE)
    assert ledger.approvals.approve(hold.id, by="night").outcome == "queued"
    (request,) = ledger.approvals.list()
    assert ledger.approvals.approve(request.id, by="night").outcome == "emitted"
    assert ledger.actions()[0]["alg:confidence"] < 0.7 and ledger.validate().conforms


def test_a_hold_closes_when_its_conflict_passes(ledger):
    declared, _ = ask(ledger, readings(-1, 1), actions={})
    ledger.run(declared, reading(60, 1), entity="e")
    assert ledger.approvals.list() == []
