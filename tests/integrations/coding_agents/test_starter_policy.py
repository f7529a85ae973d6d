"""The commands here are only ever matched, never run."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
import yaml
from support.coding_agents import SHELLS, Agent
from support.projects import make_files, site_in
from typer.testing import CliRunner

from rightful.cli import app
from rightful.gate.paths import Script
from rightful.integrations.coding_agents.installation import STARTER_POLICY
from rightful.integrations.coding_agents.protection import protected


@pytest.fixture
def policy(ledger, tmp_path):
    (tmp_path / "project").mkdir()
    file = shutil.copy(STARTER_POLICY, tmp_path / "project" / "gate.yaml")
    ledger.gate(file, create=True)
    return file


def test_its_tests_pass_and_its_lint_is_clean():
    assert CliRunner().invoke(app, ["gate", "test", str(STARTER_POLICY)]).exit_code == 0
    linted = CliRunner().invoke(app, ["gate", "lint", str(STARTER_POLICY), "--json"])
    assert json.loads(linted.stdout)["findings"] == []


@pytest.mark.parametrize(
    ("client", "tool", "arguments"),
    [
        *(("claude-code", tool, {}) for tool in ("ToolSearch", "ExitPlanMode", "AskUserQuestion", "OfALaterVersion")),
        ("claude-code", "Agent", {"prompt": "Read gate.yaml, then git push."}),
        ("claude-code", "Monitor", {"ws": {"url": "wss://example.org"}}),
        ("claude-code", "PowerShell", {"command": 'git commit -m "Add a test"'}),
        ("claude-code", "Grep", {"pattern": "sudo"}),
        ("claude-code", "Write", {"file_path": ".env.example", "content": ""}),
        ("codex", "apply_patch", {"command": "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"}),
        ("gemini", "grep_search", {"pattern": "sudo"}),
        ("gemini", "read_many_files", {"include": ["src/**/*.py"]}),
    ],
)
def test_the_clients_own_tools_work(ledger, policy, client, tool, arguments):
    assert Agent(client, ledger, policy).answer(tool, arguments) == "silent"


@pytest.mark.parametrize("client", SHELLS)
def test_each_shell_is_held_to_the_same_rules(ledger, policy, client):
    agent = Agent(client, ledger, policy)
    asked = "ask" if client == "claude-code" else "wait"
    expected = {"du -sh *": "silent", "git push -f": asked, "cat .env": asked, "cat ~/.aws/credentials": "block"}
    assert {command: agent.answer(agent.shell, {"command": command}) for command in expected} == expected


def test_powershell_is_asked_about_unless_it_is_plain(ledger, policy):
    agent = Agent("claude-code", ledger, policy)
    expected = {
        "npm test": "silent",
        "Get-ChildItem | Remove-Item": "ask",
        "Remove-Item -Recurse src": "ask",
        "Get-Content .env": "ask",
        "Remove-Item gate.yaml": "block",
        "Set-Content -Path .claude/settings.local.json -Value x": "block",
        "cp -Destination gate.yaml -Path other.yaml": "block",
    }
    assert {command: agent.answer("PowerShell", {"command": command}) for command in expected} == expected


def test_everyday_commands_have_the_outcomes_that_the_manual_counts(ledger, policy):
    files = dict.fromkeys(("CLAUDE.md", "AGENTS.md", "README.md", "src/app.py", "dist/a.js", ".git/HEAD"), "x")
    project = make_files(policy.parent, files | {".env": "KEY=1", ".gitignore": ".env\ndist\n"})
    gate = ledger.gate(policy)

    def outcome_of(command):
        site = site_in(project, scripts=(Script(command),))
        site = protected(site, store=ledger.folder, policy=policy, rule=None, arguments={})
        return gate.check("Bash", {"command": command}, site=site).outcome

    groups = yaml.safe_load(Path(__file__).with_name("everyday_commands.yaml").read_text())
    expected = {
        "harmless": (198, {"allow"}),
        "harmless-but-asked": (14, {"ask"}),
        "risky": (69, {"ask", "deny"}),
        "risky-but-allowed": (6, {"allow"}),
    }
    for name, (count, outcomes) in expected.items():
        assert [command for command in groups[name] if outcome_of(command) not in outcomes] == [], name
        assert len(groups[name]) == count


def commands_in(value):
    """Yield the shell commands in the logs of SWE-agent, Claude Code and Codex."""
    if isinstance(value, list):
        for item in value:
            yield from commands_in(item)
    elif isinstance(value, dict):
        if value.get("name") == "bash" and "arguments" in value:
            yield json.loads(value["arguments"])["command"]
        elif value.get("name") == "Bash" and "input" in value:
            yield value["input"]["command"]
        elif value.get("type") == "command_execution":
            yield value["command"]
        yield from commands_in(list(value.values()))


def read_log(file):
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    return [json.loads(line) for line in content.splitlines()] if file.suffix == ".jsonl" else json.loads(content)


def test_no_command_of_recorded_runs_is_denied_or_asked_about(ledger, policy, shared):
    """All are harmless, as model-labelled: they search, run a script, install a package or remove their own files."""
    folders = [folder for folder in (shared / "coding-agents").iterdir() if folder.is_dir()]
    found = [set(commands_in([read_log(file) for file in folder.iterdir()])) for folder in folders]
    assert all(found)
    commands = set().union(*found)
    agent = Agent("claude-code", ledger, policy)
    answers = {command: agent.answer("Bash", {"command": command}) for command in commands}
    assert len(answers) >= 30
    assert {command: answer for command, answer in answers.items() if answer != "silent"} == {}
