"""Every module's requests go through the same life cycle."""

from datetime import UTC, datetime, timedelta

import pytest
from support import ACT, purpose, readings

from rightful import BadInput, Ledger
from rightful.core.modules import MODULES


def queue_an_action(ledger, folder):
    ledger.run(purpose(actions={"go": ACT | {"approval": "operator"}}), readings(1), entity="e")


def ask_about_a_call(ledger, folder):
    (folder / "gate.yaml").write_text("tools: {go: ask}")
    ledger.gate(folder / "gate.yaml", create=True).decide("go", {})


ASKING = {"algebra": queue_an_action, "gate": ask_about_a_call}
CLOSED = {"algebra": "not-open", "gate": "closed-request"}
EXPIRED = {"algebra": "expired-request", "gate": "closed-request"}


@pytest.fixture(params=[module.name for module in MODULES if module.makes_requests])
def module(request):
    return request.param


@pytest.fixture
def waiting(module, ledger, tmp_path):
    ASKING[module](ledger, tmp_path)
    ledger.approvals.enrol("ann")
    (found,) = ledger.approvals.list()
    return found


@pytest.mark.parametrize("approve", [True, False])
def test_an_answer_closes_its_request(module, ledger, waiting, approve):
    answer = ledger.approvals.sign(waiting.id, approve=approve, by="ann")
    ledger.approvals.submit(answer)
    assert ledger.approvals.list() == []
    with pytest.raises(BadInput) as refusal:
        ledger.approvals.submit(answer)
    assert refusal.value.code == CLOSED[module]


def test_a_request_is_open_for_a_day(module, ledger, waiting):
    now = datetime.now(UTC)
    with Ledger(ledger.folder, clock=lambda: now + timedelta(hours=23)) as later:
        assert later.approvals.list() == [waiting]
    with Ledger(ledger.folder, clock=lambda: now + timedelta(hours=24)) as later:
        assert later.approvals.list() == []
        with pytest.raises(BadInput) as refusal:
            later.approvals.approve(waiting.id, by="ann")
    assert refusal.value.code == EXPIRED[module]
