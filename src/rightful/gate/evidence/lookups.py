"""Writing that a lookup has begun, and what came of it.

For one kind and key, the lookup that began last stands. So a lookup takes the earlier fact away when it begins, and
one that ends after a later one has begun changes nothing.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.gate import records
from rightful.gate.calls import name_in
from rightful.gate.conversations import scope_of
from rightful.gate.evidence import copies, marks, slots
from rightful.gate.evidence.kinds import USER_WORDS, Evidence
from rightful.ledger.command import canonical
from rightful.ledger.transaction import Transaction

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@dataclass(frozen=True, kw_only=True)
class Lookup:
    """A call to a source of evidence, or a person's words.

    Attributes:
        policy: The policy under which it was made.
        conversation: The conversation's name.
        tool: The source.
        arguments: What it was asked, with credentials redacted.
        attempt: Its attempt. A person's words have none.
        sequence: The number of the conversation's transaction in which it began.
        horizon: See `marks.py`.
        time: When it began.
    """

    policy: "Policy"
    conversation: str
    tool: str
    arguments: Any
    attempt: records.Attempt | None
    sequence: int
    horizon: int
    time: datetime

    @property
    def kinds(self) -> list[Evidence]:
        """The kinds of which its tool is a source."""
        kinds = self.policy.kinds_from(self.tool)
        if self.attempt is None and self.policy.keeps_words:
            return [USER_WORDS, *kinds]
        return kinds


def question_slot(transaction: Transaction, kind: Evidence, *, policy: "Policy", tool: str, arguments: Any) -> str:
    """Name the slot in which a lookup is open: that of its key, or of the key that it changes, or else of the call."""
    key = name_in(arguments, kind.key)
    if key or (kind.key is None and kind.keep == "latest"):
        return slots.key_slot(key)
    if changed := name_in(arguments, policy.argument_changed(kind, tool)):
        return slots.writer_slot(changed)
    return transaction.subject.digest(canonical([tool, arguments]).encode())[:12].hex()


def begin(transaction: Transaction, lookup: Lookup) -> None:
    """Write that a lookup is running, so that nothing stands for its key."""
    assert lookup.attempt
    for kind in lookup.kinds:
        slot = question_slot(transaction, kind, policy=lookup.policy, tool=lookup.tool, arguments=lookup.arguments)
        slots.set_open_lookup(transaction, kind.name, slot, lookup.attempt.iri)
        key = name_in(lookup.arguments, kind.key)
        if slot == slots.key_slot(key):
            _replace(transaction, kind, key, by=None)


def _replace(transaction: Transaction, kind: Evidence, key: str | None, *, by: Iri[records.Fact] | None) -> None:
    """Make a fact, or none, the latest that has a key."""
    earlier = slots.fact_with_key(transaction, kind.name, key)
    slots.set_fact_with_key(transaction, kind.name, key, by)
    if kind.keep == "all":
        return
    slots.drop_first_revision_fact(transaction, kind.name, key)
    if earlier:
        slots.drop_fact(transaction, kind.name, earlier)


def fail(transaction: Transaction, lookup: Lookup, *, how: str, outcome: Iri[records.Outcome]) -> None:
    """Write that a lookup gave no evidence of any kind."""
    for kind in lookup.kinds:
        _fail_kind(transaction, lookup, kind, how=how, outcome=outcome)


def _fail_kind(
    transaction: Transaction, lookup: Lookup, kind: Evidence, *, how: str, outcome: Iri[records.Outcome] | None
) -> None:
    slot = _own_slot(transaction, lookup, kind)
    if slot is None:
        return
    failure = records.FailedLookup(
        name=kind.name,
        key=name_in(lookup.arguments, kind.key),
        sequence=lookup.sequence,
        description=how,
        generated_at_time=transaction.received,
        was_derived_from=(outcome,) if outcome else (),
    )
    slots.set_open_lookup(transaction, kind.name, slot, transaction.mint(failure).iri)


def _own_slot(transaction: Transaction, lookup: Lookup, kind: Evidence) -> str | None:
    """Give the slot in which a lookup is open, or None if a later one has taken it."""
    slot = question_slot(transaction, kind, policy=lookup.policy, tool=lookup.tool, arguments=lookup.arguments)
    holder = slots.open_lookup(transaction, kind.name, slot)
    if lookup.attempt is None or holder is None:
        return None
    if holder == lookup.attempt.iri or _began_in_unless_damaged(transaction, holder) == lookup.sequence:
        return slot
    return None


class Found(NamedTuple):
    """What a result is as evidence of one kind."""

    kind: Evidence
    key: str | None
    sequence: int
    horizon: int
    fault: str | None
    """Why it is no evidence of this kind, if it is none."""


def read_result(transaction: Transaction, lookup: Lookup, result: Any, *, may_be_empty: bool) -> list[Found]:
    """Work out what a result is for each kind. This may read `SPENDING`, so it comes before anything is minted."""
    found = []
    for kind in lookup.kinds:
        key = name_in(result, kind.key) or name_in(lookup.arguments, kind.key)
        fault = None
        if kind.key and result in ({}, []) and not may_be_empty:
            fault = "its result was empty"
        elif kind.key and key is None:
            fault = f"neither its result nor its arguments give the key {kind.key}"
        if _takes_over(transaction, lookup, kind, key):
            # The mark for the end of this very call is the next entry on `SPENDING`.
            found.append(Found(kind, key, transaction.sequence, marks.horizon(transaction) + 1, fault))
        else:
            found.append(Found(kind, key, lookup.sequence, lookup.horizon, fault))
    return found


def _takes_over(transaction: Transaction, lookup: Lookup, kind: Evidence, key: str | None) -> bool:
    """Say whether a call has used up the evidence that it now gives, and nothing else has touched that meanwhile."""
    attempt = lookup.attempt
    if attempt is None or not attempt.marks:
        return False
    is_its_own = False
    for mark in marks.Marks(transaction, kind.name, scope_of(transaction, kind)).on(key):
        if mark.attempt == attempt.iri:
            is_its_own = True
        elif marks.outdates(mark, horizon=lookup.horizon, read_at=lookup.time):
            return False
    return is_its_own


def learn(
    transaction: Transaction,
    lookup: Lookup,
    found: list[Found],
    *,
    result: Any,
    policy: Iri[records.GatePolicy],
    acceptance: records.Acceptance | None = None,
) -> None:
    """Write a result as a fact of each kind for which it is one, and as a failure of the others."""
    words = None
    for kind, key, sequence, horizon, fault in found:
        if fault:
            outcome = acceptance.was_derived_from[0] if acceptance else None
            _fail_kind(transaction, lookup, kind, how=fault, outcome=outcome)
            continue
        fact = records.Fact(
            name=kind.name,
            conversation=lookup.conversation,
            tool=lookup.tool,
            key=key,
            sequence=sequence,
            horizon=horizon,
            read_at=lookup.time,
            definition=lookup.policy.definition_of(kind, lookup.tool),
            arguments=canonical(lookup.arguments),
            content=canonical(result),
            generated_at_time=transaction.received,
            was_derived_from=(acceptance.iri,) if acceptance else (),
        )
        slots.add_learnt(transaction, transaction.mint(fact))
        if acceptance:
            copies.add(transaction, fact)
        if kind is USER_WORDS:
            words = fact.iri
        elif words:
            slots.add_copy_of_words(transaction, words, copy=fact.iri)
        if slot := _own_slot(transaction, lookup, kind):
            slots.set_open_lookup(transaction, kind.name, slot, None)
        is_latest = _is_latest(transaction, fact)
        if is_latest:
            slots.set_open_lookup(transaction, kind.name, slots.key_slot(key), None)
            _close_earlier_writer(transaction, fact)
            _replace(transaction, kind, key, by=fact.iri)
        if is_latest or kind.keep == "all":
            slots.keep_fact(transaction, fact, policy=policy)


def _close_earlier_writer(transaction: Transaction, fact: records.Fact) -> None:
    """Let a fact make up for a write to its key that gave none. Unlike a lookup, a write cannot just be made again."""
    if fact.key is None:
        return
    slot = slots.writer_slot(fact.key)
    writer = slots.open_lookup(transaction, fact.name, slot)
    if writer and _began_in_unless_damaged(transaction, writer) < fact.sequence:
        slots.set_open_lookup(transaction, fact.name, slot, None)


def _is_latest(transaction: Transaction, fact: records.Fact) -> bool:
    """Say whether no lookup of a fact's key began after its own."""
    others: list[Iri[Any] | None] = [
        slots.fact_with_key(transaction, fact.name, fact.key),
        slots.open_lookup(transaction, fact.name, slots.key_slot(fact.key)),
    ]
    return all(_began_in_unless_damaged(transaction, other) < fact.sequence for other in others if other)


def _began_in_unless_damaged(transaction: Transaction, iri: Iri[Any]) -> int:
    """Give the transaction in which a record's lookup began. A damaged one counts as the oldest, and so is replaced."""
    try:
        return began_in(transaction.record(iri))
    except Damaged:
        return 0


def began_in(lookup: slots.OpenLookup | records.Fact) -> int:
    """Give the number of the transaction in which a lookup began."""
    assert lookup.sequence is not None, "the attempt of a lookup has a number"
    return lookup.sequence
