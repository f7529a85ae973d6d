"""Work that waits for a person: queued and proposed actions, and aggregates held for a conflict.

An entity has at most one open request for each action, and one for a hold. Requests expire by its clock.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from rightful.algebra.context import Context
from rightful.core.records import Record
from rightful.ledger.command import canonical
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

OPEN, DENIED = "all/requests", "denials"
HOLD = "(hold)"


def slot_of(request: Record) -> str:
    return request.get("core:name") or HOLD


def particulars(record: Record) -> dict[str, Any]:
    """What makes a request, or an action, the exact one that it is."""
    more = {"alg:retracts": record.get("alg:retracts"), "alg:conflictOn": record.all("alg:conflictOn")}
    arguments = {f"arg:{name}": value for name, value in record.under("arg:").items()}
    return arguments | {term: value for term, value in more.items() if value}


def call_digest(request: Record) -> str:
    """The entity, the action, its arguments and the version of the purpose."""
    values = {term: repr(value) for term, value in particulars(request).items()}
    return sha256(
        canonical([request["alg:purpose"], request["alg:entity"], slot_of(request), values]).encode()
    ).hexdigest()


def _covers(context: Context, request: Record, asked: Mapping[str, Any]) -> bool:
    return bool(context.clock < request["alg:validUntil"] and particulars(request) == asked)


def still_open(context: Context, slot: str, asked: Mapping[str, Any]) -> Record | None:
    request = context.run.get_record(slot, group=OPEN)
    return request if request and _covers(context, request, asked) else None


def denial(context: Context, slot: str, asked: Mapping[str, Any]) -> Record | None:
    """A person's no, which stands for as long as its request would have."""
    for _, answer, request in _denials(context.run):
        if slot_of(request) == slot and _covers(context, request, asked):
            return answer
    return None


def deny(run: Transaction, answer: Record) -> None:
    """Keep a denial beside those of other calls, and forget the ones that have lapsed by the entity's clock."""
    clock = run.record(run.state()["context"])["prov:generatedAtTime"]
    for call, _, request in _denials(run):
        if request["alg:validUntil"] <= clock:
            run.set_state(call, None, DENIED)
    run.set_state(call_digest(run.record(answer["core:answers"])), answer.iri, DENIED)


def _denials(run: Transaction) -> list[tuple[str, Record, Record]]:
    """Each denied call's digest, its answer and its request."""
    answers = {call: run.record(iri) for call, iri in sorted(run.state(group=DENIED).items())}
    return [(call, answer, run.record(answer["core:answers"])) for call, answer in answers.items()]


def approved(context: Context, approval: Record | None, slot: str, asked: Mapping[str, Any]) -> Record | None:
    """The request that an approval answers, if it is for exactly this."""
    if approval is None or approval["core:verdict"] != "approved":
        return None
    request = context.run.record(approval["core:answers"])
    here = (request["alg:entity"], request["alg:purpose"]) == (context.entity.iri, context.purpose.iri)
    return request if here and slot_of(request) == slot and _covers(context, request, asked) else None


def terms(context: Context, role: str) -> dict[str, Any]:
    return {"alg:role": role, "alg:validUntil": context.clock + context.purpose.policy.requests_expire}


def present(view: View, subject: str, now: datetime) -> datetime:
    """An entity's clock, run on by the time since it was last set. For live data that is now."""
    context, setter = view.records(view.state(subject)[slot] for slot in ("context", "clock"))
    clock: datetime = context["prov:generatedAtTime"] + max(now - setter["alg:receivedAt"], timedelta())
    return clock
