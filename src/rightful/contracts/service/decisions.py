"""Asks for decisions, and reproduces a contract. `Contracts` documents each function's arguments."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from rightful.contracts import decisions, issuance, records, reproduction
from rightful.contracts.cedar import FACTS
from rightful.contracts.identity import content_of
from rightful.contracts.requests import Request, climbs
from rightful.contracts.results import AuthorizationDecision, Reproducibility
from rightful.contracts.service.redaction import without_credentials
from rightful.core.errors import BadInput, one_of
from rightful.ledger.clock import deciding_time
from rightful.ledger.command import Command
from rightful.ledger.reasons import checked_name
from rightful.ledger.session import Session

MAX_REQUEST_MIB = 4
MAX_NESTING = 32


def checked_request(*, principal: str, action: str, resource: str, context: object, cedar: object) -> Request:
    """Make a request just as a replay will read it, so that both decide alike. Raise BadInput if it is malformed."""
    checked_name("principal", principal)
    checked_name("action", action)
    checked_name("resource", resource)
    if climbs(resource):
        raise BadInput("bad-resource", "A resource may not lead out of its place by `..`. Resolve its path first.")
    facts = _as_stored("Cedar facts", cedar)
    for key in facts:
        one_of("fact", key, FACTS)
    return Request(
        principal=principal, action=action, resource=resource, context=_as_stored("context", context), cedar=facts
    )


def _as_stored(what: str, value: object) -> dict[str, Any]:
    """Pass an object through JSON. Raise BadInput about the `what` if that fails, or if it is too large."""
    try:
        if not isinstance(value, Mapping | None) or _is_deeper_than(value, MAX_NESTING):
            raise ValueError(f"give an object of {MAX_NESTING} levels at most")
        data = json.dumps(dict(value or {}), allow_nan=False, sort_keys=True, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise BadInput("bad-request", f"The {what} cannot be recorded as JSON: {error}.") from None
    if len(data) > MAX_REQUEST_MIB * 2**20:
        raise BadInput("too-large", f"The limit on the {what} is {MAX_REQUEST_MIB} MiB.")
    return dict(json.loads(data))


def _is_deeper_than(value: object, levels: int) -> bool:
    """Say whether some part lies more than so many levels down. This ends even if the value holds itself."""
    if levels < 0:
        return True
    parts: Iterable[object] = ()
    if isinstance(value, Mapping):
        parts = value.values()
    elif isinstance(value, list | tuple):
        parts = value
    return any(_is_deeper_than(part, levels - 1) for part in parts)


def authorize(session: Session, request: Request) -> AuthorizationDecision:
    """Decide a request with no contract, and write the answer."""
    return _decide(session, request, contract=None, make_command=decisions.authorize_command)


def executable(session: Session, request: Request, *, contract_id: str, environment: str) -> AuthorizationDecision:
    """Decide a request under a contract, and write the decision."""
    contract = issuance.require(session.view(), contract_id)
    make_command = partial(decisions.executable_command, contract=contract.identity, environment=environment)
    return _decide(session, request, contract=contract, make_command=make_command)


def _decide(
    session: Session,
    request: Request,
    *,
    contract: records.Contract | None,
    make_command: Callable[[Request, datetime], Command],
) -> AuthorizationDecision:
    def command() -> Command:
        # The writer calls this on the snapshot on which it decides, so the redaction sees the same policies.
        now = deciding_time(session.journal(), session.now())
        storable = without_credentials(request, session.view(), contract=contract, now=now)
        return make_command(storable, now)

    answer = session.submit_call(command).records[-1]
    assert isinstance(answer, records.Answer)
    return _describe_answer(answer)


def _describe_answer(answer: records.Answer) -> AuthorizationDecision:
    content = content_of(answer)
    described = AuthorizationDecision(
        id=answer.iri,
        identity=answer.identity,
        outcome=answer.outcome,
        reason=answer.code,
        text=answer.description,
        principal=answer.principal,
        action=answer.action,
        resource=answer.resource,
        timestamp=answer.generated_at_time,
        authority_cut=content["authority_cut"],
        policy_cut=content["policy_cut"],
    )
    if not isinstance(answer, records.Decision):
        return described
    decided = content_of(answer)
    return replace(
        described,
        state=decided["state"],
        contract=decided["contract"],
        issuance=decided["issuance"],
        bindings=decided["bindings"],
        environment=decided["environment"],
        contract_permits=decided["contract_permits"],
        binding_valid=decided["binding_valid"],
    )


def replay(session: Session, contract_id: str) -> Reproducibility:
    """Reproduce a contract at each of the three levels, as of one moment."""
    with session.journal().reading():
        view = session.view()
        contract = issuance.require(view, contract_id)
        return Reproducibility(
            contract=contract.identity,
            semantic=reproduction.semantic_level(view, contract),
            decision=reproduction.decision_level(view, contract),
            operational=reproduction.operational_level(view, contract),
        )
