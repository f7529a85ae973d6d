"""`GateMiddleware`: each of a LangChain agent's tool calls is put to a gate."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest

from rightful.gate.service import Gate
from rightful.gate.verdicts import Stopped
from rightful.integrations.frameworks import Adapter, Facts, Permit, Question, Refusal, ToolCall
from rightful.integrations.langchain import interrupts
from rightful.integrations.langchain.results import Output, ToolRun

_NAMING_ADVICE = 'Run the agent with config={"configurable": {"thread_id": ...}}.'
_PAUSES = (GraphBubbleUp,)
_CALL_IT_ALONE = "A person must be asked, and that needs a turn of its own. Make this call again, with no other call."


class GateMiddleware(AgentMiddleware[Any, Any]):
    """Puts each of an agent's tool calls to a gate. List it last, so that it judges what other middleware has changed.

    Args:
        gate: The gate.
        session: The session facts, or a function that gives them for the run's `context`. By default each is the
            member of that name in the context.
    """

    def __init__(self, gate: Gate, *, session: Facts = None) -> None:
        super().__init__()
        self._adapter = Adapter(gate, facts=session, naming_advice=_NAMING_ADVICE)

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
        """Make a `ToolNode` whose calls go through the gate, for a graph of your own. `options` are `ToolNode`'s."""
        return ToolNode(tools, wrap_tool_call=self.wrap_tool_call, awrap_tool_call=self.awrap_tool_call, **options)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Output]) -> Output:
        """Judge a call, run it if it may, and write its outcome."""
        ruling = self._rule_on(request)
        if isinstance(ruling, Refusal):
            return _error_message(request, ruling.text)
        run = ToolRun(request)
        try:
            output = ruling.run(lambda: handler(run.request), read=run.result_in, pauses=_PAUSES)
        except Stopped as stopped:
            return _error_message(request, stopped.message)
        return run.only_what_was_read(output) if ruling.is_screened else output

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Output]]
    ) -> Output:
        """Do as `wrap_tool_call` does, in an async run."""
        ruling = await asyncio.to_thread(self._rule_on, request)
        if isinstance(ruling, Refusal):
            return _error_message(request, ruling.text)
        run = ToolRun(request)
        try:
            output = await ruling.run_async(lambda: handler(run.request), read=run.result_in, pauses=_PAUSES)
        except Stopped as stopped:
            return _error_message(request, stopped.message)
        return run.only_what_was_read(output) if ruling.is_screened else output

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        """Refuse to offer the model a tool that its provider runs, unless the policy asks nothing of it."""
        self._check_provider_tools(request)
        return handler(request)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        """Do as `wrap_model_call` does, in an async run."""
        self._check_provider_tools(request)
        return await handler(request)

    def _check_provider_tools(self, request: ModelRequest[Any]) -> None:
        for tool in request.tools:
            if isinstance(tool, dict) and tool.get("type") != "function" and not _has_parameters(tool):
                # Anthropic's have a name, OpenAI's a type, and Google's are the one key.
                self._adapter.require_may_run_unseen(tool.get("name") or tool.get("type") or next(iter(tool), ""))

    def _rule_on(self, request: ToolCallRequest) -> Permit | Refusal:
        """Judge a call, with the answer that the run was resumed with. If a person must be asked, interrupt the run."""
        call = _describe(request)
        can_pause = interrupts.has_checkpointer(request) and interrupts.is_alone_in_task(request)
        decision = None
        if can_pause and self._adapter.involves_person(call):
            decision = interrupts.latest_decision()
        if decision is not None and decision["type"] == "reject":
            return Refusal(
                f"The person did not allow {call.tool}. It was not run. {decision.get('message', '')}".strip()
            )
        ruling = self._adapter.judge(call, resumed=decision is not None)
        if not isinstance(ruling, Question):
            return ruling
        if can_pause:
            interrupts.pause({"type": "tool_approval", "tool_call_id": request.tool_call["id"], **ruling.details()})
        if interrupts.has_checkpointer(request):
            return Refusal(f"ask: {call.tool}. {_CALL_IT_ALONE}")
        return ruling.refusal()


def _has_parameters(tool: Mapping[str, Any]) -> bool:
    """Say whether a tool that is given as a dict is a function's definition, whose calls come back to the agent."""
    return any(key in tool for key in ("parameters", "input_schema", "properties"))


def _describe(request: ToolCallRequest) -> ToolCall:
    runtime = request.runtime
    thread = runtime.config.get("configurable", {}).get("thread_id")
    task = runtime.execution_info.task_id if runtime.execution_info else None
    return ToolCall(
        tool=request.tool_call["name"],
        arguments=request.tool_call["args"],
        schema=_schema_of(request.tool) if request.tool else None,
        description=request.tool.description if request.tool else None,
        # Some models give every call the same id.
        id=f"{task} {request.tool_call['id']}",
        conversation=None if thread is None else str(thread),
        context=runtime.context,
    )


def _schema_of(tool: BaseTool) -> Mapping[str, Any]:
    """Give the schema that the model is shown, which leaves out the arguments that LangGraph injects."""
    schema: Mapping[str, Any] = convert_to_openai_function(tool).get("parameters", {})
    return schema


def _error_message(request: ToolCallRequest, text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=request.tool_call["id"], name=request.tool_call["name"], status="error")
