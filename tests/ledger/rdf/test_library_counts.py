"""The library's counts agree with what the API reported, whatever was run again, edited or reloaded since."""

import json
import random
from collections import Counter
from datetime import timedelta

import pytest
from support import ACT, READING, T0, meaning, minute, purpose, reading, readings
from support.library_cases import OPEN

from rightful import Ledger

LIMITED = {"attributes": {"limit": {"type": "number"}}}
MESSY = LIMITED | {
    "events": {
        "reading": READING | {"entity": "who", "id": "id", "key": "key", "match": {"kind": "reading"}},
        "note": {"time": "at", "entity": "who", "match": {"kind": "note"}},
    },
    "evidence": {
        "sample": {"of": "reading", "admit": "?value > -5", "trust": 0.9, "fresh-for": "20m"},
        "exact": {"of": "reading", "admit": "?value != 3", "trust": 0.9},
    },
    "claims": {"high": {"of": "sample", "supports": "?value > ?limit", "min-support": 2, "last": 3}},
    "features": {"inverse": {"value": "1 / ?value"}},
    "meaning": {"axes": {"x": {"range": [-8, 8], "value": "?value + 0 * ?inverse"}}},
    "aggregate": {"on-conflict": "mark"},
    "actions": {"go": ACT | {"arguments": {"size": "?limit"}}},
}
ARROW = {"from": "test@1", "to": "narrow@1", "reason": "It is the same", "axes": {"x": {"from": "x"}}}


def write(path, content):
    path.write_text(json.dumps(content))
    return path


def messy_rows(chance, count):
    """Rows that are late, early, repeated, mistyped, about strangers, of unknown kinds and out of range."""
    rows = []
    for n in range(count):
        at = chance.choice([n] * 8 + [n - 60, 10**7])
        value = chance.choice([*range(-7, 11), "warm", None])
        row = reading(at, value, id=chance.choice([n] * 9 + [1]), key=chance.choice([n] * 5 + ["same"]))
        row["who"] = chance.choice(["known"] * 5 + ["bare"] * 3 + ["stranger"])
        row["kind"] = chance.choice(["reading"] * 12 + ["note", "rumour"])
        rows.append(row)
    return rows + chance.sample(rows, 3)


def rejections_told(*summaries):
    told = Counter()
    for summary in summaries:
        told.update({(each.step, each.reason): each.count for each in summary.rejections})
    return told


def rejections_found(ledger, version):
    found = Counter()
    for row in ledger.query("rejections"):
        if row["version"] == version:
            found[row["step"], row["reason"]] += row["rejections"]
    return found


def test_rejections_are_those_of_the_summaries_of_each_version(tmp_path):
    rows = messy_rows(random.Random(1), 70)
    with Ledger(tmp_path / "store", clock=lambda: minute(100)) as ledger:
        first = ledger.declare(purpose(**MESSY))
        ledger.declare(purpose(purpose="narrow", meaning={"axes": {"x": {"range": [0, 4], "value": "?value"}}}))
        ledger.arrows.declare(write(tmp_path / "arrows.yaml", {"arrows": {"across": ARROW}}))
        ledger.register("known", attributes={"limit": 2})
        ledger.register("bare")
        summaries = [ledger.run(first, rows[:40]), ledger.run(first, rows)]
        assert rejections_found(ledger, "1") == rejections_told(*summaries)

        ledger.register("known", attributes={"limit": 4})
        registered = ledger.register("stranger", attributes={"limit": 1})
        summaries.append(registered)
        ledger.retract(ledger.query("SELECT ?id { ?id a alg:Evidence }")[0]["id"], "Wrong")
        summaries.append(ledger.run(first, rows))
        raised = ledger.run(purpose(**MESSY, version="2"), rows)
        no_longer = Counter({("evidence", "unregistered-entity"): registered.waited})
        assert rejections_found(ledger, "1") == rejections_told(*summaries) - no_longer
        assert rejections_found(ledger, "2") == rejections_told(raised)

        told = rejections_told(*summaries, raised)
        assert {step for step, _ in told} >= {"evidence", "claim", "feature", "meaning", "transport", "action"}
        (stored,) = ledger.query("SELECT (COUNT(*) AS ?count) { ?id a alg:Rejection }")
        assert stored["count"] > told.total()


def test_a_row_that_came_too_early_is_no_longer_rejected_once_it_is_evaluated(tmp_path):
    by_name = purpose(events={"reading": READING | {"entity": "who"}})
    rows = [reading(0, 1, who="late"), reading(0, 1, who="never"), reading(60, 1, who="known")]
    now = [T0]
    with Ledger(tmp_path, clock=lambda: now[0]) as ledger:
        ledger.register("known")
        ledger.run(by_name, rows)
        assert [row["line"] for row in ledger.query("rejected-rows")] == [1, 2, 3]
        ledger.register("late")
        now[0] = minute(61)
        ledger.run(by_name, rows)
        assert [row["line"] for row in ledger.query("rejected-rows")] == [2]


def test_a_raised_version_adds_rows_of_its_own_and_an_edited_attribute_adds_none(tmp_path):
    go = ACT | {"cooldown": "2m", "approval": {"by": "operator", "when": "?x > 5"}}
    sections = LIMITED | {"meaning": meaning("?value + 0 * ?limit"), "actions": {"go": go}}
    rows = readings(1, 1, "warm", 1, 90, -90)
    names = ["actions", "withheld", "contested", "rejections", "rejected-rows", "autonomous-share"]

    def answers(version):
        found = {name: [row for row in ledger.query(name) if row["version"] == version] for name in names}
        return {name: [row | {"id": None, "version": None} for row in found[name]] for name in names}

    with Ledger(tmp_path) as ledger:
        ledger.register("e", attributes={"limit": 1})
        summary = ledger.run(purpose(**sections), rows, entity="e")
        before = answers("1")
        assert all(before.values())
        ledger.register("e", attributes={"limit": 2})
        ledger.run(purpose(**sections, version="2"), rows, entity="e")
        assert answers("1") == before
        # The same rows cause no effect a second time, and all else is as it was.
        again = answers("2")
        assert again["actions"] == []
        assert all(again[name] == before[name] for name in ("contested", "rejections", "rejected-rows"))
        (share,) = ledger.query("autonomous-share", {"by": "kind"})
        assert (share["total"], share["version"]) == (summary.actions["go"], None)


def test_a_call_needed_a_person_if_one_said_yes_in_any_way_and_not_if_its_arguments_say_so(tmp_path):
    tools = {
        "look": {"mode": "allow", "rules": {"said": {"require": "args.text != ''"}}},
        "mail": "ask",
        "pay": {"mode": "allow", "confirm": "user"},
    }
    with Ledger(tmp_path / "store") as ledger:
        gate = ledger.gate(write(tmp_path / "gate.yaml", {"tools": tools}), conversation="c", create=True)
        ledger.approvals.enrol("boss")
        ledger.approvals.approve(gate.decide("mail", {}).request, by="boss")
        gate.confirm(gate.decide("pay", {}).request)
        helped = [gate.decide(tool, {}) for tool in ("mail", "pay")]
        helped += [gate.decide(tool, {"n": 2}, confirmed="an editor") for tool in ("mail", "pay")]
        texts = ["A person approved it.", "So. A person confirmed it in x."]
        alone = [gate.decide("look", {"text": text}) for text in texts]
        alone.append(gate.decide("look", {"text": "nobody was asked"}, confirmed="an editor"))
        edited = ledger.gate(write(tmp_path / "gate.yaml", {"tools": tools | {"ping": "allow"}}), conversation="c")
        assert all(verdict.outcome == "allow" for verdict in [*helped, *alone, edited.decide("ping", {})])

        first, second = gate.policy.version[:12], edited.policy.version[:12]
        shares = ledger.query("autonomous-share", {"period": "year"})
        assert {row["version"]: (row["total"], row["autonomous"]) for row in shares} == {first: (7, 3), second: (1, 1)}
        assert [row["share"] for row in ledger.query("autonomous-share", {"by": "kind"})] == [4 / 8]
        assert Counter(row["version"] for row in ledger.query("calls")) == {first: 9, second: 1}
        assert [row["version"] for row in ledger.query("approvals")] == [first]


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.takes_turns("seed")
def test_the_unused_grants_are_those_that_no_answer_named(tmp_path, seed):
    chance = random.Random(seed)
    now = [T0]
    with Ledger(tmp_path / "store", clock=lambda: now[0]) as ledger:
        desk = ledger.contracts
        ledger.approvals.enrol("boss", ["publisher", "grantor"])
        desk.publish(write(tmp_path / "open.yaml", {"producer": "maker", "policies": {"any@1.0.0": OPEN}}), by="boss")
        standing = set()
        for _ in range(40):
            now[0] += timedelta(microseconds=chance.choice([0, 0, 120_000, 123_000, 757_000, 10**6]))
            holder = chance.choice(["ann", "bob"])
            step = chance.choice(["grant", "grant", "ask", "ask", "revoke"])
            if step == "grant":
                scope = chance.choice(["*", "part:*", "tool:*"])
                standing.add(desk.grant(holder, "fix", scope, lifetime=chance.choice(["2s", "1h"]), by="boss").id)
            elif step == "ask":
                desk.authorize(holder, "fix", chance.choice(["part:axle", "tool:saw"]))
            elif standing:
                ended = chance.choice(sorted(standing))
                desk.revoke(ended, "Over", by="boss")
                standing.remove(ended)

        answers = ledger.query('SELECT ?says { [] con:outcome "Allow" ; core:description ?says }')
        said = " ".join(row["says"] for row in answers)
        unused = {grant for grant in standing if grant.removeprefix("sha256:")[:12] not in said}
        assert set() < unused < standing
        assert {row["grant"] for row in ledger.query("unused-grants")} == unused
