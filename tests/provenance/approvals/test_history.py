"""The history of answers, from Python and from the command line."""

import json

import pytest
from support import purpose, readings
from support.gates import Desk, run
from typer.testing import CliRunner

from rightful import BadInput
from rightful.cli import app


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A store with a denial, an approval that ran, one under a purpose, a void request and one that waits."""
    desk = Desk(tmp_path_factory.mktemp("history"))
    approvals = desk.ledger.approvals
    approvals.enrol("night")
    gate = desk.gate("tools: {close: ask, wipe: ask}")
    approvals.deny(gate.decide("close", {"id": 1}).id, by="night", reason="Not\nyet")
    other = desk.gate(conversation="two")
    other.decide("close", {"id": 1})
    desk.second_ask = other.decide("close", {"id": 1}).id
    approvals.approve(desk.second_ask, by="night")
    run(other, "close", id=1)
    desk.ledger.run(purpose(actions={"stop": {"when": "?x > 0", "approval": "operator"}}), readings(1), entity="e")
    approvals.approve(approvals.list()[0].id, by="night")
    gate.decide("wipe", {"note": 'a text with gate:role "x" in it'})
    desk.gate("tools: {close: ask}", conversation="three").decide("close", {"id": 1})
    with desk.ledger:
        yield desk


def states(history):
    return [(past.request.action, past.fate.state) for past in history]


def test_the_latest_answer_comes_first_and_a_repeated_ask_is_listed_once(desk):
    approvals = desk.ledger.approvals
    assert states(approvals.history()) == [("stop", "emitted"), ("close", "ran"), ("close", "denied")]
    assert states(approvals.history(limit=1)) == [("stop", "emitted")]
    assert states(approvals.history(unanswered=True)) == [("wipe", "void")]
    with pytest.raises(BadInput, match="0 or more"):
        approvals.history(limit=-1)


def test_earlier_answers_come_from_any_conversation(desk):
    (waiting,) = desk.ledger.approvals.list()
    assert states(desk.ledger.approvals.earlier_answers(waiting.id)) == [("close", "ran"), ("close", "denied")]


def test_why_and_a_refused_answer_say_what_became_of_it(desk):
    since = desk.ledger.why(desk.second_ask).because[-1]
    assert since.label == "since"
    assert since.text.startswith("ran: Approved by night at 2026-05-04 09:00 UTC. The call was let through")
    with pytest.raises(BadInput, match=r"answered already\. Approved by night"):
        desk.ledger.approvals.deny(desk.second_ask, by="night")


def test_the_command_gives_the_same_history(desk):
    command = ["approvals", "history", "--store", str(desk.ledger.folder)]
    listed = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert [past["fate"]["state"] for past in listed] == ["emitted", "ran", "denied"]
    lines = CliRunner().invoke(app, command).stdout.splitlines()
    assert len(lines) == 4
    assert lines[3].endswith(r"Reason: Not\nyet")
    assert "Raise --limit" in CliRunner().invoke(app, [*command, "--limit", "2"]).stderr
