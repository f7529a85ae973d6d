"""Each fault of the machine, through each interface: `PYTHONPATH=tests python tests/campaigns/faults.py [--quick]`.

Every case is a forked child with its own copy of one store. A call that would pass on that store must fail clearly
under the fault, and once the fault is mended the store must hold what it held.
"""

import ctypes
import io
import json
import os
import resource
import shutil
import signal
import sys
import traceback
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory
from unittest.mock import patch

import anyio
import pytest
from mcp import Client
from support import ACT, purpose, readings, served

from rightful import Ledger, StorageFailure, cli
from rightful.integrations.mcp.clients import Identity
from rightful.integrations.mcp.judge import Options
from rightful.integrations.mcp.proxy import Proxy
from rightful.integrations.mcp.servers import open_servers
from rightful.integrations.mcp.targets import target_of
from rightful.journal.journal import Journal

PURPOSE = purpose(actions={"act": ACT})
SHOP = Path(__file__).parents[1] / "support" / "mcp_shop.py"
STORE, POLICY = Path("store"), Path("gate.yaml")
JOURNAL = STORE / "journal.sqlite"


def obey_file_modes():
    """Root gives up its capabilities. Another user might not be able to read this installation."""
    if os.geteuid() == 0:
        libc, version_3, drop_from_bounding_set = ctypes.CDLL(None), 0x20080522, 24
        libc.prctl(drop_from_bounding_set, 1, 0, 0, 0)  # Or a worker would get CAP_DAC_OVERRIDE back.
        assert libc.capset((ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)()) == 0


def child(task):
    sys.stdout.flush()
    if (pid := os.fork()) == 0:
        try:
            signal.alarm(120)
            task()
            os._exit(0)
        except SystemExit as ended:
            sys.stderr.flush()
            os._exit(ended.code or 0)
        except BaseException:
            traceback.print_exc()
            os._exit(70)
    return pid


def status_of(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def command(*arguments, given=b"", output=None):
    """The exit status, and all that it said."""
    source, sink = os.pipe()

    def task():
        os.dup2(sink if output is None else output, 1)
        os.dup2(sink, 2)
        # The inherited streams remember whether the campaign's own output can seek, as a file can.
        sys.stdout = os.fdopen(1, "w", closefd=False)
        sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
        sys.argv, sys.stdin = ["rightful", *arguments, "--store", "store"], io.TextIOWrapper(io.BytesIO(given))
        cli.main()

    pid = child(task)
    os.close(sink)
    with os.fdopen(source) as stream:
        said = stream.read()
    assert "Traceback" not in said, said
    return status_of(pid), said


@contextmanager
def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    try:
        yield "may be full"
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@contextmanager
def read_only():
    obey_file_modes()
    modes = {each: each.stat().st_mode for each in (STORE, *STORE.rglob("*"))}
    for each, mode in modes.items():
        each.chmod(mode & 0o555)
    try:
        yield "a journal that you may change"
        assert {STORE, *STORE.rglob("*")} == set(modes)
    finally:
        for each, mode in modes.items():
            each.chmod(mode)


@contextmanager
def cut_to(size):
    whole = JOURNAL.read_bytes()
    os.truncate(JOURNAL, left := size(len(whole)))
    yield "journal.sqlite" if left % 8192 or not left else "backup"
    assert JOURNAL.read_bytes() == whole[:left], "the damaged file was written to"
    JOURNAL.write_bytes(whole)


@contextmanager
def removed():
    JOURNAL.rename("elsewhere")
    yield "was removed"
    Path("elsewhere").rename(JOURNAL)


@contextmanager
def clock_behind():
    class Earlier(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) - timedelta(hours=1)

    with patch("rightful.ledger.session.datetime", Earlier):
        yield "Set the clock right"


FAULTS = {
    "a full disk": full_disk,
    "a read-only folder": read_only,
    "an empty journal": partial(cut_to, lambda size: 0),
    "half a journal": partial(cut_to, lambda size: size // 16384 * 8192),
    "a journal short of one byte": partial(cut_to, lambda size: size - 1),
    "a clock that is behind": clock_behind,
}
WHILE_OPEN = {name: FAULTS[name] for name in ("a full disk", "a clock that is behind")}
WHILE_OPEN["a removed journal"] = removed

# Each interface starts, calls `opened`, and makes a call. It gives or raises the refusal, if there is one.


def api(ledger, opened):
    gate = ledger.gate(POLICY, create=True)
    opened()
    assert gate.decide("get_order", {}).attempt


def guard(ledger, opened):
    ran = []
    call = ledger.gate(POLICY).guard(lambda: ran.append(True), name="get_order")
    opened()
    try:
        call()
    except StorageFailure:
        assert not ran
        raise
    assert ran


def hook(ledger, opened):
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/", "tool_use_id": "1"}
    given = json.dumps(event | {"tool_name": "get_order", "tool_input": {}}).encode()
    status, said = command("gate", "hook", "gate.yaml", given=given)
    assert status == (2 if said else 0), said
    return said or None


def commands(ledger, opened):
    status, said = command("approvals", "enrol", "lead", "--role", "auditor")
    assert status in (0, 3), said
    return said if status else None


def proxy(ledger, opened):
    async def talk():
        targets = {"": target_of([sys.executable, str(SHOP)])}
        async with (
            open_servers(targets) as servers,
            Client(Proxy(gate, servers, identity=Identity(), options=Options()), cache=None) as client,
        ):
            await client.call_tool("close_account")  # The thread that decides has a connection of its own.
            opened()
            result = await client.call_tool("get_order", {"id": "1"})
            (shop,) = servers
            ran = await shop.call("tools/call", {"name": "calls"}, seconds=30)
        assert ran["structuredContent"]["calls"] == ([] if result.is_error else ["get_order"])
        return result.content[0].text if result.is_error else None

    gate = ledger.gate(POLICY)
    return anyio.run(talk)


def server(ledger, opened):
    with served.client(ledger, policy=POLICY) as client:
        client.post("/api/decisions", json={"tool": "close_account"})
        opened()
        response = client.post("/api/decisions", json={"tool": "get_order"})
    assert response.status_code in (200, 503), response.text
    return None if response.json().get("attempt") else response.json()["error"]["message"]


def refuses(interface, fault, *, while_open=False):
    with ExitStack() as faulty, Ledger(STORE) as ledger:
        expected = [] if while_open else [faulty.enter_context(fault())]
        try:
            said = interface(ledger, lambda: while_open and expected.append(faulty.enter_context(fault())))
        except StorageFailure as error:
            said = str(error)
        assert said and expected[0] in said, said
        faulty.close()
    with Ledger(STORE) as ledger:
        assert ledger.verify(anchor="anchor.json").ok and not ledger.calls.unconfirmed()


def passes(interface):
    with Ledger(STORE) as ledger:
        assert interface(ledger, lambda: None) is None


def an_auditor_reads_a_read_only_copy(*beside):
    """With the files that a crash leaves beside the journal, the last entry is only in its log."""

    def last_words():
        (ledger := Ledger(STORE)).run(PURPOSE, readings(1), entity="last-words")
        os._exit(0) if beside else ledger.close()

    assert status_of(child(last_words)) == 0
    for suffix in {"-wal", "-shm"} - set(beside):
        Path(f"{JOURNAL}{suffix}").unlink(missing_ok=True)
    with read_only():
        for arguments in (["why"], ["export"], ["query", "SELECT ?name { [] core:name ?name }"]):
            status, said = command(*arguments)
            assert status == 0 and "last-words" in said, said
        for arguments in (["verify"], ["replay"], ["approvals", "list"], ["memory", "search", "notes", "sky"]):
            status, said = command(*arguments)
            assert status == 0, said


def a_broken_index_is_rebuilt():
    asking = ("query", "SELECT (COUNT(*) AS ?n) { ?s a alg:RawData }", "--format", "csv")
    assert command(*asking) == (0, "n\n3\n")
    for file in [each for each in (STORE / "index" / "oxigraph").iterdir() if each.is_file()]:
        file.write_bytes(file.read_bytes()[:20])
    passes(hook)
    assert command(*asking) == (0, "n\n3\n")
    shutil.rmtree(STORE / "index")
    assert command(*asking) == (0, "n\n3\n")


def lost_output_is_no_success():
    source, sink = os.pipe()
    os.close(source)
    for arguments in (["why"], ["export"], ["verify", "--json"]):
        assert command(*arguments, output=sink) == (141, "")
        status, said = command(*arguments, output=os.open("/dev/full", os.O_WRONLY))
        assert status == 3 and "No space left" in said, said


def ctrl_c_inside_a_transaction_keeps_none_of_it():
    def interrupted(journal, placed, insert=Journal.insert):
        insert(journal, placed)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    with patch.object(Journal, "insert", interrupted):
        assert command("approvals", "enrol", "lead", "--role", "auditor") == (130, "")
        assert "blocked" in hook(None, None)
        with Ledger(STORE) as ledger, pytest.raises(KeyboardInterrupt):
            guard(ledger, lambda: None)
    with Ledger(STORE) as ledger:
        assert ledger.verify().entries == int(Path("entries").read_text())


def the_proxy_ends_at_once(status):
    """On Ctrl-C, or when its client stops reading, though its input is still open."""
    arguments = [sys.executable, "-m", "rightful", "gate", "proxy", "--store", STORE, "--", sys.executable, SHOP]
    ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with Popen(arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as running:
        running.stdin.write(ping)
        assert running.stdout.readline()
        if status:
            running.send_signal(signal.SIGINT)
        else:
            running.stdout.close()
            running.stdin.write(ping)
        assert (running.wait(30), running.stderr.read()) == (status, b"")


def cases(quick):
    """The quick share takes every fault and every interface, but not every pair."""
    interfaces = (commands, api, guard, hook, proxy, server)
    for row, interface in enumerate(interfaces):
        if not quick:
            yield f"{interface.__name__}, with no fault", partial(passes, interface)
        for column, (name, fault) in enumerate(FAULTS.items()):
            if (row == column or not quick) and (interface, fault) != (commands, clock_behind):
                yield f"{interface.__name__}, with {name}", partial(refuses, interface, fault)
    for interface in (guard,) if quick else (api, guard, proxy, server):
        for name, fault in WHILE_OPEN.items():
            yield f"{interface.__name__}, running into {name}", partial(refuses, interface, fault, while_open=True)
    for beside in [["-wal"]] if quick else [[], ["-wal"], ["-wal", "-shm"]]:
        yield f"a read-only copy, with {beside}", partial(an_auditor_reads_a_read_only_copy, *beside)
    for status in () if quick else (130, 0):
        yield f"the proxy ends with {status}", partial(the_proxy_ends_at_once, status)
    others = [lost_output_is_no_success, ctrl_c_inside_a_transaction_keeps_none_of_it, a_broken_index_is_rebuilt]
    yield from ((each.__name__, each) for each in others[: 2 if quick else None])


def campaign(root, quick):
    (clean := root / "clean").mkdir()
    with Ledger(clean / STORE) as ledger:
        ledger.run(PURPOSE, readings(1, 2, 3), entity="press")
        ledger.memory("notes").init("To remember")
        ledger.approvals.enrol("lead")
        ledger.gate(served.policy(clean)).guard(lambda: None, name="get_order")()
        (clean / "entries").write_text(str(ledger.anchor(clean / "anchor.json", by="lead").streams.size))
    tried, failed = 0, []
    for tried, (name, case) in enumerate(cases(quick), 1):
        os.chdir(shutil.copytree(clean, root / str(tried)))
        if status_of(child(case)):
            failed.append(name)
            print(f"Failed: {name}", file=sys.stderr)
    return {"cases": tried, "failed": failed}


if __name__ == "__main__":
    with TemporaryDirectory(prefix="rightful-faults-") as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        print(json.dumps(result := campaign(Path(scratch), "--quick" in sys.argv)))
    sys.exit(bool(result["failed"]))
