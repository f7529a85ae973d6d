"""Putting a call to the gate, making it, and writing its outcome. Tools, resources and prompts all come here."""

import json
from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import anyio
import mcp_types as types
from anyio.to_thread import run_sync
from mcp import MCPError

from rightful.core.tracing import under_current_span
from rightful.gate.calls import LATEST_DECISION
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.conversations import NAME_ONE
from rightful.gate.hiding import Hiding
from rightful.gate.paths import Site, paths_given
from rightful.gate.policy import Policy, ToolRule
from rightful.gate.reloading import reload_and_tell
from rightful.gate.service import Gate
from rightful.gate.toolset.service import usable_rules
from rightful.gate.verdicts import Stopped, Verdict, withheld
from rightful.integrations.mcp import questions
from rightful.integrations.mcp.clients import Client, Request, is_modern
from rightful.integrations.mcp.connection import Json
from rightful.integrations.mcp.faults import NotDone, Refused, describe_error
from rightful.integrations.mcp.results import error_result
from rightful.integrations.mcp.upstream import Upstream
from rightful.integrations.people import client_can_settle, refusal_of, way_to_start_afresh

Result = TypeVar("Result")

NAME_THE_CLIENT = (
    "Its terms depend on a conversation, and a request of MCP 2026-07-28 belongs to none."
    " In the client's settings, end the proxy's URL with a name that no other client has: /mcp/NAME."
)
_CONFIRMED_IN = "the MCP client"
_REFUSALS = (types.METHOD_NOT_FOUND, types.INVALID_PARAMS, types.HEADER_MISMATCH)
"""The errors by which a server says that it did not run a tool. After any other, that is unknown."""
_SILENCES = (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT)


class Options(NamedTuple):
    """What the command line says of how calls are made."""

    queue: bool = False
    """Whether nobody is asked in the client."""
    seconds: float = 600
    """How long a call may take."""
    store: str | None = None
    """The store, for the command that starts afresh."""


class Call(NamedTuple):
    """A client's request, as the gate is to see it."""

    name: str
    """The name under which the policy knows it."""
    arguments: Json
    upstream: Upstream | None
    """Its server. It has none if the request is for no known one, and is then barred."""
    definition: str | None = None
    schema: Mapping[str, Any] | None = None
    barred: str | None = None
    decision: str | None = LATEST_DECISION
    """The memory's decision that it carries out. A resource or a prompt has no argument by which to name one."""
    decision_argument: str | None = None
    """The argument by which a tool's call names one, if the policy asks for that."""


Describe: TypeAlias = Callable[[], Awaitable[Call]]
"""Describes a request by what its server offers now."""


class Allowed(NamedTuple):
    """A call that may be made."""

    call: Call
    verdict: Verdict


class Judge:
    """The gate, as the proxy's handlers use it."""

    def __init__(self, gate: Gate, options: Options) -> None:
        self._gate = gate
        self._options = options
        self._questions = questions.OpenQuestions()
        self._lock = anyio.Lock(fast_acquire=True)
        """Held so that a call is prepared and judged under one policy."""

    @property
    def policy(self) -> Policy:
        """The policy in force."""
        return self._gate.policy

    async def reload(self) -> bool:
        """Take up the policy's file, and say whether the policy has changed."""
        async with self._lock:
            return await run_sync(reload_and_tell, self._gate)

    async def usable(self, client: Client, names: Collection[str]) -> dict[str, ToolRule]:
        """Give the terms of those tools, resources or prompts that a client may use at all in its conversation."""

        def read() -> dict[str, ToolRule]:
            gate = self._gate
            conversation = client.present_conversation()
            return usable_rules(gate.session.view(), conversation, names, policy=gate.policy, principal=gate.principal)

        async with self._lock:
            return await run_sync(read)

    # Deciding

    async def decide(
        self, request: Request, client: Client, params: types.InputResponseRequestParams, describe: Describe
    ) -> Allowed | types.InputRequiredResult:
        """Give the gate's leave for a call, or the question that a modern client must first put to its person.

        Raises:
            Refused: The call may not be made.
        """
        try:
            call = await describe()
            decided = await self._last_word(request, client, params, call=call, describe=describe)
        except Refused:
            raise
        except Exception as error:
            raise Refused(f"The gate could not decide, so the call was not run: {describe_error(error)}.") from None
        if not isinstance(decided, Verdict):
            return decided
        if not decided.attempt:
            raise Refused(_refusal_of(decided, client, call=call, store=self._options.store))
        return Allowed(call, decided)

    async def _last_word(
        self,
        request: Request,
        client: Client,
        params: types.InputResponseRequestParams,
        *,
        call: Call,
        describe: Describe,
    ) -> Verdict | types.InputRequiredResult:
        if params.request_state is not None:
            asked = self._questions.close(params.request_state, _exact_text(call, client))
            if asked is None:
                raise Refused("This answer is used, has expired or is for another call. Make the call again.")
            return await self._act_on_answer(client, call, questions.answer_in(params), asked=asked)

        verdict = await self.judge(client, call)
        if not (verdict.request and self._can_ask(request, verdict)):
            return verdict
        question = questions.question_on(verdict, Hiding(self.policy, call.name).arguments(call.arguments))
        if is_modern(request):
            return self._questions.ask(question, call=_exact_text(call, client), request=verdict.request)
        answer = await questions.ask_and_wait(request, question)
        if answer is None:
            return verdict
        if await describe() != call:
            raise Refused(f"The definition of {call.name} changed while the person was asked. It was not run.")
        return await self._act_on_answer(client, call, answer, asked=verdict.request)

    def _can_ask(self, request: Request, verdict: Verdict) -> bool:
        if self._options.queue:
            return False
        return questions.can_show_forms(request) and client_can_settle(verdict, self.policy)

    async def _act_on_answer(self, client: Client, call: Call, answer: object, *, asked: str) -> Verdict:
        if not questions.is_yes(answer):
            raise Refused(f"The person did not allow {call.name}. It was not run.")
        # The gate repeats a request only while the tool's terms, and the values that its rules read, are the same.
        verdict = await self.judge(client, call)
        if verdict.request is None:
            return verdict
        if verdict.request != asked:
            raise Refused(f"What {call.name} rests on changed while the person was asked. Make the call again.")
        return await self.judge(client, call, confirmed=_CONFIRMED_IN)

    async def judge(self, client: Client, call: Call, *, confirmed: str | None = None) -> Verdict:
        """Write the gate's verdict on a call, without asking anybody."""
        return await self._put(client, call, partial(self._gate.decide, confirmed=confirmed))

    async def check(self, client: Client, call: Call) -> Verdict:
        """Say what the gate would say of a call now. Nothing is written."""
        return await self._put(client, call, self._gate.check)

    async def _put(self, client: Client, call: Call, method: Callable[..., Verdict]) -> Verdict:
        sandbox = call.upstream.sandbox if call.upstream else None
        server = call.upstream.own_name if call.upstream else None

        def put() -> Verdict:
            return method(
                call.name,
                call.arguments,
                definition=call.definition,
                decision=call.decision,
                site=Site(
                    barred=call.barred or self._objection_to_paths(call),
                    sandbox=sandbox,
                    agent_names_decision=True,
                    server=server,
                ),
                schema=None if call.barred else call.schema,
                client=client.name,
            )

        async with self._lock:
            return await run_sync(client.in_conversation, under_current_span(put))

    def _objection_to_paths(self, call: Call) -> str | None:
        rule = self.policy.rule_for(call.name)
        patterns = rule.keys_of(PatternKeys).paths if rule else None
        if patterns is None:
            return None
        for path in paths_given(patterns, call.arguments):
            # The server chooses where a relative path starts, so no rule on paths can judge it.
            if isinstance(path, str) and not Path(path).is_absolute():
                return "The policy has rules on paths. Give absolute ones."
        return None

    # Carrying out

    async def send(
        self, request: Request, allowed: Allowed, method: str, params: Json, headers: Mapping[str, str] | None = None
    ) -> Json:
        """Send an allowed call to its server, and give the answer, which must then be passed to `observe`.

        Raises:
            Refused: No result came. Unless the server has certainly not done the work, the attempt stays unconfirmed.
        """
        verdict = allowed.verdict
        progress = None
        if "progress_token" in (request.meta or {}) and not verdict.screened:
            progress = request.session.report_progress
        try:
            if allowed.call.upstream is None:
                # Only a policy in shadow lets such a call come this far.
                raise NotDone("no server has it")
            return await allowed.call.upstream.call(
                method, params, seconds=self._options.seconds, progress=progress, headers=headers
            )
        except Exception as error:
            # The server's own words may tell of the result.
            cause = "no result came" if verdict.screened else describe_error(error)
            if not _is_certain_failure(error, method):
                raise Refused(f"It is unknown whether {verdict.tool} ran: {cause}. Check before you retry.") from None
        failure = f"The server did not complete {verdict.tool}: {cause}."
        await self.observe(verdict, error_result(failure))
        raise Refused(failure)

    async def observe(self, verdict: Verdict, result: types.CallToolResult) -> None:
        """Write an outcome.

        Raises:
            Refused: The client may not have the result.
        """
        try:
            # The call has run, so its outcome is written even if the client cancels now.
            with anyio.CancelScope(shield=True):
                await run_sync(self._gate.observe, verdict, result)
        except Stopped as stopped:
            raise Refused(stopped.message) from None
        except Exception as error:
            cause = describe_error(error)
            raise Refused(f"{verdict.tool} ran, but its result could not be recorded: {cause}. Do not retry.") from None
        if verdict.screened and result.is_error:
            # `show` does not read an error, whose words may tell as much as a result.
            raise Refused(withheld(verdict).message)


def _exact_text(call: Call, client: Client) -> str:
    """Write all that a person's answer is bound to."""
    return json.dumps([client.name, call.name, call.arguments, call.definition], sort_keys=True)


def _refusal_of(verdict: Verdict, client: Client, *, call: Call, store: str | None) -> str:
    refusal = refusal_of(verdict, store=store).replace(NAME_ONE, NAME_THE_CLIENT)
    # Of a call that the policy does not name, the gate says only that.
    if call.barred and call.barred not in refusal:
        refusal += f" {call.barred}"
    lacks_context = any(clause.name == "context" and clause.state == "fail" for clause in verdict.clauses)
    if lacks_context and call.decision_argument:
        refusal += (
            " With the memory's tools, `recall` or make the claim, review it if need be, and `decide` on it."
            f" Then make this call again, with the decision's id as the argument `{call.decision_argument}`."
        )
    if client.name:
        refusal += way_to_start_afresh(verdict, store=store)
    return refusal


def _is_certain_failure(error: Exception, method: str) -> bool:
    if not isinstance(error, MCPError):
        return isinstance(error, NotDone)
    if method == "tools/call":
        return error.code in _REFUSALS
    # A read that the server answers with any error has given nothing.
    return error.code not in _SILENCES
