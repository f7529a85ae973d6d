"""The list of conversations: its order, its counts, its filters, and what it costs."""

import json
import random
from contextlib import closing
from dataclasses import asdict
from datetime import timedelta

import pytest
from support.gates import START, Desk, run
from support.tickets import ODD_NAMES, gate_of, ticket

from rightful import BadInput
from rightful.journal.journal import Journal


def ids(summaries):
    return [summary.id for summary in summaries]


def test_a_conversation_is_summed_up_with_its_sub_agents(tmp_path, store):
    with closing(Desk(tmp_path, store)) as desk:
        verdicts = ticket(desk)
        desk.gate(conversation=None).decide("drop", {})  # It is in no conversation.
        conversations = desk.ledger.conversations
        (summary,) = conversations.list()
        assert (summary.id, summary.principals, summary.session) == ("ticket-7", ["lead"], {"user_id": "ann"})
        assert (summary.first, summary.last) == (START, START + timedelta(minutes=3))
        assert (summary.calls, summary.denials, summary.waiting) == (7, 2, 1)
        (helper,) = summary.sub_agents
        assert (helper.id, helper.parent, helper.principals) == ("ticket-7/sub-agent:h1", "ticket-7", ["helper"])
        assert (helper.calls, helper.denials, helper.waiting) == (1, 1, 0)
        assert conversations.of(verdicts["delegated"].id) == helper.id
        assert conversations.timeline("ticket-7").conversation == summary
        desk.wait(days=1)
        assert conversations.list()[0].waiting == 0


def test_filters_look_at_the_whole_family(desk):
    ticket(desk)
    desk.wait(hours=5)
    run(gate_of(desk, "Straße-9", user="Müller", principal="other"), "read")
    listed = desk.ledger.conversations.list
    assert ids(listed()) == ["Straße-9", "ticket-7"]
    for wanted in [{"denied": True}, {"waiting": True}, {"principal": "helper"}, {"until": "1h"}, {"search": "H1 ann"}]:
        assert ids(listed(**wanted)) == ["ticket-7"], wanted
    for wanted in [{"principal": "other"}, {"since": "1h"}, {"since": desk.now}, {"search": "STRASSE mu\u0308ller"}]:
        assert ids(listed(**wanted)) == ["Straße-9"], wanted
    assert listed("ticket Müller") == []
    for bad in [{"since": "soon"}, {"limit": 0}]:
        with pytest.raises(BadInput):
            listed(**bad)


def test_counts_and_pages_match_a_model_while_calls_go_on(desk):
    rng = random.Random(7)
    gates = {name: gate_of(desk, name) for name in ODD_NAMES}
    model = dict.fromkeys(ODD_NAMES, (0, 0))
    conversations = desk.ledger.conversations

    def call():
        name = rng.choice(ODD_NAMES)
        tool = rng.choice(["read", "drop"])
        gates[name].decide(tool, {"text": '\n<Judgement9> gate:outcome "deny"'})
        calls, denials = model.pop(name)
        model[name] = (calls + 1, denials + (tool == "drop"))

    for _ in range(12):
        call()
        listed = [(summary.id, (summary.calls, summary.denials)) for summary in conversations.list()]
        assert listed == list(reversed(model.items()))
    page = conversations.list(limit=2)
    seen = []
    while page:
        seen += ids(page)
        call()
        page = conversations.list(limit=2, before=page[-1].position)
    assert len(seen) == len(set(seen)) > 2
    for name in ODD_NAMES:
        assert {event.conversation for event in conversations.timeline(name).events} == {name}


def test_an_erased_conversation_shows_only_that_it_was(tmp_path, store):
    with closing(Desk(tmp_path, store)) as desk:
        ticket(desk)
        desk.ledger.memory("cook").init("Cook safely")
        desk.ledger.approvals.enrol("eraser", roles=["eraser"])
        conversations = desk.ledger.conversations
        assert conversations.list()[0].calls == 7
        erasure = desk.ledger.erase("ticket-7", "Request 12", confirm=True, by="eraser")
        desk.ledger.erase("cook", "Request 13", confirm=True, by="eraser")

        assert conversations.list() == []
        listed = conversations.list(erased=True)
        assert len(listed) == 2  # It and its sub-agent's. The actor's memory was no conversation.
        for summary in listed:
            known = {name for name, value in asdict(summary).items() if value}
            assert (known, summary.erasure) == ({"id", "position", "erasure"}, erasure.id)
            assert conversations.timeline(summary.id).events == []
        assert conversations.list("ticket") == conversations.list(principal="lead") == []
        with pytest.raises(BadInput, match="was erased on 2026-05-04"):
            conversations.timeline("ticket-7")


def test_erasing_an_entity_takes_its_calls_and_is_no_activity(desk):
    gate_of(desk, "old").decide("refund", {"id": "B-22", "amount": 1})
    run(gate_of(desk, "old"), "read")
    desk.wait(days=1)
    run(gate_of(desk, "new"), "read")
    conversations = desk.ledger.conversations
    assert conversations.list()[1].denials == 1
    desk.ledger.approvals.enrol("eraser", roles=["eraser"])
    desk.ledger.erase("B-22", "Request 12", confirm=True, by="eraser")

    new, old = conversations.list()
    assert (new.id, old.last, old.calls, old.denials) == ("new", START, 1, 0)
    timeline = conversations.timeline("old")
    assert [event.kind for event in timeline.events] == ["session", "call", "result", "erasure"]
    assert "B-22" not in json.dumps(asdict(timeline), default=str)


def test_a_page_reads_its_own_entries_and_then_only_new_ones(desk, monkeypatch):
    for name in ("old", "long"):
        gate = gate_of(desk, name)
        for _ in range(40):
            gate.decide("drop", {})
    run(gate_of(desk, "short"), "read")
    read = set()
    original = Journal._entry_from

    def counting(journal, row):
        read.add(row[0])
        return original(journal, row)

    monkeypatch.setattr(Journal, "_entry_from", counting)
    conversations = desk.ledger.conversations
    conversations.list(limit=1)
    assert len(read) < 10
    conversations.list(limit=2)
    assert 40 < len(read) < 60
    read.clear()
    assert len(conversations.timeline("long", limit=5).events) == 5
    assert len(read) < 15
