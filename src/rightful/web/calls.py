"""The gate's routes: decisions, outcomes, and what the person said. The principal is always the token's."""

import uuid
from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from rightful.gate.verdicts import Clause, Verdict
from rightful.web.access import Agent, Caller
from rightful.web.bodies import Body, refuse_ambiguous_json
from rightful.web.service import Served, Service

router = APIRouter(prefix="/api", tags=["gate"], dependencies=[Depends(refuse_ambiguous_json)])


# What a caller may say about a call, beside its tool and arguments. AuthZEN takes the same as its `context`.
class Circumstances(Body):
    conversation: str | None = Field(default=None, description="Evidence holds within one. Default: a new one.")
    key: str | None = Field(default=None, description="An idempotency key.")
    definition: str | None = Field(
        default=None, description="The digest of the tool's definition, if the policy pins it."
    )
    decision: str | None = Field(
        default=None, description="The memory's decision that this carries out, for `context`."
    )


class Call(Circumstances):
    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)


# A `Verdict` as it is sent.
class Decision(BaseModel):
    outcome: str = Field(description="`allow`, `deny` or `ask`.")
    message: str = Field(description="For the agent: what is missing, and how to get it.")
    id: str
    conversation: str
    attempt: str | None = Field(description="Run the tool only if this is set, and then report its outcome.")
    request: str | None = Field(description="What an approver answers, after which the call can be made again.")
    shadow: bool
    clauses: list[Clause]


class Outcome(Body):
    attempt: str
    result: Any = None
    failed: bool = False
    provider_id: str | None = None


class Observed(BaseModel):
    accepted: bool = Field(description="Only an accepted result is evidence.")


class Said(Body):
    conversation: str
    text: str


def _own_conversation(caller: Caller, conversation: str) -> str:
    """Prefix a conversation with its caller's name. That holds no slash, so no agent can enter another's."""
    return f"{caller.name}/{conversation}"


async def judge(
    service: Service, caller: Caller, *, tool: str, arguments: Mapping[str, Any], circumstances: Circumstances
) -> Decision:
    """Put a caller's call to the gate, which writes its judgement, and count the outcome."""
    conversation = circumstances.conversation or uuid.uuid4().hex

    def work() -> Verdict:
        gate = service.gate(caller.name, _own_conversation(caller, conversation))
        return gate.decide(
            tool, arguments, definition=circumstances.definition, decision=circumstances.decision, key=circumstances.key
        )

    verdict = await service.run_decision(work)
    service.metrics.decisions.labels(verdict.outcome).inc()
    return Decision(**vars(verdict), message=str(verdict), conversation=conversation)


@router.post("/decisions")
async def decide(call: Call, caller: Agent, service: Served) -> Decision:
    """Put a call to the gate. The verdict is in the journal before it is sent. Any error means no."""
    return await judge(service, caller, tool=call.tool, arguments=call.arguments, circumstances=call)


@router.post("/outcomes")
async def observe(outcome: Outcome, caller: Agent, service: Served) -> Observed:
    """Say what came of one of your own attempts."""

    def work() -> bool:
        verdict, conversation = service.ledger.calls.attempted(outcome.attempt, caller.name)
        gate = service.gate(caller.name, conversation)
        return gate.observe(verdict, outcome.result, failed=outcome.failed, provider_id=outcome.provider_id)

    accepted = await service.run_decision(work)
    return Observed(accepted=accepted)


@router.post("/messages", status_code=204)
async def hear(said: Said, caller: Agent, service: Served) -> None:
    """Pass on what the person said, for a policy that takes evidence from the principal."""

    def work() -> None:
        gate = service.gate(caller.name, _own_conversation(caller, said.conversation))
        gate.hear(said.text)

    await service.run_decision(work)
