"""One function tool behind the gate.

The SDK first asks a tool whether a call needs approval, and pauses the run if so. It does not ask again once the call
is approved, so a call that must still wait then goes back to the model, with what is missing.
"""

import asyncio
import copy
import json
from contextlib import suppress
from typing import Any

from agents import (
    FunctionTool,
    RunContextWrapper,
    ToolGuardrailFunctionOutput,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)
from agents.tool import maybe_invoke_function_tool_failure_error_function, set_function_tool_failure_error_function
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval

from rightful.core.strict_json import refuse_repeated_keys
from rightful.gate.envelopes import text_of_content
from rightful.gate.verdicts import Stopped
from rightful.integrations.frameworks import Adapter, Permit, Question, Refusal, Ruling, ToolCall
from rightful.integrations.frameworks.arguments import converted_for
from rightful.integrations.openai_agents import mcp_replies
from rightful.integrations.openai_agents.runner import current_conversation

_NO_OBJECT = "deny: The arguments must be one JSON object, with distinct keys."


class _GateText(str):
    """What the gate says in place of a tool's result."""


def gated(tool: FunctionTool, adapter: Adapter) -> FunctionTool:
    """Make a copy of a tool whose calls are put to the gate."""
    guard = _Guard(tool, adapter)
    outer = copy.copy(tool)
    outer.on_invoke_tool = guard.invoke
    outer.needs_approval = guard.needs_approval
    outer.tool_output_guardrails = [ToolOutputGuardrail(_pass_on_gate_text), *(tool.tool_output_guardrails or ())]
    return outer


def _pass_on_gate_text(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    """Send the gate's words as a rejection, which need not fit the tool's output type."""
    if isinstance(data.output, _GateText):
        return ToolGuardrailFunctionOutput.reject_content(str(data.output))
    return ToolGuardrailFunctionOutput.allow()


class _Guard:
    def __init__(self, tool: FunctionTool, adapter: Adapter) -> None:
        self._tool = tool
        self._adapter = adapter
        # The SDK turns an exception into a text, which would pass for a result. This copy raises it.
        self._raising = set_function_tool_failure_error_function(copy.copy(tool), None)
        self._server = mcp_replies.server_of(tool)
        if self._server:
            mcp_replies.listen_to(self._server)
        self._permits: dict[str, Permit] = {}
        """By call id: those that were given while the SDK only asked about approval."""

    async def needs_approval(self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        """Say whether the run must pause, for the gate or for the tool's own `needs_approval`."""
        call = self._describe(context, arguments, call_id)
        if await asyncio.to_thread(self._opens_request, call):
            return True
        own = await evaluate_function_tool_approval(self._tool, context, json.dumps(arguments), call_id)
        return own.outcome == "require_approval"

    def _opens_request(self, call: ToolCall) -> bool:
        """Write the request of a call that waits for a person, so that it can be answered while the run is paused."""
        if not self._adapter.would_ask(call):
            return False
        ruling = self._adapter.judge(call)
        if isinstance(ruling, Permit):
            self._permits[call.id] = ruling  # The answer came between the dry run and the verdict.
        return isinstance(ruling, Question)

    async def invoke(self, context: ToolContext[Any], text: str) -> Any:
        """Judge a call, run it if it may, and write its outcome."""
        ruling = await asyncio.to_thread(self._rule_on, context, text)
        if isinstance(ruling, Question):
            ruling = ruling.refusal()
        if isinstance(ruling, Refusal):
            return _GateText(ruling.text)
        try:
            return await self._run(ruling, context, text)
        except Stopped as stopped:
            return _GateText(stopped.message)
        except Exception as error:
            message = await maybe_invoke_function_tool_failure_error_function(
                function_tool=self._tool, context=context, error=error
            )
            if message is None:
                raise
            return message

    def _rule_on(self, context: ToolContext[Any], text: str) -> Ruling:
        if permit := self._permits.pop(context.tool_call_id, None):
            return permit
        arguments = None
        with suppress(ValueError, RecursionError):
            arguments = json.loads(text or "{}", object_pairs_hook=refuse_repeated_keys)
        if not isinstance(arguments, dict):
            return Refusal(_NO_OBJECT)
        call = self._describe(context, arguments, context.tool_call_id)
        return self._adapter.judge(call, resumed=self._is_approved(context))

    def _is_approved(self, context: ToolContext[Any]) -> bool:
        """Say whether a person approved this very call. `always_approve` also covers calls that nobody has seen."""
        name = self._tool.qualified_name
        is_approved_always = context.is_tool_approved(name, "an id that no call has")
        return bool(context.is_tool_approved(name, context.tool_call_id)) and not is_approved_always

    async def _run(self, permit: Permit, context: ToolContext[Any], text: str) -> Any:
        with mcp_replies.collected_replies() as replies:

            def own_result(output: Any) -> Any:
                return mcp_replies.result_in(replies[-1]) if self._server else output

            output = await permit.run_async(
                lambda: self._raising.on_invoke_tool(context, text), read=own_result, pauses=()
            )
            if permit.is_screened and self._server:
                return text_of_content(own_result(output))
            return output

    def _describe(self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> ToolCall:
        function = getattr(self._tool, "__wrapped__", None)
        schema = self._tool.params_json_schema
        return ToolCall(
            tool=self._tool.qualified_name,
            arguments=arguments,
            schema=schema,
            convert=converted_for(function, schema) if function else None,
            description=self._tool.description,
            id=call_id,
            conversation=current_conversation(),
            context=context.context,
        )
