"""The routes under /api that are not the gate's: sending events, answering requests, and asking why."""

import io
from typing import Literal

from fastapi import APIRouter, Depends, Request
from pydantic import Field

from rightful.algebra.ingestion.summary import IngestionSummary
from rightful.client import Ledger
from rightful.core.errors import BadInput, suggest
from rightful.provenance.approvals import service as approvals
from rightful.provenance.approvals.requests import Request as WaitingRequest
from rightful.provenance.explanation import Explanation
from rightful.web.access import Agent, Anyone, Approver, Caller, Reader
from rightful.web.bodies import Body, refuse_ambiguous_json
from rightful.web.service import Served

router = APIRouter(prefix="/api")
_EVENT_FORMATS = {
    "application/json": {"schema": {"type": "array", "items": {"type": "object"}}},
    "application/x-ndjson": {"schema": {"type": "string"}},
    "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    "text/csv": {"schema": {"type": "string"}},
}


class Answer(Body):
    request: str = Field(description="The request's id.")
    verdict: Literal["approve", "deny"]
    reason: str = ""


class _Upload(io.BytesIO):
    """A request's body as a file. Its name is stored with each row, as the place that the row came from."""

    name: str


@router.post("/events", tags=["events"], openapi_extra={"requestBody": {"required": True, "content": _EVENT_FORMATS}})
async def run(
    request: Request,
    purpose: str,
    caller: Agent,
    service: Served,
    entity: str | None = None,
    sheet: str | None = None,
    rows_at: str | None = None,
) -> IngestionSummary:
    """Take events to actions, under one of the server's purposes. Sending the same events again adds nothing."""
    if purpose not in service.purposes:
        hint = suggest(purpose, service.purposes)
        raise BadInput("unknown-purpose", f"This server has no purpose {purpose!r}.{hint} Add it with --purpose FILE.")
    events = _Upload(await request.body())
    events.name = f"sent by {caller.name}"
    summary = await service.run_work(
        lambda: service.ledger.run(service.purposes[purpose], events, entity=entity, sheet=sheet, rows_at=rows_at)
    )
    service.runtime.wake()
    return summary


@router.get("/approvals", tags=["approvals"])
async def waiting(caller: Reader, service: Served) -> list[WaitingRequest]:
    """What waits for a person, oldest first."""
    return await service.run_work(service.ledger.approvals.list)


@router.post("/approvals", tags=["approvals"], dependencies=[Depends(refuse_ambiguous_json)])
async def answer(answer: Answer, caller: Approver, service: Served) -> approvals.Continuation:
    """Approve or deny a request. The server signs with the key of the token's principal, and names the token."""
    return await service.run_work(lambda: sign_and_submit(caller, answer, service.ledger))


def sign_and_submit(caller: Caller, answer: Answer, ledger: Ledger) -> approvals.Continuation:
    """Sign an answer for a caller, and submit it. This is all that the server signs, and it names their token."""
    signed = ledger.approvals.sign(
        answer.request, approve=answer.verdict == "approve", by=caller.name, reason=answer.reason, token=caller.token
    )
    return ledger.approvals.submit(signed)


@router.get("/why", tags=["why"])
async def why(id: str, caller: Anyone, service: Served, complete: bool = False) -> Explanation:
    """Why a record came to be. An agent may ask about its own calls only, and is not shown others' records."""
    if caller.may("reader", "approver"):
        return await service.run_work(lambda: service.ledger.why(id, complete=complete))
    return await service.run_work(lambda: service.ledger.calls.why(id, caller.name))
