"""What a branch has kept of a reference state, and what it has lost. Each is written `PART: WHAT`.

A revised claim is kept, since it stays in the history. The cost is that of the reference's whole history.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.memory.branches import Branch, Segment
from rightful.memory.packets import id_of, orientation
from rightful.memory.transitions import orientation_of
from rightful.memory.validity import REPORTED, standing, withdrawal_on
from rightful.provenance.validity import ConeWalk


class Comparison(NamedTuple):
    """Claims and grounds are counted where kept, and named where lost. Not `exhaustive`: a walk reached its bound."""

    kept: tuple[str, ...]
    lost: tuple[str, ...]
    exhaustive: bool


def state_at(branch: Branch, name: str, version: int | None) -> Branch:
    """Any branch, as it was at a version: by default its latest."""
    state = Branch(branch.source, name)
    if version is not None and not 1 <= version <= state.version:
        raise BadInput("bad-reference", f"{name} has versions 1 to {state.version}.")
    state.version = version or state.version
    state.lineage[0] = Segment(state.subject, state.version)
    return state


def _oriented(branch: Branch) -> Iterator[str]:
    held = orientation(orientation_of(branch))
    yield f"purpose: {held['purpose']}"
    yield from (f"commitments: {each}" for each in held["commitments"])
    yield from (f"voice: {part}, {text}" for part, text in held["voice"].items())


def _holds(branch: Branch, claim: Record) -> bool:
    """By inheritance, by a merge, or by now claiming the same."""
    choice = branch.latest("mem:Choice", claim.iri)
    ours = branch.latest("mem:Belief", claim["mem:topic"], claim["mem:scope"])
    same = ours is not None and all(ours[term] == claim[term] for term in ("mem:text", "mem:status"))
    return branch.sees(claim) or same or bool(choice and choice["mem:took"] == "theirs")


def _gone(state: Branch, ground: Record, until: datetime | None = None) -> bool:
    """Whether a ground, or what it reports, is withdrawn. A retraction has no version here, so it goes by its time."""
    reported = [ground]
    if ground.type in REPORTED:
        reported = [visit.record for visit in ConeWalk(state.view, [ground])]
    for record in reported:
        if state.latest("mem:Retirement", record.iri):
            return True
        retraction = withdrawal_on(state, record.iri)
        if retraction and (until is None or retraction["prov:generatedAtTime"] < until):
            return True
    return False


def compare(reference: Branch, branch: Branch) -> Comparison:
    claims, last = dict[tuple[str, str], Record](), reference.record.iri
    for last in reference.log():
        if last.kind == "Belief":
            claim = reference.view.record(last)
            claims[claim["mem:topic"], claim["mem:scope"]] = claim
    then = reference.view.record(last)["prov:generatedAtTime"]
    before, now = set(_oriented(reference)), set(_oriented(branch))
    grounds, exhaustive = dict[Iri, Record](), True
    for claim in claims.values():
        state = standing(reference, claim)
        grounds |= {each.iri: each for each in state.grounds}
        exhaustive &= state.complete
    stood = [each for each in grounds.values() if not _gone(reference, each, then)]
    held = [each for each in claims.values() if not _gone(reference, each, then)]
    lost_claims = [each for each in held if not _holds(branch, each) or _gone(branch, each)]
    lost_grounds = [
        each for each in stood if _gone(branch, each) or not (each.type == "alg:Evidence" or branch.sees(each))
    ]
    kept, lost = before & now, before - now
    for part, all_of, missing in (("claims", held, lost_claims), ("grounds", stood, lost_grounds)):
        kept |= {f"{part}: {len(all_of) - len(missing)} of {len(all_of)}"} if len(all_of) > len(missing) else set()
        lost |= {f"{part}: {id_of(each)}" for each in missing}
    return Comparison(tuple(sorted(kept)), tuple(sorted(lost)), exhaustive)
