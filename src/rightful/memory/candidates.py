"""A candidate revision changes no belief until it is accepted, and is accepted only on a test that still holds."""

from dataclasses import dataclass, field

from rightful.core.records import Record
from rightful.memory import operations as ops
from rightful.memory.branches import Branch
from rightful.memory.comparison import Comparison, compare, state_at
from rightful.memory.criteria import SATISFIED, criterion_named, judge
from rightful.memory.operations import Inadmissible
from rightful.memory.transitions import believe, claim_grounds, claim_properties, event_properties, predecessor
from rightful.memory.validity import standing, withdrawal_on

_CLAIMED = ("mem:text", "mem:happenedAt", "mem:session", "mem:topic", "mem:scope", "mem:status", "mem:application")


@dataclass(frozen=True, kw_only=True)
class Propose(ops.Claim):
    """It names its criterion before any test, so that an easier one cannot be picked afterwards."""

    TYPE = "mem:Candidate"
    revises: str = field()
    reason: str = field()
    criterion: str


@dataclass(frozen=True, kw_only=True)
class Accept(ops.Operation):
    """Its id becomes that of the new claim."""

    TYPE = "mem:Belief"
    candidate: str
    assessment: str | None = None


@dataclass(frozen=True, kw_only=True)
class Reject(ops.Operation):
    TYPE = "mem:Ruling"
    candidate: str
    reason: str
    assessment: str | None = None


def propose(branch: Branch, operation: Propose) -> None:
    current, grounds = predecessor(branch, operation), claim_grounds(branch, operation)
    assert current
    properties = {
        **claim_properties(operation),
        "mem:before": current.iri,
        "mem:reason": operation.reason,
        "mem:criterion": criterion_named(branch, operation.criterion).iri,
        "prov:wasDerivedFrom": grounds,
    }
    branch.add("mem:Candidate", event_properties(branch, operation) | properties, operation)


def _open(branch: Branch, operation: Accept | Reject) -> tuple[Record, Record | None]:
    """A candidate with no ruling yet, and the assessment that the operation names, which must be of it."""
    candidate = branch.named(operation.candidate, "mem:Candidate")
    if ruling := branch.latest("mem:Ruling", candidate.iri):
        raise Inadmissible("conflict", f"The candidate {operation.candidate!r} is already {ruling['mem:outcome']}.")
    assessment = branch.named(operation.assessment, "mem:Assessment") if operation.assessment else None
    if assessment and branch.view.record(assessment["mem:witness"]).get("mem:candidate") != candidate.iri:
        raise Inadmissible("untested", f"{operation.assessment!r} is not an assessment of {operation.candidate!r}.")
    return candidate, assessment


def _require_passed(branch: Branch, candidate: Record, assessment: Record) -> None:
    """The assessment is of the latest witness, under the candidate's criterion as it now is, and would still pass."""
    used, witness = branch.view.record(assessment["mem:criterion"]), branch.view.record(assessment["mem:witness"])
    name = branch.view.record(candidate["mem:criterion"])["core:name"]
    if used["core:name"] != name:
        raise Inadmissible("untested", f"The candidate is to be tested under {name!r}, not {used['core:name']!r}.")
    if assessment["mem:outcome"] != SATISFIED:
        why = "; ".join(assessment.all("mem:shortfall"))
        raise Inadmissible("not-satisfied", f"Its assessment is {assessment['mem:outcome']}: {why}.")
    if criterion_named(branch, name).iri != used.iri:
        raise Inadmissible("stale", f"The criterion {name!r} has changed since. Assess the witness again.")
    if (latest := branch.latest("mem:Witness", candidate.iri)) and latest.iri != witness.iri:
        raise Inadmissible("stale", f"The candidate has a later witness, {latest['mem:id']!r}. Assess that one.")
    now = Comparison((), (), True)
    if used.all("mem:keeps"):
        reference = branch.view.record(witness["mem:reference"])["core:name"]
        now = compare(state_at(branch, reference, witness["mem:referenceVersion"]), branch)
    again = judge(branch, used, branch.view.records(witness.grounds), now.lost, now.exhaustive)
    withdrawn = [f"{each['mem:id']} was withdrawn" for each in (witness, assessment) if withdrawal_on(branch, each.iri)]
    if problems := [*again.failures, *again.unknowns, *withdrawn]:
        raise Inadmissible("stale", f"Since the test: {'; '.join(problems)}. Test it again.")


def accept(branch: Branch, operation: Accept) -> None:
    """The new claim also rests on what its test saw, so it needs review if that is withdrawn."""
    candidate, assessment = _open(branch, operation)
    if assessment is None:
        raise Inadmissible("untested", f"Name a satisfied assessment of a witness for {operation.candidate!r}.")
    current = branch.latest("mem:Belief", candidate["mem:topic"], candidate["mem:scope"])
    assert current
    if current.iri != candidate["mem:before"]:
        raise Inadmissible("stale", f"The current claim is now {current['mem:id']!r}. Propose a revision of that one.")
    _require_passed(branch, candidate, assessment)
    if not standing(branch, candidate).sound:
        raise Inadmissible("missing-grounds", f"{operation.candidate!r} is withdrawn, or its grounds need review.")
    seen = [iri for check in branch.view.records(assessment.grounds) for iri in check.grounds]
    grounds = {"prov:wasDerivedFrom": tuple(dict.fromkeys([*candidate.grounds, *seen]))}
    why = {"mem:reason": candidate["mem:reason"], "mem:candidate": candidate.iri, "mem:assessment": assessment.iri}
    believe(branch, {term: candidate.get(term) for term in _CLAIMED} | grounds, current, why, operation)
    branch.add("mem:Ruling", why | {"mem:outcome": "accepted"})


def reject(branch: Branch, operation: Reject) -> None:
    candidate, assessment = _open(branch, operation)
    properties = {
        "mem:candidate": candidate.iri,
        "mem:assessment": assessment.iri if assessment else None,
        "mem:reason": operation.reason,
        "mem:outcome": "rejected",
    }
    branch.add("mem:Ruling", properties, operation)
