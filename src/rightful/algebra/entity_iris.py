"""Entities that are the user's IRIs: from the value in a row to an IRI, and from that to the one entity that it is.

An entity keeps its name, and is linked to one IRI for good. The IRI is then one of its identifiers, so every spelling
of it leads to the same entity. An entity that was registered before its purpose had `entity-iri` is linked when its
next row comes, and keeps all that is known of it.
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Final, NamedTuple
from urllib.parse import quote, unquote

from rightful.algebra import records, registry, state
from rightful.algebra.cells import BAD_ROW
from rightful.algebra.matching import iris_with, matched_properties, values_of
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.purposes.prefixes import PLACEHOLDER, check_iri, expand, iri_of, prefix_of
from rightful.algebra.results import Refused
from rightful.core.iris import Iri
from rightful.core.spelling import has_surrogate
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

UNREGISTERED: Final = "unregistered-entity"
_CHOICES_SHOWN = 3


class Found(NamedTuple):
    """The entity that a value stands for."""

    name: str
    """The name that it has, or is to have."""
    iri: str
    is_registered: bool
    is_linked: bool
    is_loaded: bool
    """Whether a load describes its IRI. This is looked up only for one that is not registered."""
    matched_in: tuple[Iri, ...]
    """The loads that say that the value is this IRI's, if it was found by `match`."""


class Uncommitted:
    """The links that rows have made, which the store may not have yet."""

    def __init__(self) -> None:
        self.name_by_iri: dict[str, str] = {}
        self.names: set[str] = set()

    def add(self, found: Found) -> None:
        """Note that a row links an entity."""
        self.name_by_iri[found.iri] = found.name
        self.names.add(found.name)


def linked_iri(source: Transaction | View, entity: records.Entity) -> str | None:
    """Return the user's IRI to which an entity is linked, if it is."""
    link = state.ENTITY_LINK.read(source, registry.IDENTITIES + entity.name)
    return str(link.about) if link else None


def iri_in_case(transaction: Transaction, purpose: Purpose, entity: records.Entity) -> Iri | None:
    """Return the IRI by which a purpose knows an entity, if it knows entities so and this one has any."""
    if purpose.entity_iri is None:
        return None
    iri = linked_iri(transaction, entity)
    # An entity that only arrows and observed actions bring here has had no row to link it.
    if iri is None and not purpose.entity_iri.match:
        with suppress(Refused):
            iri = _checked(entity.name, expand(entity.name, purpose.namespaces) or fill_in(purpose, entity.name))
    return Iri(iri) if iri else None


def exact_spelling(view: View, purpose: Purpose, name: str | None) -> str | None:
    """Spell a registered entity so that a purpose takes it for that entity, whatever the loads have come to say."""
    entity = registry.registered_as(view, name) if name and purpose.entity_iri else None
    iri = linked_iri(view, entity) if entity else None
    return f"<{iri}>" if iri else name


def _template_of(purpose: Purpose) -> tuple[str, str] | None:
    """Return what stands before a value in its IRI, and what stands after it."""
    assert purpose.entity_iri
    if purpose.entity_iri.template is None:
        return None
    before, _, after = iri_of(purpose, purpose.entity_iri.template).partition(PLACEHOLDER)
    return before, after


def fill_in(purpose: Purpose, value: str) -> str | None:
    """Put a value into the template, if there is one. As in R2RML, two values never give one IRI."""
    template = _template_of(purpose)
    if template is None:
        return None
    escaped = [character if character.isalpha() else quote(character, safe="") for character in value]
    return "".join(escaped).join(template)


def value_in_template(purpose: Purpose, iri: str) -> str | None:
    """Return the value for which the template gives an IRI, if a row could have one."""
    template = _template_of(purpose)
    if template is None:
        return None
    value = unquote(iri.removeprefix(template[0]).removesuffix(template[1]))
    if value and value == value.strip() and fill_in(purpose, value) == iri:
        return value
    return None


def _checked(value: str, iri: str | None) -> str:
    """Return a value's IRI, or refuse the value if it has none that an entity could have."""
    if iri is None:
        advice = "Write a full IRI or a name with a known prefix, or give `entity-iri` a `template` or a `match`."
        raise Refused(BAD_ROW, f"The entity {value!r} is not an IRI. {advice}")
    try:
        check_iri(iri)
    except ValueError as error:
        raise Refused(BAD_ROW, f"The entity {value!r} cannot be used: {error}.") from None
    if len(iri) > registry.MAX_IDENTIFIER:
        raise Refused(BAD_ROW, f"The IRI of the entity {value!r} is longer than {registry.MAX_IDENTIFIER} characters.")
    return iri


class EntityFinder:
    """Finds the entities of one purpose that has `entity-iri`, in a store as it is now. It writes nothing."""

    def __init__(
        self, view: View, purpose: Purpose, *, uncommitted: Uncommitted | None = None, registered: Container[str] = ()
    ) -> None:
        """Prepare to find entities. `registered` has the names that rows have registered, which may be uncommitted."""
        assert purpose.entity_iri
        self._view = view
        self._purpose = purpose
        self._uncommitted = uncommitted or Uncommitted()
        self._registered = registered
        self._match = purpose.entity_iri.match
        self._properties = matched_properties(purpose)
        self._knowledge = Knowledge(view)
        self._iris: dict[str, tuple[str, tuple[Iri, ...]]] = {}

        # A retracted load's prefixes still count, or `ex:dairy` would become another entity by the template.
        loaded: dict[str, set[str]] = {}
        for graph in (*self._knowledge.in_force, *self._knowledge.retracted):
            for prefix, namespace in graph.prefixes.items():
                loaded.setdefault(prefix, set()).add(namespace)
        self._disputed = {prefix for prefix in loaded if len(loaded[prefix]) > 1} - purpose.namespaces.keys()
        self._namespaces = {prefix: min(found) for prefix, found in loaded.items()} | purpose.namespaces

    def find(self, value: str) -> Found:
        """Find the entity that a value stands for, or name the one that it would register.

        Raises:
            Refused: The value gives no IRI, or several.
        """
        if value not in self._iris:
            self._iris[value] = self._iri_of(value)
        iri, matched_in = self._iris[value]
        found = Found(name=iri, iri=iri, is_registered=True, is_linked=True, is_loaded=False, matched_in=matched_in)
        if iri in self._uncommitted.name_by_iri:
            return found._replace(name=self._uncommitted.name_by_iri[iri])
        if owner := registry.registered_as(self._view, iri):
            return found._replace(name=owner.name, is_linked=self._is_linked(owner))

        names = list(self._names_for(iri))
        for spelling in (*names, *self._other_spellings(iri), value):
            if name := self._unlinked_entity(spelling):
                return found._replace(name=name, is_linked=False)
        free_name = next(name for name in (*names, iri) if name == iri or not self._is_taken(name))
        is_loaded = any(graph.mentions(f"<{iri}>") for graph in self._knowledge.in_force)
        return found._replace(name=free_name, is_registered=False, is_linked=False, is_loaded=is_loaded)

    # From a value to its IRI

    def _iri_of(self, value: str) -> tuple[str, tuple[Iri, ...]]:
        """Return a value's IRI, with the loads in which it was matched."""
        if has_surrogate(value):
            raise Refused(BAD_ROW, f"The entity {value!r} holds half of a character.")
        # A value may be another identifier of a registered entity, and then stands for that entity's name.
        entity = registry.registered_as(self._view, value)
        name = entity.name if entity else value
        for spelling in dict.fromkeys([value, name]):
            if prefix_of(spelling) in self._disputed:
                raise Refused(BAD_ROW, f"The loads disagree on the prefix of {spelling!r}. Choose under `prefixes`.")
            written = expand(spelling, self._namespaces)
            if written is not None:
                return _checked(value, written), ()
            if matches := self._matches(spelling):
                return self._only_match(value, matches)
        filled_in = fill_in(self._purpose, name)
        if filled_in is None and self._match:
            raise Refused(UNREGISTERED, f"No load in force has anything whose {' or '.join(self._match)} is {value!r}.")
        return _checked(value, filled_in), ()

    def _matches(self, value: str) -> dict[str, list[Iri]]:
        """Return the IRIs that have a value under one of the properties, each with the loads that say so."""
        matches: dict[str, list[Iri]] = {}
        for graph in self._knowledge.in_force:
            for iri in iris_with(graph, value, properties=self._properties):
                matches.setdefault(iri, []).append(graph.record.iri)
        return matches

    def _only_match(self, value: str, matches: dict[str, list[Iri]]) -> tuple[str, tuple[Iri, ...]]:
        if len(matches) > 1:
            shown = ", ".join(sorted(matches)[:_CHOICES_SHOWN])
            raise Refused(BAD_ROW, f"The entity {value!r} matches {len(matches)} things in the loads: {shown}.")
        ((iri, loads),) = matches.items()
        return _checked(value, iri), tuple(dict.fromkeys(loads))

    # From an IRI to its entity

    def _names_for(self, iri: str) -> Iterator[str]:
        """Yield the short names that a new entity could have, the best first. They never depend on a row's spelling."""
        value = value_in_template(self._purpose, iri)
        if value and expand(value, self._namespaces) is None:
            yield value
        for prefix, namespace in self._purpose.namespaces.items():
            if iri.startswith(namespace) and len(prefix) < len(namespace):
                yield f"{prefix}:{iri.removeprefix(namespace)}"

    def _other_spellings(self, iri: str) -> Iterator[str]:
        """Yield the other values that stand for an IRI, under which its entity may have been registered."""
        yield f"<{iri}>"
        for prefix, namespace in self._namespaces.items():
            if iri.startswith(namespace) and prefix not in self._disputed:
                yield f"{prefix}:{iri.removeprefix(namespace)}"
        for graph in self._knowledge.in_force:
            for value in values_of(graph, iri, properties=self._properties):
                if self._matches(value).keys() == {iri}:
                    yield value

    def _unlinked_entity(self, identifier: str) -> str | None:
        """Name the entity that an identifier names, if there is one and it has no IRI yet."""
        entity = registry.registered_as(self._view, identifier)
        if entity:
            return None if self._is_linked(entity) else entity.name
        if identifier in self._registered and identifier not in self._uncommitted.names:
            return identifier
        return None

    def _is_linked(self, entity: records.Entity) -> bool:
        return entity.name in self._uncommitted.names or linked_iri(self._view, entity) is not None

    def _is_taken(self, name: str) -> bool:
        return name in self._uncommitted.names or registry.registered_as(self._view, name) is not None
