"""Retracting a result offers its identical copies, and can take them all in one commit."""

import shlex
from contextlib import closing

import pytest
from formats.frozen import unpack
from support.gates import Desk, outcome, run
from typer.testing import CliRunner

from rightful import Ledger
from rightful.cli import app
from rightful.journal.journal import Journal

POLICY = """
evidence:
  order: {from: get_order, key: id, reusable: true}
  history: {from: get_order, keep: all}
  said: {from: principal}
tools:
  get_order: allow
  ship: {mode: allow, needs: {order: id}}
  reply: {mode: allow, needs: {said: null}}
"""
PAID = {"paid": True}


def fact_behind(verdict):
    (fact,) = (iri for clause in verdict.clauses for iri in clause.records if "/Fact" in iri)
    return fact


def ship(desk, conversation, result=PAID, id="A"):
    gate = desk.gate(POLICY, conversation)
    run(gate, "get_order", result, id=id)
    return run(gate, "ship", id=id)


def test_copies_are_offered_and_then_retracted_with_all_that_rested_on_any(tmp_path, store):
    with closing(Desk(tmp_path, store)) as desk:
        shipped = [ship(desk, "one"), ship(desk, "two"), ship(desk, "one")]
        ship(desk, "other result", {"paid": False})
        ship(desk, "other arguments", id="B")
        fact = fact_behind(shipped[1])

        alone = desk.ledger.retract(fact, "It bounced")
        assert [call.id for call in alone.calls] == [shipped[1].id]
        assert [(copy.conversation, copy.text.split(",")[0]) for copy in alone.copies] == [
            ("one", "history"),
            ("one", "order A"),
            ("two", "history"),
            ("one", "history"),
            ("one", "order A"),
        ]
        assert desk.ledger.impact(fact).copies == alone.copies
        assert outcome(desk.gate(), "ship", id="A") == "allow"

        together = desk.ledger.retract(fact, "It bounced", copies=True)
        assert (together.retracted_copies, together.copies) == (alone.copies, [])
        assert [call.id for call in together.calls] == [verdict.id for verdict in shipped]
        assert outcome(desk.gate(), "ship", id="A") == "deny"
        assert outcome(desk.gate(conversation="other arguments"), "ship", id="B") == "allow"


def test_copies_are_retracted_in_one_commit_and_found_without_reading_the_journal(desk, monkeypatch):
    fact = fact_behind(ship(desk, "one"))
    ship(desk, "two")
    commits = []
    append = Journal.append
    entries = Journal.entries

    def counted_append(journal, read, drafts, **options):
        commits.append(len(drafts))
        append(journal, read, drafts, **options)

    def one_entry(journal, after=0, until=None):
        assert until == after + 1
        return entries(journal, after, until)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", counted_append)
        patch.setattr(Journal, "entries", one_entry)
        desk.ledger.retract(fact, "It bounced", copies=True)
    assert commits == [4]


def test_another_persons_same_words_are_no_copy(desk):
    for conversation in ("two", "one"):
        gate = desk.gate(POLICY, conversation)
        gate.hear("yes")
    assert desk.ledger.impact(fact_behind(run(gate, "reply"))).copies == []


def test_an_erased_copy_is_not_offered(desk):
    fact = fact_behind(ship(desk, "one"))
    ship(desk, "two")
    desk.ledger.approvals.enrol("lead", ["eraser"])
    desk.ledger.erase("gate/two", reason="They asked", confirm=True, by="lead")
    assert [copy.conversation for copy in desk.ledger.impact(fact).copies] == ["one"]


def test_a_copy_that_the_first_release_stored_is_offered(tmp_path):
    policy = tmp_path / "ported.yaml"
    policy.write_text(POLICY.replace("get_order", "look").replace(": id", ": order"))
    with Ledger(unpack("whole", tmp_path)) as ledger:
        gate = ledger.gate(policy, conversation="later")
        run(gate, "look", PAID, order="sound")
        copies = ledger.impact(fact_behind(run(gate, "ship", order="sound"))).copies
    assert [(copy.conversation, copy.text) for copy in copies] == [
        ("desk", "order sound, from look"),
        ("later", "history, from look"),
    ]


@pytest.mark.parametrize("reason", ["It bounced", "The bank's $0 `check`"])
def test_the_command_that_is_shown_retracts_the_copies(desk, tmp_path, reason):
    fact = fact_behind(ship(desk, "one"))
    ship(desk, "two")
    first = CliRunner().invoke(app, ["retract", fact, "--reason", reason, "--store", str(tmp_path / "store")])
    assert "The same result is in 3 other records" in first.output
    command = shlex.split(first.output.partition("To retract them all: rightful ")[2])
    assert reason in command
    second = CliRunner().invoke(app, command)
    assert "with the same result in 3 other records. On them rest: 2 calls." in second.output
    assert desk.ledger.impact(fact).copies == []
