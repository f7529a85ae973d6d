"""Real agents of each framework, with scripted models, behind one interface.

The user's message is the script: a list of turns, each a list of calls. A model plays the turn that the history has
reached, so one agent serves many conversations, and goes on after a restart. All that outlasts a run is on disk.
"""

import asyncio
import json
import sqlite3
from contextlib import asynccontextmanager, closing
from typing import NamedTuple
from zlib import crc32


class Run(NamedTuple):
    told: list
    """The text of each tool result that the model has got since the user's message."""
    waiting: list
    """The tools at which the run has paused."""
    saved: object = None
    """What a host would store in order to resume it."""


def next_calls(script, turns_played, *, salt):
    """Give the next turn's calls as (id, tool, arguments). There are none at the script's end."""
    turns = json.loads(script)
    if turns_played >= len(turns):
        return []
    return [(f"call-{salt}-{turns_played}-{n}", *call) for n, call in enumerate(turns[turns_played])]


class LangChain:
    """`create_agent`, run with `ainvoke`."""

    def __init__(self, gate, tools, folder, **options):
        from rightful.integrations.langchain import GateMiddleware

        self.middleware = GateMiddleware(gate, **options)
        self.tools = tools
        self.file = folder / "checkpoints.sqlite"
        self.graph = self.build()

    def build(self):
        from langchain.agents import create_agent

        return create_agent(langchain_model(), self.tools, middleware=[self.middleware])

    @asynccontextmanager
    async def opened(self):
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

        async with AsyncSqliteSaver.from_conn_string(str(self.file)) as self.graph.checkpointer:
            await self.graph.checkpointer.conn.execute("PRAGMA synchronous = OFF")
            yield self

    async def invoke(self, given, config, facts):
        return await self.graph.ainvoke(given, config, context=facts)

    async def start(self, conversation, turns, facts):
        config = {"configurable": {"thread_id": conversation}}
        return await self._run({"messages": [("user", json.dumps(turns))]}, config, facts)

    async def resume(self, conversation, saved, facts, *, approve):
        from langgraph.types import Command

        config = {"configurable": {"thread_id": conversation}}
        decision = {"type": "approve" if approve else "reject"}
        return await self._run(Command(resume=dict.fromkeys(saved, decision)), config, facts)

    async def _run(self, given, config, facts):
        result = await self.invoke(given, config, facts)
        told = []
        for message in result["messages"]:
            if message.type == "human":
                told = []
            elif message.type == "tool":
                told.append(message.text)
        pauses = result.get("__interrupt__", [])
        saved = [pause.id for pause in pauses]
        return Run(told, [pause.value["name"] for pause in pauses], saved)


class LangGraph(LangChain):
    """A graph of one's own, in which each call is sent to the `ToolNode`. It is run with `invoke`, on a thread."""

    def build(self):
        from langgraph.graph import END
        from langgraph.types import Send

        def route(state):
            return [Send("tools", [call]) for call in state["messages"][-1].tool_calls] or END

        return langgraph_of(self.middleware.tool_node(self.tools), route)

    @asynccontextmanager
    async def opened(self):
        from langgraph.checkpoint.sqlite import SqliteSaver

        with closing(sqlite3.connect(self.file, check_same_thread=False)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            self.graph.checkpointer = SqliteSaver(connection)
            yield self

    async def invoke(self, given, config, facts):
        return await asyncio.to_thread(self.graph.invoke, given, config, context=facts)


def langgraph_of(tool_node, route, **options):
    from langgraph.graph import START, MessagesState, StateGraph

    model = langchain_model()
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", tool_node)
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", route)
    graph.add_edge("tools", "model")
    return graph.compile(**options)


def langchain_model():
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, stop=None, run_manager=None, **options):
            start = max(n for n, message in enumerate(messages) if message.type == "human")
            played = sum(message.type == "ai" for message in messages[start:])
            calls = next_calls(messages[start].content, played, salt=start)
            calls = [{"id": id, "name": tool, "args": arguments} for id, tool, arguments in calls]
            return ChatResult(generations=[ChatGeneration(message=AIMessage("Done.", tool_calls=calls))])

    return Scripted(messages=iter(()), disable_streaming=True)


class OpenAIAgents:
    def __init__(self, gate, tools, folder, session=None, **options):
        from agents import function_tool

        from rightful.integrations.openai_agents import GatedAgent

        tools = [function_tool(tool, strict_mode=False) if callable(tool) else tool for tool in tools]
        self.agent = GatedAgent("shop", model=openai_model(), tools=tools, gate=gate, session_facts=session, **options)

    @asynccontextmanager
    async def opened(self):
        yield self

    async def start(self, conversation, turns, facts):
        return await self.run(conversation, json.dumps(turns), context=facts)

    async def resume(self, conversation, saved, facts, *, approve, **options):
        from agents import RunState

        state = await RunState.from_string(self.agent, saved)
        for pause in state.get_interruptions():
            (state.approve if approve else state.reject)(pause, **options)
        return await self.run(conversation, state)

    async def run(self, conversation, given, **options):
        from agents import RunConfig, SQLiteSession

        from rightful.integrations.openai_agents import Runner

        with closing(SQLiteSession(conversation)) as session:
            config = RunConfig(tracing_disabled=True)
            result = await Runner.run(self.agent, given, session=session, run_config=config, **options)
        told = [str(item.output) for item in result.new_items if item.type == "tool_call_output_item"]
        saved = result.to_state().to_string() if result.interruptions else None
        return Run(told, [pause.name for pause in result.interruptions], saved)


def openai_model():
    """The SDK's scripted model. Its steps are all the same, and read the script."""
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    def respond(call):
        model.enqueue(ModelStep.respond(respond))
        start = max(n for n, item in enumerate(call.input) if item.get("role") == "user")
        script = call.input[start]["content"]
        ids = [item["call_id"] for item in call.input[start:] if item.get("type") == "function_call"]
        played = len({id.split("-")[2] for id in ids})
        calls = next_calls(script, played, salt=crc32(script.encode()))
        items = [function_call(tool, arguments, call_id=id) for id, tool, arguments in calls]
        return items or [assistant_message("Done.")]

    model = ScriptedModel([ModelStep.respond(respond)] * 40)
    return model


class PydanticAI:
    def __init__(self, gate, tools, folder, session=None, **options):
        from pydantic_ai import Agent, DeferredToolRequests

        from rightful.integrations.pydantic_ai import GateCapability

        capabilities = [GateCapability(gate, session=session), *options.pop("capabilities", ())]
        outputs = [str, DeferredToolRequests]
        self.agent = Agent(pydantic_model(), tools=tools, output_type=outputs, capabilities=capabilities, **options)

    @asynccontextmanager
    async def opened(self):
        yield self

    async def start(self, conversation, turns, facts):
        return self._run_of(await self.agent.run(json.dumps(turns), conversation_id=conversation, deps=facts))

    async def resume(self, conversation, saved, facts, *, approve):
        from pydantic_ai import DeferredToolResults, ModelMessagesTypeAdapter

        messages, ids = saved
        answers = DeferredToolResults(approvals=dict.fromkeys(ids, approve))
        history = ModelMessagesTypeAdapter.validate_json(messages)
        return self._run_of(await self.agent.run(message_history=history, deferred_tool_results=answers, deps=facts))

    def _run_of(self, result):
        parts = [part for message in result.all_messages() for part in message.parts]
        told = [str(part.content) for part in parts if part.part_kind in ("tool-return", "retry-prompt")]
        pauses = getattr(result.output, "approvals", [])
        saved = (result.all_messages_json(), [pause.tool_call_id for pause in pauses])
        return Run(told, [pause.tool_name for pause in pauses], saved)


def pydantic_model():
    from pydantic_ai import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    async def respond(messages, info):
        script = next(part.content for part in messages[0].parts if part.part_kind == "user-prompt")
        played = sum(message.kind == "response" for message in messages)
        parts = [ToolCallPart(tool, arguments, id) for id, tool, arguments in next_calls(script, played, salt=0)]
        return ModelResponse(parts or [TextPart("Done.")])

    return FunctionModel(respond)


class FastMCP:
    """A server, and a client of the modern protocol that plays the script. Its `_meta` stands for a host's sign-in."""

    def __init__(self, gate, tools, folder, session=None):
        import fastmcp
        from mcp.server.request_state import RequestStateSecurity

        from rightful.integrations.fastmcp import GateMiddleware

        middleware = GateMiddleware(
            gate,
            session=lambda context: (session or dict)(context.request_context.meta["facts"]),
            conversation=lambda context: context.request_context.meta["chat"],
        )
        security = RequestStateSecurity(keys=["a key that outlasts the server's process"])
        self.server = fastmcp.FastMCP("shop", tools=tools, middleware=[middleware], request_state_security=security)

    @asynccontextmanager
    async def opened(self):
        import fastmcp

        async with fastmcp.Client(self.server, elicitation_handler=self._never) as self.client:
            yield self

    async def _never(self, *question):
        raise AssertionError("questions are answered by `resume`")

    async def start(self, conversation, turns, facts):
        return await self._play(conversation, [[(*call, {}) for call in turn] for turn in turns], facts, [])

    async def resume(self, conversation, saved, facts, *, approve):
        from mcp_types import ElicitResult

        told, pauses, later_turns = saved
        answer = ElicitResult(action="accept", content={"allow": approve})
        turn = []
        for tool, arguments, state in pauses:
            turn.append((tool, arguments, {"request_state": state, "input_responses": {"confirm": answer}}))
        return await self._play(conversation, [turn, *later_turns], facts, list(told))

    async def _play(self, conversation, turns, facts, told):
        meta = {"chat": conversation, "facts": facts}
        for played, turn in enumerate(turns, 1):
            replies = await asyncio.gather(
                *(
                    self.client.session.call_tool(tool, arguments, meta=meta, allow_input_required=True, **answer)
                    for tool, arguments, answer in turn
                )
            )
            pauses = []
            for (tool, arguments, _), reply in zip(turn, replies, strict=True):
                if reply.result_type == "input_required":
                    pauses.append((tool, arguments, reply.request_state))
                else:
                    told.append("\n".join(block.text for block in reply.content if block.type == "text"))
            if pauses:
                return Run(told, [tool for tool, _, _ in pauses], (told, pauses, turns[played:]))
        return Run(told, [])


FRAMEWORKS = [LangChain, LangGraph, OpenAIAgents, PydanticAI, FastMCP]
