"""What can be erased of the algebra: an entity, with its identifiers, its cases and its refused rows.

A value that has stood for several entities is none's own. What is known only by that value goes with none of them, and
can be erased by itself, as `entity/VALUE`.
"""

from collections.abc import Collection, Iterator, Mapping

from rightful.algebra.entity_iris import linked_iri
from rightful.algebra.ingestion.rematching import WRITTEN
from rightful.algebra.parted_entities import entries_left_with_others
from rightful.algebra.registry import CASES, IDENTITIES, REFUSED, RETRACTED, registered_as, resolve
from rightful.algebra.spellings import Spellings
from rightful.journal.entries import Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.erasure.partial import Part
from rightful.ledger.erasure.targets import Erasable, Mentions, Target, Targets
from rightful.ledger.view import View

ENTITY = "entity/"
"""What the title of an entity starts with."""


class _Entities(Erasable):
    def targets_of(self, view: View, subject: str) -> Mapping[str, Collection[str]]:
        """Return the entity that a subject is about. Any of its identifiers names it, and so does the subject."""
        if subject.startswith(IDENTITIES):
            identifier = subject.removeprefix(IDENTITIES)
        elif subject.startswith(RETRACTED):
            identifier = subject.removeprefix(RETRACTED)
        elif subject.startswith((CASES, REFUSED)):
            purpose_and_entity = subject.partition("/")[2]
            identifier = purpose_and_entity.partition("/")[2]
        else:
            return {}
        entity = resolve(view, identifier)
        name = entity.name if entity else _sole_owner(view, identifier)
        return {ENTITY + name: [identifier, ENTITY + identifier, subject]}

    def add_target_without_subject(self, journal: Journal, name: str, targets: Targets) -> None:
        """Let a value name each entity that it has stood for, though it is not among the identifiers."""
        value = name.removeprefix(ENTITY)
        titles = [ENTITY + owner for owner in Spellings(View(journal)).owners_of(value)]
        if len(titles) == 1 and titles[0] in targets:
            targets.add(titles[0], names=[name])
        elif len(titles) > 1 and name == value:
            # The value must stay ambiguous even if only one of them has anything left to erase.
            for title in titles:
                targets.add(title, names=[name])

    def parts_of(self, journal: Journal, target: Target) -> list[Part]:
        """Return what the cases of other entities kept of an entity, from merges that were retracted."""
        return entries_left_with_others(journal, target.subjects)

    def mentions_of(self, journal: Journal, target: Target) -> Mentions:
        """Return an entity's spellings, and the loads that have its IRI."""
        if not target.title.startswith(ENTITY):
            return Mentions()
        names = EntityNames(journal, target)
        return Mentions(own_names=names.own, shared_names=names.shared, loads=names.loads)


ERASABLE: Erasable = _Entities()


def _sole_owner(view: View, value: str) -> str:
    """Name the one entity that a value has stood for. If there is none, or several, the value is its own name."""
    owners = Spellings(view).owners_of(value)
    if len(owners) == 1:
        return owners.pop()
    return value


class EntityNames:
    """The values by which an entity is known.

    Attributes:
        own: Those that have stood for it alone.
        shared: Those that have stood for another entity too.
        loads: The versions of the loads that have its IRI.
    """

    def __init__(self, journal: Journal, target: Target) -> None:
        view = View(journal)
        self._spellings = Spellings(view)
        self._name = target.title.removeprefix(ENTITY)
        identifiers = {self._name}
        for subject in target.subjects:
            if subject.name.startswith(IDENTITIES):
                identifiers.add(subject.name.removeprefix(IDENTITIES))

        values = set(identifiers)
        # An entity that was merged into it has an IRI of its own.
        members = filter(None, [registered_as(view, identifier) for identifier in identifiers])
        iris = set(filter(None, [self._spellings.iri_of(self._name), *[linked_iri(view, one) for one in members]]))
        if iris:
            values.update(_written_in_rows(journal, target.subjects), *map(self._spellings.values_for, iris))
        self.loads = sorted({load for iri in iris for load in self._spellings.loads_mentioning(iri)})
        self.shared = {value for value in values if self._is_anothers(value)}
        entity = resolve(view, self._name)
        if entity is None or linked_iri(view, entity) is None:
            # Without an IRI, it is nothing but whatever goes by its identifiers.
            self.shared -= identifiers
        self.own = values - self.shared
        self._caseless = {value.casefold() for value in self.own}

    def includes(self, value: str) -> bool:
        """Say whether a value is the entity's own, in any letter case that is not another entity's."""
        if value in self.own:
            return True
        return value.casefold() in self._caseless and not self._is_anothers(value)

    def _is_anothers(self, value: str) -> bool:
        return bool(self._spellings.owners_of(value) - {self._name})


def _written_in_rows(journal: Journal, subjects: Collection[Subject]) -> Iterator[str]:
    """Yield the values by which the rows of some cases named their entity."""
    cases = [subject for subject in subjects if subject.name.startswith(CASES)]
    for case in cases:
        for version in range(1, case.version + 1):
            entry = journal.entry_by_version(case.key, version)
            if entry and (value := Command.stored_in(entry.body).receipt.get(WRITTEN)):
                yield value
