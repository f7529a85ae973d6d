"""Erasing what a store knows of somebody or something, on a signed authority."""

import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from rightful.algebra.registry import CASES, IDENTITIES, resolve
from rightful.core.errors import BadInput, StorageFailure, suggest
from rightful.core.paths import File
from rightful.journal.entries import ERASURES, Subject
from rightful.journal.journal import Journal
from rightful.ledger import signing
from rightful.ledger.command import Command, received_at
from rightful.ledger.copying import STAGING
from rightful.ledger.erasure import whole as erasure
from rightful.ledger.erasure.partial import Part, erase_part
from rightful.ledger.ids import locate
from rightful.ledger.rdf.query import discard_index
from rightful.ledger.rdf.selection import names_of
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user
from rightful.ledger.view import View

_ENTITY = "entity/"


@dataclass(frozen=True)
class Erasure:
    """What goes, or would go, and what stays. Each subject is given with a count of its entries.

    `citing` are other subjects that cite what goes, and `naming` those that hold its name. Both may hold copies of
    its values. `id` is the record of the erasure, once it is done. `calls` are the conversations that stay but lose
    an entity's calls, each with a count of those. `unconfirmed` are the attempts that go though nobody knows whether
    they took effect. They cannot be reconciled afterwards.
    """

    name: str
    subjects: dict[str, int]
    citing: dict[str, int] = field(default_factory=dict)
    naming: dict[str, int] = field(default_factory=dict)
    id: str | None = None
    calls: dict[str, int] = field(default_factory=dict)
    unconfirmed: list[str] = field(default_factory=list)


def erase(
    session: Session, name: str, reason: str, *, confirm: bool = False, by: str | None = None, key: File | None = None
) -> Erasure:
    """Remove an entity, an actor, a branch, a conversation or a recorded run. Unless you `confirm`, only look.

    An entity takes with it the gate's calls that name it as their `entity`.
    `by` must be enrolled in the role `eraser`. The reason is kept for good, so it may not hold the name.
    """
    journal, reason = session.journal(), checked_reason(reason)
    if not confirm:
        with journal.reading():
            return _survey(journal, name, reason).summary
    private = session.signing_key(user(by), erasure.ROLE, key)
    finish_erasing(session)
    with journal.writing():
        journal.hold_all()
        survey = _survey(journal, name, reason)
        now = session.now()
        content = erasure.content(survey.subjects, survey.parts, survey.ties, reason) | {"by": user(by)}
        command = Command("erase", ERASURES, content, receipt=received_at(now))
        (receipt,) = session.writer().submit([signing.signed(command, private)])
        notices = [erase_part(journal, part, receipt.records[0].iri, now) for part in survey.parts]
        journal.erase([subject.key for subject in survey.subjects])
        session.writer().submit(notices)
    try:
        finish_erasing(session)
    except StorageFailure as error:
        message = f"It is erased, but may still lie in some file. {error} Then run `rightful erase --finish`."
        raise StorageFailure("unscrubbed", message, erasure=receipt.records[0].iri) from error
    return replace(survey.summary, id=receipt.records[0].iri)


def finish_erasing(session: Session) -> bool:
    """Clear the indexes and rewrite the journal's files, if an erasure stopped before that. True if one had."""
    journal = session.journal()
    if mark := journal.unscrubbed():
        journal.rewrite()
        discard_index(session)
        shutil.rmtree(session.folder / STAGING, ignore_errors=True)
        journal.scrubbed(mark)
    return bool(mark)


@dataclass(frozen=True)
class _Survey:
    """What an erasure takes: whole subjects, and parts of others."""

    summary: Erasure
    subjects: list[Subject]
    parts: list[Part]
    ties: erasure.Ties


def _survey(journal: Journal, name: str, reason: str) -> _Survey:
    from rightful.gate.erasure import calls_about, unconfirmed_among

    stored = journal.names()
    title, subjects = _chosen(journal, stored, name)
    called = {title.partition("/")[2]} | {names_of(subject.name)[0] for subject in subjects}
    if erasure.mentions({name, *called})(reason):
        raise BadInput("named-in-reason", "The reason is kept for good, so leave the name out. Cite a request instead.")
    calls = []
    if title.startswith(_ENTITY):
        calls = calls_about(journal, _name_test(journal, title.removeprefix(_ENTITY), subjects))
    parts = [found.part for found in calls]
    ties = erasure.ties(journal, subjects, parts, {name, *called})
    names = {subject.key: subject.name for subject in stored}

    def listed(counts: Counter[int]) -> dict[str, int]:
        return dict(sorted((names[key], count) for key, count in counts.items()))

    summary = Erasure(
        name=title,
        subjects={subject.name: subject.version for subject in subjects},
        citing=listed(ties.citing),
        naming=listed(ties.naming),
        calls=dict(sorted((found.part.subject.name, found.count) for found in calls)),
        unconfirmed=unconfirmed_among(journal, subjects, parts),
    )
    return _Survey(summary, subjects, parts, ties)


def _name_test(journal: Journal, entity: str, subjects: list[Subject]) -> Callable[[str], bool]:
    """Return a test for an entity's name and identifiers, in any letter case that is not another entity's."""
    view = View(journal)
    registered = {subject.name.removeprefix(IDENTITIES) for subject in subjects if subject.name.startswith(IDENTITIES)}
    own = {entity, *registered}
    caseless = {name.casefold() for name in own}
    return lambda name: name in own or (name.casefold() in caseless and resolve(view, name) is None)


def _erasable(view: View, stored: list[Subject]) -> tuple[dict[str, list[Subject]], dict[str, set[str]]]:
    """The subjects of each thing that can be erased, by its full name, and the full names behind each shorter one."""
    things, meanings = defaultdict[str, list[Subject]](list), defaultdict[str, set[str]](set)
    from rightful.gate.policy import GATE
    from rightful.harness.recording import RUNS, SENT
    from rightful.harness.turns import CONVERSATION
    from rightful.memory.branches import MEMORY

    for each in stored:
        kind, _, rest = each.name.partition("/")
        if each.name.startswith((IDENTITIES, CASES, "refused/")):
            called = rest if each.name.startswith(IDENTITIES) else rest.partition("/")[2]
            title = _ENTITY + (entity["core:name"] if (entity := resolve(view, called)) else called)
            titles = {title: [called, _ENTITY + called, each.name]}
        elif each.name.startswith((MEMORY, f"{GATE}/", CONVERSATION, RUNS, SENT)):
            titles = {each.name: [rest]}
            if each.name.startswith(MEMORY):
                actor = names_of(each.name)[1]
                titles[f"{kind}/{actor}"] = [actor]
        else:
            continue
        for title, names in titles.items():
            things[title].append(each)
            for known in filter(None, names):
                meanings[known].add(title)
    return things, meanings


def _chosen(journal: Journal, stored: list[Subject], name: str) -> tuple[str, list[Subject]]:
    from rightful.gate.erasure import calls_about

    things, meanings = _erasable(View(journal), stored)
    # Calls may be about an entity that was never registered, and so has no subject.
    called = name.removeprefix(_ENTITY)
    registered = _ENTITY + called in things or _ENTITY + called in meanings
    if not registered and calls_about(journal, _name_test(journal, called, [])):
        things[_ENTITY + called] = []
        meanings[called].add(_ENTITY + called)
    choices = [name] if name in things else sorted(meanings.get(name) or _runs(journal, name) & things.keys())
    if len(choices) == 1:
        return choices[0], things[choices[0]]
    if choices:
        message = f"{name!r} names several things. Give one of: {', '.join(choices)}."
        raise BadInput("ambiguous-subject", message, choices=choices)
    if any(name in (each.name, *names_of(each.name)) for each in stored):
        what = "an entity, an actor or its branch, a conversation or a recorded run"
        raise BadInput("shared-subject", f"Other decisions depend on {name!r}, so it stays. Name {what}.")
    hint = suggest(name, meanings)
    raise BadInput("unknown-subject", f"The store has nothing named {name!r}. It may have been erased.{hint}")


def _runs(journal: Journal, name: str) -> set[str]:
    """A recorded run's subject is a digest, so it is also known by the name in its log and by its id."""
    view, found = View(journal), set()
    from rightful.harness.recording import RUNS, SENT

    for subject in (*journal.subjects(RUNS), *journal.subjects(SENT)):
        entry = journal.entry(subject.head)
        if entry and json.loads(entry.body.content)[2].get("name") == name:
            found.add(subject.name)
    with suppress(BadInput):
        found |= {
            each
            for record in locate(journal, name)[0]
            if (each := view.subject_of(record.iri)).startswith((RUNS, SENT))
        }
    return found
