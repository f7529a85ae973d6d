import json
import subprocess
from pathlib import Path

import pytest
from support import records
from support.coding_agents import SHELLS, Agent
from typer.testing import CliRunner

from rightful import BadInput, Ledger, install_hook, uninstall_hook
from rightful.cli import app
from rightful.core.strict_json import without_comments
from rightful.integrations.coding_agents.clients import CLIENTS
from rightful.integrations.coding_agents.command import HookCommand, read_command
from rightful.integrations.coding_agents.installation import STARTER_POLICY
from rightful.integrations.coding_agents.settings import SettingsFile, hook_settings

OTHER_HOOK = {"type": "command", "command": "echo 'rightful gate hook'"}
WITH_COMMENTS = """\
// Our settings.
{
    "model": "é", // Keep this.
    "hooks": {
        "BeforeTool": [
            {"matcher": "*", "hooks": [{"type": "command", "command": "lint"}]} /* Ours. */
        ]
    }
}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "it's a $project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def small_policy(project):
    (project / "gate.yaml").write_text("tools: {'*': allow, deploy: ask}")


def write(path, content):
    file = Path(path)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content, indent=2).encode())
    return file


def hooks_in(file, event):
    groups = json.loads(without_comments(file.read_text("utf-8-sig")))["hooks"][event]
    return [hook for group in groups for hook in group["hooks"]]


def rightful(*words):
    done = CliRunner().invoke(app, words)
    assert done.exit_code == 0, done.exception
    return done.stdout


@pytest.mark.parametrize("client", SHELLS)
def test_an_installed_hook_guards_and_uninstalling_keeps_the_record(project, client):
    installed = install_hook(client)
    assert installed.warnings == []
    assert installed.policy.read_bytes() == STARTER_POLICY.read_bytes()
    assert not Path(installed.store).is_relative_to(project)

    (hook,) = hooks_in(installed.settings, CLIENTS[client].events[0])
    event = Agent(client, None, installed.policy).event(SHELLS[client], {"command": "rm -rf /"})
    done = subprocess.run(["sh", "-c", hook["command"]], input=event, capture_output=True)
    assert (done.returncode, done.stderr[:5], done.stderr.count(b"\n")) == (2, b"deny:", 1)

    with Ledger(installed.store) as ledger:
        agent = Agent(client, ledger, installed.policy)
        assert agent.answer(agent.shell, {"command": f"rm {CLIENTS[client].settings_file}"}) == "block"

    assert uninstall_hook(client).store == installed.store
    assert [path.name for path in project.iterdir()] == ["gate.yaml"]
    assert CLIENTS[client].settings_file in rightful("why")
    assert not uninstall_hook(client).changed


def test_commands_find_the_store_as_typed_anywhere_in_the_project(project, small_policy, monkeypatch):
    assert "rightful why\n" in rightful("gate", "install", "codex")
    with Ledger(install_hook("codex").store) as ledger:
        agent = Agent("codex", ledger, project / "gate.yaml")
        assert agent.answer("deploy") == "wait"
        (project / "src").mkdir()
        monkeypatch.chdir(project / "src")
        (request,) = json.loads(rightful("approvals", "list", "--json"))
        rightful("approvals", "approve", request["id"])
        assert agent.answer("deploy") == "silent"
    assert json.loads(rightful("gate", "uninstall", "codex", "--project", "..", "--json"))["changed"]


def test_advice_carries_a_store_that_would_not_be_found(project, small_policy, tmp_path):
    assert install_hook("codex", store=tmp_path / "a b").next_steps[-1].endswith(f"why --store '{tmp_path}/a b'")
    uninstall_hook("codex")
    (project / ".rightful").mkdir()
    installed = install_hook("codex")
    assert " --store " in installed.next_steps[-1]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_all_else_in_the_settings_is_kept_to_the_byte(project, small_policy, tmp_path, newline):
    original = WITH_COMMENTS.replace("\n", newline).encode("utf-8-sig")
    real = write(tmp_path / "dotfiles" / "gemini.json", original)
    real.chmod(0o600)
    (project / ".gemini").mkdir()
    (project / ".gemini/settings.json").symlink_to(real)

    assert [install_hook("gemini").changed, install_hook("gemini").changed] == [True, False]
    assert [hook.get("name") for hook in hooks_in(real, "BeforeTool")] == [None, "rightful"]
    assert real.read_bytes().count(b"\n") == real.read_bytes().count(newline.encode())
    uninstall_hook("gemini")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (original, 0o600)
    assert [path.name for path in real.parent.iterdir()] == [real.name]


def test_a_hook_from_hook_settings_is_brought_up_to_date_with_its_store_and_facts(project, tmp_path):
    policy = write(project / "mine.yaml", {"session": ["level"], "tools": {"Bash": "allow"}})
    old = f'python -m rightful gate hook "{policy}" --store {tmp_path}/old --session level:=2 || exit 2'
    ours = {"type": "command", "command": old}
    groups = [{"matcher": "Bash", "hooks": [ours]}, {"matcher": "*", "hooks": [ours, OTHER_HOOK]}]
    file = write(".claude/settings.local.json", {"hooks": {"PreToolUse": groups}, "disableAllHooks": True})

    installed = install_hook("claude-code", deadline=5)
    hook, other = hooks_in(file, "PreToolUse")
    expected = HookCommand(policy, store=f"{tmp_path}/old", root=project, deadline=5, facts=("level:=2",))
    assert (read_command(hook["command"]), hook["timeout"], hook["onFailure"]) == (expected, 15, "block")
    assert (other, hooks_in(file, "PreSkillShellCommand")) == (OTHER_HOOK, [hook])
    assert ["ToolSearch" in warning for warning in installed.warnings] == [True, False]
    assert "turns the hook off" in installed.warnings[1]

    second = install_hook("codex")
    assert (second.policy, second.store) == (policy, installed.store)
    uninstall_hook("claude-code")
    assert (hooks_in(file, "PreToolUse"), len(hooks_in(second.settings, "PreToolUse"))) == ([OTHER_HOOK], 1)


def test_settings_from_another_checkout_do_not_choose_the_store(project, small_policy):
    theirs = HookCommand(Path("/their/gate.yaml"), store="/their/store", root=Path("/their"))
    file = write(".codex/hooks.json", hook_settings(CLIENTS["codex"], theirs))
    assert install_hook("codex").policy == project / "gate.yaml"
    assert "/their" not in file.read_text()


def test_a_hook_whose_store_cannot_be_told_is_not_replaced_in_silence(project, small_policy):
    line = 'rightful gate hook /gate.yaml --store "$HOME/record"'
    write(".codex/hooks.json", {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": line}]}]}})
    installed = install_hook("codex")
    assert [warning.endswith(line) for warning in installed.warnings] == [True]
    assert "$HOME" not in installed.settings.read_text()


def test_a_hook_in_the_shared_settings_is_pointed_out(project, small_policy, tmp_path):
    command = HookCommand(project / "gate.yaml", store=str(tmp_path / "old"))
    shared = write(project / ".claude/settings.json", hook_settings(CLIENTS["claude-code"], command))
    installed = install_hook("claude-code")
    assert installed.store == command.store
    for (warning,) in (installed.warnings, uninstall_hook("claude-code").warnings):
        assert warning.startswith(str(shared))


def test_installing_again_gives_no_role_back(project, small_policy):
    with Ledger(install_hook("codex").store) as ledger:
        ledger.approvals.enrol(roles=())
        install_hook("gemini")
        assert len(records(ledger, "Approver")) == 2


@pytest.mark.parametrize(
    "content", [b'{"a": ', b"[]", b'{"hooks": []}', b'{"hooks": {"PostToolUse": 1}}', b'{"a": 1, "a": 2}', b"\xff\xfe{"]
)
def test_wrong_settings_are_refused_before_anything_is_written(project, content):
    file = write(".codex/hooks.json", content)
    with pytest.raises(BadInput, match=r"hooks\.json"):
        install_hook("codex")
    assert (file.read_bytes(), [path.name for path in project.iterdir()]) == (content, [".codex"])


def test_a_wrong_policy_or_a_failed_write_leaves_the_settings_alone(project, monkeypatch):
    file = write(".codex/hooks.json", b"{ }")
    write("gate.yaml", b"tools: {Bash: alow}")
    with pytest.raises(BadInput, match="alow"):
        install_hook("codex")

    def fail(path):
        raise OSError(28, "No space left on device")

    write("gate.yaml", b"tools: {Bash: allow}")
    monkeypatch.setattr("rightful.integrations.coding_agents.settings.sync", fail)
    with pytest.raises(BadInput, match="No space left"):
        install_hook("codex")
    assert [path.read_bytes() for path in file.parent.iterdir()] == [b"{ }"]


def test_what_the_client_saves_meanwhile_is_not_lost(project):
    settings = SettingsFile(project / "settings.json")
    settings.merge(hook_settings(CLIENTS["claude-code"], HookCommand(project / "gate.yaml")))
    write(settings.path, b'{"model": "m"}')
    with pytest.raises(BadInput, match="changed meanwhile"):
        settings.save()
    assert settings.path.read_bytes() == b'{"model": "m"}'


def test_gemini_is_given_a_reason_if_python_dies_in_silence(monkeypatch):
    monkeypatch.setattr("sys.executable", "false")
    line = HookCommand(Path("/gate.yaml")).line(CLIENTS["gemini"], for_windows=False)
    done = subprocess.run(["sh", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "The gate did not run, so the call is blocked.\n")


def test_on_windows_the_command_is_for_powershell(monkeypatch):
    monkeypatch.setattr("sys.executable", r"C:\Program Files\python.exe")
    command = HookCommand(Path("/it's/gate.yaml"), store=r"/Ann’s\$store")
    settings = hook_settings(CLIENTS["claude-code"], command, for_windows=True)
    (hook,) = settings["hooks"]["PreToolUse"][0]["hooks"]
    assert hook["shell"] == "powershell"
    assert hook["command"].startswith(r"& 'C:\Program Files\python.exe' '-E' ")
    assert r"'/it''s/gate.yaml' '--store' '/Ann’’s\$store'" in hook["command"]
    assert read_command(hook["command"]) == command
