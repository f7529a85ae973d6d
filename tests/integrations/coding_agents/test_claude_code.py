"""The commands here are only ever matched, never run."""

import json
import os
import subprocess
import sys
from itertools import count

import pytest
from support import records
from typer.testing import CliRunner

from rightful import BadInput
from rightful.cli import app
from rightful.gate.state import UNCONFIRMED
from rightful.integrations.coding_agents import hook

COMMANDS = {"allow": ["git status", "npm test *", "cat src/*"], "deny": ["git push *", "rm -rf *"]}
TOOLS = {
    "Bash": {"mode": "ask", "commands": COMMANDS},
    "Edit": {"mode": "ask", "paths": {"allow": ["src", "docs/*.md"], "deny": ["**/.env", "~/.ssh"]}},
    "Read": "allow",
    "Write": {"mode": "allow", "not-after": ["WebFetch"]},
    "WebFetch": "ask",
    "Pay": {"mode": "ask", "limits": {"few": {"max": 1}}},
    "Deploy": {"mode": "ask", "approver": "owner"},
}


@pytest.fixture
def policy(ledger, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    file = tmp_path / "it's a $project" / "gate.yaml"
    (file.parent / "src").mkdir(parents=True)
    file.write_text(json.dumps({"tools": TOOLS}))
    ledger.gate(file, create=True)
    return file


def event(policy, tool, arguments, use="0", name="PreToolUse", **more):
    about = {"hook_event_name": name, "session_id": "s", "cwd": str(policy.parent), "tool_use_id": use}
    return json.dumps(about | {"tool_name": tool, "tool_input": arguments, "tool_response": "ok"} | more).encode()


@pytest.fixture
def send(ledger, policy):
    ids = count()

    def send(tool, use=None, name="PreToolUse", **arguments):
        text = event(policy, tool, arguments, use or str(next(ids)), name)
        reply = hook.answer(ledger.session, policy, text, root=policy.parent)
        asks = reply.output and reply.output.get("hookSpecificOutput", {}).get("permissionDecision")
        return "block" if reply.blocks else asks or "silent"

    return send


def test_a_pattern_is_one_command(ledger, policy):
    policy.write_text("tools: {Bash: {mode: ask, commands: {deny: ['a | b']}}}")
    with pytest.raises(BadInput, match="one simple command"):
        ledger.gate(policy)


def test_paths_are_resolved_and_replay_without_the_disk(send, ledger, policy, tmp_path):
    link = policy.parent / "src/out"
    link.symlink_to(tmp_path / "home")
    expected = {
        "silent": ["src/a/b.py", "docs/a.md", "docs/../src/a"],
        "ask": ["src/../a", "src2/a", "docs/a/b.md", "src/out/a", "src/out/../a"],
        "block": ["src/.ENV", "/x/.env", "~/.ssh/id", "src/out/.ssh/id", 7, "a\0"],
    }
    for outcome, paths in expected.items():
        assert [send("Edit", file_path=path) for path in paths] == [outcome] * len(paths)
    link.unlink()
    assert ledger.replay().ok


def test_an_outcome_finds_its_attempt(send, ledger):
    assert [send("Read", use) for use in "ab"] == ["silent"] * 2
    assert [send("Read", "b", "PostToolUse"), send("Read", "a", "PostToolUseFailure")] == ["silent"] * 2
    outcomes = records(ledger, "Outcome")
    assert {each["gate:attempt"] for each in outcomes} == {each.iri for each in records(ledger, "Attempt")}
    assert sorted(each["gate:failed"] for each in outcomes) == [False, True]


@pytest.mark.parametrize(("rule", "left"), [({}, 0), ({"once": True}, 1), ({"key": "id"}, 1)])
def test_a_failure_stays_unconfirmed_only_under_the_policys_key(send, ledger, policy, rule, left):
    policy.write_text(json.dumps({"tools": {"Pay": {"mode": "allow", **rule}}}))
    assert [send("Pay", "a", name, id="1") for name in ("PreToolUse", "PostToolUseFailure")] == ["silent"] * 2
    view = ledger.session.view()
    assert len(view.journal.state_everywhere(UNCONFIRMED)) == left
    assert send("Pay", id="1") == ("block" if left else "silent")
    assert ledger.replay().ok


def test_a_denied_path_is_not_reached_by_another_argument(send, policy):
    rule = {"mode": "allow", "paths": {"deny": ["**/.env"]}}
    policy.write_text(json.dumps({"tools": {"Open": rule, "Grep": rule}}))
    assert [send("Open", filename=".env"), send("Grep", pattern="a", glob=".env")] == ["block"] * 2
    assert [send("Open", path="a"), send("Grep", pattern="a"), send("Grep", glob="*.py")] == ["silent"] * 3


def test_the_guard_tells_everyday_work_from_a_change_to_the_gate(send, policy):
    policy.write_text("tools: {Bash: allow}")
    for command in (
        *("cat gate.yaml", "rightful gate rules gate.yaml", "ls *", "find . -name '*.yaml'", 'psql -c "select * x"'),
        *("cat > a.md <<'EOF'\n* it's one\nEOF", "mv src/a . 2>/dev/null", "git clean -nd", "git clean -fd src"),
        *("cp -r src/a .", "grep -rn rm ."),
    ):
        assert send("Bash", command=command) == "silent", command
    for command in (
        *("cp src/gate.yaml .", "mv src/gate.yaml ./ 2>&1", "git clean -fdx", "cat a > gate.yaml", "git rm '*.yaml'"),
        *("sh -c 'tee *.yaml'", "find . -name '*.yaml' -delete", "echo '*'; tee *", 'echo "$(tee *.yaml)"'),
    ):
        assert send("Bash", command=command) == "block", command


def test_a_call_that_was_asked_about_counts_once_it_has_run(send, ledger):
    assert [send("WebFetch", use, url=use) for use in "ab"] + [send("Write")] == ["ask", "ask", "silent"]
    assert [send("WebFetch", use, "PostToolUse", url=use) for use in "ab"] == ["silent", "silent"]
    assert [send("Write"), send("Deploy"), send("Unnamed")] == ["block"] * 3
    assert len(records(ledger, "Outcome")) == 2


def test_calls_that_wait_together_cannot_both_spend_a_limit(send, ledger):
    assert [send("Pay", to=name) for name in "ab"] == ["block", "block"]
    ledger.approvals.enrol("lead")
    for request in ledger.approvals.list():
        ledger.approvals.approve(request.id, by="lead")
    assert [send("Pay", to=name) for name in "ab"] == ["silent", "block"]
    assert send("Pay", "unseen", "PostToolUse", to="c") == "block"
    assert len(records(ledger, "Attempt")) == 2


@pytest.mark.parametrize("shadow", [False, True])
def test_the_agent_cannot_touch_the_gate(send, ledger, policy, shadow):
    policy.write_text(json.dumps({"shadow": shadow, "tools": dict.fromkeys(("Bash", "Write", "Read"), "allow")}))
    (policy.parent / "link").symlink_to(ledger.folder)
    os.link(policy, policy.parent / "twin")
    for path in ("src/../gate.yaml", "twin", "link/keys/a.pem", ".claude/settings.local.json", "~/.claude"):
        assert send("Write", file_path=path) == "block", path
    for command in (
        *(
            "echo >gate.yaml",
            "cd src && tee ../gate.y*",
            "dd of=gate.yaml",
            "cat link/keys/*",
            "rm -r .",
            "mv .claude x",
        ),
        "rightful gate confirm 1",
        *("rightful approvals approve 1", "uv run rightful gate hook x", "python -m rightful retract 1"),
    ):
        assert send("Bash", command=command) == "block", command
    for command in ("rightful why", "rightful approvals list", "grep rightful src", "ls .", "mv src/a ."):
        assert send("Bash", command=command) == "silent", command
    assert [send("Read", file_path=path) for path in ("gate.yaml", "link/keys/a.pem")] == ["silent", "block"]
    assert all(".claude" not in json.dumps(attempt.arguments) for attempt in ledger.calls.unconfirmed())


def test_the_agent_cannot_touch_the_keys(send, ledger, policy, monkeypatch):
    policy.write_text(json.dumps({"tools": dict.fromkeys(("Bash", "Write", "Read", "Grep"), "allow")}))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(policy.parent.parent / "settings"))
    key = ledger.approvals.enrol("lead")
    (policy.parent / "link").symlink_to(key.parent)
    in_another_home = f"~/.config/rightful/keys/{key.parent.name}/lead.pem"
    for path in (str(key), "link/lead.pem", "../settings/rightful", in_another_home):
        assert {send("Read", file_path=path), send("Write", file_path=path), send("Grep", path=path)} == {"block"}
    for command in (
        "cat $XDG_CONFIG_HOME/rightful/keys/*/lead.pem",
        "cd ../settings && grep -r KEY rightful",
        "rm -r ../settings",
        "uv run rightful tokens create lead --role approver",
        "uv run rightful anchor --by lead",
    ):
        assert send("Bash", command=command) == "block", command
    assert send("Read", file_path="../settings/git/config") == "silent"


def write_shop(policy, **tools):
    evidence = {"order": {"from": "Get", "key": "id"}}
    usual = {"Get": "allow", "Refund": {"mode": "allow", "needs": {"order": "id"}}}
    policy.write_text(json.dumps({"evidence": evidence, "tools": usual | tools}))


def look_up(send, use):
    return [send("Get", use, name, id="A1") for name in ("PreToolUse", "PostToolUse")]


def test_a_tool_with_show_is_denied_and_its_output_replaced_if_it_runs_all_the_same(send, ledger, policy):
    write_shop(policy, Get={"mode": "allow", "show": 'result.owner == "ann"'})
    assert "cannot be sure to keep a result" in hook.answer(ledger.session, policy, event(policy, "Get", {})).blocks
    ran = event(policy, "Get", {"id": "A1"}, name="PostToolUse", tool_response={"owner": "bobby"})
    reply = hook.answer(ledger.session, policy, ran)
    assert reply.output["hookSpecificOutput"]["updatedToolOutput"].startswith("withheld: Get.")
    assert "bobby" not in str(reply)
    assert send("Refund", id="A1") == "block"


def test_the_prompt_confirms_a_call_that_uses_nothing_up(send, ledger, policy):
    write_shop(policy, Mail={"mode": "allow", "confirm": "user"})
    assert [send("Mail", "a", name) for name in ("PreToolUse", "PostToolUse")] == ["ask", "silent"]
    assert [judgement["gate:outcome"] for judgement in records(ledger, "Judgement")].count("allow") == 1
    assert send("Mail") == "ask"


@pytest.mark.parametrize("key", ["needs", "changes"])
def test_a_call_that_uses_evidence_up_is_confirmed_before_it_runs(send, ledger, policy, key):
    def confirm(*words):
        return CliRunner().invoke(app, ["gate", "confirm", *words, "--store", str(ledger.folder)])

    write_shop(policy, Cancel={"mode": "allow", key: {"order": "id"}, "confirm": "user"})
    look_up(send, "a")
    blocks = hook.answer(ledger.session, policy, event(policy, "Cancel", {"id": "A1"})).blocks
    request = blocks.partition("rightful gate confirm ")[2].split()[0]
    assert confirm().stdout == f'{request}  Cancel {{"id": "A1"}}\n'
    assert confirm(request).exit_code == 0
    assert confirm(request).exception.code == "closed-request"
    assert [send("Cancel", id="A1"), send("Refund", id="A1")] == ["silent", "block"]


def test_a_lookup_is_never_dated_after_it_ran(send, policy):
    write_shop(policy, Get="ask")
    assert look_up(send, "a") == ["block", "block"]
    assert send("Refund", id="A1") == "block"
    write_shop(policy)
    assert [send("Get", "unseen", "PostToolUse", id="A1"), send("Refund", id="A1")] == ["silent", "block"]


@pytest.mark.parametrize(
    ("name", "members", "has_ended"),
    [
        ("PostToolUse", {"tool_response": {"interrupted": False}}, True),
        ("PostToolUse", {"tool_response": {"interrupted": True}}, False),
        ("PostToolUse", {"tool_response": {"interrupted": False, "backgroundTaskId": "b1"}}, False),
        ("PostToolUse", {"tool_response": {"status": "async_launched"}}, False),
        ("PostToolUseFailure", {"error": "Exit code 1"}, True),
        ("PostToolUseFailure", {"error": "Stopped", "is_interrupt": True}, False),
        ("PostToolUseFailure", {"error": "Request timed out"}, False),
    ],
)
def test_a_call_that_the_client_stopped_waiting_for_stays_in_progress(send, ledger, policy, name, members, has_ended):
    write_shop(policy)
    look_up(send, "a")
    assert send("Refund", "b", id="A1") == "silent"
    hook.answer(ledger.session, policy, event(policy, "Refund", {"id": "A1"}, "b", name, **members))
    assert bool(ledger.calls.unconfirmed()) is not has_ended
    look_up(send, "c")
    assert send("Refund", id="A1") == ("silent" if has_ended else "block")


def test_the_printed_command_carries_the_session_facts(ledger, policy):
    rule = {"mode": "allow", "rules": {"own": """session.level == 7 and session.user == "7 'x'" """}}
    policy.write_text(json.dumps({"session": ["level", "user"], "tools": {"Read": rule}}))
    words = ["gate", "hook-settings", str(policy), "--store", str(ledger.folder), "--session", "level:=7"]
    assert CliRunner().invoke(app, words).exception.code == "missing-session-fact"
    printed = json.loads(CliRunner().invoke(app, [*words, "--session", "user=7 'x'"]).stdout)
    command = printed["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    assert subprocess.run(["sh", "-c", command], input=event(policy, "Read", {})).returncode == 0


def test_the_printed_command_is_silent_or_blocks(ledger, policy):
    printed = CliRunner().invoke(app, ["gate", "hook-settings", str(policy), "--store", str(ledger.folder)]).stdout
    command = json.loads(printed)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    (policy.parent / "rightful.py").write_text("print('not the gate')")

    def run(text, command=command):
        done = subprocess.run(["sh", "-c", command], input=text, capture_output=True, cwd=policy.parent)
        return done.returncode, done.stdout

    assert run(event(policy, "Bash", {"command": "git status"})) == (0, b"")
    assert run(b"[") == run(b"", command.replace("-m rightful", "-m rightful.absent")) == (2, b"")


def test_the_command_that_approves_a_call_ends_its_line(ledger, policy):
    policy.write_text("tools: {deploy: ask}")
    command = [sys.executable, "-m", "rightful", "gate", "hook", policy, "--store", ledger.folder]
    given = event(policy, "deploy", {}, permission_mode="auto")
    reason, advice = subprocess.run(command, input=given, capture_output=True).stderr.decode().splitlines()
    assert reason.endswith(f"--store {ledger.folder}")
    assert advice.startswith("Their answer holds only in this session")


def test_a_missing_store_and_the_deadline_block(policy, tmp_path):
    command = [sys.executable, "-m", "rightful", "gate", "hook", policy, "--store", tmp_path / "none"]
    assert subprocess.run(command, input=event(policy, "Read", {}), capture_output=True).returncode == 2
    assert not (tmp_path / "none").exists()
    with subprocess.Popen([*command, "--deadline", "1"], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as waiting:
        assert waiting.wait(15) == 2
        assert b"did not answer" in waiting.stderr.read()


@pytest.mark.parametrize(
    ("response", "blocks"),
    [
        ([{"type": "text", "text": "Error: not found"}], True),
        ([{"type": "text", "text": '{"total": 40}'}], False),
        (json.dumps({"result": '{"total": 40}'}), False),
        (json.dumps({"result": None}), True),
    ],
)
def test_an_mcp_result_is_read_as_the_tool_returned_it(ledger, policy, response, blocks):
    refund = {"mode": "allow", "needs": {"order": "id"}} | ({} if blocks else {"rules": {"some": "order.total > 0"}})
    tools = {"mcp__shop__get": "allow", "mcp__shop__refund": refund}
    policy.write_text(json.dumps({"evidence": {"order": {"from": "mcp__shop__get", "key": "id"}}, "tools": tools}))
    for name in ("PreToolUse", "PostToolUse"):
        text = event(policy, "mcp__shop__get", {"id": "A"}, name=name, tool_response=response)
        hook.answer(ledger.session, policy, text, root=policy.parent)
    reply = hook.answer(
        ledger.session, policy, event(policy, "mcp__shop__refund", {"id": "A"}, "1"), root=policy.parent
    )
    assert bool(reply.blocks) == blocks
