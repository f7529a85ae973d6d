"""The example `protected-endpoint`: one task, from resolution to a revoked grant. Every outcome is computed."""

from dataclasses import replace
from pathlib import Path

from rightful.contracts.artifacts import Edge
from rightful.contracts.identity import short
from rightful.contracts.loading import load_task
from rightful.contracts.service import Contracts
from rightful.contracts.service.authorizing import Decision
from rightful.demos.scenes import Scene, enrolled
from rightful.ledger.session import Session

_SIGNER = "protected-endpoint-governance"
_STAGING, _PRODUCTION = "staging:api-service@2026-08", "production:api-service@2026-08"
_AGENT, _ACTION, _RESOURCE = "maintenance-agent-17", "protected-endpoint:update", "api:/v1/admin/accounts/{account_id}"


def protected_endpoint(session: Session, folder: Path) -> list[Scene]:
    contracts = Contracts(session)
    with enrolled(session, _SIGNER, ("publisher", "issuer", "binder", "grantor")):
        contract, scenes = _resolve(contracts, folder)
        return [*scenes, *_execute(contracts, folder, contract)]


def _resolve(contracts: Contracts, folder: Path) -> tuple[str, list[Scene]]:
    contracts.publish(folder / "catalogue.yaml", folder / "freeze.yaml", by=_SIGNER)
    task, suggested = load_task(folder / "task.yaml"), folder / "suggested.yaml"
    closed = contracts.resolve(task, proposals=[suggested, "blueprint:public-read-endpoint@5.0.0"])

    def needing(line: str, versions: str) -> dict[str, Edge]:
        return {line: Edge(name=line, versions=versions)}

    variants = {
        "only the suggested skill will do": replace(task, needs=needing("skill:modify-protected-endpoint", "3.1.0-rc")),
        "a policy conflicts with the blueprint": replace(task, needs={**task.needs, **needing("policy:freeze", "*")}),
        "the search may visit three nodes": replace(task, bounds=replace(task.bounds, nodes=3)),
    }
    failed = {case: contracts.resolve(each, proposals=[suggested]) for case, each in variants.items()}
    return closed.contract or closed.receipt, [
        Scene(f"The task resolves: {closed.state}.", ("selected",), [(each,) for each in closed.selected]),
        Scene("The receipt keeps what was turned down.", ("rejected", "reason"), list(closed.rejected)),
        Scene(
            "Closure is never forced.",
            ("if", "state", "contract"),
            [(case, each.state, each.contract or "none") for case, each in failed.items()],
        ),
    ]


def _execute(contracts: Contracts, folder: Path, contract: str) -> list[Scene]:
    def ask(principal: str, environment: str) -> Decision:
        context = {"ticket": "CHG-1"}
        return contracts.executable(contract, principal, _ACTION, _RESOURCE, environment=environment, context=context)

    contracts.issue(contract, by=_SIGNER)
    contracts.register(folder / "providers.yaml", by=_SIGNER)
    (cut,) = contracts.bind(contract, _STAGING, by=_SIGNER)
    grant = contracts.grant(_AGENT, _ACTION, "api:/v1/admin/accounts/*", lifetime="1h", by=_SIGNER)
    cases = {
        "in production, where nothing is bound": ask(_AGENT, _PRODUCTION),
        "by an agent with no grant": ask("reporting-agent", _STAGING),
        f"by {_AGENT}, with a grant": (before := ask(_AGENT, _STAGING)),
    }
    contracts.revoke(grant.id, "The change window has closed.", by=_SIGNER)
    moments = {"before": before, "after": ask(_AGENT, _STAGING)}
    return [
        Scene(
            f"The contract is issued, and its capability in {_STAGING} is {cut.state}.",
            ("provider", "verdict", "why"),
            [(each.provider, each.code, each.text) for each in cut.verdicts],
        ),
        Scene(
            f"{_ACTION} needs the contract, a binding and authority.",
            ("asked", "permitted", "bound", "authorization", "state"),
            [
                (case, _yes(each.contract_permits), _yes(each.binding_valid), _auth(each), str(each.state))
                for case, each in cases.items()
            ],
        ),
        Scene(
            "The grant is revoked. No identity changes.",
            ("when", "K_id", "B_id", "authorization"),
            [(when, short(str(e.contract)), " ".join(map(short, e.bindings)), _auth(e)) for when, e in moments.items()],
        ),
    ]


def _yes(value: bool | None) -> str:
    return "yes" if value else "no"


def _auth(decision: Decision) -> str:
    if not (decision.contract_permits and decision.binding_valid):
        return "not asked"
    return decision.outcome if decision else f"{decision.outcome}({decision.reason})"
