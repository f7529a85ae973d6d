"""PolicyCut(t), and Auth. A request needs both a grant and a policy that permits it. No error gives Allow."""

from dataclasses import dataclass
from datetime import datetime
from itertools import combinations

from rightful.contracts import cedar, overrides, records, state
from rightful.contracts.artifacts import Artifact, Policy, Task, line_of
from rightful.contracts.catalogue.snapshot import Catalogue, ListedVersion, overridden_lines
from rightful.contracts.composition.parts import parts_of
from rightful.contracts.composition.rules import apply_each, joint_cut
from rightful.contracts.contents import Pin, PolicyCutContent
from rightful.contracts.grants import AuthorityCut, granted
from rightful.contracts.identity import content_of
from rightful.contracts.loading import artifact_of
from rightful.contracts.requests import Allow, Deny, Indeterminate, Outcome, Request
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.transaction import view_of

CUT_SCHEMA = "rightful.policy-cut/1"
POLICY_CONFLICT = "POLICY_CONFLICT"


@dataclass(frozen=True)
class PolicyCut:
    """The rules, which are policies and constraints, that bear on a request at one moment."""

    content: PolicyCutContent
    grounds: list[records.Listing]
    """The listings of those rules."""


def policy_cut(source: state.Reader, action: str, contract: records.Contract | None = None) -> PolicyCut:
    """Read the rules that now govern an action, and the current version of each policy that a contract pins."""
    if contract and (parts := parts_of(source, contract)):
        return _cut_of_parts(source, action, parts)
    catalogue = Catalogue(source)
    task = None
    pinned_policies = []
    revoked_pins = []
    if contract:
        view = view_of(source)
        task = stored(Task, view.record(contract.receipt).task, view)
        pinned_policies = _current_versions_of_pinned_policies(catalogue, contract, task)
        revoked_pins = sorted(catalogue.revoked_pins(contract))

    applying = {rule.reference: rule for rule in [*catalogue.governing([action], task), *pinned_policies]}
    overridden = overridden_lines(applying.values())
    rules = [rule for _, rule in sorted(applying.items()) if rule.artifact.line not in overridden]
    content: PolicyCutContent = {
        "schema": CUT_SCHEMA,
        "rules": [Pin(id=rule.reference, digest=rule.digest) for rule in rules],
        "overridden": sorted(overridden),
        "clashes": _clashes(rules),
        "withdrawn": catalogue.withdrawn_rules(action, task),
        "revoked": revoked_pins,
    }
    return PolicyCut(content, [rule.record for rule in rules])


def _cut_of_parts(source: state.Reader, action: str, parts: list[records.Contract]) -> PolicyCut:
    cuts = [(part, policy_cut(source, action, part)) for part in parts]
    by_reference = {listing.reference: listing for _, cut in cuts for listing in cut.grounds}
    listings = [by_reference[reference] for reference in sorted(by_reference)]
    return PolicyCut(joint_cut([(part, cut.content) for part, cut in cuts], listings), listings)


def _current_versions_of_pinned_policies(
    catalogue: Catalogue, contract: records.Contract, task: Task
) -> list[ListedVersion]:
    policies = []
    for pin in content_of(contract)["artifacts"]:
        if not pin["id"].startswith("policy:"):
            continue
        if current := catalogue.current(line_of(pin["id"]), task):
            policies.append(current)
    return policies


def _clashes(rules: list[ListedVersion]) -> list[list[str]]:
    clashes = []
    for first, second in combinations(rules, 2):
        if first.artifact.clashes_with(second.artifact):
            clashes.append([first.reference, second.reference])
    return clashes


def authorize(authority: AuthorityCut, policy: PolicyCut, request: Request, now: datetime) -> Outcome:
    """Answer a request from the two cuts alone, so that the answer can be computed again."""
    if revoked := policy.content["revoked"]:
        return Deny("REVOKED_ARTIFACT", f"The contract pins {revoked[0]}, which is revoked.")
    by_policies = _apply_rules(policy, request)
    by_grants = granted(authority, request, now)
    if overridden := overrides.outcome_under_override(authority, by_grants=by_grants, by_policies=by_policies, now=now):
        return overridden
    if isinstance(by_policies, Indeterminate):
        return by_policies
    if isinstance(by_grants, Deny):
        return by_grants
    if isinstance(by_policies, Deny):
        return by_policies
    return Allow("AUTHORIZED", f"{by_grants.text} {by_policies.text}")


def fault_of_rules(cut: PolicyCut, action: str) -> Indeterminate | Deny | None:
    """Say why the rules of a cut allow no request at all for an action, if that can be told without one."""
    if fault := _fault_of_cut(cut):
        return fault
    rules = [artifact_of(content_of(listing)) for listing in cut.grounds]
    if not any(isinstance(rule, Policy) for rule in rules):
        return Indeterminate("NO_POLICY", f"No policy governs {action}.")
    for rule in rules:
        if rule.bans(action):
            return Deny(cedar.FORBIDDEN, f"{rule.reference} forbids {action}.")
    return None


def _fault_of_cut(cut: PolicyCut) -> Indeterminate | None:
    if withdrawn := cut.content["withdrawn"]:
        # The rules that are left might permit more than they did together with it.
        return Indeterminate("REVOKED_POLICY", f"{withdrawn[0]} is revoked. Publish a later version.")
    if clashes := cut.content["clashes"]:
        return Indeterminate(POLICY_CONFLICT, f"{' and '.join(clashes[0])} conflict, and neither has precedence.")
    return None


def _apply_rules(cut: PolicyCut, request: Request) -> Outcome:
    """Answer a request by the rules of a cut."""
    if fault := _fault_of_cut(cut):
        return fault

    listings = sorted(cut.grounds, key=lambda listing: listing.reference)
    rules = [artifact_of(content_of(listing)) for listing in listings]
    if parts := cut.content.get("parts"):
        return apply_each(parts, rules, request, _combine)
    return _combine(rules, request)


def _combine(rules: list[Artifact], request: Request) -> Outcome:
    """Combine the rules as Cedar combines its statements: one must permit, and none may forbid."""
    policies = [rule for rule in rules if isinstance(rule, Policy)]
    # An import's blanket permit would open whatever a written policy merely does not permit.
    outcomes = _answers([policy for policy in policies if not policy.is_fallback], request)
    outcomes = outcomes or _answers([policy for policy in policies if policy.is_fallback], request)
    if not outcomes:
        return Indeterminate("NO_POLICY", f"No policy governs {request.action}.")
    for rule in rules:
        if rule.bans(request.action):
            outcomes.append(Deny(cedar.FORBIDDEN, f"{rule.reference} forbids it."))
    return min(outcomes, key=_rank)


def _answers(policies: list[Policy], request: Request) -> list[Outcome]:
    """List the outcomes of those policies that have a say in a request."""
    return [outcome for policy in policies if (outcome := cedar.evaluate(policy, request))]


def _rank(outcome: Outcome) -> int:
    """Rank one rule's outcome. The lowest prevails, so a rule that only fails to permit yields to one that permits."""
    if isinstance(outcome, Indeterminate):
        return 0
    if outcome.reason == cedar.FORBIDDEN:
        return 1
    if isinstance(outcome, Allow):
        return 2
    return 3
