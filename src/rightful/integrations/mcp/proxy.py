"""An MCP server that puts each tool call to the gate, and makes the allowed ones on another server.

No message is relayed. It answers for tools alone, so any other method is refused without reaching that server.
"""

import json
import os
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import anyio
import mcp_types as types
from anyio.to_thread import run_sync
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.message import SessionMessage
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from rightful.connectors.tool_definitions import Definition
from rightful.gate.paths import Site
from rightful.gate.service import Gate
from rightful.gate.verdicts import Verdict
from rightful.integrations.mcp.upstream import Target, Upstream, in_words, run

Context = ServerRequestContext[Any]
Reply = types.CallToolResult | types.InputRequiredResult

ANSWER_WITHIN = 15 * 60
MAX_QUESTIONS = 1000
_REFUSALS = (types.INVALID_REQUEST, types.METHOD_NOT_FOUND, types.INVALID_PARAMS)
_CLIENT = "the MCP client"
_QUESTION = "confirm"
_FORM = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Allow this call", "default": False}},
    "required": ["allow"],
}


def _error(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def _digest(tool: str, offered: Sequence[Definition]) -> str | None:
    """As `harness audit` pins it: of several tools with one name, all."""
    return " ".join(sorted({each.digest for each in offered if each.name == tool})) or None


def _agreed(answer: object) -> bool:
    accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept" and answer.content
    return isinstance(accepted, dict) and accepted.get("allow") is True


def _observed(result: types.CallToolResult) -> Any:
    if result.structured_content is not None:
        return result.structured_content
    if texts := [each.text for each in result.content if isinstance(each, types.TextContent)]:
        return "\n".join(texts)
    return [each.model_dump(mode="json", by_alias=True, exclude_none=True) for each in result.content]


async def _lines() -> AsyncIterator[str]:
    """Standard input. The SDK's own reader cannot be cancelled, so Ctrl-C would wait for the next line."""
    stream = os.fdopen(0, encoding="utf-8", errors="replace", closefd=False)
    while line := await run_sync(stream.readline, abandon_on_cancel=True):
        yield line


class Proxy:
    """One client's conversation. With `queue`, nobody is asked in the client. A tool has `seconds` to answer."""

    def __init__(self, gate: Gate, upstream: Upstream, *, queue: bool = False, seconds: float = 600) -> None:
        self._gate, self._upstream, self._queue, self._seconds = gate, upstream, queue, seconds
        self._questions: dict[str, tuple[str, float]] = {}
        self._changes = InMemorySubscriptionBus()
        self._session: ServerSession | None = None
        upstream.on_change = self._announce
        self.server: Server[Any] = Server(
            "rightful",
            version=version("rightful"),
            instructions=gate.rules(),
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._changes),
        )

    async def _announce(self) -> None:
        await self._changes.publish(ToolsListChanged())
        if self._session:
            await self._session.send_tool_list_changed()

    def _shown(self, tool: str, offered: Sequence[Definition]) -> bool:
        """A changed description may be an injection, so the agent does not get to read it."""
        if (rule := self._gate.policy.tools.get(tool)) is None or self._gate.policy.shadow:
            return self._gate.policy.shadow
        usable = rule.mode != "deny" or any(each and each.allow for each in (rule.commands, rule.paths))
        return usable and rule.definition in (None, _digest(tool, offered))

    def _site(self, tool: str, arguments: dict[str, Any]) -> Site:
        """A server chooses where a relative path starts, so no rule on paths can judge one."""
        rule = self._gate.policy.tools.get(tool)
        given = [arguments.get(name) for name in rule.paths.arguments] if rule and rule.paths else []
        paths = [each for value in given for each in (value if isinstance(value, list) else [value])]
        relative = any(isinstance(each, str) and not Path(each).is_absolute() for each in paths)
        return Site(barred="The policy has rules on paths. Give absolute ones." if relative else None)

    async def _list(self, context: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._session = context.session
        if params and params.cursor is not None:
            raise MCPError(types.INVALID_PARAMS, "The list has one page, and no cursor.")
        try:
            offered = await self._upstream.definitions()
        except Exception as error:
            raise MCPError(types.INTERNAL_ERROR, f"The server's tools cannot be listed: {in_words(error)}.") from None
        shown = [each.whole for each in offered if self._shown(each.name, offered)]
        return types.ListToolsResult(tools=[types.Tool.model_validate(each, by_name=False) for each in shown])

    async def _call(self, context: Context, params: types.CallToolRequestParams) -> Reply:
        if params.task is not None:
            raise MCPError(types.INVALID_PARAMS, "The gate does not run a tool as a task. Call it directly.")
        try:
            verdict = await self._decide(context, params)
        except Exception as error:
            return _error(f"The gate could not decide, so the tool was not run: {in_words(error)}.")
        if not isinstance(verdict, Verdict):
            return verdict
        if not verdict.attempt:
            return _error(str(verdict))
        result = await self._attempt(context, verdict, params.arguments or {})
        if verdict.shadow:
            result.content.append(types.TextContent(text=str(verdict)))
        return result

    async def _decide(self, context: Context, params: types.CallToolRequestParams) -> Verdict | Reply:
        tool, arguments = params.name, params.arguments or {}
        definition = _digest(tool, await self._upstream.definitions())
        decide = partial(self._gate.decide, tool, arguments, definition=definition, site=self._site(tool, arguments))
        exact = json.dumps([tool, arguments, definition], sort_keys=True)
        if params.request_state is not None:
            asked, until = self._questions.pop(params.request_state, (None, 0))
            if asked != exact or time.monotonic() > until:
                return _error("This answer is used, has expired or is for another call. Make the call again.")
            answer: object = (params.input_responses or {}).get(_QUESTION)
        else:
            verdict = await run_sync(decide)
            if not (verdict.request and self._can_ask(context, tool)):
                return verdict
            why = " ".join(each.says for each in verdict.clauses if each.state == "ask")
            message = f"{why} Allow {tool} with these arguments?\n{json.dumps(arguments, indent=2)}"
            if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                return self._question(message, exact)
            answer = None
            with anyio.move_on_after(ANSWER_WITHIN), suppress(MCPError, ValidationError):
                answer = await context.session.elicit_form(message, _FORM, context.request_id)
            if answer is None:
                return verdict
            if _digest(tool, await self._upstream.definitions()) != definition:
                return _error(f"The definition of {tool} changed while the person was asked. It was not run.")
        if not _agreed(answer):
            return _error(f"The person did not allow {tool}. It was not run.")
        return await run_sync(partial(decide, confirmed=_CLIENT))

    def _can_ask(self, context: Context, tool: str) -> bool:
        able = context.session.client_capabilities
        forms = able and able.elicitation and (able.elicitation.form is not None or able.elicitation.url is None)
        return bool(forms) and not self._queue and self._gate.policy.tools[tool].confirmable

    def _question(self, message: str, exact: str) -> types.InputRequiredResult:
        """The state is a random name for what is kept here, so it cannot be altered, forged or used twice."""
        if len(self._questions) >= MAX_QUESTIONS:
            del self._questions[next(iter(self._questions))]
        self._questions[state := secrets.token_urlsafe()] = exact, time.monotonic() + ANSWER_WITHIN
        form = types.ElicitRequest(params=types.ElicitRequestFormParams(message=message, requested_schema=_FORM))
        return types.InputRequiredResult(input_requests={_QUESTION: form}, request_state=state)

    async def _attempt(self, context: Context, verdict: Verdict, arguments: dict[str, Any]) -> types.CallToolResult:
        """Only the server's own answer is an outcome. Without one, the attempt stays unconfirmed."""
        progress = context.session.report_progress if "progress_token" in (context.meta or {}) else None
        try:
            result = await self._upstream.call(verdict.tool, arguments, self._seconds, progress)
        except Exception as error:
            if not isinstance(error, MCPError) or error.code not in _REFUSALS:
                return _error(f"It is unknown whether {verdict.tool} ran: {in_words(error)}. Check before you retry.")
            result = _error(f"The server did not complete {verdict.tool}: {in_words(error)}.")
        try:
            with anyio.CancelScope(shield=True):
                await run_sync(partial(self._gate.observe, verdict, _observed(result), failed=result.is_error))
        except Exception as error:
            return _error(f"{verdict.tool} ran, but its result could not be recorded: {in_words(error)}. Do not retry.")
        return result

    async def serve(self) -> None:
        """On standard input and output, until the client closes either."""
        try:
            await self._serve()
        except* BrokenPipeError:
            pass

    async def _serve(self) -> None:
        options = self.server.create_initialization_options(NotificationOptions(tools_changed=True))
        checked, messages = anyio.create_memory_object_stream[SessionMessage | Exception]()
        async with stdio_server(cast(Any, _lines())) as (read, write), anyio.create_task_group() as tasks:
            tasks.start_soon(self.server.run, messages, write, options)
            async with checked:
                async for each in read:
                    if isinstance(each, ValidationError) and isinstance(each.errors()[0]["input"], list):
                        # The SDK drops a batch without a word, and its sender would wait.
                        refusal = types.ErrorData(code=types.INVALID_REQUEST, message="Send one request at a time.")
                        await write.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=None, error=refusal)))
                    else:
                        await checked.send(each)


def serve(gate: Gate, target: Target, *, queue: bool = False, seconds: float = 600) -> None:
    """Stand between the client on standard input and output, and the target."""
    run(lambda upstream: Proxy(gate, upstream, queue=queue, seconds=seconds).serve(), target)
