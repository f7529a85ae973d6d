"""Erasing what a store knows of somebody or something, on a signed authority.

The content leaves the journal in one commit. The files that may still hold copies are scrubbed afterwards, and the
journal remembers until that is done, so an erasure that is interrupted can be finished.
"""

import shutil
from collections import Counter
from dataclasses import dataclass, field, replace

from rightful.core.errors import BadInput, StorageFailure
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.journal.entries import Subject
from rightful.journal.journal import Journal
from rightful.ledger.copying import STAGING
from rightful.ledger.erasure.command import ROLE
from rightful.ledger.erasure.partial import Part
from rightful.ledger.erasure.redaction import Redaction
from rightful.ledger.erasure.references import References, find_references, mention_test
from rightful.ledger.erasure.removal import Authority, Removal, outlasting_commands, remove
from rightful.ledger.erasure.targets import Target, erasable_modules, find_target
from rightful.ledger.rdf.query import discard_index
from rightful.ledger.rdf.selection import names_of
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user


@dataclass(frozen=True)
class Erasure:
    """What an erasure takes, or would take, and what stays.

    Attributes:
        name: The full name of what is erased, such as `entity/press-1`.
        subjects: The subjects that go, each with a count of its entries.
        citing: The subjects that stay and cite what goes, each with a count of the entries that do. They may hold
            copies of its values.
        naming: The subjects that stay and hold its name, each with a count of the entries that do. They too may hold
            copies of its values.
        id: The record of the erasure, once it is done.
        calls: The conversations that stay but lose an entity's calls, each with a count of those.
        unconfirmed: The attempts that go though nobody knows whether they took effect. They cannot be reconciled
            afterwards.
        loads: The versions of the loads that mention an entity, as NAME@VERSION. They stay, with all that they say of
            it, until each load is erased by its own name.
        shared_names: The values that have stood for both this entity and another. The calls and refused rows that
            have only such a value stay, and `entity/VALUE` erases them.
        entries: The cases of other entities that stay, but lose what a retracted merge brought them, each with a count
            of the entries that go.
        records: The records of a memory that lose their words: the one that was named, its copies and summaries, and
            the replies that quoted it. Each name here and below is one that `erase` takes.
        resting: The records that stay, rest on those and need review. They may say the same in other words.
        quoting: The records that stay though they have the same words, since somebody wrote those again.
        renamed: The records that stay under a new name, since their ids were digests of what goes.
    """

    name: str
    subjects: dict[str, int]
    citing: dict[str, int] = field(default_factory=dict)
    naming: dict[str, int] = field(default_factory=dict)
    id: str | None = None
    calls: dict[str, int] = field(default_factory=dict)
    unconfirmed: list[str] = field(default_factory=list)
    loads: list[str] = field(default_factory=list)
    shared_names: list[str] = field(default_factory=list)
    entries: dict[str, int] = field(default_factory=dict)
    records: list[str] = field(default_factory=list)
    resting: list[str] = field(default_factory=list)
    quoting: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Survey:
    """What an erasure takes: whole subjects, and parts of others."""

    summary: Erasure
    subjects: list[Subject]
    parts: list[Part]
    redaction: Redaction
    references: References


def erase(
    session: Session, name: str, reason: str, *, confirm: bool = False, by: str | None = None, key: File | None = None
) -> Erasure:
    """Remove an entity, an actor, a branch or its record, a conversation or a run. Unless you `confirm`, only look.

    An entity takes with it the gate's calls that name it as their `entity`.

    `Ledger.erase` describes the arguments.
    """
    journal = session.journal()
    reason = checked_reason(reason)
    if not confirm:
        with journal.reading():
            return _survey(journal, name, reason).summary
    signer = user(by)
    private_key = session.signing_key(signer, ROLE, key)
    finish_erasing(session)
    with journal.writing():
        journal.hold_all()
        survey = _survey(journal, name, reason)
        now = session.now()
        removal = Removal(
            subjects=survey.subjects,
            parts=survey.parts,
            references=survey.references,
            outlasting=outlasting_commands(session.view(), survey.subjects, now),
            redaction=survey.redaction,
        )
        erasure = remove(session, removal, Authority(by=signer, key=private_key, reason=reason), now)
    scrub_after(session, erasure)
    return replace(survey.summary, id=erasure)


def scrub_after(session: Session, erasure: Iri) -> None:
    """Finish an erasure that has committed, or raise StorageFailure that says how to."""
    try:
        finish_erasing(session)
    except StorageFailure as error:
        message = f"It is erased, but may still lie in some file. {error} Then run `rightful erase --finish`."
        raise StorageFailure("unscrubbed", message, erasure=erasure) from error


def finish_erasing(session: Session) -> bool:
    """Clear the indexes and rewrite the journal's files, if an erasure stopped before it had done so.

    `Ledger.finish_erasing` describes the arguments.
    """
    journal = session.journal()
    mark = journal.unscrubbed()
    if not mark:
        return False
    journal.rewrite()
    discard_index(session)
    shutil.rmtree(session.folder / STAGING, ignore_errors=True)
    journal.scrubbed(mark)
    return True


def _survey(journal: Journal, name: str, reason: str) -> _Survey:
    """Work out what erasing a name would take. Nothing is written."""
    stored = journal.names()
    target = find_target(journal, stored, name)
    modules = erasable_modules()
    mentions = [module.mentions_of(journal, target) for module in modules]
    redactions = filter(None, [module.redaction_of(journal, target) for module in modules])
    redaction = next(redactions, Redaction())
    names = {name, *_short_names(target), *redaction.words}
    for found in mentions:
        names.update(found.own_names, found.shared_names)
    mentions_a_name = mention_test(names)
    if mentions_a_name(reason):
        raise BadInput("named-in-reason", "The reason is kept for good, so leave the name out. Cite a request instead.")

    parts = [part for module in modules for part in module.parts_of(journal, target)]
    unconfirmed = [attempt for module in modules for attempt in module.unconfirmed_among(journal, target, parts)]
    references = find_references(
        journal, subjects=target.subjects, parts=parts, remainders=redaction.entries, names=names
    )
    summary = Erasure(
        name=target.title,
        subjects={subject.name: subject.version for subject in target.subjects},
        citing=_by_subject_name(references.citing, stored),
        naming=_by_subject_name(references.naming, stored),
        calls=dict(sorted((part.subject.name, part.calls) for part in parts if part.calls)),
        entries=dict(sorted((part.subject.name, len(part.versions)) for part in parts if not part.calls)),
        unconfirmed=unconfirmed,
        loads=[load for found in mentions for load in found.loads],
        shared_names=sorted(value for found in mentions for value in found.shared_names),
        records=list(redaction.erased.values()),
        resting=redaction.resting,
        quoting=redaction.quoting,
        renamed=redaction.renamed,
    )
    return _Survey(summary=summary, subjects=target.subjects, parts=parts, redaction=redaction, references=references)


def _short_names(target: Target) -> set[str]:
    """Return what people call a target and each of its subjects."""
    names = {names_of(subject.name)[0] for subject in target.subjects}
    names.add(target.title.partition("/")[2])
    return names


def _by_subject_name(counts_by_key: Counter[int], stored: list[Subject]) -> dict[str, int]:
    names = {subject.key: subject.name for subject in stored}
    return dict(sorted((names[key], count) for key, count in counts_by_key.items()))
