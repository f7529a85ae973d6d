"""What the gate adds to one tool call in each framework: a scripted run with the adapter, beside one without it.

Each run makes lookups and refunds by turns, in one conversation, with no checkpointer. The store syncs every commit.
"""

import asyncio
import itertools
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from rightful import Ledger

POLICY = """
evidence: {order: {from: get_order, key: id}}
tools:
  get_order: allow
  refund: {mode: allow, needs: {order: id}, rules: {covered: args.amount <= order.total}}
"""
CALLS = [("get_order", {"id": "A1"}), ("refund", {"id": "A1", "amount": 5})] * 4
RUNS = 25
paid = []


async def get_order(id: str) -> dict:
    """Read an order."""
    return {"total": 40}


async def refund(id: str, amount: float) -> str:
    """Pay money back."""
    paid.append(amount)
    return "refunded"


def decorator(gate):
    tools = {tool.__name__: gate.guard(tool) if gate else tool for tool in (get_order, refund)}

    async def call_all():
        for tool, arguments in CALLS:
            await tools[tool](**arguments)

    async def run(name):
        if gate is None:
            return await call_all()
        with gate.conversation(name):
            return await call_all()

    return run


def langchain(gate):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    from rightful.integrations.langchain import GateMiddleware

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    def turns():
        for number in itertools.count():
            for step, (tool, arguments) in enumerate(CALLS):
                yield AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": f"{number}-{step}"}])
            yield "Done."

    middleware = [GateMiddleware(gate)] if gate else []
    agent = create_agent(Scripted(messages=turns()), [get_order, refund], middleware=middleware)
    return lambda name: agent.ainvoke({"messages": [("user", "Go.")]}, {"configurable": {"thread_id": name}})


def openai_agents(gate):
    from agents import Agent, RunConfig, function_tool
    from agents.testing import ScriptedModel, assistant_message, function_call

    from rightful.integrations.openai_agents import GatedAgent, Runner

    tools = [function_tool(get_order), function_tool(refund)]
    agent = GatedAgent("shop", tools=tools, gate=gate) if gate else Agent("shop", tools=tools)

    def run(name):
        turns = [[function_call(tool, arguments, call_id=str(step))] for step, (tool, arguments) in enumerate(CALLS)]
        model = ScriptedModel([*turns, [assistant_message("Done.")]])
        return Runner.run(agent, "Go.", run_config=RunConfig(model=model, group_id=name, tracing_disabled=True))

    return run


def pydantic_ai(gate):
    from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from rightful.integrations.pydantic_ai import GateCapability

    async def respond(messages, info):
        step = len(messages) // 2
        return ModelResponse([ToolCallPart(*CALLS[step]) if step < len(CALLS) else TextPart("Done.")])

    capabilities = [GateCapability(gate)] if gate else []
    agent = Agent(FunctionModel(respond), tools=[get_order, refund], capabilities=capabilities)
    return lambda name: agent.run("Go.", conversation_id=name)


def fastmcp(gate):
    from fastmcp import Client, FastMCP

    from rightful.integrations.fastmcp import GateMiddleware

    server = FastMCP("shop", tools=[get_order, refund], middleware=[GateMiddleware(gate)] if gate else [])

    async def run(name):
        async with Client(server, mode="legacy") as client:
            for tool, arguments in CALLS:
                await client.call_tool(tool, arguments)

    return run


async def milliseconds_a_call(run, label):
    times = []
    for number in range(RUNS):
        paid.clear()
        start = time.perf_counter()
        await run(f"{label}-{number}")
        times.append(time.perf_counter() - start)
        assert len(paid) == len(CALLS) // 2, "a refund did not run"
    return 1000 * statistics.median(times) / len(CALLS)


async def main():
    print(f"{'Median ms a call':16} {'Unguarded':>10} {'Guarded':>10} {'Added':>10}")
    with TemporaryDirectory() as folder, Ledger(Path(folder, "store")) as ledger:
        policy = Path(folder, "gate.yaml")
        policy.write_text(POLICY)
        gate = ledger.gate(policy, create=True)
        for build in (decorator, langchain, openai_agents, pydantic_ai, fastmcp):
            plain = await milliseconds_a_call(build(None), build.__name__)
            guarded = await milliseconds_a_call(build(gate), build.__name__)
            print(f"{build.__name__:16} {plain:10.2f} {guarded:10.2f} {guarded - plain:10.2f}")


if __name__ == "__main__":
    asyncio.run(main())
