"""The resident answers as the hook would alone, and is never needed."""

import json
import os
import select
import shlex
import socket
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from support import records

from rightful import Ledger
from rightful.integrations.coding_agents.clients.claude_code import CLAUDE_CODE
from rightful.integrations.coding_agents.command import HookCommand
from rightful.integrations.coding_agents.resident import client, protocol

POLICY = """\
tools:
  Bash: {mode: allow, commands: {deny: ["git push *"]}}
  Write: allow
"""


class Project:
    """A project whose store has a path too long for a socket's address."""

    def __init__(self, folder):
        self.folder = folder
        self.policy = folder / "gate.yaml"
        self.policy.write_text(POLICY)
        self.store = folder / ("long" * 30)
        with Ledger(self.store) as ledger:
            ledger.gate(self.policy, create=True)
        line = HookCommand(self.policy, store=str(self.store)).line(CLAUDE_CODE, for_windows=False)
        self.command = shlex.split(line.removesuffix(" || exit 2"))
        self.words = self.command[self.command.index("gate") :]
        self.socket_file = self.store / "hook-resident" / f"{protocol.file_stem(self.words)}.socket"

    def hook(self, tool, arguments, **environment):
        """Give the exit status, the errors, and whether the hook's own process loaded the gate."""
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(self.folder), "tool_name": tool}
        event |= {"tool_input": arguments, "tool_use_id": os.urandom(8).hex()}
        python, *rest = self.command
        done = subprocess.run(
            [python, "-X", "importtime", *rest],
            input=json.dumps(event),
            text=True,
            capture_output=True,
            env=os.environ | {client.SWITCH: "1"} | environment,
        )
        errors = [line for line in done.stderr.splitlines() if not line.startswith("import time:")]
        return done.returncode, "".join(errors), "rightful.gate.service" in done.stderr

    def residents(self):
        found = psutil.process_iter(["cmdline"])
        return [process for process in found if str(self.socket_file) in (process.info["cmdline"] or [])]

    def connect(self):
        """Connect to the resident, and wait until it is ready."""
        connection = socket.socket(socket.AF_UNIX)
        folder = os.open(self.socket_file.parent, os.O_PATH)
        connection.connect(f"/proc/self/fd/{folder}/{self.socket_file.name}")
        os.close(folder)
        assert connection.recv(1) == protocol.READY
        return connection

    def with_resident(self):
        """Run hooks until one is answered by a resident. One that was just killed may still hold its lock."""
        if self.residents():
            return self
        for _ in range(20):
            if self.hook("Bash", {"command": "ls"}) == (0, "", False):
                return self
        raise AssertionError("no resident has started")

    def kill_residents(self):
        for resident in self.residents():
            with suppress(psutil.NoSuchProcess):  # It was a child, which has answered.
                resident.kill()
        wait_until_ended(self)

    def judgements(self):
        with Ledger(self.store) as ledger:
            return len(records(ledger, "Judgement"))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    if not hasattr(os, "O_PATH"):
        pytest.skip("only Linux has a resident")
    project = Project(tmp_path_factory.mktemp("resident"))
    yield project
    project.kill_residents()


def wait_until_ended(project):
    deadline = time.monotonic() + 30
    while project.residents():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_it_answers_once_and_as_the_hook_does_alone(project):
    before = project.with_resident().judgements()
    push = {"command": "git push origin"}
    denial = "deny: Bash. The policy denies commands like `git push *`."
    assert project.hook("Bash", push) == (2, denial, False)
    assert project.hook("Bash", push, **{client.SWITCH: "0"}) == (2, denial, True)
    assert project.hook("Bash", {"command": "ls"}) == (0, "", False)
    assert project.judgements() == before + 3


def test_it_drops_the_event_of_a_hook_that_has_ended(project):
    command = project.with_resident().command
    environment = os.environ | {client.SWITCH: "1"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=environment) as hook:
        # This is more than a pipe holds, so the resident's child is reading by the time that it is written.
        hook.stdin.write(b" " * 200_000)
        hook.stdin.flush()
        hook.kill()
        # The child has the hook's errors open for as long as it lives. Its own alarm would come after 21 s.
        assert select.select([hook.stderr], [], [], 15)[0]
        assert hook.stderr.read() == b""


def test_it_takes_on_each_hooks_own_environment(project):
    settings = {"file_path": str(project.with_resident().folder / "elsewhere" / "settings.json"), "content": ""}
    status, errors, is_alone = project.hook("Write", settings, CLAUDE_CONFIG_DIR=str(project.folder / "elsewhere"))
    assert (status, "the hook's settings" in errors, is_alone) == (2, True, False)
    assert project.hook("Write", settings) == (0, "", False)


@pytest.mark.parametrize(
    ("lock", "mode", "changed", "expected"),
    [
        (".lock", os.O_WRONLY, False, protocol.TAKEN),
        (".lock", os.O_RDONLY, False, b""),
        (".other", os.O_WRONLY | os.O_CREAT, False, b""),
        (".lock", os.O_WRONLY, True, b""),
    ],
)
def test_it_declines_whoever_cannot_write_the_store_or_has_other_arguments(project, lock, mode, changed, expected):
    project.with_resident()
    script = "import sys; from rightful.integrations.coding_agents.resident import protocol as p;"
    script += "print(p.circumstances(sys.argv[1:]), end='')"
    words = [*project.words, "--principal", "another"] if changed else project.words
    circumstances = subprocess.check_output([*project.command[:3], "-c", script, *words], text=True)
    with project.connect() as connection:
        files = [(project.socket_file.with_suffix(lock), mode), ("/", os.O_PATH), *[(os.devnull, os.O_RDWR)] * 2]
        descriptors = [os.open(*file) for file in files]
        socket.send_fds(connection, [b" "], descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        connection.sendall(json.dumps({"circumstances": circumstances, "environment": {}, "umask": 0}).encode())
        connection.shutdown(socket.SHUT_WR)
        assert protocol.read_to_end(connection)[:1] == expected


def test_an_edited_policy_binds_the_very_next_call(project):
    project.with_resident().policy.write_text(POLICY.replace("git push", "whoami"))
    status, errors, is_alone = project.hook("Bash", {"command": "whoami now"})
    assert (status, "commands like `whoami *`" in errors, is_alone) == (2, True, True)
    project.policy.write_text(POLICY)
    project.kill_residents()


def test_a_killed_resident_is_replaced_and_one_without_its_socket_ends(project):
    project.with_resident().kill_residents()
    assert project.socket_file.exists()

    with project.with_resident().connect():
        project.socket_file.unlink()
    wait_until_ended(project)


def test_a_resident_that_ends_after_taking_the_event_blocks_the_call(project, monkeypatch):
    """The verdict may have been written, so the hook must not decide again."""
    ours, theirs = socket.socketpair()
    theirs.sendall(protocol.TAKEN)
    theirs.close()
    monkeypatch.setattr(client.socket, "socket", lambda _: ours)
    monkeypatch.setattr(client.Resident, "_send_request", lambda *_: True)
    with pytest.raises(client.StorageFailure, match="ended early"):
        client.Resident(project.store, project.words).ask()
