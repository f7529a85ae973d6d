import json

import pytest

from rightful import RightfulError
from rightful.gate.authoring.dry_run import check

SHOP = {
    "evidence": {"order": {"from": ["get"], "key": "id"}},
    "tools": {
        "get": {"mode": "allow", "accept": "result.total >= 0"},
        "refund": {
            "mode": "allow",
            "writes": False,
            "needs": {"order": "id"},
            "rules": {"covered": "not args.n > order.total"},
        },
    },
}


@pytest.fixture
def checked(tmp_path):
    def run(policy, *messages):
        (tmp_path / "gate.yaml").write_text(json.dumps(policy))
        (tmp_path / "chat.json").write_text(json.dumps(messages))
        return check(tmp_path / "gate.yaml", tmp_path / "chat.json")

    return run


def turn(tool, *arguments):
    texts = [each if isinstance(each, str) else json.dumps(each) for each in arguments]
    calls = [{"id": "1", "type": "function", "function": {"name": tool, "arguments": text}} for text in texts]
    return {"role": "assistant", "tool_calls": calls}


def answer(**result):
    return {"role": "tool", "tool_call_id": "1", "content": json.dumps(result)}


@pytest.mark.parametrize(
    ("rule", "allowed", "denied"),
    [
        ("args.x == None or args.x <= 100", [5, None], [500, [500], {"a": 1}]),
        ("not args.x > 100", [5, 5.5], ["500", "lots", True, 10**30]),
        ("args.x != 0", [1], ["0", False]),
        ("sum(args.x) <= 100", [[30, 30, 30]], [[90, 90, 90], ["9"]]),
    ],
)
def test_a_rule_does_not_pass_on_a_value_that_it_cannot_judge(checked, rule, allowed, denied):
    policy = {"tools": {"t": {"mode": "allow", "rules": {"r": rule}}}}
    calls = checked(policy, turn("t", *[{"x": each} for each in allowed + denied]))
    assert [each.outcome for each in calls] == ["allow"] * len(allowed) + ["deny"] * len(denied)


def test_a_numeral_does_not_slip_past_a_comparison_with_evidence(checked):
    refunds = turn("refund", *[{"id": "A", "n": n} for n in ("500", True, 10**30, 5)])
    calls = checked(SHOP, turn("get", {"id": "A"}), answer(total=10), refunds)
    assert [each.outcome for each in calls[1:]] == ["deny", "deny", "deny", "allow"]


@pytest.mark.parametrize("name", ["args", "now", "principal", "session", "result"])
def test_evidence_cannot_take_a_name_that_rules_are_given(checked, name):
    tool = {"mode": "allow", "needs": {name: "id"}, "rules": {"r": "args.n < 5"}}
    with pytest.raises(RightfulError, match="another name"):
        checked({"evidence": {name: {"from": ["t"], "key": "id"}}, "tools": {"t": tool}}, turn("t", {}))


def test_a_newer_result_that_is_not_accepted_ends_the_older_evidence(checked):
    both = [turn("get", {"id": "A"}, {"id": "B"}), answer(total=10), answer(total=10)]
    refunds = turn("refund", {"id": "A", "n": 5}, {"id": "B", "n": 5})
    calls = checked(SHOP, *both, turn("get", {"id": "A"}), answer(error="gone"), refunds)
    assert [each.outcome for each in calls[-2:]] == ["deny", "allow"]


def test_parallel_calls_with_one_id_are_answered_in_order(checked):
    refunds = turn("refund", {"id": "A", "n": 50}, {"id": "B", "n": 50})
    calls = checked(SHOP, turn("get", {"id": "A"}, {"id": "B"}), answer(total=1), answer(total=100), refunds)
    assert [each.outcome for each in calls[2:]] == ["deny", "allow"]


def test_an_unreadable_call_is_listed_and_its_answer_goes_to_no_other(checked):
    refund = turn("refund", {"id": "A", "n": 5})
    calls = checked(SHOP, turn("get", {"id": "A"}), turn("get", "{oops"), answer(total=100), refund)
    assert [(each.arguments, each.outcome) for each in calls[1:]] == [("{oops", "deny"), ({"id": "A", "n": 5}, "deny")]


def test_arguments_cut_off_inside_a_credential_do_not_show_it(checked):
    assert checked(SHOP, turn("get", '{"password": "hunter2xyz'))[0].arguments == '{"password": "[redacted]'
