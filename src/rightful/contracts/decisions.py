"""Executable = ContractPermits AND BindingValid AND Auth = Allow, and the record of each answer.

The three clauses are `contract_permits`, `binding.binding_valid` and `authorization.authorize`. They and the functions
that read their inputs mint nothing, so any run can call them. A lack of authority is never a gap.
"""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from rightful.contracts import issuance
from rightful.contracts.artifacts import matches_any
from rightful.contracts.authorization import POLICY_CONFLICT, authorize, policy_cut
from rightful.contracts.binding import Realisation, binding_valid, realisation
from rightful.contracts.grants import Cut, authority_cut
from rightful.contracts.identity import content_of, identified, identity, identity_of_text, mint_identified
from rightful.contracts.requests import Allow, Deny, Outcome, Request
from rightful.core.records import Record
from rightful.core.times import timestamp
from rightful.ledger.command import Command, canonical, received_at
from rightful.ledger.reasons import checked_name
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

SCHEMA, AUTHORIZATION_SCHEMA = "rightful.decision/1", "rightful.authorization/1"
EXECUTABLE = "Executable"


def contract_permits(contract: Record, issued: Record | None, request: Request) -> Allow | Deny:
    """ContractPermits: the action and its resource are within an issued contract. Who asks has no part in it."""
    content = content_of(contract)
    if issued is None:
        return Deny("NOT_ISSUED", "The contract has not been issued.")
    if matches_any(content["exclusions"], request.action):
        return Deny("EXCLUDED_ACTION", f"The contract excludes {request.action}.")
    if request.action not in content["obligations"]["actions"]:
        return Deny("ACTION_OUTSIDE_CONTRACT", f"{request.action} is not among the contract's actions.")
    if not matches_any(content["obligations"]["resources"], request.resource):
        return Deny("RESOURCE_OUTSIDE_CONTRACT", f"{request.resource} is not among the contract's resources.")
    return Allow("PERMITTED", "The contract covers the action and the resource.")


@dataclass(frozen=True)
class Case:
    """All that a decision depends on."""

    request: Request
    request_text: str
    """The request as it is stored, which is what the decision's identity covers."""
    now: datetime
    authority: Cut
    policy: Cut
    contract: Record
    issued: Record | None
    environment: str
    realised: Realisation


def executable(case: Case) -> tuple[dict[str, Any], Outcome]:
    """A decision's content, and the outcome of the clause that settled it. Auth is asked only if the others hold."""
    permits, bound = contract_permits(case.contract, case.issued, case.request), binding_valid(case.realised, case.now)
    outcome: Outcome
    if isinstance(permits, Deny):
        state, outcome = "Not-Permitted", permits
    elif isinstance(bound, Deny):
        state, outcome = "Unbound", bound
    else:
        outcome = authorize(case.authority, case.policy, case.request, case.now)
        refused = "Policy-Conflict" if outcome.reason == POLICY_CONFLICT else "Unauthorized"
        state = EXECUTABLE if isinstance(outcome, Allow) else refused
    content = {
        "schema": SCHEMA,
        "contract": case.contract["con:identity"],
        "issuance": case.issued["con:identity"] if case.issued else None,
        "bindings": sorted(each["con:identity"] for each in case.realised.bindings),
        "environment": case.environment,
        "contract_permits": isinstance(permits, Allow),
        "binding_valid": isinstance(bound, Allow),
        "state": state,
    }
    return content | _answer(case.request_text, case.now, case.authority, case.policy, outcome), outcome


def _answer(request_text: str, now: datetime, authority: Cut, policy: Cut, outcome: Outcome) -> dict[str, Any]:
    request = Request(**json.loads(request_text))
    return {
        "authority_cut": identity(authority.content),
        "policy_cut": identity(policy.content),
        "principal": request.principal,
        "action": request.action,
        "resource": request.resource,
        "request": identity_of_text(request_text),
        "timestamp": timestamp(now),
        "outcome": type(outcome).__name__,
        "reason": outcome.reason,
    }


def decision(contract: str, environment: str, request: Request, now: datetime) -> Command:
    content = {"contract": contract, "environment": environment, "request": asdict(request)}
    return Command("executable", f"decisions/{contract}", content, None, received_at(now))


def authorization(request: Request, now: datetime) -> Command:
    subject = f"authorizations/{request.principal}"
    return Command("authorize", subject, {"request": asdict(request)}, None, received_at(now))


def _request(run: Transaction) -> Request:
    request = Request(**run.command.content["request"])
    for what in ("principal", "action", "resource"):
        checked_name(what, getattr(request, what))
    return request


def _request_text(run: Transaction) -> str:
    return canonical(run.command.content["request"])


def decide(run: Transaction) -> None:
    request, contract = _request(run), issuance.require(run, run.command.content["contract"], "con:Contract")
    environment = checked_name("environment", run.command.content["environment"])
    cuts = authority_cut(run, request), policy_cut(run, request.action, contract)
    issued = next(iter(issuance.issuances_of(run, contract)), None)
    realised = realisation(run, contract, request.action, environment)
    case = Case(request, _request_text(run), run.received, *cuts, contract, issued, environment, realised)
    content, outcome = executable(case)
    bindings = tuple([each.iri for each in realised.bindings])
    properties = {
        "con:contract": contract.iri,
        "con:issuance": issued.iri if issued else None,
        "con:binding": bindings,
        "con:standing": tuple([each.iri for each in realised.standing]),
        "con:environmentName": environment,
        "con:state": content["state"],
        "con:previous": run.state().get("latest"),
        **_answered(run, request, *cuts, outcome),
    }
    properties["prov:wasDerivedFrom"] += (contract.iri, *([issued.iri] if issued else []), *bindings)
    decided = mint_identified(run, "con:Decision", content, properties)
    run.set_state("latest", decided.iri)
    run.index(decided)


def authorize_alone(run: Transaction) -> None:
    request = _request(run)
    cuts = authority_cut(run, request), policy_cut(run, request.action)
    outcome = authorize(*cuts, request, run.received)
    content = {"schema": AUTHORIZATION_SCHEMA, **_answer(_request_text(run), run.received, *cuts, outcome)}
    run.index(mint_identified(run, "con:Authorization", content, _answered(run, request, *cuts, outcome)))


def _answered(run: Transaction, request: Request, authority: Cut, policy: Cut, outcome: Outcome) -> dict[str, Any]:
    cuts = record_cut(run, "con:AuthorityCut", authority).iri, record_cut(run, "con:PolicyCut", policy).iri
    return {
        "con:authorityCut": cuts[0],
        "con:policyCut": cuts[1],
        "con:principal": request.principal,
        "con:action": request.action,
        "con:resource": request.resource,
        "con:request": _request_text(run),
        "con:outcome": type(outcome).__name__,
        "con:code": outcome.reason,
        "core:description": outcome.text,
        "prov:generatedAtTime": run.received,
        "prov:wasDerivedFrom": cuts,
    }


def record_cut(run: Transaction, type: str, cut: Cut) -> Record:
    """A cut is recorded once on a subject, however many decisions rest on it."""
    known = identified(run, identity(cut.content), type, run.subject.name)
    grounds = tuple([each.iri for each in cut.grounds])
    return known or mint_identified(run, type, cut.content, {"prov:wasDerivedFrom": grounds})


def decisions_of(view: View, contract: Record) -> list[Record]:
    """Oldest first. Each names the one before, so that making one costs the same however many there are."""
    found, iri = [], view.state(f"decisions/{contract['con:identity']}").get("latest")
    while iri:
        found.append(view.record(iri))
        iri = found[-1].get("con:previous")
    return found[::-1]
