"""From a task to its resolution core and, if that is closed, the contract's content. Both are plain JSON values.

The core holds identities and reason codes only: no time, no snapshot number and no prose. So the same candidates
under the same task give the same R_id in any store.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rightful.contracts.artifacts import Artifact, Edge, Task, matches_any, pruned
from rightful.contracts.catalogue import Catalogue, Listing, clash
from rightful.contracts.closure import OVERRIDDEN, Candidate, Closure
from rightful.contracts.identity import canonical_text, identity
from rightful.contracts.selection import Exhausted, Limit, Need, Option, Selected, Tie, Unsatisfiable, select
from rightful.ledger.declarations.trees import tree_of

CORE_SCHEMA, CONTRACT_SCHEMA = "rightful.resolution/1", "rightful.contract/1"
CLOSED = "Closed"
_PRECEDENCE = ["nearer-the-task", "preferred", "higher-precedence", "own-line", "not-deprecated", "latest-version"]
_CHECKS = ["schema/1", "digest/1", "provenance/1", "scope/1", "effects/1", "evidence/1"]


@dataclass(frozen=True)
class Resolved:
    core: dict[str, Any]
    contract: dict[str, Any] | None
    cut: list[Listing]


def resolve(catalogue: Catalogue, task: Task, proposals: Iterable[Mapping[str, Any]] = ()) -> Resolved:
    closure = Closure(catalogue, task, sorted(proposals, key=canonical_text))
    outcome: Selected | Unsatisfiable | Tie | None = None
    try:
        if not closure.exhausted:
            options = {name: _option(each) for name, each in closure.verified.items()}
            prefer, steps = (task.prefer or "").split(), task.bounds.steps
            outcome = select(options, closure.needs, _exclusions(closure.verified), prefer, steps)
    except Exhausted:
        closure.exhausted = "steps"
    cut = [closure.verified[name] for name in sorted(outcome.cut)] if isinstance(outcome, Selected) else []
    ending = _ending(closure, outcome, cut)
    cut = cut if ending["state"] == CLOSED else []
    candidates = [each for _, each in sorted(closure.candidates.items())]
    unchosen = _Unchosen(closure, cut) if ending["state"] == CLOSED else None
    core = {
        "schema": CORE_SCHEMA,
        "task": {"id": task.name, "digest": identity(pruned(tree_of(task)))},
        "bounds": tree_of(task.bounds),
        "checks": _CHECKS,
        "precedence": _PRECEDENCE,
        "candidates": [{"id": each.reference, "digest": each.digest} for each in candidates],
        "selected": [{"id": each.reference, "digest": each.digest} for each in cut],
        "rejected": [
            {"id": each.reference, "digest": each.digest, "code": code}
            for each in candidates
            if (code := each.fault or (unchosen and unchosen.code(each)))
        ],
        "policies": [each.reference for each in cut if each.artifact.KIND == "policy"],
        "conflict": [],
        "tie": [],
        "gaps": [],
        "search_incomplete": closure.exhausted is not None,
        "exhausted": closure.exhausted,
        "uncertainty": ["SOURCES_OUTSIDE_THE_CATALOGUE_NOT_EXAMINED"],
        **ending,
    }
    return Resolved(core, _contract(closure, core, cut) if core["state"] == CLOSED else None, cut)


def _option(listing: Listing) -> Option:
    artifact = listing.artifact
    return Option(artifact.line, artifact.version, artifact.precedence, listing.status == "deprecated")


def _exclusions(verified: Mapping[str, Listing]) -> list[tuple[str, str]]:
    """Pairs that conflict, and constraints with whatever has an effect that they forbid."""
    by_line = defaultdict(list)
    for each in verified.values():
        for line in (each.artifact.line, *each.artifact.provides):
            by_line[line].append(each.artifact)
    pairs = []
    for name, each in verified.items():
        for edge in each.artifact.conflicts_with.values():
            pairs += [
                (name, other.reference) for other in by_line[edge.name] if other.meets(edge) and other.reference != name
            ]
        if each.artifact.listed("forbids"):
            pairs += [(name, other) for other, listing in verified.items() if _forbids(each.artifact, listing.artifact)]
    return pairs


def _forbids(constraint: Artifact, other: Artifact) -> bool:
    return any(matches_any(constraint.listed("forbids"), effect) for effect in other.listed("effects"))


def _ending(closure: Closure, outcome: Selected | Unsatisfiable | Tie | None, cut: list[Listing]) -> dict[str, Any]:
    match outcome:
        case None:
            return {"state": "Search-Incomplete"}
        case Tie(references):
            gaps = [_gap("Policy", references[0].partition("@")[0], "*", "")] if _all_policies(references) else []
            return {"state": "Ambiguous", "tie": list(references), "gaps": gaps}
        case Unsatisfiable(core):
            rules = [_rule(each) for each in core]
            if limits := [each for each in core if isinstance(each, Limit)]:
                of_policies = any(each.kind == "exclusion" and _all_policies(each.names) for each in limits)
                return {"state": "Policy-Conflict" if of_policies else "Conflict", "conflict": rules}
            dead = [_dead_end(closure, each) for each in core if isinstance(each, Need) and not each.options]
            return {"state": dead[0][0], "conflict": rules, "gaps": [gap for _, gap in dead if gap]}
    task, binding = closure.task, [*cut, *closure.governing]  # Pinning an older constraint lifts no current ban.
    for action in task.actions:
        banning = [each.reference for each in binding if matches_any(each.artifact.listed("forbids"), action)]
        if banning or matches_any(task.excludes, action):
            return {"state": "Conflict", "conflict": [{"rule": "forbidden", "names": [action, *banning[:1]]}]}
    offered = {
        action for each in cut if each.artifact.KIND == "blueprint" for action in each.artifact.listed("actions")
    }
    gaps = [_gap("Semantic", f"action:{action}", "*", "") for action in task.actions if action not in offered]
    return {"state": "Gap" if gaps else CLOSED, "gaps": gaps}


def _all_policies(references: Iterable[str]) -> bool:
    return all(each.startswith("policy:") for each in references)


def _rule(rule: Need | Limit) -> dict[str, Any]:
    if isinstance(rule, Limit):
        return {"rule": rule.kind, "names": list(rule.names)}
    return {
        "rule": rule.relation,
        "of": rule.owner,
        "target": rule.target,
        "versions": rule.versions,
        "options": len(rule.options),
    }


def _gap(kind: str, target: str, versions: str, origin: str) -> dict[str, str]:
    return {"kind": kind, "target": target, "versions": versions, "origin": origin}


def _dead_end(closure: Closure, need: Need) -> tuple[str, dict[str, str] | None]:
    """The terminal state for a need that nothing verified meets, and its gap. A mismatch of scope is not a gap."""
    edge, offers = Edge(name=need.target, versions=need.versions), closure.offers(need.target)
    faults = {each.fault for each in offers if each.artifact and each.artifact.meets(edge)}
    if faults & {"EVIDENCE_INSUFFICIENT", "QUARANTINED"}:
        state, kind = "Evidence-Insufficient", "Evidence"
    elif "SCOPE_MISMATCH" in faults:
        return "Scope-Mismatch", None
    elif OVERRIDDEN in faults:
        return "Policy-Conflict", None
    elif offers and "EFFECT_MISMATCH" not in faults:
        state, kind = "Gap", "Version"
    else:
        state = "Gap" if need.owner or offers else "Missing"
        kind = "Policy" if need.target.startswith("policy:") else "Semantic"
    return state, _gap(kind, need.target, need.versions, need.owner)


class _Unchosen:
    """Why a candidate that passed Verify is not in a closed cut."""

    def __init__(self, closure: Closure, cut: list[Listing]) -> None:
        self._cut = {each.artifact.line: each for each in cut}
        self._excluding = [each for each in cut if _excludes(each.artifact)]
        self._needs = defaultdict(list)
        chosen = {"", *(each.reference for each in cut)}
        for need in closure.needs:
            if need.owner in chosen:
                self._needs[need.target].append(need)

    def code(self, candidate: Candidate) -> str | None:
        assert candidate.listing
        artifact = candidate.listing.artifact
        if (chosen := self._cut.get(artifact.line)) and chosen.reference == artifact.reference:
            return None
        needs = [need for line in (artifact.line, *artifact.provides) for need in self._needs.get(line, ())]
        if not needs:
            return "NOT_REQUIRED"
        if any(not artifact.meets(Edge(name=need.target, versions=need.versions)) for need in needs):
            return "VERSION_INCOMPATIBLE"
        others = (each.artifact for each in (self._cut.values() if _excludes(artifact) else self._excluding))
        if any(clash(artifact, each) or _forbids(artifact, each) or _forbids(each, artifact) for each in others):
            return "CONFLICTS_WITH_SELECTED"
        if chosen is None:
            return "OTHER_PROVIDER_SELECTED"
        if _option(candidate.listing).rank() > _option(chosen).rank():
            return "DEPENDENCIES_INCOMPATIBLE"
        if chosen.artifact.version >= artifact.version:
            return OVERRIDDEN if artifact.KIND == "policy" else "NEWER_VERSION_SELECTED"
        return "DEPRECATED_OR_PRERELEASE"


def _excludes(artifact: Artifact) -> bool:
    return bool(artifact.conflicts_with or artifact.listed("forbids"))


def _contract(closure: Closure, core: dict[str, Any], cut: list[Listing]) -> dict[str, Any]:
    """K_sem: references and commitments, with no issuer, time, provider or authority."""
    task, chosen = closure.task, {each.reference for each in cut}

    def of_kind(kind: str) -> list[str]:
        return [each.reference for each in cut if kind == each.artifact.KIND]

    edges = {(n.owner, n.relation, to) for n in closure.needs if n.owner in chosen for to in n.options if to in chosen}
    return {
        "schema": CONTRACT_SCHEMA,
        "task": core["task"],
        "resolution": identity(core),
        "artifacts": core["selected"],
        "edges": [{"from": owner, "relation": relation, "to": to} for owner, relation, to in sorted(edges)],
        "obligations": {
            "actions": list(task.actions),
            "resources": list(task.resources),
            "criteria": of_kind("success"),
            "constraints": of_kind("constraint"),
        },
        "exclusions": sorted({*closure.forbidden, *(name for each in cut for name in each.artifact.listed("forbids"))}),
        "unresolved": of_kind("capability"),
    }
