"""An MCP server that puts each tool call to the gate, and makes the allowed ones on another server.

No message is relayed. It answers for tools alone, so any other method is refused without reaching that server.
"""

import json
import signal
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import anyio
import mcp_types as types
from anyio.to_thread import run_sync
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from rightful.core.display import printable
from rightful.gate.clauses.patterns import PatternKeys, has_allow_patterns
from rightful.gate.hiding import Hiding
from rightful.gate.paths import Site, paths_given
from rightful.gate.reloading import reload_and_tell
from rightful.gate.service import Gate
from rightful.gate.verdicts import Stopped, Verdict, withheld
from rightful.integrations.mcp import questions
from rightful.integrations.mcp.offers import Offer, as_tool
from rightful.integrations.mcp.results import error_result, only_what_was_read
from rightful.integrations.mcp.stdio import serve_on_stdio
from rightful.integrations.mcp.upstream import Target, Upstream, describe_error, with_upstream
from rightful.integrations.people import client_can_settle, refusal_of

Context: TypeAlias = ServerRequestContext[Any]
Reply: TypeAlias = types.CallToolResult | types.InputRequiredResult

_CLIENT = "the MCP client"
_REFUSALS = (types.INVALID_REQUEST, types.METHOD_NOT_FOUND, types.INVALID_PARAMS)
"""The errors by which a server says that it did not complete a call. After any other, that is unknown."""


class _ToolCall(NamedTuple):
    """A client's call, with the server's definition of its tool as it is now."""

    tool: str
    arguments: dict[str, Any]
    offer: Offer

    def exact_text(self) -> str:
        """Write all that a person's answer is bound to."""
        return json.dumps([self.tool, self.arguments, self.offer.digest], sort_keys=True)


class Proxy:
    """One client's conversation."""

    def __init__(self, gate: Gate, upstream: Upstream, *, queue: bool = False, seconds: float = 600) -> None:
        """Make the server. With `queue`, nobody is asked in the client. A tool has `seconds` to answer."""
        self._gate = gate
        self._upstream = upstream
        self._queue = queue
        self._seconds = seconds
        self._policy_lock = anyio.Lock()
        """Held so that a call is prepared and judged under one policy."""
        self._questions = questions.OpenQuestions()
        self._faults_told: set[str] = set()
        self._subscribers = InMemorySubscriptionBus()
        self._older_client: ServerSession | None = None
        """A client of an older protocol, which is told of changes without subscribing."""
        upstream.on_change = self._announce_change
        self.server: Server[Any] = Server(
            "rightful",
            version=version("rightful"),
            instructions=gate.rules(),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._subscribers),
        )

    async def reload(self) -> None:
        """Take up the policy's file. If the policy has changed, tell the client that its tools have."""
        async with self._policy_lock:
            has_changed = await run_sync(reload_and_tell, self._gate)
        if has_changed:
            self.server.instructions = self._gate.rules()
            await self._announce_change()

    # Listing

    async def _announce_change(self) -> None:
        await self._subscribers.publish(ToolsListChanged())
        if self._older_client:
            await self._older_client.send_tool_list_changed()

    async def _list_tools(self, context: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._older_client = context.session
        if params and params.cursor is not None:
            raise MCPError(types.INVALID_PARAMS, "The list has one page, and no cursor.")
        try:
            offered = await self._upstream.definitions()
        except Exception as error:
            message = f"The server's tools cannot be listed: {describe_error(error)}."
            raise MCPError(types.INTERNAL_ERROR, message) from None
        shown = [tool for tool in offered if self._is_shown(Offer.of(tool.name, offered))]
        tools = [as_tool(tool, context.protocol_version) for tool in shown]
        return types.ListToolsResult(tools=[tool for tool in tools if tool])

    def _is_shown(self, offer: Offer) -> bool:
        fault = self._fault_of(offer)
        if self._gate.policy.shadow:
            return True
        rule = self._gate.policy.rule_for(offer.tool)
        if fault or rule is None:
            return False
        if rule.mode == "deny" and not has_allow_patterns(rule):
            return False
        # A changed description may be an injection, so the agent does not get to read it.
        return rule.definition in (None, offer.digest)

    def _fault_of(self, offer: Offer) -> str | None:
        """Say why a tool's calls cannot be judged, if they cannot. Standard error is told, once."""
        fault = offer.fault(self._gate.policy)
        if fault is None:
            return None
        message = f"Calls of {offer.tool} cannot be judged. {fault}"
        if message not in self._faults_told:
            self._faults_told.add(message)
            print(printable(message), file=sys.stderr, flush=True)
        return message

    # Calling

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> Reply:
        if params.task is not None:
            raise MCPError(types.INVALID_PARAMS, "The gate does not run a tool as a task. Call it directly.")
        try:
            decided = await self._decide(context, params)
        except Exception as error:
            return error_result(f"The gate could not decide, so the tool was not run: {describe_error(error)}.")
        if not isinstance(decided, Verdict):
            return decided
        if not decided.attempt:
            return error_result(refusal_of(decided))
        result = await self._attempt(context, decided, params.arguments or {})
        if decided.shadow:
            result.content.append(types.TextContent(text=str(decided)))
        return result

    async def _decide(self, context: Context, params: types.CallToolRequestParams) -> Verdict | Reply:
        """Give the gate's last word on a call, or else what the client is told instead."""
        offer = Offer.of(params.name, await self._upstream.definitions())
        call = _ToolCall(tool=params.name, arguments=params.arguments or {}, offer=offer)
        if params.request_state is not None:
            request = self._questions.close(params.request_state, call.exact_text())
            if request is None:
                return error_result("This answer is used, has expired or is for another call. Make the call again.")
            return await self._act_on_answer(call, questions.answer_in(params), request=request)
        verdict = await self._judge(call)
        if verdict.request and self._can_ask(context, verdict):
            return await self._ask(context, call, verdict)
        return verdict

    async def _judge(self, call: _ToolCall, *, confirmed: str | None = None) -> Verdict:
        async with self._policy_lock:
            return await run_sync(self._put_to_gate, call, confirmed)

    def _put_to_gate(self, call: _ToolCall, confirmed: str | None) -> Verdict:
        fault = self._fault_of(call.offer)
        return self._gate.decide(
            call.tool,
            call.arguments,
            definition=call.offer.digest,
            confirmed=confirmed,
            site=Site(barred=fault or self._objection_to_paths(call)),
            schema=None if fault else call.offer.schema,
        )

    def _objection_to_paths(self, call: _ToolCall) -> str | None:
        """Object to a relative path. The server chooses where it starts, so no rule on paths can judge it."""
        rule = self._gate.policy.rule_for(call.tool)
        patterns = rule.keys_of(PatternKeys).paths if rule else None
        if patterns is None:
            return None
        for path in paths_given(patterns, call.arguments):
            if isinstance(path, str) and not Path(path).is_absolute():
                return "The policy has rules on paths. Give absolute ones."
        return None

    def _can_ask(self, context: Context, verdict: Verdict) -> bool:
        return questions.can_show_forms(context) and not self._queue and client_can_settle(verdict, self._gate.policy)

    async def _ask(self, context: Context, call: _ToolCall, verdict: Verdict) -> Verdict | Reply:
        assert verdict.request
        question = questions.question_on(verdict, Hiding(self._gate.policy, call.tool).arguments(call.arguments))
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return self._questions.ask(question, call=call.exact_text(), request=verdict.request)
        answer = await questions.ask_and_wait(context, question)
        if answer is None:
            return verdict
        if Offer.of(call.tool, await self._upstream.definitions()).digest != call.offer.digest:
            return error_result(f"The definition of {call.tool} changed while the person was asked. It was not run.")
        return await self._act_on_answer(call, answer, request=verdict.request)

    async def _act_on_answer(self, call: _ToolCall, answer: object, *, request: str) -> Verdict | Reply:
        if not questions.is_yes(answer):
            return error_result(f"The person did not allow {call.tool}. It was not run.")
        # The gate repeats a request only while the tool's terms, and the values that its rules read, are the same.
        verdict = await self._judge(call)
        if verdict.request is None:
            return verdict
        if verdict.request != request:
            return error_result(f"What {call.tool} rests on changed while the person was asked. Make the call again.")
        return await self._judge(call, confirmed=_CLIENT)

    async def _attempt(self, context: Context, verdict: Verdict, arguments: dict[str, Any]) -> types.CallToolResult:
        """Make a call, and write its outcome. Without the server's own answer, the attempt stays in progress."""
        tool = verdict.tool
        progress = None
        if "progress_token" in (context.meta or {}) and not verdict.screened:
            progress = context.session.report_progress
        try:
            result = await self._upstream.call(tool, arguments, seconds=self._seconds, progress=progress)
        except Exception as error:
            # The server's own words may tell of the result.
            cause = "no result came" if verdict.screened else describe_error(error)
            if not isinstance(error, MCPError) or error.code not in _REFUSALS:
                return error_result(f"It is unknown whether {tool} ran: {cause}. Check before you retry.")
            result = error_result(f"The server did not complete {tool}: {cause}.")
        return await self._observe(verdict, result)

    async def _observe(self, verdict: Verdict, result: types.CallToolResult) -> types.CallToolResult:
        """Write an outcome, and give what the client may have of the result."""
        try:
            # The tool has run, so its outcome is written even if the client cancels now.
            with anyio.CancelScope(shield=True):
                await run_sync(partial(self._gate.observe, verdict, result))
        except Stopped as stopped:
            return error_result(stopped.message)
        except Exception as error:
            cause = describe_error(error)
            return error_result(f"{verdict.tool} ran, but its result could not be recorded: {cause}. Do not retry.")
        if not verdict.screened:
            return result
        if result.is_error:
            # `show` does not read an error, whose words may tell as much as a result.
            return error_result(withheld(verdict).message)
        return only_what_was_read(result)


def serve(gate: Gate, target: Target, *, queue: bool = False, seconds: float = 600) -> None:
    """Stand between the client on standard input and output, and the target."""

    async def stand_between(upstream: Upstream) -> None:
        proxy = Proxy(gate, upstream, queue=queue, seconds=seconds)
        async with anyio.create_task_group() as tasks:
            if sys.platform != "win32":
                tasks.start_soon(_reload_on_hangup, proxy)
            await serve_on_stdio(proxy.server)
            tasks.cancel_scope.cancel()

    with_upstream(target, stand_between)


async def _reload_on_hangup(proxy: Proxy) -> None:
    with anyio.open_signal_receiver(signal.SIGHUP) as hangups:
        async for _ in hangups:
            await proxy.reload()
