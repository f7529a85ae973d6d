"""Asking the person at an MCP client to confirm a call.

Under the older protocols the server asks while the call waits. Under the modern ones it replies with a question, and
the client makes the call again with the answer.
"""

import json
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from pydantic import ValidationError

from rightful.core.redaction import hidden_members
from rightful.gate.verdicts import Verdict
from rightful.integrations.people import question_of

ANSWER_WITHIN = 15 * 60
MAX_QUESTIONS = 1000
_QUESTION = "confirm"
_FORM = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Allow this call", "default": False}},
    "required": ["allow"],
}


def can_show_forms(context: ServerRequestContext[Any]) -> bool:
    """Say whether the client can put a question to its person."""
    capabilities = context.session.client_capabilities
    if capabilities is None or capabilities.elicitation is None:
        return False
    # A client that names neither way of asking has forms.
    return capabilities.elicitation.form is not None or capabilities.elicitation.url is None


def question_on(verdict: Verdict, arguments: Mapping[str, Any]) -> str:
    """Word the question on a call that the gate asks about. The arguments are as an approver would see them."""
    lines = [f"{question_of(verdict)} Allow {verdict.tool} with these arguments?", json.dumps(arguments, indent=2)]
    if hidden := hidden_members(arguments):
        lines.append(f"Something is hidden in {json.dumps(hidden)}. Your answer covers that too, unseen.")
    return "\n".join(lines)


async def ask_and_wait(context: ServerRequestContext[Any], question: str) -> object | None:
    """Ask under an older protocol. Return the answer, or None if none came in time."""
    with anyio.move_on_after(ANSWER_WITHIN), suppress(MCPError, ValidationError):
        return await context.session.elicit_form(question, _FORM, context.request_id)
    return None


def input_required(question: str, state: str) -> types.InputRequiredResult:
    """Make the reply that asks under a modern protocol. The client sends `state` back with the answer."""
    form = types.ElicitRequest(params=types.ElicitRequestFormParams(message=question, requested_schema=_FORM))
    return types.InputRequiredResult(input_requests={_QUESTION: form}, request_state=state)


def answer_in(params: types.InputResponseRequestParams) -> object | None:
    """Return the answer that comes with a repeated call, under a modern protocol."""
    return (params.input_responses or {}).get(_QUESTION)


def is_yes(answer: object) -> bool:
    """Say whether the person accepted the form, with its box ticked."""
    if not isinstance(answer, types.ElicitResult) or answer.action != "accept":
        return False
    return isinstance(answer.content, dict) and answer.content.get("allow") is True


class _Asked(NamedTuple):
    call: str
    request: str
    deadline: float


class OpenQuestions:
    """The questions that were sent under a modern protocol.

    The client gets only a random name for what is kept here, so a question cannot be altered, forged or used twice.
    """

    def __init__(self) -> None:
        self._by_name: dict[str, _Asked] = {}

    def ask(self, question: str, *, call: str, request: str) -> types.InputRequiredResult:
        """Make the reply that asks about one exact call. If too many are open, the oldest is dropped."""
        if len(self._by_name) >= MAX_QUESTIONS:
            del self._by_name[next(iter(self._by_name))]
        name = secrets.token_urlsafe()
        self._by_name[name] = _Asked(call=call, request=request, deadline=time.monotonic() + ANSWER_WITHIN)
        return input_required(question, name)

    def close(self, name: str, call: str) -> str | None:
        """Use a question up. Give its request, if it was still open and about this exact call."""
        asked = self._by_name.pop(name, None)
        if asked is None or asked.call != call or time.monotonic() > asked.deadline:
            return None
        return asked.request
