"""Finding the identical copies of a fact, so that a retraction can offer them too.

Two facts are copies if the same tool gave the same result for the same arguments, in any conversation and as any kind.
A person's words are copies only of the same message, since two people who write "yes" have not said the same.

Each lookup fills one slot, in a group that is named for its result. It is erased with the lookup.
"""

from collections.abc import Iterator
from hashlib import sha256

from rightful.gate import records, state
from rightful.gate.commands import OUTCOME
from rightful.gate.evidence.kinds import PRINCIPAL
from rightful.graph import turtle
from rightful.journal.journal import Journal
from rightful.ledger.checked_entries import checked_entry
from rightful.ledger.command import FIRST_REVISION, Command, canonical, stored_revision
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View


def _group(fact: records.Fact) -> str:
    # The last two are JSON on one line, so the parts cannot run into each other.
    digest = sha256(f"{fact.tool}\n{fact.arguments}\n{fact.content}".encode())
    return f"all/results/{digest.hexdigest()[:24]}"


def add(transaction: Transaction, fact: records.Fact) -> None:
    """Make a lookup findable by its result. Its facts share the slot."""
    transaction.set_state(str(transaction.sequence), fact.iri, _group(fact))


def copies_of(view: View, fact: records.Fact) -> list[records.Fact]:
    """List the other facts that hold a fact's result, oldest first, whether or not they are retracted."""
    journal = view.journal
    assert journal
    group = _group(fact)
    transactions = {fact.iri.transaction}
    if fact.tool != PRINCIPAL:
        transactions.update(iri.transaction for _, iri in journal.state_everywhere(group))
        if state.first_revision_policies(view):
            transactions.update(_first_revision_lookups(journal, fact))
    found = []
    for transaction in transactions:
        entry = checked_entry(journal, transaction)
        for record in turtle.read(transaction, entry.body.turtle):
            if isinstance(record, records.Fact) and record.iri != fact.iri and _group(record) == group:
                found.append((entry.position, record))
    found.sort(key=lambda placed: placed[0])
    return [record for _, record in found]


def _first_revision_lookups(journal: Journal, fact: records.Fact) -> Iterator[str]:
    """Yield the transactions in which release 0.1.0 stored the same result. It filled no slot for them.

    This reads the journal only as far as the first outcome that a later release wrote.
    """
    for entry in journal.entries():
        command = Command.stored_in(entry.body)
        if not OUTCOME.matches(command):
            continue
        if stored_revision(entry.body) != FIRST_REVISION:
            return
        if canonical(command.content["result"]) == fact.content:
            yield entry.header.transaction
