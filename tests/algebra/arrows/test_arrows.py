import json

import pytest
from support import ACT, meaning, purpose, reading, readings, records

from rightful import BadInput


def arrow(source, target, scale=1, offset=0, **more):
    axes = {"x": {"from": "x", "scale": scale, "offset": offset}}
    return {"from": f"{source}@1", "to": f"{target}@1", "axes": axes, **(more or {"reason": "Agreed"})}


@pytest.fixture
def declare(ledger, tmp_path):
    for name in "abcd":
        ledger.declare(purpose(purpose=name, actions={"go": ACT}))

    def arrows(**declared):
        (tmp_path / "arrows.yaml").write_text(json.dumps({"arrows": declared}, indent=1))
        ledger.arrows.declare(tmp_path / "arrows.yaml")

    return arrows


def feed(ledger, name, rows):
    return ledger.run(purpose(purpose=name, actions={"go": ACT}), rows, entity="e")


def signals(ledger):
    view = ledger.session.view()
    return [(view.record(each["alg:purpose"])["core:name"], each["axis:x"]) for each in records(ledger, "Signal")]


def test_meaning_travels_a_path_hop_by_hop_and_the_path_is_no_arrow(ledger, declare):
    declare(ab=arrow("a", "b", 0.1, 0.2), bc=arrow("b", "c", 3))
    assert feed(ledger, "a", readings(1)).actions == {"go": 1, "go (b@1)": 1, "go (c@1)": 1}
    assert signals(ledger) == [("a", 1), ("b", 0.3), ("c", 0.9)]
    assert [(each.source, each.target, each.kind, each.arrows) for each in ledger.arrows.list()] == [
        ("a@1", "b@1", "direct", ["ab"]),
        ("b@1", "c@1", "direct", ["bc"]),
        ("a@1", "c@1", "path", ["ab", "bc"]),
    ]
    assert [each.text.split(",")[0] for each in ledger.why().walk() if each.label == "transport"] == ["bc", "ab"]
    assert ledger.validate().conforms and ledger.replay().ok


def test_cycles_and_diamonds_deliver_an_event_once_by_a_shortest_path(ledger, declare):
    declare(ab=arrow("a", "b"), bc=arrow("b", "c"), ca=arrow("c", "a"), cb=arrow("c", "b"), z=arrow("a", "c", 7))
    feed(ledger, "a", readings(1))
    assert signals(ledger) == [("a", 1), ("b", 1), ("c", 7)]


def test_a_retraction_reaches_across_arrows(ledger, declare):
    declare(ab=arrow("a", "b"), bc=arrow("b", "c"))
    feed(ledger, "a", readings(9))
    impact = ledger.retract(records(ledger, "Signal")[0].iri, "Wrong")
    assert [action.purpose for action in impact.actions] == ["a@1", "b@1", "c@1"]
    assert "UNFIT" in str(ledger.why())
    feed(ledger, "c", reading(1, 2))
    assert (records(ledger, "AggregatedMeaning")[-1]["axis:x"], ledger.replay().ok) == (2, True)


def test_a_value_outside_the_targets_range_is_a_rejection(ledger, declare):
    declare(ab=arrow("a", "b", 1e308))
    (rejection,) = feed(ledger, "a", readings(999)).rejections
    assert (rejection.step, rejection.reason, signals(ledger)) == ("transport", "out-of-range", [("a", 999)])
    assert "out-of-range" in ledger.why(rejection.id).text


CHAIN = {"ab": arrow("a", "b", 0.1, 0.2), "bc": arrow("b", "c", 3)}
COMPOSITE = arrow("a", "c", 0.3, 0.6, via=["ab", "bc"])


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"ac": arrow("a", "c", 0.3, 0.5, via=["ab", "bc"])}, "chain gives x as {from: x, scale: 0.3, offset: 0.6}"),
        ({"ac": COMPOSITE, "again": COMPOSITE}, "already the composite"),
        ({"ac": COMPOSITE | {"via": ["bc", "ab"]}}, "not two or more arrows that lead"),
        ({"ac": COMPOSITE | {"via": ["ab", "cb"]}}, "no arrow 'cb'"),
        ({"ac": COMPOSITE | {"via": ["ac", "bc"]}}, "composite of itself"),
        ({"twin": arrow("a", "b")}, "already the direct arrow"),
        ({"ad": arrow("a", "d", reason=" ")}, "needs a `reason`"),
        ({"ad": arrow("a", "d", defaults={})}, "needs a `reason`"),
        ({"ad": arrow("a", "d") | {"axes": {}}}, "each axis of the target"),
        ({"ad": arrow("a", "d") | {"axes": {"x": "y"}}}, "no axis 'y'"),
        ({"ad": arrow("a", "d") | {"to": "d@2"}}, "no purpose 'd@2'"),
        ({"aa": arrow("a", "a")}, "another purpose"),
    ],
)
def test_a_bad_arrow_is_refused_at_its_line_with_its_whole_file(ledger, declare, more, words):
    with pytest.raises(BadInput, match=r"arrows\.yaml, line \d+") as error:
        declare(**more, **CHAIN)
    assert (words in str(error.value), ledger.arrows.list()) == (True, []), error.value


def test_declaring_again_and_removing(ledger, declare):
    for _ in range(2):
        declare(ac=COMPOSITE, **CHAIN)
    assert [each.kind for each in ledger.arrows.list()] == ["direct", "direct", "composite"]
    with pytest.raises(BadInput, match="arrows remove ab"):
        declare(ab=arrow("a", "b"))
    with pytest.raises(BadInput, match="composite of ab"):
        ledger.arrows.remove("ab", "No longer")
    for name in ("ac", "ab"):
        ledger.arrows.remove(name, "No longer")
    feed(ledger, "a", readings(1))
    assert (signals(ledger), len(records(ledger, "Arrow")), ledger.replay().ok) == ([("a", 1)], 3, True)


def test_the_example(ledger):
    """Only the first account has both tickets and an evaluation, and only together do they pass the thresholds."""
    ledger.demo("sales-support")
    acted = [(row["entity"], row["action"]) for row in ledger.query("actions")]
    assert acted == [("account-3", "offer"), *(("account-1", name) for name in ("check-in", "offer", "prioritise"))]
    assert ledger.validate().conforms and ledger.replay().ok and ledger.verify().ok


def guarded(source, target, scale=1, **policy):
    return arrow(source, target, scale) | {key.replace("_", "-"): value for key, value in policy.items()}


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        ({"min_confidence": 0.8}, None),
        ({"min_confidence": 0.81}, "arrow-policy"),
        ({"when": "?x = -5 && ?strength = 5 && ?confidence = 0.8 && ?source = 'reading'"}, None),
        ({"when": "?x > 0"}, "arrow-policy"),
        ({"when": "?x > 'a'"}, "rule-error"),
        ({"when": "1"}, "rule-error"),
    ],
)
def test_a_signal_crosses_only_if_the_arrows_policy_allows(ledger, declare, policy, reason):
    declare(ab=guarded("a", "b", 2, **policy))
    rejections = feed(ledger, "a", readings(-5)).rejections
    if reason:
        assert [(rejection.step, rejection.reason) for rejection in rejections] == [("transport", reason)]
        assert "arrow ab" in ledger.why(rejections[0].id).text
        assert signals(ledger) == [("a", -5)]
    else:
        assert signals(ledger) == [("a", -5), ("b", -10)]
        assert "allowed by" in str(ledger.why(records(ledger, "Signal")[-1].iri))


@pytest.mark.parametrize("composite", [False, True])
def test_each_hop_has_its_policy_and_a_composite_is_no_way_round(ledger, declare, composite):
    declare(ab=arrow("a", "b", 10), bc=guarded("b", "c", when="?x > 15"))
    if composite:
        declare(ac=arrow("a", "c", 10, via=["ab", "bc"]))
    feed(ledger, "a", readings(1, 2))
    assert [value for name, value in signals(ledger) if name == "c"] == [20]
    assert ledger.replay().ok


def test_inside_a_composite_a_policy_sees_the_confidence_at_its_hop(ledger, declare):
    ledger.declare(purpose(purpose="half", meaning=meaning(calibration=0.5)))
    declare(ah=arrow("a", "half"), hc=guarded("half", "c", min_confidence=0.5), ac=arrow("a", "c", via=["ah", "hc"]))
    feed(ledger, "a", readings(1))
    assert signals(ledger) == [("a", 1), ("half", 1)]
    assert {each.description for each in records(ledger, "Rejection")} == {
        "The arrow hc needs a confidence of 0.5, and the signal has 0.4."
    }


def test_a_refused_signal_may_arrive_by_a_path_that_allows_it(ledger, declare):
    declare(ab=arrow("a", "b"), bc=arrow("b", "c"), ac=guarded("a", "c", 7, when="false"))
    feed(ledger, "a", readings(1))
    assert signals(ledger) == [("a", 1), ("b", 1), ("c", 1)]


@pytest.mark.parametrize(
    ("policy", "says"),
    [
        ({"min_confidence": 70}, "from 0 to 1"),
        ({"when": "?y > 1"}, r"cannot read \?y"),
        ({"when": "?x >"}, "not a SPARQL expression"),
        ({"when": "{ ?a ?b ?c }"}, "no pattern"),
    ],
)
def test_a_bad_policy_is_told_its_line_and_the_fix(declare, policy, says):
    with pytest.raises(BadInput, match=rf"line \d+.*{says}"):
        declare(ab=guarded("a", "b", **policy))
