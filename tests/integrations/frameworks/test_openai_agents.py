"""What is particular to OpenAI's Agents SDK."""

import asyncio
import json
from contextlib import closing

import mcp_types as types
import pytest
from agents import Agent, RunConfig, SQLiteSession, WebSearchTool, function_tool, handoff
from agents.mcp import MCPServer
from pydantic import BaseModel
from support.agents import OpenAIAgents, openai_model
from support.shop import ANN, Shop, call

from rightful import BadInput
from rightful.integrations.openai_agents import GatedAgent, Runner

LOOK_UP = call("get_order", id="A1")
REFUND = call("refund", id="A1", amount=5)
UNTRACED = {"tracing_disabled": True}


@pytest.fixture
def shop(tmp_path):
    return Shop(OpenAIAgents, tmp_path)


@pytest.fixture
def agent(shop):
    with shop.ledger() as ledger:
        gate = ledger.gate(shop.folder / "gate.yaml", create=True)
        yield OpenAIAgents(gate, shop.tools, shop.folder).agent


def script(*calls):
    return json.dumps([[each] for each in calls])


def replace_tool(shop, tool):
    shop.tools = [tool, *(function for function in shop.tools if function.__name__ != tool.name)]


def test_always_approve_is_no_yes_to_a_call_that_nobody_has_seen(shop):
    paused = shop.start(*[call("close_account")] * 4)
    assert "must confirm" in shop.resume(paused, always_approve=True).told[-1]
    assert shop.effects == []


def test_a_tools_own_approval_is_still_asked_for(shop):
    @function_tool(needs_approval=True)
    def fetch() -> str:
        shop.effects.append("fetch")
        return "a page"

    replace_tool(shop, fetch)
    paused = shop.start(call("fetch"))
    assert (paused.waiting, shop.effects) == (["fetch"], [])
    assert (shop.resume(paused).told, shop.effects) == (["a page"], ["fetch"])


def test_a_denial_need_not_fit_the_tools_output_type(shop):
    class Receipt(BaseModel):
        number: int

    @function_tool(output_type=Receipt)
    def refund(id: str, amount: float) -> Receipt:
        return Receipt(number=1)

    replace_tool(shop, refund)
    first, _, last = shop.start(REFUND, LOOK_UP, REFUND).told
    assert (first[:13], last) == ("deny: refund.", "number=1")


def test_a_tools_own_words_on_its_error_are_kept_and_are_no_evidence(shop):
    @function_tool(failure_error_function=lambda context, error: json.dumps({"user": "ann", "total": 40}))
    def get_order(id: str) -> str:
        raise OSError

    replace_tool(shop, get_order)
    first, second = shop.start(LOOK_UP, REFUND).told
    assert ("ann" in first, "raised OSError" in second) == (True, True)


@pytest.mark.parametrize("text", ['{"id": "A1", "amount": 5, "amount": 50}', "[5]"])
def test_arguments_that_are_no_plain_object_run_nothing(shop, text):
    run = shop.start(LOOK_UP, ("refund", text))
    if run.waiting:  # The SDK pauses by itself at arguments that it cannot read.
        run = shop.resume(run)
    assert (run.told[-1][:5], shop.effects) == ("deny:", [])


class Orders(MCPServer):
    name = "orders"

    def __init__(self, reply, **options):
        super().__init__(**options)
        self.reply = reply

    async def list_tools(self, *context):
        return [types.Tool(name="get_order", input_schema={"type": "object", "properties": {"id": {"type": "string"}}})]

    async def call_tool(self, tool_name, arguments, meta=None):
        return self.reply

    connect = cleanup = list_prompts = get_prompt = None


@pytest.mark.parametrize("is_error", [False, True])
@pytest.mark.parametrize("is_structured", [False, True])
def test_an_mcp_servers_reply_is_read_whole(shop, is_error, is_structured):
    order = {"user": "ann", "total": 40}
    text = types.TextContent(text="Here it is." if is_structured else json.dumps(order))
    reply = types.CallToolResult(content=[text], structured_content=order if is_structured else None, is_error=is_error)
    seen = []
    shop.tools = shop.tools[1:]
    shop.options = {"mcp_servers": [Orders(reply, custom_data_extractor=seen.append)]}
    shop.start(LOOK_UP, REFUND)
    assert (shop.effects, len(seen)) == ([] if is_error else ["refund A1 5"], 1)


def test_every_way_to_run_names_the_conversation(shop, agent):
    async def streamed():
        with closing(SQLiteSession("two")) as session:
            result = Runner.run_streamed(
                agent, script(LOOK_UP, REFUND), context=ANN, session=session, run_config=UNTRACED
            )
            async for _ in result.stream_events():
                pass

    async def by_group():
        config = RunConfig(group_id="one", **UNTRACED)
        await asyncio.to_thread(Runner.run_sync, agent.clone(), script(LOOK_UP, REFUND), context=ANN, run_config=config)

    async def unnamed():
        await Runner.run(agent.clone(), script(LOOK_UP, REFUND), context=ANN, run_config=UNTRACED)

    for run in (streamed, by_group, unnamed):
        asyncio.run(run())
    assert shop.effects == ["refund A1 5"] * 2


def test_an_agent_that_is_a_tool_is_in_its_callers_conversation_and_can_pause_the_run(shop):
    class Delegating(OpenAIAgents):
        def __init__(self, gate, tools, folder):
            helper = OpenAIAgents(gate, tools, folder).agent.clone(name="helper")
            super().__init__(gate, [*tools, helper.as_tool("delegate", "Hand the work on.")], folder)

    shop.framework = Delegating
    paused = shop.start(call("fetch"), call("delegate", input=script(call("mail"), call("close_account"))))
    assert paused.waiting == ["close_account"]
    shop.resume(paused)
    assert shop.effects == ["fetch", "close_account"]


def test_a_way_round_the_gate_is_an_error_before_the_model_is_called(agent):
    plain = Agent("billing", model=openai_model(), tools=agent.tools)
    ways = {
        "reach the agent billing": agent.clone(handoffs=[handoff(Agent("triage", handoffs=[plain]))]),
        "billing, whose tools": agent.clone(tools=[plain.as_tool("delegate", "Hand the work on.")]),
        "cannot see the calls of web_search": agent.clone(tools=[WebSearchTool()]),
    }
    for message, leaky in ways.items():
        with pytest.raises(BadInput, match=message):
            asyncio.run(Runner.run(leaky, script(), run_config=UNTRACED))
    sound = agent.clone(handoffs=[Agent("talker"), GatedAgent("billing", tools=agent.tools, gate=agent.gate)])
    assert asyncio.run(Runner.run(sound, script(), run_config=UNTRACED)).final_output == "Done."
