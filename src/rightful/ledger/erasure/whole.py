"""Erasure: the one loss that a ledger allows, and its record.

The entry names subjects by their keys alone, and single entries by a key and a version. It is appended, and their
bodies are removed, in one transaction that no other writer shares or straddles. So an empty body with no signed
erasure that covers it is tampering.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rightful.core.errors import RightfulError
from rightful.core.iris import Iri, as_iri
from rightful.graph import turtle
from rightful.journal.entries import ERASURES, Entry, Subject, Versions
from rightful.journal.journal import Journal
from rightful.ledger import signing
from rightful.ledger.command import Command, canonical
from rightful.ledger.erasure.partial import Part
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import COVERED, View, entry_name
from rightful.provenance.withdrawals import RESTING

ROLE = "eraser"


@dataclass
class Ties:
    """What other subjects have of those to be erased, each with a count of entries, and the records that they cite."""

    citing: Counter[int] = field(default_factory=Counter)
    naming: Counter[int] = field(default_factory=Counter)
    cited: set[str] = field(default_factory=set)


def mentions(words: Collection[str]) -> Callable[[str], bool]:
    """A test for any of these whole words. A command is JSON and may hold JSON, so they may be escaped twice."""
    once = {canonical(word)[1:-1] for word in words}
    spellings = {*words, *once, *(canonical(word)[1:-1] for word in once)} - {""}
    whole = re.compile(rf"(?:(?<![^\W_])|(?<=\\[nrt]))(?:{'|'.join(map(re.escape, spellings))})(?![^\W_])")
    return lambda text: any(each in text for each in spellings) and bool(whole.search(text))


def ties(journal: Journal, subjects: Sequence[Subject], parts: Sequence[Part], words: Collection[str]) -> Ties:
    """One pass over the journal. An entry cites only earlier ones. `words` are what the subjects are called."""
    keys = {subject.key for subject in subjects}
    runs = {run for part in parts for run in part.versions}
    found = Ties()
    named = mentions({word.lower() for word in words})
    for entry in journal.entries():
        key, body = entry.header.subject, entry.body
        if key in keys or entry.header.transaction in runs:
            runs.add(entry.header.transaction)
            continue
        if runs and (cited := {iri for iri in turtle.cited(body.turtle) if Iri(iri).transaction in runs}):
            found.citing[key] += 1
            found.cited |= cited
        if any(named(text.lower()) for text in (body.content, body.receipt, body.turtle)):
            found.naming[key] += 1
    return found


def content(subjects: Sequence[Subject], parts: Sequence[Part], tied: Ties, reason: str) -> dict[str, Any]:
    return {
        "subjects": sorted([subject.key, subject.version] for subject in subjects),
        "entries": sorted([part.subject.key, version] for part in parts for version in part.versions.values()),
        "resting": sorted(tied.citing),
        "cited": sorted(tied.cited),
        "reason": reason,
    }


def erase(run: Transaction) -> None:
    """Record an erasure. Its caller removes the content, in the same transaction."""
    said, signer = run.command.content, signing.signer(run, ROLE)
    entries = [entry_name(key, version) for key, version in said.get("entries", ())]
    properties = {
        "core:covers": (*(f"{key}@{version}" for key, version in said["subjects"]), *entries),
        "core:erased": tuple(map(as_iri, said["cited"])),
        "core:description": said["reason"],
        "core:by": said["by"],
        "prov:wasAttributedTo": signer.iri,
        "prov:generatedAtTime": run.received,
    }
    erasure = run.mint_properties("core:Erasure", properties)
    run.index(erasure)
    for key, _ in said["subjects"]:
        run.set_state(str(key), erasure.iri, COVERED)
    for name in entries:
        run.set_state(name, erasure.iri, COVERED)
    for key in said["resting"]:
        run.set_state(str(key), erasure.iri, RESTING)


def loss(entry: Entry) -> str:
    """What a replay says of an erasure."""
    said = Command.stored_in(entry.body).content
    count = sum(version for _, version in said["subjects"]) + len(said.get("entries", ()))
    return f"{said['by']} erased {count:,} entries ({said['reason']}), so they and what read them cannot be run again"


class Cover:
    """What the signed erasures of a journal cover."""

    def __init__(self, journal: Journal) -> None:
        self._subjects: dict[int, int] = {}
        """The last version of each subject that was erased whole."""
        self._entries: set[tuple[int, int]] = set()
        self._losses: dict[int, list[tuple[int, int]]] = {}
        """For each subject and each erasure of it: the first version that can no longer be had, and its position."""
        self._last_position = 0
        for erasure, subjects, entries in _signed(journal):
            self._subjects.update(subjects)
            self._entries.update(entries)
            first_lost = dict(sorted(entries, reverse=True)) | {key: 0 for key, _ in subjects}
            for key, version in first_lost.items():
                self._losses.setdefault(key, []).append((version, erasure.position))
            self._last_position = erasure.position

    def __contains__(self, key: int) -> bool:
        """Say whether a subject was erased whole."""
        return key in self._subjects

    def of(self, entry: Entry) -> bool:
        """Say whether an erasure accounts for an entry's missing body."""
        header = entry.header
        whole = header.version <= self._subjects.get(header.subject, 0)
        return whole or (header.subject, header.version) in self._entries

    def after(self, entry: Entry) -> bool:
        """Whether any came later than an entry."""
        return self._last_position > entry.position

    def read_by(self, entry: Entry) -> bool:
        """Whether an entry read a state, of its own subject or of another, that an erasure has changed since."""
        header = entry.header
        return any(
            version >= first_lost and position > entry.position
            for key, version in [(header.subject, header.version - 1), *header.reads]
            for first_lost, position in self._losses.get(key, ())
        )


def _signed(journal: Journal) -> Iterator[tuple[Entry, Versions, Versions]]:
    """The erasures that were signed with the key of an enrolment which they read, and which held the role.

    Each comes with the subjects that it covers, and the single entries.
    """
    view = View(journal)
    for version in range(1, view.erasures + 1):
        try:
            entry = journal.entry_by_version(view.subject(ERASURES).key, version)
            if entry is None or entry.erased:
                continue
            command, (erasure,) = (
                Command.stored_in(entry.body),
                turtle.read(entry.header.transaction, entry.body.turtle),
            )
            signer, (read,) = view.record(erasure["prov:wasAttributedTo"]), entry.header.reads
            enrolment = journal.entry_by_version(*read)
            subjects = tuple((key, last) for key, last in command.content["subjects"])
            entries = tuple((key, number) for key, number in command.content.get("entries", ()))
            current = (
                enrolment
                and enrolment.header.transaction == signer.iri.transaction
                and ROLE in signer.all("core:holdsRole")
            )
            if current and signing.signed_by(signer, command):
                yield entry, subjects, entries
        except (RightfulError, ValueError, LookupError, TypeError, SyntaxError):
            continue  # A damaged erasure covers nothing.
