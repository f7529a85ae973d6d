"""Which entities a value has ever stood for, and which values an entity has ever had.

`EntityFinder` answers for one purpose and the loads in force. An erasure must go by every purpose and by every version
of a load. It also goes by the stored rows, which outlast a load that is erased.
"""

from collections.abc import Iterator
from contextlib import suppress

from rightful.algebra import registry
from rightful.algebra.entity_iris import fill_in, linked_iri, value_in_template
from rightful.algebra.ingestion.rematching import entities_named_by
from rightful.algebra.matching import every_version, iris_with, matched_properties, values_of
from rightful.algebra.purposes.prefixes import check_iri, expand
from rightful.core.spelling import has_surrogate
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.view import View


class Spellings:
    """The spellings of the entities in one view. An IRI that no entity is linked to is its own name."""

    def __init__(self, view: View) -> None:
        assert view.journal
        self._view = view
        purposes = [registry.declared(view, key) for key in registry.purpose_keys(view.journal)]
        self._purposes = [purpose for purpose in purposes if purpose.entity_iri]
        self._properties = {name for purpose in self._purposes for name in matched_properties(purpose)}
        self._graphs = every_version(Knowledge(view)) if self._purposes else []
        self._prefixes: set[tuple[str, str]] = set()
        for purpose in self._purposes:
            self._prefixes.update(purpose.namespaces.items())
        for graph in self._graphs:
            self._prefixes.update(graph.prefixes.items())

    def owners_of(self, value: str) -> set[str]:
        """Name the entities that a value has stood for. There are several if it has moved, or was never unique."""
        if has_surrogate(value):
            return set()
        owners = {self._name_for(iri) for iri in self._iris_for(value)}
        if entity := registry.resolve(self._view, value):
            owners.add(entity.name)
        return owners

    def iri_of(self, name: str) -> str | None:
        """Return the IRI to which an entity is linked, or to which its next row would link it."""
        entity = registry.resolve(self._view, name)
        if entity and (iri := linked_iri(self._view, entity)):
            return iri
        iris = self._iris_for(name)
        if len(iris) == 1 and self.owners_of(name) == {name}:
            return iris.pop()
        return None

    def values_for(self, iri: str) -> Iterator[str]:
        """Yield the values that may stand for an IRI. Some may stand for others too."""
        yield iri
        yield f"<{iri}>"
        for prefix, namespace in sorted(self._prefixes):
            if iri.startswith(namespace):
                yield f"{prefix}:{iri.removeprefix(namespace)}"
        for graph in self._graphs:
            yield from values_of(graph, iri, properties=sorted(self._properties))
        for purpose in self._purposes:
            if value := value_in_template(purpose, iri):
                yield value

    def loads_mentioning(self, iri: str) -> list[str]:
        """List the versions that have an IRI in any triple, as NAME@VERSION."""
        graphs = [graph for graph in self._graphs if graph.mentions(f"<{iri}>")]
        return sorted(f"{graph.record.name}@{graph.record.version}" for graph in graphs)

    def _iris_for(self, value: str) -> set[str]:
        if not self._purposes:
            return set()
        if written := self._written_iris(value):
            return written
        iris = {iri for graph in self._graphs for iri in iris_with(graph, value, properties=self._properties)}
        for purpose in self._purposes:
            for entity in entities_named_by(self._view, purpose_key=purpose.key, value=value):
                if iri := linked_iri(self._view, entity):
                    iris.add(iri)
            # A template gives an IRI for any value, so only one that is known counts.
            filled_in = fill_in(purpose, value)
            if filled_in and (registry.resolve(self._view, filled_in) or self.loads_mentioning(filled_in)):
                iris.add(filled_in)
        return iris

    def _written_iris(self, value: str) -> set[str]:
        """Read a value as an IRI or as a prefixed name. The loads may disagree on a prefix."""
        expansions = {expand(value, {prefix: namespace}) for prefix, namespace in self._prefixes}
        iris = set()
        for iri in filter(None, expansions | {expand(value, {})}):
            with suppress(ValueError):
                check_iri(iri)
                iris.add(iri)
        return iris

    def _name_for(self, iri: str) -> str:
        """Name the entity that an IRI is. It may have been registered under another spelling, and not linked yet."""
        if entity := registry.resolve(self._view, iri):
            return entity.name
        for value in self.values_for(iri):
            entity = registry.resolve(self._view, value)
            if entity and not linked_iri(self._view, entity) and self._iris_for(value) == {iri}:
                return entity.name
        return iri
