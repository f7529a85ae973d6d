"""ψ takes the one action that best matches, and a candidate that fails the policy puts nothing into A."""

import json

import pytest
from support import ACT, BASE, meaning, minute, purpose, reading, readings, records

from rightful import BadInput, algebra

SLOW = ACT | {"when": "?x > 5"}
STOP = ACT | {"when": "?x > 9"}


def machine(stop=None, slow=None, **sections):
    actions = {"stop": STOP | (stop or {}), "slow": SLOW | (slow or {})}
    return purpose(**{"actions": actions, "choices": {"response": ["stop", "slow"]}} | sections)


def decisions(ledger):
    decided = [record for record in records(ledger) if "/SelectAction" in str(record.get("prov:wasGeneratedBy"))]
    return {record.name: record.get("alg:reason") or "emitted" for record in decided}


def test_only_the_best_match_is_emitted_and_independent_actions_stay_so(ledger):
    declared = machine(actions={"stop": STOP, "slow": SLOW, "log": ACT})
    assert ledger.run(declared, readings(10), entity="e").actions == {"stop": 1, "log": 1}
    assert decisions(ledger) == {"log": "emitted", "slow": "passed-over", "stop": "emitted"}
    explanation = str(ledger.why(ledger.actions()[-1].iri))
    assert "in the choice response (stop, slow) by order" in explanation
    assert "passed-over. In the choice response, stop is listed first." in explanation
    assert ledger.replay().ok


@pytest.mark.parametrize(
    ("stop", "slow", "expected"),
    [
        ({"when": "false"}, {}, {"slow": "emitted"}),
        ({"match": "?x"}, {"match": "?x + 1"}, {"stop": "passed-over", "slow": "emitted"}),
        ({"match": "?x"}, {"match": 10}, {"stop": "emitted", "slow": "passed-over"}),
        ({"match": -2}, {"match": -1}, {"stop": "passed-over", "slow": "emitted"}),
        ({"confidence": 0.9}, {}, {"stop": "low-confidence", "slow": "emitted"}),
        ({"retracts": "slow"}, {}, {"stop": "nothing-to-retract", "slow": "emitted"}),
        ({"risk": "critical"}, {}, {"stop": "risk-tier", "slow": "passed-over"}),
        ({"approval": "owner"}, {}, {"stop": "needs-approval", "slow": "passed-over"}),
        ({"when": "?x > 'a'"}, {}, {"stop": "rule-error", "slow": "passed-over"}),
        ({}, {"when": "?x > 'a'"}, {"stop": "emitted", "slow": "rule-error"}),
        ({"match": 1}, {"match": "?x + 'a'"}, {"stop": "rule-error", "slow": "rule-error"}),
        ({"match": 1}, {"match": "?x + 'a'", "when": "false"}, {"stop": "emitted"}),
    ],
)
def test_what_becomes_of_each_action(ledger, stop, slow, expected):
    ledger.run(machine(stop, slow, policy={"max-risk": "high"}), readings(10), entity="e")
    assert decisions(ledger) == expected


def test_a_cooldown_does_not_set_off_the_next_best(ledger):
    summary = ledger.run(machine({"cooldown": "1h"}), readings(10, 10), entity="e")
    assert summary.actions == {"stop": 1}
    assert decisions(ledger) == {"stop": "cooldown", "slow": "passed-over"}


@pytest.mark.parametrize(
    ("slow", "second_value", "expected"),
    [
        ({}, -1, {"stop": 1}),
        ({}, 1, {"stop": 1, "slow": 1}),
        ({"retracts": "stop"}, -1, {"stop": 1, "slow": 1}),
    ],
)
def test_a_fading_aggregate_sets_off_no_rival_without_a_new_signal(ledger, slow, second_value, expected):
    # 15 at a trust of 0.8 is 12, and 6 after a half-life, where only `slow` is due. A negative value gives no signal.
    fading = {"compose": "decayed-sum", "half-life": "10m"}
    declared = machine(
        slow=slow, aggregate=fading, meaning=meaning(when="?value > 0"), policy={"restricted-confidence": 0}
    )
    assert ledger.run(declared, [reading(0, 15), reading(10, second_value)], entity="e").actions == expected
    assert decisions(ledger)["slow"] == ("emitted" if "slow" in expected else "passed-over")


def test_an_approved_action_that_is_no_longer_the_best_is_passed_over(ledger):
    declared = machine(slow={"approval": "operator"})
    ledger.run(declared, [reading(0, 6), reading(1, 100)], entity="e")
    ledger.approvals.enrol("ann", ["operator"])
    ledger.approvals.approve(ledger.approvals.list()[0].id, by="ann")
    assert [action.name for action in ledger.actions()] == ["stop"]
    assert decisions(ledger)["slow"] == "passed-over"


def test_the_winner_rests_on_what_ruled_its_rival_out(ledger):
    ledger.register("e", attributes={"limit": 50})
    ledger.run(machine({"when": "?x > ?limit"}, attributes={"limit": "number"}), readings(10), entity="e")
    (action,) = ledger.actions()
    assert [ground.kind for ground in action.grounds] == ["AggregatedMeaning", "Profile"]


def test_select_action_takes_the_best_match_by_default():
    sandbox = algebra.Sandbox()
    admission = sandbox.start(machine(), "e", minute(0))
    raw, event = sandbox.perceive(admission, "reading", {"value": 10.0})
    evidence = [algebra.admit(admission, raw, event, "sample").value]
    context = algebra.assemble_context(admission, evidence)
    aggregate = algebra.aggregate(context, [algebra.signal(context, event, evidence, []).value]).value
    assert algebra.select_action(context, algebra.action_ready(aggregate)).value.name == "stop"


def test_a_child_keeps_the_choices_among_the_actions_that_it_has(tmp_path):
    actions = {"stop": STOP, "slow": SLOW, "log": ACT}
    parent = BASE | {"actions": actions, "choices": {"response": ["stop", "slow", "log"]}}
    child = {"purpose": "child", "version": "1", "inherits": {"from": "parent.yaml", "without": ["slow"]}}
    child |= {"actions": {"a": ACT, "b": ACT}, "choices": {"own": ["b", "a"]}}
    (tmp_path / "parent.yaml").write_text(json.dumps(parent))
    (tmp_path / "child.yaml").write_text(json.dumps(child))
    choices = algebra.load_purpose(tmp_path / "child.yaml").choices
    assert {name: choice.names for name, choice in choices.items()} == {"response": ["stop", "log"], "own": ["b", "a"]}


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"choices": {"a": ["stop", "slo"]}}, "Did you mean 'slow'"),
        ({"choices": {"a": ["stop", "stop"]}}, "each once"),
        ({"choices": {"a": ["stop", "slow"], "b": ["stop"]}}, "Join the two"),
        ({"stop": {"match": 1}}, "actions.slow: .* Give one to all of them"),
        ({"stop": {"match": 1}, "choices": {}}, "List stop under `choices`"),
        ({"stop": {"match": "?y"}, "slow": {"match": 1}}, r"cannot read \?y"),
    ],
)
def test_a_bad_choice_is_told_the_fix(changes, says):
    with pytest.raises(BadInput, match=says):
        machine(**changes)
