"""Criteria of continuity, witnesses and assessments.

An assessment is computed once, from one witness and one version of a criterion, and nothing later changes it. A
criterion takes effect on a steward's signature alone, never on an outcome.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.declarations.table import Declaration, spelt
from rightful.memory.branches import Branch, full_name
from rightful.memory.comparison import compare, state_at
from rightful.memory.operations import Inadmissible, Operation
from rightful.memory.transitions import approval
from rightful.memory.validity import standing, withdrawal_on

SATISFIED, FAILED, UNKNOWN = "satisfied", "failed", "unknown"


@dataclass(frozen=True, kw_only=True)
class Criterion(Operation):
    """It `requires` checks by name, and allows `tolerance` losses in all among the parts that it `keeps`."""

    TYPE = "mem:Criterion"
    called: str = field(metadata=spelt("name"))
    reason: str
    previous: int = 0
    perspective: Literal["operational", "historical", "normative", "communicative"] = "operational"
    requires: tuple[str, ...] = ()
    keeps: tuple[Literal["purpose", "commitments", "voice", "claims", "grounds"], ...] = ()
    tolerance: int = 0
    reopen: str | None = None


@dataclass(frozen=True, kw_only=True)
class Check(Declaration):
    """`ground` is the observation or the testimony that shows the result."""

    TYPE = "mem:WitnessCheck"
    SHORTHAND = ("result", "ground")
    result: Literal["passed", "failed"]
    ground: str


@dataclass(frozen=True, kw_only=True)
class Witness(Operation):
    """The reference state is the branch `from`, at the version `at`. `losses` are those that only the author knows."""

    TYPE = "mem:Witness"
    reason: str
    reference: str | None = field(default=None, metadata=spelt("from"))
    at: int | None = None
    candidate: str | None = None
    checks: Mapping[str, Check] = field(default_factory=dict)
    losses: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Assess(Operation):
    """`version` is that of the criterion, by default its latest."""

    TYPE = "mem:Assessment"
    witness: str
    criterion: str
    version: int | None = None


def criterion_named(branch: Branch, name: str, version: int | None = None) -> Record:
    found = branch.latest("mem:Criterion", name)
    while found and version not in (None, found["mem:number"]):
        found = branch.view.record(found["mem:revises"]) if found.get("mem:revises") else None
    if found is None or withdrawal_on(branch, found.iri):
        which = "" if version is None else f" at version {version}"
        raise Inadmissible("missing-grounds", f"{branch.name} has no criterion {name!r}{which}, or it was withdrawn.")
    return found


def adopt(branch: Branch, operation: Criterion) -> None:
    """A version that comes after a failure under its predecessor says so."""
    approved, current = approval(branch), branch.latest("mem:Criterion", operation.called)
    if not (operation.requires or operation.keeps):
        raise operation.error("", "a criterion `requires` a check or `keeps` a part, or anything would satisfy it.")
    if operation.tolerance < 0:
        raise operation.error("tolerance", "it is a number of losses, from 0.")
    if operation.previous != (number := current["mem:number"] if current else 0):
        message = f"The criterion {operation.called!r} is at version {number}. Give that as `previous`."
        raise Inadmissible("stale", message)
    failure = branch.latest("mem:Assessment", current.iri, FAILED) if current else None
    properties = {
        "core:name": operation.called,
        "mem:number": number + 1,
        "mem:revises": current.iri if current else None,
        "mem:afterFailure": failure.iri if failure else None,
        "mem:reason": operation.reason,
        "mem:reopen": operation.reopen,
        "mem:perspective": operation.perspective,
        "mem:requires": operation.requires,
        "mem:keeps": operation.keeps,
        "mem:tolerance": operation.tolerance,
    }
    branch.add("mem:Criterion", properties | approved, operation)


def _check(branch: Branch, check: Check) -> Iri:
    ground = branch.named(check.ground, "mem:Observation", "mem:Testimony")
    if not standing(branch, ground).sound:
        raise Inadmissible("missing-grounds", f"The ground {check.ground!r} was withdrawn.")
    properties = {"core:name": check.name, "mem:result": check.result, "prov:wasDerivedFrom": ground.iri}
    return branch.add("mem:WitnessCheck", properties).iri


def witness(branch: Branch, operation: Witness) -> None:
    """By default the reference is this branch as it is now, or as it was when the candidate was proposed."""
    candidate = branch.named(operation.candidate, "mem:Candidate") if operation.candidate else None
    name, at = full_name(operation.reference or branch.name), operation.at
    if candidate and operation.reference is None and at is None:
        name, at = branch.view.record(candidate["mem:branch"])["core:name"], candidate["mem:sequence"]
    reference = state_at(branch, name, at)
    found = compare(reference, branch)
    properties = {
        "mem:reason": operation.reason,
        "mem:candidate": candidate.iri if candidate else None,
        "mem:reference": reference.record.iri,
        "mem:referenceVersion": reference.version,
        "mem:kept": found.kept,
        "mem:lost": found.lost,
        "mem:knownLoss": operation.losses,
        "mem:exhaustive": found.exhaustive,
        "prov:wasDerivedFrom": tuple([_check(branch, check) for check in operation.checks.values()]),
    }
    branch.add("mem:Witness", properties, operation)


class Judgement(NamedTuple):
    """`checks` are those that counted."""

    failures: tuple[str, ...]
    unknowns: tuple[str, ...]
    checks: tuple[Iri, ...]

    @property
    def outcome(self) -> str:
        return FAILED if self.failures else UNKNOWN if self.unknowns else SATISFIED


def judge(
    branch: Branch, criterion: Record, checks: Iterable[Record], lost: Iterable[str], exhaustive: bool
) -> Judgement:
    """One failure is enough to fail. A check that is absent, or whose ground is withdrawn, shows nothing either way."""
    made, keeps = {each["core:name"]: each for each in checks}, criterion.all("mem:keeps")
    failures, unknowns, counted = list[str](), list[str](), list[Iri]()
    for name in criterion.all("mem:requires"):
        if name not in made:
            unknowns.append(f"{name} was not checked")
        elif not standing(branch, made[name]).sound:
            unknowns.append(f"the ground of {name} was withdrawn")
        else:
            counted.append(made[name].iri)
            failures += [f"{name} failed"] if made[name]["mem:result"] == FAILED else []
    losses = [f"lost {each}" for each in lost if each.partition(":")[0] in keeps]
    failures += losses if len(losses) > criterion["mem:tolerance"] else []
    unknowns += ["the grounds are too many to check"] if "grounds" in keeps and not exhaustive else []
    return Judgement(tuple(failures), tuple(unknowns), tuple(counted))


def assess(branch: Branch, operation: Assess) -> None:
    seen = branch.named(operation.witness, "mem:Witness")
    if withdrawal_on(branch, seen.iri):
        raise Inadmissible("missing-grounds", f"The witness {operation.witness!r} was withdrawn.")
    criterion = criterion_named(branch, operation.criterion, operation.version)
    found = judge(branch, criterion, branch.view.records(seen.grounds), seen.all("mem:lost"), seen["mem:exhaustive"])
    properties = {
        "mem:witness": seen.iri,
        "mem:criterion": criterion.iri,
        "mem:outcome": found.outcome,
        "mem:shortfall": found.failures + found.unknowns,
        "prov:wasDerivedFrom": found.checks,
    }
    branch.add("mem:Assessment", properties, operation)
