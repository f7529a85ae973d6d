"""What Why and Purposes say is what the algebra and the gate did, and is found without the index."""

import pytest
from support import ACT, purpose, reading, readings, records
from support.gates import Desk, run

from rightful.web.browsing.dossier import Dossier
from rightful.web.explorer.event_words import origin_of
from rightful.web.explorer.rule_words import who_decides


@pytest.mark.parametrize(
    ("action", "said", "emitted"),
    [
        ({"blast-radius": "50"}, "Never emitted: its blast radius is 50, and the limit is 10.", False),
        ({"blast-radius": "?n * 3", "arguments": {"n": "4"}}, "Never emitted: its blast radius is 12, and", False),
        ({"blast-radius": "2 * 5"}, "Automatic.", True),
        ({"blast-radius": "?x"}, "Blocked if its blast radius, ?x, is over 10. Otherwise: automatic.", True),
    ],
)
def test_who_decides_heeds_the_blast_radius(ledger, action, said, emitted):
    declared = purpose(actions={"go": ACT | action}, policy={"max-blast-radius": 10})
    ledger.run(declared, readings(5), entity="press")
    assert who_decides(declared, declared.actions["go"]).startswith(said)
    assert bool(ledger.actions()) == emitted


def test_timers_are_put_in_words():
    timers = {"quiet": {"silence": "reading", "for": "2h"}, "daily": {"every": "1d", "at": "08:00", "zone": "UTC"}}
    events = {"reading": {"time": "at", "fields": {"value": "number"}}, **timers}
    declared = purpose(events=events, evidence={"sample": "reading", "tick": {"of": list(timers)}})
    assert {name: origin_of(event) for name, event in declared.events.items()} == {
        "reading": "a row",
        "quiet": "no reading for 2 h",
        "daily": "every 24 h, at 08:00, in UTC",
    }


def test_an_action_leads_to_its_call_and_to_what_took_it_back_and_gives_only_its_own_rules(tmp_path, monkeypatch):
    desk = Desk(tmp_path)
    with desk.ledger as ledger:
        monkeypatch.setattr(ledger, "query", None)
        undo = {"when": "?x < 0", "retracts": "go", "reversibility": "reversible"}
        declared = purpose(actions={"go": ACT, "undo": undo}, aggregate={"window": "1m"})
        ledger.run(declared, [reading(0, 5)], entity="press")
        gate = desk.gate("tools: {go: {mode: allow, entity: id, emitted: {purpose: test@1, action: go}}}")
        call = gate.decide("go", {"id": "press"})
        ledger.run(declared, [reading(10, -5)], entity="press")
        action, taking_back = (record.iri for record in records(ledger, "Action"))
        assert [line.id for line in Dossier(ledger, action).followups] == [call.id, taking_back]
        rules = {rule.name: rule.text for rule in Dossier(ledger, call.id).rules}
    assert list(rules) == ["tool go", "action go", "policy", "aggregate", "meaning", "evidence sample", "event reading"]
    assert rules["tool go"] == "mode: allow\nentity: id\nemitted:\n  purpose: test@1\n  action: go"
    assert "when: ?x > 0" in rules["action go"]
    assert "restricted-confidence: 0.5" in rules["policy"]


def test_a_call_keeps_the_rules_that_judged_it(tmp_path):
    policy = "tools: {read: allow, send: {mode: allow, not-after: read, rules: {few: args.n < 3}}}"
    desk = Desk(tmp_path)
    with desk.ledger as ledger:
        gate = desk.gate(policy)
        run(gate, "read")
        stopped = gate.decide("send", {"n": 1})
        desk.gate(policy.replace("< 3", "< 9"))
        rules = {rule.name: rule.text for rule in Dossier(ledger, stopped.id).rules}
    assert rules == {"tool send": "mode: allow\nnot-after: [read]", "rule few": "require: args.n < 3"}
