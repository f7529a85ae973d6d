"""What a branch has kept of a reference state, and what it has lost. Each finding is written `PART: WHAT`.

A revised claim counts as kept, since it stays in the history. The cost is that of the reference's whole history.
"""

from datetime import datetime
from typing import NamedTuple

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.memory import records
from rightful.memory.branches import Branch
from rightful.memory.merges import has_taken
from rightful.memory.packets import voice_of
from rightful.memory.terms import EVIDENCE_TYPES, id_of, recorded_at
from rightful.memory.transitions import orientation_of
from rightful.memory.validity import REPORTED, ending_on, standing
from rightful.provenance.validity import ConeWalk


class Comparison(NamedTuple):
    """The findings, sorted. Claims and grounds are counted where they are kept, and named where they are lost."""

    kept: tuple[str, ...]
    lost: tuple[str, ...]
    exhaustive: bool
    """False if a claim had more grounds than a walk looks at."""


def state_at(branch: Branch, name: str, version: int | None) -> Branch:
    """Read any branch as it was at a version, by default its latest, through the view or transaction of `branch`."""
    state = Branch(branch.source, name)
    if version is None:
        version = state.version
    elif not 1 <= version <= state.version:
        raise BadInput("bad-reference", f"{name} has versions 1 to {state.version}.")
    state.rewind(version)
    return state


def compare(reference: Branch, branch: Branch) -> Comparison:
    """Find what a branch has kept and lost of the reference's orientation, current claims and their grounds."""
    claims, reference_time = _claims_and_time(reference)
    oriented_then = _orientation_findings(reference)
    oriented_now = _orientation_findings(branch)

    grounds: dict[Iri, Record] = {}
    exhaustive = True
    for claim in claims:
        state = standing(reference, claim)
        grounds.update({ground.iri: ground for ground in state.grounds})
        exhaustive = exhaustive and state.complete

    # What the reference had itself already lost is no loss of the branch's.
    grounds_then = [ground for ground in grounds.values() if not _is_gone(reference, ground, reference_time)]
    claims_then = [claim for claim in claims if not _is_gone(reference, claim, reference_time)]
    lost_claims = [claim for claim in claims_then if not _keeps_claim(branch, claim)]
    lost_grounds = [ground for ground in grounds_then if not _keeps_ground(branch, ground)]

    kept = oriented_then & oriented_now
    kept.update(_count_kept("claims", total=len(claims_then), lost=len(lost_claims)))
    kept.update(_count_kept("grounds", total=len(grounds_then), lost=len(lost_grounds)))
    lost = oriented_then - oriented_now
    lost.update(f"claims: {claim.id}" for claim in lost_claims)
    lost.update(f"grounds: {id_of(ground)}" for ground in lost_grounds)
    return Comparison(kept=tuple(sorted(kept)), lost=tuple(sorted(lost)), exhaustive=exhaustive)


def _claims_and_time(reference: Branch) -> tuple[list[records.Belief], datetime]:
    """Return a state's current claims, and the time of its last record."""
    claims = {}
    last: Iri = reference.record.iri
    for iri in reference.log():
        last = iri
        if iri.kind == "Belief":
            claim: records.Belief = reference.view.record(iri)
            claims[claim.topic, claim.scope] = claim
    return list(claims.values()), recorded_at(reference.view.record(last))


def _orientation_findings(branch: Branch) -> set[str]:
    orientation = orientation_of(branch)
    findings = {f"purpose: {orientation.purpose}"}
    findings.update(f"commitments: {commitment}" for commitment in orientation.commitment)
    findings.update(f"voice: {aspect}, {text}" for aspect, text in voice_of(orientation).items())
    return findings


def _count_kept(part: str, *, total: int, lost: int) -> list[str]:
    """Write the finding that says how many of a part are kept. If none is, there is no finding."""
    if lost == total:
        return []
    return [f"{part}: {total - lost} of {total}"]


def _keeps_claim(branch: Branch, claim: records.Belief) -> bool:
    """Say whether a branch inherited a claim, took it in a merge or now claims the same, and has not withdrawn it."""
    ours = branch.current(records.Belief, claim.topic, claim.scope)
    says_the_same = ours is not None and ours.text == claim.text and ours.status == claim.status
    holds = branch.sees(claim) or says_the_same or has_taken(branch, claim)
    return holds and not _is_gone(branch, claim)


def _keeps_ground(branch: Branch, ground: Record) -> bool:
    if _is_gone(branch, ground):
        return False
    # Evidence lies on no branch, so every branch has it.
    return ground.type in EVIDENCE_TYPES or branch.sees(ground)


def _is_gone(state: Branch, ground: Record, before: datetime | None = None) -> bool:
    """Say whether a ground, or anything that it reports, is withdrawn.

    A retraction belongs to no version of the branch. So with `before`, it counts only if it was made before that time.
    """
    reported = [ground]
    if ground.type in REPORTED:
        reported = [visit.record for visit in ConeWalk(state.view, [ground])]
    for record in reported:
        if state.current(records.Retirement, record.iri):
            return True
        ending = ending_on(state, record.iri)
        if ending and (before is None or recorded_at(ending.record) < before):
            return True
    return False
