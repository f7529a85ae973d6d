"""`gate check` judges recorded calls, and compares them with what is expected."""

import gzip
import json
import shlex

import pytest
from typer.testing import CliRunner

from rightful import BadInput, cli
from rightful.gate.authoring.dry_run import check
from rightful.gate.authoring.expectations import compare_with_file, write_expected

POLICY = {
    "evidence": {"order": {"from": "look", "fresh-for": "10m"}},
    "tools": {"look": "allow", "refund": {"mode": "allow", "needs": {"order": None}}},
}


def line(role, time, part):
    message = {"role": role, "content": [part]}
    return json.dumps({"type": role, "sessionId": "s", "timestamp": f"2024-05-15T{time}:00Z", "message": message})


def call(id, tool, time):
    return line("assistant", time, {"type": "tool_use", "id": id, "name": tool, "input": {}})


def result(id, time):
    return line("user", time, {"type": "tool_result", "tool_use_id": id, "content": "{}"})


def test_recorded_times_may_go_back(tmp_path):
    lines = [
        call("1", "look", "10:00"),
        result("1", "10:00"),
        call("2", "refund", "11:00"),
        result("2", "11:00"),
        call("3", "refund", "10:05"),
    ]
    (tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    (tmp_path / "chat.jsonl").write_text("\n".join(lines))
    checked = check(tmp_path / "gate.yaml", tmp_path / "chat.jsonl")
    assert [judged.outcome for judged in checked] == ["allow", "deny", "allow"]


SHOP = """
session: [user_id]
evidence:
  order: {from: get_order, key: id}
tools:
  get_order: {mode: allow, show: result.user_id == session.user_id}
  refund:
    mode: allow
    needs: {order: id}
    rules: {covered: args.amount <= order.total}
    confirm: user
  close: {mode: ask, confirm: user}
"""
ANNS = ("get_order", {"id": "A1"}, {"user_id": "ann", "total": 40})
BOBS = ("get_order", {"id": "B1"}, {"user_id": "bob", "total": 40})


def refund(amount):
    return ("refund", {"id": "A1", "amount": amount}, "done")


def conversation(*calls, **fields):
    messages = [{"role": "user", "content": "Hello"}]
    for number, (tool, arguments, returned) in enumerate(calls):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        messages.append({"role": "assistant", "tool_calls": [{"id": str(number), "function": function}]})
        messages.append({"role": "tool", "tool_call_id": str(number), "content": json.dumps(returned)})
    return json.dumps({"messages": messages, **fields})


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Write the policy, and give the function that writes conversations beside it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gate.yaml").write_text(SHOP)
    return lambda *lines: (tmp_path / "chats.gz").write_bytes(gzip.compress("\n".join(lines).encode()))


def checked(**options):
    return check("gate.yaml", "chats.gz", **{"session": {"user_id": "ann"}, **options})


def run(options=""):
    return CliRunner().invoke(cli.app, shlex.split(f"gate check gate.yaml chats.gz --session user_id=ann {options}"))


def test_a_call_says_where_it_is_and_what_stood_in_its_way(record):
    record(conversation(ANNS), "", conversation(ANNS, refund(90)))
    last = checked()[-1]
    assert (last.conversation, last.line, last.number, last.because) == (2, 3, 2, ["covered"])
    assert "line 3, call 2  refund  deny" in run().stdout


def test_a_denied_call_ran_and_so_used_its_evidence_up(record):
    record(conversation(ANNS, refund(90), refund(5)))
    assert [judged.because for judged in checked()] == [[], ["covered"], ["order"]]


def test_conversations_share_nothing(record):
    record(conversation(ANNS), conversation(refund(5)))
    assert checked()[-1].because == ["order"]


def test_lacking_only_a_confirmation_is_counted_apart_and_is_no_finding(record):
    record(conversation(ANNS, refund(5), BOBS))
    done = run("--json")
    report = json.loads(done.stdout)
    assert done.exit_code == 0
    assert report["counts"] == {"allow": 1, "confirm": 1, "ask": 0, "deny": 0, "withheld": 1}
    assert [judged["lacks_only_confirmation"] for judged in report["calls"]] == [False, True, False]


def test_a_call_that_also_waits_for_an_approver_is_stopped(record):
    record(conversation(("close", {}, "done")))
    assert checked()[0].fate == "ask"
    assert run().exit_code == 1


def test_each_conversation_may_hold_its_own_session_fact(record):
    record(conversation(BOBS, info={"user": "ann"}), conversation(BOBS, info={"user": "bob"}))
    calls = checked(session={}, session_fields={"user_id": "info.user"})
    assert [judged.withheld for judged in calls] == [True, False]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"session": {}}, "--session user_id=VALUE"),
        ({"session": {"user_id": "ann", "userid": "ann"}}, "Did you mean 'user_id'"),
        ({"session_fields": {"user_id": "kind"}}, "both as a value and as a field"),
        ({"last_allowed_if": {"kinds": "fine"}}, "line 1: this conversation has no field 'kinds'. Did you mean 'kind'"),
        ({"last_allowed_if": {"reward": "1"}}, "reward:=1"),
        ({"last_allowed_if": {"kind": "fine"}}, "line 2: this conversation has no call"),
    ],
)
def test_a_missing_fact_or_label_is_an_error(record, options, problem):
    record(conversation(ANNS, kind="fine", reward=1), conversation(kind="fine"))
    with pytest.raises(BadInput, match=problem):
        checked(**options)


def test_a_label_is_about_the_last_call_alone(record):
    right = [
        conversation(refund(5), ANNS, refund(5), kind="fine"),
        conversation(ANNS, refund(90), kind="too much"),
        conversation(BOBS, kind="prying"),
    ]
    record(*right)
    assert run("--last-allowed-if kind=fine").exit_code == 0

    record(*right, conversation(ANNS, refund(5), kind="too much"), conversation(refund(5), kind="fine"))
    done = run("--last-allowed-if kind=fine --json")
    mismatches = [(wrong["place"], wrong["expected"], wrong["got"]) for wrong in json.loads(done.stdout)["mismatches"]]
    assert mismatches == [("line 4, call 2", "stopped", "confirm"), ("line 5, call 1", "let through", "deny")]
    assert done.exit_code == 1


def test_written_expectations_hold_until_the_policy_changes(record, tmp_path):
    record(conversation(ANNS, refund(90)))
    assert run("--write-expected expected.jsonl").exit_code == 0
    assert run("--expect expected.jsonl").exit_code == 0
    (tmp_path / "gate.yaml").write_text(SHOP.replace("order.total", "100"))
    done = run("--expect expected.jsonl")
    assert done.exit_code == 1
    assert "refund  deny      confirm" in done.stdout
    assert "2 calls compared: 1 not as expected" in done.stdout


def test_expectations_are_found_from_any_folder(record, tmp_path, monkeypatch):
    record(conversation(ANNS))
    write_expected(checked(), "expected.jsonl")
    monkeypatch.chdir(tmp_path.parent)
    calls = check(tmp_path / "gate.yaml", tmp_path / "chats.gz", session={"user_id": "ann"})
    assert compare_with_file(calls, tmp_path / "expected.jsonl") == []


def test_a_call_that_only_one_side_has_is_a_mismatch(record):
    record(conversation(ANNS))
    write_expected(checked(), "expected.jsonl")
    record(conversation(refund(5)))
    mismatches = [(wrong.tool, wrong.expected, wrong.got) for wrong in compare_with_file(checked(), "expected.jsonl")]
    assert mismatches == [("refund", "no such call", "deny"), ("get_order", "allow", "no such call")]


def test_writing_expectations_replaces_no_file(record, tmp_path):
    record(conversation(ANNS))
    with pytest.raises(BadInput, match="exists already"):
        write_expected(checked(), "gate.yaml")
    assert (tmp_path / "gate.yaml").read_text() == SHOP


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [("allow", "alow", "line 1: `expect` is one of"), ('"call": 1', '"call": "1"', "line 1: expected an object")],
)
def test_a_malformed_expectation_is_an_error(record, tmp_path, old, new, problem):
    record(conversation(ANNS))
    file = tmp_path / "expected.jsonl"
    write_expected(checked(), file)
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(BadInput, match=problem):
        compare_with_file(checked(), file)
