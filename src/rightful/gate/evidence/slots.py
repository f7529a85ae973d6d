"""Where a conversation keeps each kind of evidence.

- The latest fact of each key is found by that key.
- The facts that rules can see are also in pages, oldest first, so a rule that stops early reads only the first.
- A lookup is **open** while it runs, and after it has failed. Its slot holds its attempt, and then its failure.
"""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.gate import records
from rightful.gate.state import compound_name
from rightful.ledger.command import canonical
from rightful.ledger.transaction import Transaction

OpenLookup: TypeAlias = records.Attempt | records.FailedLookup

_PAGE = 64
"""How many of a conversation's transactions one page spans."""


def key_slot(key: str | None) -> str:
    """Name the slot of a key. A kind with no key has one slot."""
    return canonical(key)


def writer_slot(key: str) -> str:
    """Name the slot of a source that changes the item with a key, and may return that item or another."""
    return compound_name("writer", key)


def is_of_question(slot: str) -> bool:
    """Say whether a slot is named by the digest of a call, and neither by `key_slot` nor by `writer_slot`."""
    return slot.isalnum() and slot != key_slot(None)


def fact_with_key(transaction: Transaction, kind: str, key: str | None) -> Iri[records.Fact] | None:
    """Find the latest fact that has a key."""
    iri = transaction.slot(key_slot(key), group=compound_name("found", kind))
    return Iri(iri) if iri else None


def latest_facts(transaction: Transaction, kind: str) -> set[Iri]:
    """Return the latest fact of every key."""
    return set(transaction.state(group=compound_name("found", kind)).values())


def set_fact_with_key(transaction: Transaction, kind: str, key: str | None, fact: Iri[records.Fact] | None) -> None:
    """Note the latest fact that has a key, or that there is none."""
    transaction.set_state(key_slot(key), fact, compound_name("found", kind))


def kept_facts(transaction: Transaction, kind: str, *, newest_first: bool = False) -> Iterator[Iri[records.Fact]]:
    """Yield the facts that have not been replaced, oldest first. Each page is read when it is reached."""
    pages = transaction.state(group=compound_name("pages", kind))
    for page in sorted(pages, key=int, reverse=newest_first):
        facts = transaction.state(group=compound_name("page", kind, page))
        for sequence in sorted(facts, key=int, reverse=newest_first):
            yield Iri(facts[sequence])


def keep_fact(transaction: Transaction, fact: records.Fact, *, policy: Iri[records.GatePolicy]) -> None:
    """Put a fact on its page."""
    page = str(fact.sequence // _PAGE)
    transaction.set_state(str(fact.sequence), fact.iri, compound_name("page", fact.name, page))
    # Erasing a record empties its slots, and that must not hide a whole page. A policy is never erased.
    transaction.set_state(page, policy, compound_name("pages", fact.name))


def drop_fact(transaction: Transaction, kind: str, fact: Iri[records.Fact]) -> None:
    """Take a fact off its page. One that is damaged cannot say which that is, so it is searched for."""
    try:
        pages = [str(transaction.record(fact).sequence // _PAGE)]
    except Damaged:
        pages = list(transaction.state(group=compound_name("pages", kind)))
    for page in pages:
        group = compound_name("page", kind, page)
        for sequence, iri in list(transaction.state(group=group).items()):
            if iri == fact:
                transaction.set_state(sequence, None, group)
        if not transaction.state(group=group):
            transaction.set_state(page, None, compound_name("pages", kind))


def first_revision_facts(transaction: Transaction, kind: str) -> list[Iri[records.Fact]]:
    """List the facts that release 0.1.0 kept, and that no lookup has replaced since."""
    return [Iri(iri) for _, iri in sorted(transaction.state(group=compound_name("facts", kind)).items())]


def drop_first_revision_fact(transaction: Transaction, kind: str, key: str | None) -> None:
    """Stop keeping what release 0.1.0 knew of a key."""
    transaction.set_state(key_slot(key), None, compound_name("facts", kind))


def open_lookup(transaction: Transaction, kind: str, slot: str) -> Iri[OpenLookup] | None:
    """Find the lookup that is open in a slot."""
    iri = transaction.slot(slot, group=compound_name("open", kind))
    return Iri(iri) if iri else None


def open_lookups(transaction: Transaction, kind: str) -> Mapping[str, Iri[OpenLookup]]:
    """Return all of a kind's open lookups, by slot."""
    lookups = transaction.state(group=compound_name("open", kind))
    # A view that has filled slots itself, as a replay's has, gives them in another order than the journal does.
    return {slot: Iri(lookups[slot]) for slot in sorted(lookups)}


def set_open_lookup(transaction: Transaction, kind: str, slot: str, lookup: Iri | None) -> None:
    """Note the lookup that is open in a slot, or that none is."""
    transaction.set_state(slot, lookup, compound_name("open", kind))


def facts_learnt_from(transaction: Transaction, acceptance: Iri[records.Acceptance]) -> list[Iri]:
    """List the facts that one accepted result gave."""
    return list(transaction.state(group=compound_name("learnt", acceptance)).values())


def add_learnt(transaction: Transaction, fact: records.Fact) -> None:
    """Make a fact findable by the accepted result that gave it."""
    for acceptance in fact.was_derived_from:
        transaction.set_state(fact.iri, fact.iri, compound_name("learnt", acceptance))


def copies_of_words(transaction: Transaction, words: Iri[records.Fact]) -> list[Iri]:
    """List the facts that hold the same message of the user's under the policy's own kinds."""
    return list(transaction.state(group=compound_name("copies", words)).values())


def add_copy_of_words(transaction: Transaction, words: Iri[records.Fact], *, copy: Iri[records.Fact]) -> None:
    """Note that a fact of one of the policy's own kinds holds the same message as one of the user's words."""
    transaction.set_state(copy, copy, compound_name("copies", words))
