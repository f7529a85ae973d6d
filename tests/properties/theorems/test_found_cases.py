"""The smallest worlds on which a theorem turns on a detail of the engine."""

import pytest
from properties.theorems.judge import Graph
from properties.theorems.worlds import play
from support import ACT, BASE, READING, meaning, reading

NARROW = {"x": {"range": [-5, 5], "value": "?value"}}


def arrow(source, target, scale=1, **warrant):
    axes = {"x": {"from": "x", "scale": scale}}
    return {"from": f"{source}@1", "to": f"{target}@1", "axes": axes, **(warrant or {"reason": "Agreed"})}


def rows(at, value):
    return {"do": "rows", "purpose": "a@1", "rows": [reading(at, value, who="e")]}


@pytest.fixture
def world(tmp_path):
    def played(history, arrows, **sections):
        common = BASE | {"entities": {"e": {}}, "events": {"reading": READING | {"entity": "who"}}}
        purposes = {f"{name}@1": common | {"purpose": name} | sections.get(name, {}) for name in "abc"}
        plan = {"purposes": purposes, "arrows": arrows, "history": history, "batch": 1, "reopen": False}
        return Graph(play(plan, tmp_path))

    return played


def signals(graph):
    return {each.purpose: (each["axis:x"], each["alg:confidence"]) for each in graph.of("Signal")}


def test_t4_t7_a_crossing_that_is_rejected_leaves_another_path_open(world):
    arrows = {"ac": arrow("a", "c", 9), "ab": arrow("a", "b"), "bc": arrow("b", "c")}
    graph = world([rows(0, 2)], arrows, c={"meaning": {"axes": NARROW}})
    assert [each["alg:reason"] for each in graph.of("Rejection")] == ["out-of-range"]
    assert signals(graph)["c@1"] == (2, 0.8)


@pytest.mark.parametrize(
    ("halfway", "arrives"),
    [
        ({"axes": NARROW}, None),
        ({"axes": {"x": NARROW["x"] | {"clamp": True}}}, (5, 0.8)),
        (meaning(calibration=0.5), (9, 0.4)),
    ],
)
def test_t7_a_composite_carries_what_its_chain_would(world, halfway, arrives):
    arrows = {"ab": arrow("a", "b"), "bc": arrow("b", "c"), "ac": arrow("a", "c", via=["ab", "bc"])}
    assert signals(world([rows(0, 9)], arrows, b={"meaning": halfway})).get("c@1") == arrives


def test_a2_denying_one_call_does_not_lift_the_denial_of_another(world):
    stop = ACT | {"approval": "operator", "arguments": {"batch": "IF(?signals = 2, 'second', 'other')"}}
    deny = {"do": "answer", "which": 0, "approve": False}
    history = [rows(0, 1), deny, rows(1, 1), deny, rows(2, 1)]
    graph = world(history, {"bc": arrow("b", "c")}, a={"actions": {"stop": stop}})
    assert [each.kind for each in graph.of("QueueEntry", "Block")] == ["QueueEntry", "QueueEntry", "Block"]
