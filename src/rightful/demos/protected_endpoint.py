"""The example `protected-endpoint`: one task, from resolution to a revoked grant. Every outcome is computed."""

from dataclasses import replace
from pathlib import Path

from rightful.contracts.artifacts import Edge, Task
from rightful.contracts.identity import short
from rightful.contracts.loading import load_task
from rightful.contracts.results import AuthorizationDecision, BindingCut, Resolution
from rightful.contracts.service import Contracts
from rightful.demos.scenes import Scene, enrolled
from rightful.ledger.session import Session

_SIGNER = "protected-endpoint-governance"
_STAGING = "staging:api-service@2026-08"
_PRODUCTION = "production:api-service@2026-08"
_AGENT = "maintenance-agent-17"
_ACTION = "protected-endpoint:update"
_RESOURCE = "api:/v1/admin/accounts/{account_id}"


def protected_endpoint(session: Session, folder: Path) -> list[Scene]:
    """Play the example whose files are in a folder, writing to the session's store, and return its scenes."""
    contracts = Contracts(session)
    with enrolled(session, _SIGNER, ("publisher", "issuer", "binder", "grantor")):
        contracts.publish(folder / "catalogue.yaml", folder / "freeze.yaml", by=_SIGNER)
        task = load_task(folder / "task.yaml")
        suggested = folder / "suggested.yaml"
        resolution = contracts.resolve(task, proposals=[suggested, "blueprint:public-read-endpoint@5.0.0"])
        scenes = _resolution_scenes(resolution)
        scenes.append(_fail_to_resolve(contracts, task=task, suggested=suggested))

        contract = resolution.contract or resolution.receipt
        contracts.issue(contract, by=_SIGNER)
        contracts.register(folder / "providers.yaml", by=_SIGNER)
        (cut,) = contracts.bind(contract, _STAGING, by=_SIGNER)
        scenes.append(_binding_scene(cut))
        return scenes + _grant_and_revoke(contracts, contract)


def _resolution_scenes(resolution: Resolution) -> list[Scene]:
    selected = Scene(
        title=f"The task resolves: {resolution.state}.",
        columns=("selected",),
        rows=[(reference,) for reference in resolution.selected],
    )
    rejected = Scene(
        title="The receipt keeps what was turned down.",
        columns=("rejected", "reason"),
        rows=list(resolution.rejected),
    )
    return [selected, rejected]


def _fail_to_resolve(contracts: Contracts, *, task: Task, suggested: Path) -> Scene:
    """Resolve three variants of the task, none of which can be closed."""
    suggested_skill = Edge(name="skill:modify-protected-endpoint", versions="3.1.0-rc")
    freeze = Edge(name="policy:freeze")
    variants = {
        "only the suggested skill will do": replace(task, needs={suggested_skill.name: suggested_skill}),
        "a policy conflicts with the blueprint": replace(task, needs={**task.needs, freeze.name: freeze}),
        "the search may visit three nodes": replace(task, bounds=replace(task.bounds, nodes=3)),
    }
    rows: list[tuple[str, ...]] = []
    for label, variant in variants.items():
        resolution = contracts.resolve(variant, proposals=[suggested])
        rows.append((label, resolution.state, resolution.contract or "none"))
    return Scene(title="Closure is never forced.", columns=("if", "state", "contract"), rows=rows)


def _binding_scene(cut: BindingCut) -> Scene:
    return Scene(
        title=f"The contract is issued, and its capability in {_STAGING} is {cut.state}.",
        columns=("provider", "verdict", "why"),
        rows=[(verdict.provider, verdict.code, verdict.text) for verdict in cut.verdicts],
    )


def _grant_and_revoke(contracts: Contracts, contract: str) -> list[Scene]:
    """Grant the action, ask for it in three ways, revoke the grant, and ask once more."""

    def ask(principal: str, environment: str) -> AuthorizationDecision:
        context = {"ticket": "CHG-1"}
        return contracts.executable(contract, principal, _ACTION, _RESOURCE, environment=environment, context=context)

    grant = contracts.grant(_AGENT, _ACTION, "api:/v1/admin/accounts/*", lifetime="1h", by=_SIGNER)
    unbound = ask(_AGENT, _PRODUCTION)
    ungranted = ask("reporting-agent", _STAGING)
    granted = ask(_AGENT, _STAGING)
    contracts.revoke(grant.id, "The change window has closed.", by=_SIGNER)
    revoked = ask(_AGENT, _STAGING)

    conditions = Scene(
        title=f"{_ACTION} needs the contract, a binding and authority.",
        columns=("asked", "permitted", "bound", "authorization", "state"),
        rows=[
            _conditions_row("in production, where nothing is bound", unbound),
            _conditions_row("by an agent with no grant", ungranted),
            _conditions_row(f"by {_AGENT}, with a grant", granted),
        ],
    )
    identities = Scene(
        title="The grant is revoked. No identity changes.",
        columns=("when", "K_id", "B_id", "authorization"),
        rows=[_identities_row("before", granted), _identities_row("after", revoked)],
    )
    return [conditions, identities]


def _conditions_row(label: str, decision: AuthorizationDecision) -> tuple[str, ...]:
    permitted = _yes_or_no(decision.contract_permits)
    bound = _yes_or_no(decision.binding_valid)
    return label, permitted, bound, _authorization_text(decision), str(decision.state)


def _identities_row(label: str, decision: AuthorizationDecision) -> tuple[str, ...]:
    bindings = " ".join(short(binding) for binding in decision.bindings)
    return label, short(str(decision.contract)), bindings, _authorization_text(decision)


def _yes_or_no(value: bool | None) -> str:
    return "yes" if value else "no"


def _authorization_text(decision: AuthorizationDecision) -> str:
    if not (decision.contract_permits and decision.binding_valid):
        return "not asked"
    if decision:
        return decision.outcome
    return f"{decision.outcome}({decision.reason})"
