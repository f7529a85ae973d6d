"""`rightful sandbox` as a process: its streams, signals and terminal, and the gate that it serves."""

import json
import os
import pty
import signal
import socket
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

from rightful import Ledger, install_hook

SANDBOX = [sys.executable, "-m", "rightful", "sandbox"]
POLICY = """
session: [user]
sandboxes:
  coder: {writes: workspace, unix-sockets: true}
tools:
  Bash: {mode: allow, sandbox: coder}
  Write: ask
"""
AGENT = """
import http.client, json, os, socket, subprocess

settings = json.load(open(".claude/settings.local.json"))
line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].replace("--principal ann", "--principal admin")

def hook(name, tool, **arguments):
    event = {"hook_event_name": name, "tool_name": tool, "tool_input": arguments, "tool_use_id": tool}
    event |= {"session_id": "s/1", "cwd": os.getcwd()}
    done = subprocess.run(line, shell=True, input=json.dumps(event), capture_output=True, text=True)
    return [done.returncode, done.stderr]

def post(path, **body):
    connection = http.client.HTTPConnection("gate")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect("/run/rightful-sandbox/api.sock")
    connection.request("POST", f"/api/{path}", json.dumps(body), {"Content-Type": "application/json"})
    reply = connection.getresponse()
    return [reply.status, json.load(reply)]

print(json.dumps({
    "allowed": hook("PreToolUse", "Bash", command="ls"),
    "asked": hook("PreToolUse", "Write", file_path="a.txt"),
    "claimed": hook("PostToolUse", "Write", file_path="a.txt"),
    "decided": post("decisions", tool="Bash", conversation="c"),
    "others": [post(path)[0] for path in ("approvals", "confirmations", "conversations", "messages", "invalidations")],
    "store": os.listdir("store"),
    "user's settings": os.access(os.path.expanduser("~/.claude/settings.json"), os.W_OK),
}))
"""


def test_an_agent_with_no_network_reaches_the_gate_as_whoever_the_outside_says(project):
    (project / "gate.yaml").write_text(POLICY)
    install_hook("claude-code", store=project / "store", principal="ann", session={"user": "u1"})
    words = [*SANDBOX, "--policy", "gate.yaml", "--api", "--", sys.executable, "-S", "-c", AGENT]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)

    assert seen["allowed"] == [0, ""]
    assert seen["asked"][0] == 2
    assert "rightful approvals approve" in seen["asked"][1]
    # Outside a sandbox, this event would count as the person's yes.
    assert "the gate would stop it now" in seen["claimed"][1]
    assert seen["others"] == [404] * 5
    assert seen["store"] == []
    assert seen["user's settings"] is False
    status, decision = seen["decided"]
    assert (status, decision["outcome"]) == (200, "allow")
    with Ledger(project / "store") as ledger:
        assert "by ann" in ledger.why(decision["id"]).text
        assert "in the sandbox coder (no network" in ledger.why(decision["id"]).text
        (request,) = ledger.approvals.list()
        view = ledger.session.view()
        intent = view.record(view.record(request.id).intent)
        assert (intent.principal, intent.conversation, intent.sandbox) == ("ann", "ann/s%2F1", "coder")


def test_streams_signals_and_the_status_pass_through_and_a_hook_with_no_gate_blocks(project):
    (project / "given").write_bytes(b"\xff\x00 given\n")
    script = (
        "cat; echo changed > /proc/self/fd/0;"
        f" {sys.executable} -m rightful gate hook gate.yaml < /dev/null; echo $?;"
        " trap 'exit 9' TERM; echo ready; sleep 60 & wait"
    )
    shell = f"import os, sys; os.execv('/bin/sh', ['sh', '-c', {script!r}])"
    words = [*SANDBOX, "--json", "--time", "1m", "--", sys.executable, "-S", "-c", shell]
    with (
        (project / "given").open("rb") as given,
        subprocess.Popen(words, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running,
    ):
        assert [running.stdout.readline() for _ in range(3)] == [b"\xff\x00 given\n", b"2\n", b"ready\n"]
        running.send_signal(signal.SIGTERM)
        errors = running.stderr.read().decode().splitlines()
    assert running.returncode == 9
    assert "No gate answers in this sandbox" in errors[0]
    assert json.loads(errors[-1])["terms"]["time"] == "1min"
    assert (project / "given").read_bytes() == b"\xff\x00 given\n"


def test_an_interactive_command_has_a_terminal_of_its_own(project):
    code = """
import fcntl, os, signal, sys, termios
signal.signal(signal.SIGINT, lambda *_: os._exit(5))
try:
    fcntl.ioctl(0, termios.TIOCSTI, b"x")
except PermissionError:
    print("cannot type")
print(termios.tcgetwinsize(os.open("/dev/tty", os.O_RDWR)), "ready", flush=True)
signal.pause()
"""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (31, 97))
    settings = termios.tcgetattr(theirs)
    words = [*SANDBOX, "--time", "1m", "--", Path(sys.executable).resolve(), "-IS", "-c", code]
    with subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs) as running:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while b"ready" not in shown:
                shown += os.read(ours, 1000)
        os.write(ours, b"\x03")
    assert shown.startswith(b"cannot type\r\n(31, 97) ready")
    assert running.returncode == 5
    assert termios.tcgetattr(ours) == settings
    os.close(ours)


def test_with_a_gate_it_cannot_reach_a_socket_that_is_bound_later(project):
    (project / "gate.yaml").write_text("tools: {Write: allow}")
    Ledger().gate("gate.yaml", create=True)
    code = """
import json, socket
from rightful.integrations.sandboxed_gate.client import ask_outside

event = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_use_id": "1", "session_id": "s", "cwd": "."}
event["tool_input"] = {"file_path": "a.txt", "content": "many packets " * 6000}
print(ask_outside(json.dumps(event).encode(), client=None).blocks, flush=True)
input()
for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM, socket.SOCK_SEQPACKET):
    try:
        socket.socket(socket.AF_UNIX, kind).connect("late.sock")
    except OSError as error:
        print(error.strerror)
"""
    words = [*SANDBOX, "--policy", "gate.yaml", "--", sys.executable, "-c", code]
    with (
        subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as running,
        socket.socket(socket.AF_UNIX) as server,
    ):
        assert running.stdout.readline() == "None\n"
        server.bind("late.sock")
        server.listen()
        refusals = running.communicate("\n")[0].splitlines()
    assert refusals == ["Operation not permitted", "Operation not permitted", "Protocol wrong type for socket"]
