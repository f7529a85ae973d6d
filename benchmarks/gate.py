"""The gate through each interface, beside agent-governance-toolkit. Every figure is a median, in milliseconds.

    python benchmarks/gate.py [PART ...]

The parts are verdicts, evidence, results, hook and mcp. By default it runs them all.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from common import EXAMPLES, HERE, machine, measure, peer, rightful
from mcp import Client, StdioServerParameters

from rightful import Ledger
from rightful.demos.airline import ROLES, SIGNER, Desk
from rightful.integrations.coding_agents.installation import STARTER_POLICY

TOOLKIT = HERE / "peers" / "toolkit_calls.py"
BARRED = {f"r{n}": f"args.payee != 'barred-{n}'" for n in range(49)}
POLICIES = {
    "tools": {f"tool-{n}": "deny" for n in range(49)} | {"pay": "allow"},
    "conditions": {"pay": {"mode": "allow", "rules": BARRED | {"small": "args.amount < 900"}}},
}
SEES = """
evidence:
  order: {from: look, key: id, fresh-for: 1h}
tools:
  look: allow
  first: {mode: allow, sees: [order], rules: {some: any(item.total > 0 for item in order)}}
  every: {mode: allow, sees: [order], rules: {each: all(item.total > 0 for item in order)}}
"""
NEEDS = """
evidence:
  order: {from: look, key: id}
tools:
  look: allow
  quote: {mode: allow, writes: false, needs: {order: id}, rules: {some: order.total > 0}}
"""
SERVER = """
import socket, sys, uvicorn
from mcp.server.mcpserver import MCPServer
server = MCPServer("bank", log_level="ERROR")
server.tool("pay")(lambda payee, amount: "paid")
if sys.argv[1:]:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
"""
_names = count()


def median(work, times=2000):
    taken = []
    for n in range(times):
        start = time.perf_counter()
        work(n)
        taken.append((time.perf_counter() - start) * 1000)
    return statistics.median(taken)


def opened(folder, kind):
    (policy := folder / f"{kind}.yaml").write_text(json.dumps({"tools": POLICIES[kind]}))
    ledger = Ledger(folder / f"store-{next(_names)}")
    return ledger, ledger.gate(policy, create=True), policy


def calls(folder, kind, *, synced):
    """A verdict with its record, which is the toolkit's work; and a guarded function, whose outcome is recorded too."""
    ledger, gate, _ = opened(folder, kind)
    ledger.session.journal().engine.rows(
        f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}"
    )  # Users cannot turn it off.
    pay = gate.guard(lambda payee, amount: "paid", name="pay")
    guarded = median(lambda n: pay("shop", n % 900))
    return median(lambda n: gate.decide("pay", {"payee": "shop", "amount": n % 900})), guarded


def many_facts(folder):
    """Yield, for conversations of growing size, the time and the stored bytes of a call that `sees` its evidence."""
    (policy := folder / "sees.yaml").write_text(SEES)
    with Ledger(folder / "sees") as ledger:
        gate = ledger.gate(policy, conversation="long", create=True)
        journal = ledger.session.journal()
        known = 0
        for size in (25, 250, 2500):
            for number in range(known, size):
                gate.observe(gate.decide("look", {"id": number}), {"total": 40})
            known = size
            for tool in ("first", "every"):
                taken = median(lambda _, tool=tool: gate.decide(tool, {}), 50)
                ((stored,),) = journal.engine.rows("SELECT length(body) FROM entries ORDER BY position DESC LIMIT 1")
                yield size, tool, taken, stored


def six_clauses(folder):
    with Ledger(folder / "airline") as ledger:
        ledger.approvals.enrol(SIGNER, ROLES)
        taken = []
        for _ in range(30):
            desk = Desk(ledger.session, EXAMPLES / "airline")
            desk.look_up(), desk.report_delay(), desk.deliberate()
            taken.append(median(lambda _, desk=desk: desk.pay(), 1))
            assert desk.sent
    return statistics.median(taken)


def hook(folder):
    ledger, _, policy = opened(folder, "tools")
    settings = rightful("gate", "hook-settings", policy, "--store", ledger.folder)[0]
    command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    return answers(command, folder, {"tool_name": "pay", "tool_input": {"payee": "shop", "amount": 5}})


def starter_hook(folder):
    """The hook before and after a shell command, under the starter policy."""
    (project := folder / "project").mkdir()
    ledger = Ledger(folder / "starter")
    ledger.gate(STARTER_POLICY, create=True)
    settings = rightful("gate", "hook-settings", STARTER_POLICY, "--store", ledger.folder, "--root", project)[0]
    command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    call = {"tool_name": "Bash", "tool_input": {"command": "npm test && git status"}}
    ended = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": ""}}
    return answers(command, project, call), answers(command, project, call | ended)


def answers(command, folder, members):
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(folder)} | members

    def answer(n):
        text = json.dumps(event | {"tool_use_id": str(n)})
        subprocess.run(command, shell=True, input=text, text=True, check=True)

    return median(answer, 15)


def mcp_call(server):
    async def median_of_calls():
        async with Client(server) as client:
            taken = []
            for n in range(300):
                start = time.perf_counter()
                assert not (await client.call_tool("pay", {"payee": "shop", "amount": str(n)})).is_error
                taken.append((time.perf_counter() - start) * 1000)
        return statistics.median(taken)

    return asyncio.run(median_of_calls())


def on_stdio(*arguments):
    return mcp_call(StdioServerParameters(command=sys.executable, args=list(map(str, arguments))))


@contextmanager
def on_http(*arguments):
    """Start a server whose first line ends with its URL."""
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def mcp_calls(folder):
    ledger, _, policy = opened(folder, "tools")
    proxy = ["-m", "rightful", "gate", "proxy", "--store", ledger.folder, "--policy"]
    command = ["--", sys.executable, "-c", SERVER]
    listed = subprocess.check_output([sys.executable, *map(str, proxy), policy, "--list", *command], text=True)
    pinned = folder / "pinned.json"
    pinned.write_text(json.dumps({"tools": {"pay": {"mode": "allow", "definition": listed.split()[-1]}}}))

    yield "stdio, direct", on_stdio("-c", SERVER)
    yield "stdio, through the proxy", on_stdio(*proxy, policy, *command)
    yield "stdio, through the proxy, pinned", on_stdio(*proxy, pinned, *command)
    with on_http("-c", SERVER, "http") as url:
        yield "HTTP, direct", mcp_call(url)
        yield "stdio to the proxy, and HTTP to the server", on_stdio(*proxy, policy, "--", url)
    with on_http(*proxy, policy, "--port", 0, *command) as url:
        yield "HTTP to the proxy, and stdio to the server", mcp_call(url)


def large_results(folder):
    """Yield, for results of growing size, the time to keep one as evidence and that of a call which needs it."""
    (policy := folder / "needs.yaml").write_text(NEEDS)
    with Ledger(folder / "results") as ledger:
        gate = ledger.gate(policy, conversation="large", create=True)
        for count_of_lines in (3_500, 10_000, 35_000):
            lines = [
                {
                    "sku": f"SKU-{n}",
                    "name": f"Blue widget, model {n}",
                    "count": n % 9,
                    "price": n / 100,
                    "tags": ["new"],
                }
                for n in range(count_of_lines)
            ]
            result = {"total": 40, "lines": lines}
            kept = median(lambda _, result=result: gate.observe(gate.decide("look", {"id": 1}), result), 3)
            assert gate.decide("quote", {"id": 1}).outcome == "allow"
            yield len(json.dumps(result)), kept, median(lambda _: gate.decide("quote", {"id": 1}), 3)


def toolkit():
    return peer("toolkit", "agent-governance-toolkit-core==5.0.0")


def print_verdicts(folder):
    for kind, figures in measure(toolkit(), "-W", "ignore", TOOLKIT)[0].items():
        for synced, theirs in enumerate(figures):
            verdict, guarded = calls(folder, kind, synced=synced)
            print(
                f"50 rules on {kind}, {'synced' if synced else 'not synced'}: the toolkit {theirs:.2f}; "
                f"a verdict {verdict:.2f} ({theirs / verdict:.2f}x); with its outcome {guarded:.2f} "
                f"({theirs / guarded:.2f}x)"
            )
    cedar = measure(peer("cedar", "cedarpy==4.12.2"), HERE / "peers" / "cedar_calls.py")[0]
    print(f"50 rules on tools in cedarpy, which keeps no record: {cedar:.2f}")


def print_evidence(folder):
    print(f"All six clauses, synced, with the outcome: {six_clauses(folder):.2f}")
    for size, tool, taken, stored in many_facts(folder):
        print(f"A rule that reads {tool} of {size} facts: {taken:.2f}, and {stored} bytes")


def print_results(folder):
    for size, kept, used in large_results(folder):
        print(f"A result of {size / 1e6:.2f} MB: kept as evidence {kept:.0f}; a call whose rule reads it {used:.1f}")


def print_hook(folder):
    python = toolkit()
    theirs = median(lambda _: measure(python, "-W", "ignore", TOOLKIT, "first"), 9)
    print(f"From process start to answer: the toolkit {theirs:.0f}")
    for way, switch in (("alone", "0"), ("with its resident", "1")):
        # A resident ends when its store is deleted.
        os.environ["RIGHTFUL_HOOK_RESIDENT"] = switch
        (own_folder := folder / f"hook-{switch}").mkdir()
        ours = hook(own_folder)
        before, after = starter_hook(own_folder)
        print(
            f"The hook {way}: on 50 tools {ours:.0f} ({theirs / ours:.1f}x); under the starter policy, "
            f"before a shell command {before:.0f} ({theirs / before:.1f}x), and after it {after:.0f}"
        )


def print_mcp(folder):
    for way, taken in mcp_calls(folder):
        print(f"An MCP call, {way}: {taken:.2f}")


PARTS = {
    "verdicts": print_verdicts,
    "evidence": print_evidence,
    "results": print_results,
    "hook": print_hook,
    "mcp": print_mcp,
}

if __name__ == "__main__":
    print(machine())
    with TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](Path(scratch))
