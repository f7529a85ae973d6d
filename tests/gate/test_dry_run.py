"""A dry run decides each call at its recorded time, whatever the times before it were."""

import json

from rightful.gate.authoring.dry_run import check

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
