"""Merging: one branch takes the claims of another branch of its actor, each on testimony.

A steward signs the merge, and chooses a side wherever both branches changed a topic and scope. A claim that needs
review is left behind.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from rightful.core.errors import BadInput
from rightful.ledger.transaction import Transaction
from rightful.memory import records
from rightful.memory.branches import Branch, short_name, written_by
from rightful.memory.claims import RevisionCause, Statement, believe
from rightful.memory.commands import MergeContent
from rightful.memory.events import retelling_of
from rightful.memory.operations import Inadmissible
from rightful.memory.transitions import steward_approval
from rightful.memory.validity import standing


@dataclass(frozen=True)
class Difference:
    """A current claim of the other branch that this one has not seen.

    Attributes:
        ours: This branch's claim on the same topic and scope.
        theirs: The other branch's claim.
        conflict: Whether theirs was written without knowing ours.
        sound: Whether theirs still stands on its own branch.
    """

    ours: records.Belief | None
    theirs: records.Belief
    conflict: bool
    sound: bool


def differences(branch: Branch, other: Branch) -> list[Difference]:
    """List the other branch's claims that this one has not seen, by topic and scope."""
    if branch.actor != other.actor or branch.name == other.name:
        message = "A merge joins two branches of one actor. Another actor's claims come as testimony."
        raise BadInput("bad-merge", message)
    changed = {(belief.topic, belief.scope) for belief in other.history(records.Belief, since=branch)}
    found = []
    for topic, scope in sorted(changed):
        ours = branch.current(records.Belief, topic, scope)
        theirs = other.current(records.Belief, topic, scope)
        assert theirs
        # A claim on which an earlier merge chose is settled, whichever side was taken.
        if _sees_it_or_its_source(branch, theirs) or branch.current(records.Choice, theirs.iri):
            continue
        conflict = ours is not None and not (has_taken(other, ours) or _sees_it_or_its_source(other, ours))
        found.append(Difference(ours=ours, theirs=theirs, conflict=conflict, sound=standing(other, theirs).sound))
    return found


def _sees_it_or_its_source(branch: Branch, belief: records.Belief) -> bool:
    """Say whether a branch's history has a belief, or the belief from which a merge took it."""
    if branch.sees(belief):
        return True
    return belief.taken_from is not None and branch.sees(branch.view.record(belief.taken_from))


def has_taken(branch: Branch, belief: records.Belief) -> bool:
    """Say whether a merge into a branch took a belief of another."""
    choice = branch.current(records.Choice, belief.iri)
    return choice is not None and choice.took == "theirs"


def merge(transaction: Transaction[MergeContent]) -> None:
    """Mint a merge, a choice for each difference, and the beliefs that are taken. With no difference, mint nothing."""
    content = transaction.command.content
    branch = Branch(transaction, written_by(transaction))
    other = Branch(transaction, content["from"])
    approval = steward_approval(transaction)
    offered = [difference for difference in differences(branch, other) if difference.sound]
    if not offered:
        return
    sides = [_side_to_take(difference, content["choices"]) for difference in offered]
    record = branch.add(
        records.Merge(**branch.stamp(), **approval, merged_from=other.record.iri, reason=content["reason"])
    )
    for difference, side in zip(offered, sides, strict=True):
        _record_choice(branch, record, difference, side=side)
        if side == "theirs":
            _take(branch, other, difference, cause=RevisionCause(by=record.by, reason=record.reason))


def _side_to_take(difference: Difference, choices: Mapping[str, list[str | None]]) -> records.ChoiceTook:
    """Return the side that stands. In a conflict, the steward must have chosen between the two current claims."""
    ours = difference.ours
    theirs = difference.theirs
    if ours is None or not difference.conflict:
        return "theirs"
    ours_as_seen, side = choices.get(theirs.iri, [None, None])
    if ours_as_seen != ours.iri:
        code = "stale" if ours_as_seen else "conflict"
        raise Inadmissible(code, f"Both branches changed {theirs.topic} in {theirs.scope}. Choose ours or theirs.")
    return "theirs" if side == "theirs" else "ours"


def _record_choice(
    branch: Branch, merge_record: records.Merge, difference: Difference, *, side: records.ChoiceTook
) -> None:
    choice = records.Choice(
        **branch.stamp(),
        merge=merge_record.iri,
        by=merge_record.by,
        topic=difference.theirs.topic,
        scope=difference.theirs.scope,
        ours=difference.ours.iri if difference.ours else None,
        theirs=difference.theirs.iri,
        contested=difference.conflict,
        took=side,
    )
    branch.add(choice)


def _take(branch: Branch, other: Branch, difference: Difference, *, cause: RevisionCause) -> None:
    """Mint testimony of their claim, and a belief that says the same and rests on that testimony."""
    theirs = difference.theirs
    belief_id = f"{short_name(other.name)}:{theirs.id}"
    testimony_id = f"told-{belief_id}"
    if branch.with_id(belief_id) or branch.with_id(testimony_id):
        raise Inadmissible("conflict", f"The id {belief_id!r}, which the merge would use, is already in {branch.name}.")
    testimony = branch.add(records.Testimony(**branch.stamp(), **retelling_of(other, theirs), id=testimony_id))
    statement = Statement(
        text=theirs.text,
        happened_at=None,
        session=None,
        topic=theirs.topic,
        scope=theirs.scope,
        status=theirs.status,
        application=theirs.application,
        was_derived_from=(testimony.iri,),
    )
    believe(branch, statement, id=belief_id, digest=None, replaces=difference.ours, cause=cause, taken_from=theirs.iri)
