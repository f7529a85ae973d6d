"""Every adapter reads a result in the same way, in whatever form the tool returns it."""

import asyncio
import sys
from functools import partial

import pytest
from mcp import Client
from support import result_forms
from support.agents import FRAMEWORKS
from support.coding_agents import Agent
from support.result_forms import FAILURES, FORMS, ON_THE_WIRE, get_order

from rightful.integrations.mcp.clients import Identity
from rightful.integrations.mcp.judge import Options
from rightful.integrations.mcp.proxy import Proxy
from rightful.integrations.mcp.servers import open_servers
from rightful.integrations.mcp.targets import target_of

POLICY = """
evidence:
  order: {from: "*get_order", key: id}
tools:
  "*get_order": allow
  peek: {mode: allow, needs: {order: id}}
  refund: {mode: allow, needs: {order: id}, rules: {covered: args.amount <= order.total}}
  ship: {mode: allow, needs: {order: id}, rules: {open: order.get("status") != "cancelled"}}
"""
CONVERSATION = "s"


async def by_decorator(ledger, policy):
    guarded = ledger.gate(policy, conversation=CONVERSATION).guard(get_order)
    for form in FORMS:
        guarded(form)
    return FORMS


async def by_framework(framework, ledger, policy):
    async with framework(ledger.gate(policy), [get_order], policy.parent).opened() as agent:
        await agent.start(CONVERSATION, [[("get_order", {"id": form}) for form in FORMS]], {})
    return FORMS


async def by_hook(client, ledger, policy):
    forms = ON_THE_WIRE | FAILURES
    agent = Agent(client, ledger, policy)
    for form, result in forms.items():
        agent.run("mcp__shop__get_order", {"id": form}, result)
    return forms


async def by_proxy(ledger, policy):
    async with open_servers({"": target_of([sys.executable, "-P", result_forms.__file__])}, has_roots=False) as servers:
        proxy = Proxy(ledger.gate(policy), servers, identity=Identity(conversation=CONVERSATION), options=Options())
        async with Client(proxy) as client:
            for form in FORMS:
                await client.call_tool("get_order", {"id": form})
    return FORMS


ADAPTERS = {"decorator": by_decorator, "proxy": by_proxy}
ADAPTERS |= {framework.__name__: partial(by_framework, framework) for framework in FRAMEWORKS}
ADAPTERS |= {client: partial(by_hook, client) for client in ("claude-code", "codex", "gemini")}


@pytest.mark.parametrize("look_up", ADAPTERS.values(), ids=ADAPTERS)
def test_each_form_gives_the_same_evidence_and_a_failure_none(look_up, ledger, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    policy = tmp_path / "project" / "gate.yaml"
    policy.parent.mkdir()
    policy.write_text(POLICY)
    gate = ledger.gate(policy, conversation=CONVERSATION, create=True)
    forms = asyncio.run(look_up(ledger, policy))

    def allowed(form):
        calls = {"peek": {}, "ship": {}, "refund 40": {"amount": 40}, "refund 41": {"amount": 41}}
        verdicts = {name: gate.check(name.split()[0], {"id": form} | more) for name, more in calls.items()}
        return {name for name, verdict in verdicts.items() if verdict.outcome == "allow"}

    expected = {form: set() if form in FAILURES else {"peek", "refund 40"} for form in forms}
    assert {form: allowed(form) for form in forms} == expected
