"""What a command can and cannot do in a sandbox. Each refusal stands beside a control that succeeds."""

import inspect
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from support.gates import Desk

from rightful import BadInput, CommandResult, StorageFailure
from rightful.gate.results import NotSent
from rightful.sandbox import bubblewrap
from rightful.sandbox.placeholders import placeholders


@pytest.fixture
def desk(project):
    """Its store and its policy are inside the workspace."""
    with closing(Desk(project, store=project / "state" / "store")) as opened:
        yield opened


@pytest.fixture
def shell(desk):
    def in_sandbox(terms=""):
        gate = desk.gate(f"sandboxes: {{box: {{{terms}}}}}\ntools: {{bash: {{mode: allow, sandbox: box}}}}")

        @gate.sandboxed
        def bash(command: str) -> list[str]:
            return ["bash", "-c", command]

        return bash

    return in_sandbox


def python(code):
    return f"exec {Path(sys.executable).resolve()} -IS -c '{code}'"


WITH_PYTHON = f"also-reads: [{sys.base_prefix}]"


def test_a_shell_cannot_write(shell, project):
    refused = shell("writes: none")("echo hi > written.txt")
    assert "Read-only file system" in refused.stderr
    assert not (project / "written.txt").exists()
    assert shell("writes: workspace")("echo hi > written.txt; echo out > ../beside.txt").status == 0
    assert (project / "written.txt").read_text() == "hi\n"
    assert not (project.parent / "beside.txt").exists()


def test_a_shell_cannot_reach_a_server_on_loopback(shell):
    with socket.create_server(("127.0.0.1", 0)) as server:
        send = f"echo hello > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert "Connection refused" in shell("network: false")(send).stderr
        assert shell("network: true")(send).status == 0
        with server.accept()[0] as connection:
            assert connection.recv(10) == b"hello\n"


def test_a_shell_cannot_read_the_store_the_keys_or_the_policy(shell, desk, project):
    key = desk.ledger.approvals.enrol("ann")
    (project / "state" / "notes.txt").write_text("notes")
    files = ["state/store/journal.sqlite", str(key), "gate.yaml"]
    for terms in ("writes: workspace", "reads: anywhere, also-reads: [state/store, '~']"):
        bash = shell(terms)
        assert all(subprocess.run(["head", "-c1", file], capture_output=True).stdout for file in files)
        result = bash(f"cat state/notes.txt {' '.join(files)}")
        assert result.stdout == "notes"
        assert len(result.stderr.splitlines()) == len(files)


def test_what_is_protected_cannot_be_made_changed_or_moved_away(shell, project):
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.local.json").write_text("{}")
    (project / "CLAUDE.md").write_text("Be kind.")
    bash = shell("writes: workspace")
    before = sorted(project.rglob("*"))
    changes = [
        *("echo x > gate.yaml", "rm gate.yaml", "mv state other", "mv state/store state/other", "touch .rightful/x"),
        *("echo x > .claude/settings.local.json", "touch .claude/settings.json", "mv .claude other"),
        *("mkdir -p .codex && touch .codex/hooks.json", "echo x > CLAUDE.md", "mv ../../code ../../other"),
    ]
    controls = ["mkdir a && mv a b && rmdir b", "touch state/new && rm state/new"]
    script = "\n".join(f"({change}) && echo '{change}'" for change in changes + controls)
    assert bash(script).stdout.splitlines() == controls
    assert sorted(project.rglob("*")) == before


def test_a_clients_own_folder_can_be_written_but_for_its_settings(shell):
    (Path.home() / ".claude").mkdir()
    result = shell("also-writes: ['~/.claude']")("cd ~/.claude; echo a > history.jsonl; echo b > settings.json")
    assert "settings.json: Read-only" in result.stderr
    assert (Path.home() / ".claude/history.jsonl").read_text() == "a\n"
    assert (Path.home() / ".claude/settings.json").read_text() == "{}\n"


def test_a_placeholder_stays_until_its_last_sandbox_ends(tmp_path):
    folder = tmp_path / ".codex"
    with placeholders({folder: True}):
        with placeholders({folder: True}):
            pass
        assert folder.is_dir()
    assert not folder.exists()


def test_the_sandbox_ends_if_a_protected_file_is_replaced_from_outside(shell, project):
    os.mkfifo(project / "started")
    with ThreadPoolExecutor() as threads:
        running = threads.submit(shell("writes: workspace"), "echo > started; sleep 60")
        (project / "started").read_text()
        (project / "draft").write_text((project / "gate.yaml").read_text())
        (project / "draft").replace(project / "gate.yaml")
    assert "gate.yaml was replaced" in running.result().error


@pytest.mark.parametrize(
    ("link", "terms", "problem"),
    [(".claude", "writes: workspace", "could replace the link"), ("build", "also-writes: [build]", "leads out")],
)
def test_a_link_that_would_undo_the_terms_is_refused(shell, project, link, terms, problem):
    (project / link).symlink_to(Path.home())
    with pytest.raises(NotSent, match=problem):
        shell(terms)("true")


def test_a_home_is_no_workspace_unless_it_is_named(shell, project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    with pytest.raises(NotSent, match="whole home folder"):
        shell()("true")
    assert shell("workspace: .")("true").status == 0


def test_it_has_no_secrets_no_home_no_capabilities_and_no_other_process(shell, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "named")
    monkeypatch.setenv("BANK_KEY", "unnamed")
    (Path.home() / "diary").touch()
    bash = shell("environment: [SHOP_KEY]")
    environments = bash("cat /proc/[0-9]*/environ").stdout
    assert "SHOP_KEY=named" in environments
    assert "BANK_KEY" not in environments
    assert bash("ls -A ~; touch ~/cache /tmp/cache && echo /proc/[0-9]*").stdout == "/proc/1 /proc/2\n"
    assert os.listdir(Path.home()) == ["diary"]  # noqa: PTH208
    assert bash("grep CapBnd /proc/self/status").stdout.split() == ["CapBnd:", "0" * 16]
    assert bash("test -w /proc/sys/kernel/hostname || test -e /etc/shadow").status == 1


def test_a_unix_socket_is_out_of_reach_through_a_read_only_mount(shell, project):
    connect = python('import _socket as s; s.socketpair(); print("paired"); s.socket(s.AF_UNIX).connect("s")')
    with socket.socket(socket.AF_UNIX) as server:
        # The kernel's list of sockets does not say where this one is.
        server.bind("s")
        server.listen()
        with socket.socket(socket.AF_UNIX) as outside:
            assert outside.connect_ex("s") == 0
        offline = shell(WITH_PYTHON)(connect)
        assert offline.stdout == "paired\n"
        assert "Operation not permitted" in offline.stderr
        assert "Operation not permitted" in shell(f"network: true, {WITH_PYTHON}")(connect).stderr
        assert "Connection refused" in shell(f"unix-sockets: true, {WITH_PYTHON}")(connect).stderr


def test_passing_a_limit_ends_it(shell):
    ended = shell("time: 0.1s")("sleep 60")
    assert ended.status == 124
    assert "Raise its `time`" in ended.error
    bash = shell("processes: 4, memory-mb: 8")
    assert "more than 4 processes" in bash("for n in 1 2 3 4 5; do sleep 60 & done; wait").error
    assert "more than 8 MB" in bash("head -c 9M /dev/zero > /tmp/big; sleep 60").error
    assert "more than 8 MB" in bash("dd if=/dev/zero bs=9M count=1 | sleep 60").error


def test_no_process_is_left(shell):
    marker = f"60.{os.getpid()}{threading.get_ident()}"
    assert shell()(f"setsid sleep {marker} & until grep -q ^sleep /proc/$!/cmdline; do :; done; exit 7").status == 7
    assert not [found for found in psutil.process_iter(["cmdline"]) if marker in (found.info["cmdline"] or ())]


def test_a_command_that_fails_is_no_success(desk):
    policy = "sandboxes: {box: {}}\ntools: {check: {mode: allow, sandbox: box}, ship: {mode: allow, after: [check]}}"
    gate = desk.gate(policy)

    @gate.sandboxed
    def check(program: str) -> list[str]:
        return [program]

    assert inspect.signature(check).return_annotation is CommandResult
    check("false")
    assert gate.check("ship", {}).outcome == "deny"
    check("true")
    assert gate.check("ship", {}).outcome == "allow"
    with pytest.raises(BadInput, match="gives ship no sandbox"):

        @gate.sandboxed
        def ship():
            return ["true"]


def test_a_program_outside_usr_brings_its_libraries_and_not_its_neighbours(desk, monkeypatch):
    prefix = Path.home() / ".local"
    files = {"bin/greet": "#!/bin/sh\ncat ~/.local/lib/word ~/.local/share/login", "lib/word": "hi", "share/login": "x"}
    for name, content in files.items():
        (prefix / name).parent.mkdir(parents=True)
        (prefix / name).write_text(content)
    (prefix / "bin/greet").chmod(0o700)
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.defpath}")

    @desk.gate("sandboxes: {box: {}}\ntools: {greet: {mode: allow, sandbox: box}}").sandboxed
    def greet():
        return ["greet"]

    assert greet().stdout == "hi"


def test_without_a_working_bubblewrap_nothing_runs(shell, tmp_path, monkeypatch):
    monkeypatch.setattr(bubblewrap, "SYSTEM_PATH", str(tmp_path))
    with pytest.raises(StorageFailure, match="apt install bubblewrap"):
        shell()
    for name in ("bwrap", "true"):
        (tmp_path / name).write_text("#!/bin/sh\necho No permissions to create new namespace >&2; exit 1")
        (tmp_path / name).chmod(0o700)
    with pytest.raises(StorageFailure, match=r"No permissions to create new namespace.*user\.max_user_namespaces"):
        shell()
