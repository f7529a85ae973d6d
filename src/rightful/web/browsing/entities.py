"""Lists and finds the entities of a store."""

from collections import defaultdict
from dataclasses import dataclass

from rightful.algebra import records, state
from rightful.algebra.registry import CASES, case_subject, identifiers, resolve
from rightful.core.errors import BadInput, suggest
from rightful.journal.journal import Journal
from rightful.ledger.session import Session
from rightful.web.browsing.search import searchable

_MAX_QUOTED = 256


@dataclass(frozen=True)
class EntitySummary:
    """One row of the list of entities."""

    name: str
    identifiers: list[str]
    """What else it is called."""
    entries: dict[str, int]
    """The number of its entries under each purpose, by NAME@VERSION."""


def search_entities(session: Session, *, text: str = "", purpose_key: str = "") -> list[EntitySummary]:
    """List by name the entities with `text` in an identifier, and with a case under the purpose if one is given."""
    journal = session.journal()
    with journal.reading():
        view = session.view()
        entries_by_name = _count_entries(journal)
        identifiers_by_name: defaultdict[str, list[str]] = defaultdict(list)
        for identifier in identifiers(journal):
            # A case is named after its entity's own name, so most identifiers need no reading.
            entity = None if identifier in entries_by_name else resolve(view, identifier)
            name = entity.name if entity else identifier
            identifiers_by_name[name].append(identifier)

    found = []
    for name, own_identifiers in sorted(identifiers_by_name.items()):
        entries = entries_by_name.get(name, {})
        if purpose_key and purpose_key not in entries:
            continue
        if any(searchable(text) in searchable(identifier) for identifier in own_identifiers):
            others = [identifier for identifier in own_identifiers if identifier != name]
            found.append(EntitySummary(name=name, identifiers=others, entries=entries))
    return found


def _count_entries(journal: Journal) -> dict[str, dict[str, int]]:
    """Count the entries of every case, by its entity's name and then by its purpose."""
    counts: dict[str, dict[str, int]] = {}
    for subject in journal.subjects(CASES):
        purpose_key, _, name = subject.name.removeprefix(CASES).partition("/")
        counts.setdefault(name, {})[purpose_key] = subject.version
    return counts


def latest_action(session: Session, entity: EntitySummary) -> records.Action | None:
    """Return the action that was last emitted for an entity, under any purpose."""
    view = session.view()
    actions: list[records.Action] = []
    for purpose_key in entity.entries:
        actions += view.records(state.latest_actions(view, case_subject(purpose_key, entity.name)))
    return max(actions, key=lambda action: action.generated_at_time, default=None)


def find_entity(session: Session, identifier: str) -> records.Entity:
    """Return the entity that an identifier names, or refuse with the nearest that there is."""
    entity = resolve(session.view(), identifier)
    if entity is None:
        quoted = identifier[:_MAX_QUOTED]
        hint = suggest(quoted, identifiers(session.journal()))
        raise BadInput("not-found", f"No entity is called {quoted!r}.{hint}")
    return entity
