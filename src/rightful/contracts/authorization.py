"""PolicyCut(t), and Auth. A request needs both a grant and a policy that permits it. No error gives Allow."""

from datetime import datetime
from itertools import combinations

from rightful.contracts import cedar, issuance
from rightful.contracts.artifacts import Policy, Task, matches_any
from rightful.contracts.catalogue import Catalogue, clash, overridden
from rightful.contracts.grants import Cut, granted
from rightful.contracts.identity import content_of
from rightful.contracts.loading import artifact_of
from rightful.contracts.requests import Allow, Deny, Indeterminate, Outcome, Request
from rightful.core.records import Record
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View

CUT_SCHEMA = "rightful.policy-cut/1"
POLICY_CONFLICT = "POLICY_CONFLICT"


def policy_cut(source: Transaction | View, action: str, contract: Record | None = None) -> Cut:
    """What governs the action now, and the current version of each policy that the contract pins."""
    catalogue, view = Catalogue(source), view_of(source)
    task = stored(Task, view.record(contract["con:receipt"])["con:task"], view) if contract else None
    pinned = [each["id"].partition("@")[0] for each in content_of(contract)["artifacts"]] if contract else []
    current = [catalogue.current(line, task) for line in pinned if line.startswith("policy:")]
    applying = {each.reference: each for each in (*catalogue.governing([action], task), *current) if each}
    beaten = overridden(applying.values())
    rules = [each for _, each in sorted(applying.items()) if each.artifact.line not in beaten]
    content = {
        "schema": CUT_SCHEMA,
        "rules": [{"id": each.reference, "digest": each.digest} for each in rules],
        "overridden": sorted(beaten),
        "clashes": [[a.reference, b.reference] for a, b in combinations(rules, 2) if clash(a.artifact, b.artifact)],
        "withdrawn": catalogue.withdrawn_rules(action, task),
        "revoked": sorted(issuance.revoked_pins(catalogue, view, contract)) if contract else [],
    }
    return Cut(content, [each.record for each in rules])


def authorize(authority: Cut, policy: Cut, request: Request, now: datetime) -> Outcome:
    """Auth, from the two cuts alone, so that it can be computed again."""
    if revoked := policy.content["revoked"]:
        return Deny("REVOKED_ARTIFACT", f"The contract pins {revoked[0]}, which is revoked.")
    ruled, held = _ruling(policy, request), granted(authority, request, now)
    match ruled, held:
        case Allow(), Allow():
            return Allow("AUTHORIZED", f"{held.text} {ruled.text}")
        case Allow() | Deny(), Deny():
            return held
    return ruled


def _ruling(cut: Cut, request: Request) -> Outcome:
    """Policies combine as Cedar's statements do: one must permit, and none may forbid."""
    if withdrawn := cut.content["withdrawn"]:  # What is left might permit more than it did.
        return Indeterminate("REVOKED_POLICY", f"{withdrawn[0]} is revoked. Publish a later version.")
    if clashes := cut.content["clashes"]:
        return Indeterminate(POLICY_CONFLICT, f"{' and '.join(clashes[0])} conflict, and neither has precedence.")
    rules = [artifact_of(content_of(each)) for each in sorted(cut.grounds, key=lambda each: each["con:reference"])]
    outcomes = [found for each in rules if isinstance(each, Policy) and (found := cedar.evaluate(each, request))]
    if not outcomes:
        return Indeterminate("NO_POLICY", f"No policy governs {request.action}.")
    outcomes += [
        Deny(cedar.FORBIDDEN, f"{each.reference} forbids it.")
        for each in rules
        if matches_any(each.listed("forbids"), request.action)
    ]
    return min(
        outcomes, key=lambda o: (not isinstance(o, Indeterminate), o.reason != cedar.FORBIDDEN, isinstance(o, Deny))
    )
