"""The routes for calls: decisions, dry runs and outcomes. The principal is always the token's."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from rightful.gate.conversations import NAME_ONE
from rightful.gate.delegation.lineage import parent_of
from rightful.gate.delegation.policies import require_standing
from rightful.gate.paths import Site
from rightful.gate.service import Gate
from rightful.gate.verdicts import Clause, Stopped, Verdict
from rightful.web.access import Caller, caller_with_role
from rightful.web.bodies import Body, refuse_ambiguous_json
from rightful.web.service import Service, service_of

router = APIRouter(prefix="/api", tags=["gate"])
_MAX_SHARING_BYTES = 64 * 1024
"""A larger result takes so long to read that it must not do so in a transaction, which keeps other writers out."""


async def _agent_of(request: Request) -> Caller:
    await refuse_ambiguous_json(request)
    return caller_with_role(request, "agent", "host")


_Agent = Annotated[Caller, Depends(_agent_of)]
"""These routes have just this dependency, since the framework takes longer over one than over a body."""


# What a caller may say about a call, beside its tool and arguments. AuthZEN takes the same as its `context`.
class Circumstances(Body):
    conversation: str | None = Field(
        default=None,
        description="Evidence and session facts belong to one. Without it, a tool that needs one is denied.",
    )
    key: str | None = Field(default=None, description="An idempotency key.")
    definition: str | None = Field(
        default=None, description="The digest of the tool's definition, if the policy pins it or gives it a contract."
    )
    decision: str | None = Field(
        default=None, description="The memory's decision that this carries out, for `context`."
    )


class Call(Circumstances):
    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)


# What a `Verdict` says, as it is sent. A dry run has no more.
class Judged(BaseModel):
    outcome: str = Field(description="`allow`, `deny` or `ask`.")
    message: str = Field(description="For the agent: what is missing, and how to get it.")
    shadow: bool
    approver: str | None = Field(description="The role of the approver for whom the call waits.")
    asks_user: bool = Field(description="Whether the call waits for the end user's yes, at `/api/confirmations`.")
    screened: bool = Field(
        description="If true, keep the result from the agent until the reply to its outcome has `withheld: false`."
    )
    clauses: list[Clause]


class Decision(Judged):
    id: str
    conversation: str | None
    attempt: str | None = Field(description="Run the tool only if this is set, and then report its outcome.")
    request: str | None = Field(description="What a person answers, after which the call can be made again.")


class Outcome(Body):
    attempt: str
    result: Any = None
    failed: bool = False
    timed_out: bool = Field(
        default=False, description="You stopped waiting, so the call may still take effect. `result` is not read."
    )
    provider_id: str | None = None


class Observed(BaseModel):
    accepted: bool = Field(description="Only an accepted result is evidence.")
    withheld: bool = Field(description="If true, the agent must get nothing of the result, or of the tool's error.")


def own_conversation(caller: Caller, conversation: str) -> str:
    """Prefix a conversation with its caller's name. That holds no slash, so no agent can enter another's.

    A sub-agent's conversation is known by its whole name, since the gate itself knows who may enter it.
    """
    if parent_of(conversation) is not None:
        return conversation
    return f"{caller.name}/{conversation}"


def gate_of(service: Service, caller: Caller, conversation: str | None) -> Gate:
    """Give a caller's gate, in one of its own conversations or in none."""
    if not conversation:
        return service.gate(caller.name, None)
    gate = service.gate(caller.name, own_conversation(caller, conversation))
    # Even a denial would be written into that conversation.
    require_standing(gate.policy)
    return gate


def _message_of(verdict: Verdict) -> str:
    """Put a verdict into words. The gate's advice on naming a conversation is for Python, so it is replaced."""
    advice = "Its terms depend on a conversation, and none is named. Send `conversation` with the call."
    return str(verdict).replace(NAME_ONE, advice)


async def judge(
    service: Service, caller: Caller, *, tool: str, arguments: Mapping[str, Any], circumstances: Circumstances
) -> Decision:
    """Put a caller's call to the gate, which writes its judgement, and count the outcome."""

    def work() -> Verdict:
        gate = gate_of(service, caller, circumstances.conversation)
        return gate.decide(
            tool,
            arguments,
            definition=circumstances.definition,
            decision=circumstances.decision,
            key=circumstances.key,
            site=Site(sandbox=caller.sandbox),
        )

    verdict = await service.run_decision(work)
    service.metrics.decisions.labels(verdict.outcome).inc()
    return Decision(**vars(verdict), message=_message_of(verdict), conversation=circumstances.conversation)


@router.post("/decisions")
async def decide(request: Request, call: Call, caller: _Agent) -> Decision:
    """Put a call to the gate. The verdict is in the journal before it is sent. Any error means no."""
    return await judge(service_of(request), caller, tool=call.tool, arguments=call.arguments, circumstances=call)


@router.post("/checks")
async def check(request: Request, call: Call, caller: _Agent) -> Judged:
    """Say what a decision would be now. This records, spends and uses up nothing, so it is no leave to run the tool."""
    service = service_of(request)

    def work() -> Verdict:
        gate = gate_of(service, caller, call.conversation)
        return gate.check(
            call.tool,
            call.arguments,
            definition=call.definition,
            decision=call.decision,
            key=call.key,
            site=Site(sandbox=caller.sandbox),
        )

    verdict = await service.run_alone(work)
    return Judged(**vars(verdict), message=_message_of(verdict))


@router.post("/outcomes")
async def observe(request: Request, outcome: Outcome, caller: _Agent) -> Observed:
    """Say what came of one of your own attempts. If its decision was `screened`, any error here means withheld."""
    service = service_of(request)
    result = TimeoutError() if outcome.timed_out else outcome.result
    failed = outcome.failed or outcome.timed_out

    def work() -> Observed:
        verdict, conversation = service.ledger.calls.attempted(outcome.attempt, caller.name)
        gate = service.gate(caller.name, conversation)
        try:
            accepted = gate.observe(verdict, result, failed=failed, provider_id=outcome.provider_id)
        except Stopped:
            return Observed(accepted=False, withheld=True)
        # `show` does not read a failure, whose words may tell as much as a result.
        return Observed(accepted=accepted, withheld=verdict.screened and failed)

    if len(await request.body()) > _MAX_SHARING_BYTES:
        return await service.run_alone(work)
    return await service.run_decision(work)
