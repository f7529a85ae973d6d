"""Which missing content the erasures of a journal account for. Audits and replays ask this.

Only an erasure that is properly signed covers anything, so removing a body and forging its erasure is still found.
"""

from collections.abc import Iterator
from typing import NamedTuple

from rightful.core.errors import RightfulError
from rightful.graph import turtle
from rightful.journal.entries import ERASURES, Entry, Versions
from rightful.journal.journal import Journal
from rightful.ledger import records, signing
from rightful.ledger.command import Command
from rightful.ledger.erasure.command import ROLE
from rightful.ledger.view import View


def describe_loss(entry: Entry) -> str:
    """Describe, for a replay, what was lost to the erasure in this entry."""
    content = Command.stored_in(entry.body).content
    count = sum(version for _key, version in content["subjects"]) + len(content.get("entries", ()))
    extent = f"{count:,} entries"
    if "redacted" in content:
        extent = f"a record's words from {len(content['redacted']):,} entries"
    erased = f"{content['by']} erased {extent} ({content['reason']})"
    return f"{erased}, so they and what read them cannot be run again"


class _SignedErasure(NamedTuple):
    position: int
    subjects: Versions
    """The key and the last version of each subject that went whole."""
    entries: Versions
    """The subject's key and the version of each entry that went alone."""
    remainders: dict[tuple[int, int], str]
    """The digest of what it left of other entries, by their subjects' keys and their versions."""


class _Loss(NamedTuple):
    """What one erasure did to one subject."""

    first_version: int
    """The first version whose state can no longer be had."""
    position: int
    """The position of the erasure."""


class Cover:
    """What the signed erasures of a journal cover."""

    def __init__(self, journal: Journal) -> None:
        self._last_versions: dict[int, int] = {}
        """The last version of each subject that was erased whole."""
        self._single_entries: set[tuple[int, int]] = set()
        self._remainders: dict[tuple[int, int], str] = {}
        """The digest of the latest remainder of each entry that has one."""
        self._losses: dict[int, list[_Loss]] = {}
        self._last_position = 0
        for erasure in _signed_erasures(journal):
            self._add(erasure)

    def _add(self, erasure: _SignedErasure) -> None:
        self._last_versions.update(erasure.subjects)
        self._single_entries.update(erasure.entries)
        self._remainders.update(erasure.remainders)
        self._last_position = erasure.position
        first_versions: dict[int, int] = {}
        for key, version in sorted([*erasure.entries, *erasure.remainders]):
            first_versions.setdefault(key, version)
        for key, _version in erasure.subjects:
            first_versions[key] = 0
        for key, version in first_versions.items():
            self._losses.setdefault(key, []).append(_Loss(version, erasure.position))

    def __contains__(self, key: int) -> bool:
        """Say whether a subject was erased whole."""
        return key in self._last_versions

    def of(self, entry: Entry) -> bool:
        """Say whether an erasure accounts for an entry's missing body."""
        header = entry.header
        went_whole = header.version <= self._last_versions.get(header.subject, 0)
        return went_whole or (header.subject, header.version) in self._single_entries

    def remainder_digest_of(self, entry: Entry) -> str | None:
        """Return the digest of the remainder that an entry must have, if an erasure left it one."""
        return self._remainders.get((entry.header.subject, entry.header.version))

    def after(self, entry: Entry) -> bool:
        """Say whether any erasure came later than an entry."""
        return self._last_position > entry.position

    def read_by(self, entry: Entry) -> bool:
        """Say whether an entry read a state, of its own subject or of another, that an erasure has changed since."""
        header = entry.header
        for key, version in [(header.subject, header.version - 1), *header.reads]:
            for lost in self._losses.get(key, ()):
                if version >= lost.first_version and lost.position > entry.position:
                    return True
        return False


def _signed_erasures(journal: Journal) -> Iterator[_SignedErasure]:
    view = View(journal)
    for version in range(1, view.erasures + 1):
        try:
            erasure = _read_if_signed(journal, view, version)
        except (RightfulError, ValueError, LookupError, AttributeError, TypeError, SyntaxError):
            continue  # A damaged erasure covers nothing.
        if erasure:
            yield erasure


def _read_if_signed(journal: Journal, view: View, version: int) -> _SignedErasure | None:
    """Return an erasure if it was signed with the key of the enrolment that it read, and that held the role."""
    entry = journal.entry_by_version(view.subject(ERASURES).key, version)
    if entry is None or entry.erased:
        return None
    command = Command.stored_in(entry.body)
    (erasure,) = turtle.read(entry.header.transaction, entry.body.turtle)
    if not isinstance(erasure, records.Erasure):
        return None
    signer = view.record(erasure.was_attributed_to)
    (enrolment_read,) = entry.header.reads
    enrolment = journal.entry_by_version(*enrolment_read)
    if enrolment is None or enrolment.header.transaction != signer.iri.transaction:
        return None
    if ROLE not in signer.holds_role or not signing.signed_by(signer, command):
        return None
    return _SignedErasure(
        position=entry.position,
        subjects=tuple((key, last) for key, last in command.content["subjects"]),
        entries=tuple((key, number) for key, number in command.content.get("entries", ())),
        remainders={(key, number): digest for key, number, digest in command.content.get("redacted", ())},
    )
