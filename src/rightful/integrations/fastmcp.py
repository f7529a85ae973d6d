"""The gate as middleware for a FastMCP server. The manual is docs/gate/frameworks.md.

A question is an elicitation. `Context.session_id` cannot name the conversation: over HTTP it may be new at each call.
"""

import asyncio
import json
import secrets
from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from importlib.util import find_spec
from itertools import count
from typing import Any, NamedTuple

import mcp_types as types
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from rightful.core.errors import missing_extra
from rightful.gate.attempts import LOG
from rightful.gate.envelopes import ERROR_REPLY
from rightful.gate.service import Gate
from rightful.gate.verdicts import Stopped
from rightful.integrations.frameworks import UNFINISHED, Adapter, Facts, Permit, Question, Refusal, Ruling, ToolCall
from rightful.integrations.frameworks.arguments import converted_for
from rightful.integrations.mcp import questions
from rightful.integrations.mcp.results import error_result, only_what_was_read

if find_spec("fastmcp") is None:
    raise missing_extra("This adapter needs FastMCP", "fastmcp")

from fastmcp import Context
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import extract_version_spec, get_access_token, get_http_headers
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.server.providers.fastmcp_provider import FastMCPProviderTool
from fastmcp.server.sessions import current_principal
from fastmcp.tools import FunctionTool, Tool, ToolResult
from fastmcp.tools.base import InputRequiredToolResult
from fastmcp.utilities.versions import VersionSpec

_NAMING_ADVICE = (
    "This client has no session and no access token. Give the server `auth`, or the middleware `conversation`."
)
_HOOKS_ON_CALLS = ("__call__", "on_message", "on_request", "on_call_tool")
_OUR_STATE = "rightful:"


class _Asked(NamedTuple):
    """What a question is about. It goes to the client and back as `requestState`, which FastMCP seals."""

    conversation: str | None
    request: str
    call: str
    """The digest of the tool's name and arguments."""


class GateMiddleware(Middleware):
    """Puts each of a server's tool calls to a gate. Add it last, so that it judges what other middleware has changed.

    Args:
        gate: The gate.
        session: The session facts, or a function that gives them for FastMCP's `Context`. By default each is the claim
            of that name in the client's access token.
        conversation: A function that names the conversation for FastMCP's `Context`. By default it is the client's
            MCP session, or else its user's.
    """

    def __init__(
        self, gate: Gate, *, session: Facts = None, conversation: Callable[[Context], str | None] | None = None
    ) -> None:
        self._gate = gate
        self._facts = session
        self._name_conversation = conversation
        self._adapter = Adapter(gate, facts=session, naming_advice=_NAMING_ADVICE)
        self._process = secrets.token_hex(8)

    async def on_call_tool(
        self,
        context: MiddlewareContext[types.CallToolRequestParams],
        call_next: CallNext[types.CallToolRequestParams, ToolResult],
    ) -> ToolResult:
        """Judge a call, ask the client's user if need be, run it if it may, and write its outcome."""
        assert context.fastmcp_context is not None, "FastMCP gives every call a context"
        self._require_last(context.fastmcp_context.fastmcp.middleware)
        ruling = await self._rule_on(context.fastmcp_context, context.message)
        if isinstance(ruling, ToolResult):
            return ruling
        if isinstance(ruling, Refusal):
            return ToolResult.from_mcp_result(error_result(ruling.text))
        try:
            result: ToolResult = await ruling.run_async(lambda: call_next(context), read=_own_result, pauses=())
        except Stopped as stopped:
            return ToolResult.from_mcp_result(error_result(stopped.message))
        if not ruling.is_screened:
            return result
        reply = types.CallToolResult(content=result.content, structured_content=result.structured_content)
        return ToolResult.from_mcp_result(only_what_was_read(reply))

    def _require_last(self, middleware: list[Middleware]) -> None:
        """Refuse to stand before middleware that could change or repeat a call which has been judged."""
        for later in middleware[middleware.index(self) + 1 :] if self in middleware else ():
            if any(getattr(type(later), hook) is not getattr(Middleware, hook) for hook in _HOOKS_ON_CALLS):
                message = f"Add GateMiddleware after {type(later).__name__}, which could change or repeat a call."
                LOG.error(message)
                raise ToolError(message)

    async def _rule_on(self, context: Context, params: types.CallToolRequestParams) -> Permit | Refusal | ToolResult:
        """Give the gate's last word on a call, or else the reply that asks the client's user."""
        call = await self._describe(context, params)
        if asked := _asked_about(params):
            call = replace(call, conversation=asked.conversation, id=asked.request)
            ruling = await self._act_on_answer(call, questions.answer_in(params))
        else:
            ruling = await asyncio.to_thread(self._adapter.judge, call)
        if not isinstance(ruling, Question):
            return ruling
        # An approver is not at the client, so only the user's part is asked there.
        request = context.request_context
        if not ruling.verdict.asks_user or request is None or not questions.can_show_forms(request._srctx):
            return ruling.refusal()
        question = questions.question_on(ruling.verdict, ruling.arguments)
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            state = _OUR_STATE + json.dumps(_Asked(call.conversation, ruling.request, _digest_of(params)))
            return InputRequiredToolResult(questions.input_required(question, state))
        answer = await questions.ask_and_wait(request._srctx, question)
        if answer is not None:
            ruling = await self._act_on_answer(replace(call, id=ruling.request), answer)
        return ruling.refusal() if isinstance(ruling, Question) else ruling

    async def _act_on_answer(self, call: ToolCall, answer: object) -> Ruling:
        if not questions.is_yes(answer):
            return Refusal(f"The person did not allow {call.tool}. It was not run.")
        return await asyncio.to_thread(self._adapter.judge, call, resumed=True)

    async def _describe(self, context: Context, params: types.CallToolRequestParams) -> ToolCall:
        version = extract_version_spec(dict(params.meta or {}))
        tool = await context.fastmcp.get_tool(params.name, version=VersionSpec(eq=version) if version else None)
        function = await _function_of(tool)
        token = get_access_token()
        client = None
        if self._name_conversation:
            conversation = self._name_conversation(context)
        else:
            conversation, client = self._identify(context)
        if conversation and client:
            conversation = await asyncio.to_thread(self._after_fresh_starts, conversation, client)
        return ToolCall(
            tool=params.name,
            arguments=params.arguments or {},
            schema=tool.parameters if tool else None,
            convert=converted_for(function, tool.parameters) if tool and function else None,
            description=tool.description if tool else None,
            id="",
            conversation=conversation,
            client=client,
            context=context if self._facts is not None else token and token.claims,
        )

    def _identify(self, context: Context) -> tuple[str | None, str | None]:
        """Name the conversation, and the client if it can be known again in another session."""
        if context.transport == "stdio":
            return f"stdio {self._process}", f"stdio {context.fastmcp.name}"
        session = _session_of(context)
        principal = current_principal()
        if principal is None:
            return session, None
        user = "user " + sha256(principal.encode()).hexdigest()[:16]
        return f"{user} {session}" if session else user, user

    def _after_fresh_starts(self, conversation: str, client: str) -> str:
        """Give the conversation that goes on from one which `rightful gate afresh` may have ended."""
        for starts in count():
            name = f"{conversation} {starts}" if starts else conversation
            with self._gate.current_conversation.entered(name):
                if not self._gate.has_ended(client):
                    break
        return name


async def _function_of(tool: Tool | None) -> Callable[..., Any] | None:
    """Give the function that a tool calls with its arguments, here or in a mounted server, if it has one."""
    while isinstance(tool, FastMCPProviderTool):
        version = VersionSpec(eq=tool.version) if tool.version else None
        tool = await tool._server.get_tool(tool._original_name, version=version)
    return tool.fn if isinstance(tool, FunctionTool) else None


def _session_of(context: Context) -> str | None:
    """Name the client's MCP session. The modern protocol has none, and neither has a stateless server."""
    request = context.request_context
    if request is None or request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return None
    session: str | None = context.session_id
    if context.transport == "streamable-http":
        session = get_http_headers(include={"mcp-session-id"}).get("mcp-session-id")
    # Whoever knows a session's id can use the session, so the store does not get it.
    return "session " + sha256(session.encode()).hexdigest()[:16] if session else None


def _digest_of(params: types.CallToolRequestParams) -> str:
    return sha256(json.dumps([params.name, params.arguments or {}], sort_keys=True).encode()).hexdigest()


def _asked_about(params: types.CallToolRequestParams) -> _Asked | None:
    """Give the question that a repeated call answers. A tool that calls another shows that one the same answer."""
    state = params.request_state or ""
    if not state.startswith(_OUR_STATE):
        return None
    asked = _Asked(*json.loads(state.removeprefix(_OUR_STATE)))
    return asked if asked.call == _digest_of(params) else None


def _own_result(result: Any) -> Any:
    if not isinstance(result, ToolResult):
        return UNFINISHED  # It has been started as a background task.
    if result.is_error or isinstance(result, InputRequiredToolResult):
        return ERROR_REPLY
    return result
