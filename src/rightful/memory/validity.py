"""What memory adds to the test of whether a record stands: retirements, revised grounds and out-of-date checks.

It is worked out when asked, so a withdrawal costs the same whatever rests on it. A withdrawal proves nothing false:
the claim keeps its recorded status, and needs review.
"""

from dataclasses import dataclass
from typing import Final, Literal

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.view import View
from rightful.memory import records
from rightful.memory.branches import MEMORY, Branch
from rightful.memory.freshness import is_check, staleness_of
from rightful.memory.gaps import is_gap
from rightful.memory.terms import EVIDENCE_TYPES, id_of
from rightful.provenance.validity import ConeWalk, Ending, Rules, Validity, Viewpoint

NEEDS_REVIEW: Final = "needs-review"
MAX_GROUNDS = 1000
REPORTED = (records.Testimony.type, *EVIDENCE_TYPES)
"""The grounds whose own grounds lie outside the branch."""


class _BranchViewpoint:
    """What has ended for one branch alone."""

    def __init__(self, branch: Branch) -> None:
        self._branch = branch

    def ending_of(self, iri: Iri) -> Ending | None:
        """Return a retirement that binds this branch, or the erasure of the ancestor that led to the record."""
        branch = self._branch
        if retirement := branch.current(records.Retirement, iri):
            return Ending("retired", retirement)
        if branch.erased and self._is_out_of_sight(iri):
            # The erased ancestor may have retired or revised what it had inherited.
            return Validity(branch.source).ending_of(branch.erased)
        return None

    def _is_out_of_sight(self, iri: Iri) -> bool:
        """Say whether a record is of this branch's actor, but not in the history that the branch can still read."""
        branch = self._branch
        if not branch.view.subject_of(iri).startswith(f"{MEMORY}{branch.actor}/"):
            return False
        record = branch.view.record(iri)
        return isinstance(record, records.BranchRecord) and not branch.sees(record)


class _MemoryRules(Rules):
    def viewpoint_of(self, view: View, record: Record) -> Viewpoint | None:
        """Return the branch on which a record was made."""
        if not isinstance(record, records.BranchRecord):
            return None
        name = view.record(record.branch).name
        return _BranchViewpoint(Branch(view, name))


RULES: Rules = _MemoryRules()


def validity_on(branch: Branch) -> Validity:
    """Make the test that counts a retraction, which binds every branch, and a retirement that binds this one."""
    return Validity(branch.source, viewpoint=_BranchViewpoint(branch))


def ending_on(branch: Branch, iri: Iri) -> Ending | None:
    """Return the retraction, erasure or retirement that has ended this very record for a branch."""
    return validity_on(branch).ending_of(iri)


def latest_agreement(branch: Branch, version: Iri[records.Relationship]) -> Iri[records.Relationship]:
    """Return the latest version of an agreement on a branch, given any version. It may have ended, or been erased."""
    while successor := branch.find(records.Relationship.type, (version,)):
        version = successor
    return version


@dataclass(frozen=True)
class Standing:
    """What has become of a record's grounds.

    Attributes:
        grounds: Those that the branch holds or cites, nearest first.
        doubts: What is wrong with any of them, or with the record itself.
        complete: Whether all of them were looked at.
    """

    grounds: list[Record]
    doubts: dict[Iri, str]
    complete: bool

    @property
    def sound(self) -> bool:
        """Whether every ground was looked at, and none is in doubt."""
        return self.complete and not self.doubts

    def application(self, belief: records.Belief) -> records.CandidateApplication | Literal["needs-review"]:
        """Return how a belief on these grounds may be applied: as it was recorded, or only after a review."""
        if not self.sound:
            return NEEDS_REVIEW
        return belief.application


def standing(branch: Branch, record: Record, bound: int = MAX_GROUNDS) -> Standing:
    """Judge a record's grounds as they are now. Behind testimony and evidence, a revision does not count."""
    validity = validity_on(branch)
    walk = ConeWalk(branch.view, [record], is_opaque=_is_reported, bound=bound)
    grounds: list[Record] = []
    doubts: dict[Iri, str] = {}
    for ground, behind in walk:
        is_own_ground = behind is None and ground is not record
        if is_own_ground:
            grounds.append(ground)
        if ending := validity.ending_of(ground.iri):
            doubts[behind or ground.iri] = f"withdrawn: {ending.reason}"
        elif staleness := staleness_of(branch, ground):
            doubts.setdefault(behind or ground.iri, staleness)
        elif is_own_ground and isinstance(ground, records.Relationship):
            latest = latest_agreement(branch, ground.iri)
            if latest != ground.iri:
                doubts[ground.iri] = f"revised by {id_of(branch.view.record(latest))}"
        elif is_own_ground:
            revision = _revision_of(branch, ground, dependant=record)
            if revision:
                doubts[ground.iri] = f"revised to {revision.status} by {revision.id}"
    return Standing(grounds=grounds, doubts=doubts, complete=walk.complete)


def records_behind(view: View, record: Record) -> list[Record]:
    """List a record and all that it rests on, as far as `standing` looks."""
    return [visit.record for visit in ConeWalk(view, [record], is_opaque=_is_reported, bound=MAX_GROUNDS)]


def checks_behind(view: View, record: Record) -> list[records.Observation]:
    """List the checks among those."""
    return [ground for ground in records_behind(view, record) if is_check(ground)]


def staleness_behind(branch: Branch, record: Record) -> str | None:
    """Say which files have put the nearest check behind a record out of date, if any have."""
    for check in checks_behind(branch.view, record):
        if staleness := staleness_of(branch, check):
            return staleness
    return None


def with_staleness(message: str, branch: Branch, *grounds: Record) -> str:
    """Add to the reason for a refusal which files are to blame, if a check behind these records is out of date."""
    for ground in grounds:
        if staleness := staleness_behind(branch, ground):
            return f"{message} A check is {staleness}"
    return message


def _is_reported(record: Record) -> bool:
    return record.type in REPORTED


def _revision_of(branch: Branch, ground: Record, dependant: Record) -> records.Belief | None:
    """Return the belief that has since given this ground another status."""
    if not isinstance(ground, records.Belief):
        return None
    # A revision may rest on the belief that it revises.
    stated = dependant.properties
    if ground.topic == stated.get("mem:topic") and ground.scope == stated.get("mem:scope"):
        return None
    current = branch.current(records.Belief, ground.topic, ground.scope)
    # An erased revision may have had any status.
    if current and (current.status != ground.status or is_gap(current)):
        return current
    return None
