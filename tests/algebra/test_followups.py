import json

import pytest
from support import ACT, BASE, READING, minute, purpose, reading, readings, reasons, records

from rightful import BadInput
from rightful.algebra import load_purpose

STEPS = {name: READING | {"match": {"step": name}} for name in "abc"}
BOUGHT = purpose(
    events=STEPS | {"bought": {"sequence": ["a", "b", "c"], "within": "10m", "fields": {"value": "number"}}},
    evidence={"sample": "bought"},
    actions={"go": ACT},
)


def steps(text, times=None):
    return [
        reading(time, n + 1, step=step) for n, (step, time) in enumerate(zip(text, times or range(99), strict=False))
    ]


@pytest.mark.parametrize(
    ("text", "times", "parts"),
    [
        ("abc", None, [[1, 2, 3]]),
        ("acbac", None, [[1, 3, 5]]),
        ("abcc", None, [[1, 2, 3]]),
        ("abcabc", None, [[1, 2, 3], [4, 5, 6]]),
        ("cba", None, []),
        ("abc", [0, 5, 10], [[1, 2, 3]]),
        ("abc", [0, 5, 11], []),
        ("aabc", [0, 8, 9, 15], [[2, 3, 4]]),
        ("abc", [5, 4, 6], []),
    ],
)
def test_a_composite_is_made_of_events_that_happened_in_order_and_in_time(ledger, text, times, parts):
    ledger.run(BOUGHT, steps(text, times), entity="e", batch=2)
    view = ledger.session.view()
    composites = [raw for raw in records(ledger, "RawData") if raw.grounds]
    assert [[view.record(view.record(e).grounds[0])["alg:line"] for e in raw.grounds] for raw in composites] == parts
    assert [signal["axis:x"] for signal in records(ledger, "Signal")] == [each[-1] for each in parts]
    assert ledger.replay().ok and not records(ledger, "Rejection")


def test_a_composite_rests_on_its_parts(ledger):
    ledger.run(BOUGHT, steps("abca"), entity="e")
    first, *_, last = records(ledger, "RawData")
    assert "Python line 1" in str(ledger.why()) and len(ledger.impact(first.iri).actions) == 1
    ledger.retract(last.iri, "Wrong")
    assert ledger.run(BOUGHT, steps("abcabc"), entity="e").actions == {}


def observer(name, of, fields=None, **more):
    seen = {"observes": {"purpose": of, "action": "go"}, "fields": fields or {"value": "number"}}
    actions = {"go": ACT | {"arguments": {"value": "2"}}}
    events = {"reading": READING, "seen": seen}
    return purpose(purpose=name, events=events, evidence={"sample": ["reading", "seen"]}, actions=actions, **more)


def test_observing_needs_no_arrow_and_borrows_no_meaning(ledger):
    ledger.declare(observer("b", "a"))
    assert ledger.run(observer("a", "nobody"), readings(7), entity="e").actions == {"go": 1, "go (b@1)": 1}
    assert [(each["axis:x"], each["alg:emittedAt"]) for each in records(ledger, "Signal")] == [
        (7, minute(0)),
        (2, minute(0)),
    ]
    assert [each.purpose for each in ledger.impact(records(ledger, "RawData")[0].iri).actions] == ["a@1"]
    assert ledger.arrows.list() == [] and ledger.validate().conforms and ledger.replay().ok


def test_mutual_observers_come_to_rest(ledger):
    ledger.declare(observer("b", "a"))
    assert ledger.run(observer("a", "b"), readings(7), entity="e").actions == {"go": 2, "go (b@1)": 1}


def test_only_the_latest_version_observes_and_a_missing_argument_is_a_rejection(ledger):
    ledger.declare(observer("b", "a"))
    ledger.declare(observer("b", "a", {"value": "number", "size": "number"}, version="2"))
    assert ledger.run(observer("a", "nobody"), readings(7), entity="e").actions == {"go": 1}
    assert reasons(ledger, "Rejection") == ["bad-row"]


@pytest.fixture
def child(tmp_path):
    parent = BASE | {"actions": {"go": ACT, "stop": ACT}, "policy": {"max-risk": "medium"}}
    (tmp_path / "parent.yaml").write_text(json.dumps(parent))

    def load(**sections):
        (tmp_path / "child.yaml").write_text(json.dumps({"purpose": "child", "version": "1", **sections}))
        return load_purpose(tmp_path / "child.yaml")

    return load


def test_a_sub_purpose_inherits_restricts_and_extends_a_repertoire(ledger, child):
    assert set(child(inherits="parent.yaml").actions) == {"go", "stop"}
    own = child(
        inherits={"from": "parent.yaml", "without": "stop"}, actions={"log": ACT, "raze": ACT | {"risk": "high"}}
    )
    assert ledger.run(own, readings(1), entity="e").actions == {"go": 1, "log": 1}
    assert (records(ledger, "Inheritance")[0]["alg:parent"], reasons(ledger, "Block")) == ("test@1", ["risk-tier"])


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"inherits": "parent.yaml", "actions": {"go": ACT}}, "list it in `without`"),
        ({"inherits": {"from": "parent.yaml", "without": "stpo"}}, "Did you mean 'stop'"),
        ({"inherits": "child.yaml"}, "inherits from itself"),
        ({"inherits": "absent.yaml"}, "Cannot read"),
    ],
)
def test_a_bad_inheritance_is_refused(child, sections, words):
    with pytest.raises(BadInput, match=words):
        child(**sections)
