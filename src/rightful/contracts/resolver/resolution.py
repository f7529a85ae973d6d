"""Resolves a task to its resolution core and, if that is closed, the contract's content. It writes nothing.

The core holds identities and reason codes only: no time, no snapshot number and no prose. So the same candidates
under the same task give the same R_id in any store.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rightful.contracts.artifacts import Task, pruned
from rightful.contracts.catalogue.snapshot import Catalogue, ListedVersion
from rightful.contracts.contents import ContractContent, ContractEdge, Pin, Rejection, ResolutionCore
from rightful.contracts.identity import canonical_text, identity
from rightful.contracts.resolver.closure import Candidate, Closure
from rightful.contracts.resolver.endings import ResolutionEnding, ending_of
from rightful.contracts.resolver.formula import Exhausted, Need
from rightful.contracts.resolver.rejections import ClosedCut, option_of
from rightful.contracts.resolver.selection import Selection, select
from rightful.ledger.declarations.trees import tree_of

CORE_SCHEMA = "rightful.resolution/1"
CONTRACT_SCHEMA = "rightful.contract/1"
# A core names the checks and the ranking under which it was made, so that its identity covers them.
_CHECKS = ["schema/1", "digest/1", "provenance/1", "scope/1", "effects/1", "evidence/1"]
_PRECEDENCE = ["nearer-the-task", "preferred", "higher-precedence", "own-line", "not-deprecated", "latest-version"]


@dataclass(frozen=True)
class Resolved:
    """A resolution. Only a closed one has a contract and a cut."""

    core: ResolutionCore
    contract: ContractContent | None
    cut: list[ListedVersion]


def resolve(catalogue: Catalogue, task: Task, proposals: Iterable[Mapping[str, Any]] = ()) -> Resolved:
    """Find and verify a task's candidates, select among them, and state the result."""
    closure = Closure(catalogue, task, sorted(proposals, key=canonical_text))
    ending = ending_of(closure, _select_within_bounds(closure))
    core = _core(closure, ending)
    if ending.state != "Closed":
        return Resolved(core=core, contract=None, cut=[])
    return Resolved(core=core, contract=_contract(closure, core, ending.cut), cut=ending.cut)


def _select_within_bounds(closure: Closure) -> Selection | None:
    """Select a cut. If a bound is hit, return None and leave its name in the closure."""
    if closure.exhausted:
        return None
    try:
        return select(
            options={reference: option_of(listed) for reference, listed in closure.verified.items()},
            needs=closure.needs,
            exclusions=_exclusions(closure.verified),
            prefer=closure.task.preferred_lines(),
            steps=closure.task.bounds.steps,
        )
    except Exhausted:
        closure.exhausted = "steps"
        return None


def _exclusions(verified: Mapping[str, ListedVersion]) -> list[tuple[str, str]]:
    """List the pairs that conflict, and each constraint with whatever has an effect that it forbids."""
    artifacts = [listed.artifact for listed in verified.values()]
    offers_by_line = defaultdict(list)
    for artifact in artifacts:
        for line in artifact.lines_offered():
            offers_by_line[line].append(artifact)

    pairs = []
    for artifact in artifacts:
        for edge in artifact.conflicts_with.values():
            for other in offers_by_line[edge.name]:
                if other.meets(edge) and other.reference != artifact.reference:
                    pairs.append((artifact.reference, other.reference))
        if artifact.listed("forbids"):
            pairs += [(artifact.reference, other.reference) for other in artifacts if artifact.bans_effect_of(other)]
    return pairs


def _core(closure: Closure, ending: ResolutionEnding) -> ResolutionCore:
    task = closure.task
    candidates = [closure.candidates[key] for key in sorted(closure.candidates)]
    return {
        "schema": CORE_SCHEMA,
        "state": ending.state,
        "task": Pin(id=task.name, digest=identity(pruned(tree_of(task)))),
        "bounds": tree_of(task.bounds),
        "checks": _CHECKS,
        "precedence": _PRECEDENCE,
        "candidates": [Pin(id=candidate.reference, digest=candidate.digest) for candidate in candidates],
        "selected": [Pin(id=listed.reference, digest=listed.digest) for listed in ending.cut],
        "rejected": _rejections(candidates, ending=ending, needs=closure.needs),
        "policies": _references_of_kind(ending.cut, "policy"),
        "conflict": ending.conflict,
        "tie": ending.tie,
        "gaps": ending.gaps,
        "search_incomplete": closure.exhausted is not None,
        "exhausted": closure.exhausted,
        "uncertainty": ["SOURCES_OUTSIDE_THE_CATALOGUE_NOT_EXAMINED"],
    }


def _rejections(candidates: list[Candidate], *, ending: ResolutionEnding, needs: list[Need]) -> list[Rejection]:
    """List the candidates that failed verification and, if there is a cut, those that it leaves out."""
    cut = ClosedCut(ending.cut, needs) if ending.state == "Closed" else None
    rejections = []
    for candidate in candidates:
        code = candidate.fault
        if code is None and cut is not None:
            assert candidate.listed, "only what is in the catalogue passes verification"
            code = cut.reason_left_out(candidate.listed)
        if code:
            rejections.append(Rejection(id=candidate.reference, digest=candidate.digest, code=code))
    return rejections


def _contract(closure: Closure, core: ResolutionCore, cut: list[ListedVersion]) -> ContractContent:
    exclusions = set(closure.forbidden)
    for listed in cut:
        exclusions.update(listed.artifact.listed("forbids"))
    return {
        "schema": CONTRACT_SCHEMA,
        "task": core["task"],
        "resolution": identity(core),
        "artifacts": core["selected"],
        "edges": _edges_within(cut, closure.needs),
        "obligations": {
            "actions": list(closure.task.actions),
            "resources": list(closure.task.resources),
            "criteria": _references_of_kind(cut, "success"),
            "constraints": _references_of_kind(cut, "constraint"),
        },
        "exclusions": sorted(exclusions),
        "unresolved": _references_of_kind(cut, "capability"),
    }


def _edges_within(cut: list[ListedVersion], needs: list[Need]) -> list[ContractEdge]:
    """List which selected version meets each need of another. The task's own needs are left out."""
    selected = {listed.reference for listed in cut}
    edges = set()
    for need in needs:
        if need.owner in selected:
            for target in selected.intersection(need.options):
                edges.add((need.owner, need.relation, target))
    return [{"from": owner, "relation": relation, "to": target} for owner, relation, target in sorted(edges)]


def _references_of_kind(cut: list[ListedVersion], kind: str) -> list[str]:
    return [listed.reference for listed in cut if kind == listed.artifact.KIND]
