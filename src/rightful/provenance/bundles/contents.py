"""What goes into a bundle. Without a chain, that is single records: no other part of an entry, and no secret."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from typing import Any

from rightful.core.errors import BadInput, StorageFailure
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import GENESIS, Cut, Entry
from rightful.journal.journal import Journal
from rightful.ledger import signing
from rightful.ledger.command import Command
from rightful.ledger.cones import cone
from rightful.ledger.view import View
from rightful.provenance.bundles.file import MAX_BYTES
from rightful.provenance.explanation import Explanation

_CONTEXT = (
    *("alg:approval", "core:answers", "prov:wasAttributedTo", "gate:intent", "gate:policy"),
    *("alg:entity", "alg:purpose", "alg:rule", "mem:branch", "mem:model", "mem:orientation"),
)
"""The links, outside the cone, without which a record cannot be understood. None of them leads back in history."""
_LINK_BYTES = 196
"""The least that one header takes in a file."""


def too_large(what: str) -> BadInput:
    message = f"{what} would take over {MAX_BYTES // 2**20} MiB, the limit of a bundle."
    return BadInput("too-large", f"{message} One without --chain is smaller.")


def contents(
    view: View, decision: Record, told: Explanation, ended: Callable[[Record], Record | None], chain: bool
) -> dict[str, Any]:
    """Call it while `reading`, so that the withdrawals and the heads are those of one moment."""
    journal = view.journal
    assert journal
    grounds = cone(view, decision)
    held = {each.iri for each in grounds} | {Iri(each.id) for each in told.walk() if each.id}
    held |= {found.iri for each in grounds if (found := ended(each))}
    pending, entries, commands = sorted(held), dict[str, Entry](), []
    for iri in pending:
        record = view.record(iri)
        linked = {each for term in _CONTEXT for each in record.all(term) if isinstance(each, Iri)}
        if iri.transaction not in entries:
            entry = entries[iri.transaction] = _sound(journal, iri.transaction)
            if signed := _signed(view, journal, entry):
                commands.append(signed)
                linked.add(Iri(signed[2]))
        if record.type == "alg:Purpose":  # Its parts are the other records of its entry.
            linked |= {each.iri for each in turtle.read(iri.transaction, entries[iri.transaction].body.turtle)}
        pending += sorted(linked - held)
        held |= linked
    names = {(iri.transaction, f"<{iri.local}>") for iri in held}
    return {
        "store": journal.identity,
        "decision": decision.iri,
        "explanation": list(told.lines()),
        "records": {
            run: [line for line in entry.body.turtle.split("\n") if (run, line.partition(" ")[0]) in names]
            for run, entry in entries.items()
        },
        "commands": commands,
        "results": {run: _result(journal, entry) for run, entry in entries.items() if chain},
        "chains": _chains(journal, entries.values()) if chain else [],
    }


def _sound(journal: Journal, run: str) -> Entry:
    """Nobody should put their name to an entry that has plainly been changed."""
    entry = journal.entry(run)
    subject = journal.subject_by_key(entry.header.subject) if entry else None
    if entry and subject and entry.body.digests(subject) == (entry.header.command_digest, entry.header.result_digest):
        return entry
    raise StorageFailure("damaged-store", f"The entry {run[:10]} is not as it was written. Run `rightful verify`.")


def _signed(view: View, journal: Journal, entry: Entry) -> list[str] | None:
    """What was signed, if the entry's command was, with the signature and the enrolment that the run read."""
    command = Command.stored_in(entry.body)
    if "signature" not in command.receipt:
        return None
    signer = view.subject(signing.APPROVERS + command.content["by"]).key
    for version in range(dict(entry.header.reads).get(signer, 0), 0, -1):
        enrolled = journal.entry_by_version(signer, version)
        if enrolled and (iri := enrolled.body.read_effects().live.get("live", {}).get("approver")):
            return [signing.message(command).decode(), command.receipt["signature"], iri]
    return None


def _result(journal: Journal, entry: Entry) -> list[str]:
    subject = journal.subject_by_key(entry.header.subject)
    assert subject
    return [subject.secret.hex(), f"{entry.body.effects}\n{entry.body.turtle}"]


def _chains(journal: Journal, entries: Iterable[Entry]) -> list[list[str]]:
    """The headers of each stream, from its first entry among these to its head."""
    first = {each.stream: each.sequence for each in sorted(entries, key=lambda each: -each.sequence)}
    heads = Cut({stream: head for stream, head in journal.cut().items() if stream in first})
    if sum(head.sequence - first[stream] for stream, head in heads.items()) * _LINK_BYTES > MAX_BYTES:
        raise too_large("The chain from this decision's oldest ground")
    chains, last = {stream: list[str]() for stream in sorted(first)}, dict.fromkeys(first, GENESIS)
    for entry in journal.between(Cut(), heads):
        if entry.sequence >= first[entry.stream]:
            link = entry.header.link(entry.stream, entry.sequence, last[entry.stream])
            chains[entry.stream].append(b64encode(link).decode())
        last[entry.stream] = entry.hash
    return list(chains.values())
