import json

import pytest

from rightful import RightfulError

TOOLS = {"read": "allow", "drop": "deny", "mail": "ask"}
POLICY = {"shadow": True, "bar": {"recall": 0.5, "false-alarms": 0}, "tools": TOOLS}


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    return tmp_path / "gate.yaml"


def test_the_report_follows_the_latest_labels_and_has_no_recall_without_a_failure(ledger, policy):
    gate = ledger.gate(policy, create=True)
    ledger.approvals.enrol("lead")
    read, drop, mail = (gate.decide(tool, {}) for tool in TOOLS)
    assert drop.attempt and "not enforced" in str(drop)

    def after(verdict, label):
        ledger.calls.label(verdict.id, label, by="lead")
        report = ledger.calls.report(policy)
        return report.status, report.recall, report.false_alarms

    assert after(read, "fine") == ("undecided", None, 0)
    assert after(drop, "failure") == ("met", 1, 0)
    assert after(mail, "fine") == ("missed", 1, 0.5)
    assert after(mail, "failure") == ("met", 1, 0)
    assert after(read, "failure") == ("undecided", 2 / 3, None)
    assert ledger.replay().ok
    policy.write_text(json.dumps(POLICY | {"bar": {"recall": 0.1, "false-alarms": 1}}))
    assert ledger.calls.report(policy).calls == []


def test_nobody_labels_their_own_call(ledger, policy):
    ledger.approvals.enrol("agent")
    with pytest.raises(RightfulError, match="cannot label"):
        ledger.calls.label(ledger.gate(policy).decide("drop", {}).id, "fine", by="agent")


def test_a_bar_is_in_shares(ledger, policy):
    policy.write_text(json.dumps(POLICY | {"bar": {"recall": 90, "false-alarms": 5}}))
    with pytest.raises(RightfulError, match="from 0 to 1"):
        ledger.gate(policy, create=True)
