"""Whether a load that a rule would have read is gone. Then the absence of a triple proves nothing.

A list of blocked accounts that is retracted, erased or replaced by the wrong file must not pass for an empty one, even
while an ontology, or another list, still has the rule's terms.
"""

from collections.abc import Iterator, Sequence

from rightful.graph.sparql.lookups.parser import Parsed
from rightful.graph.sparql.lookups.patterns import TYPE, Triple, is_variable, links_of, walk
from rightful.ledger.loads.knowledge import LoadedGraph


def label_of(graph: LoadedGraph) -> str:
    """Name a version as users do."""
    return f"{graph.record.name}@{graph.record.version}"


class Interest:
    """What a rule looks for, which tells the loads that bear on it from the others."""

    def __init__(self, parsed: Parsed) -> None:
        self._spellings = parsed.spellings
        self._prefixes = parsed.prefixes
        triples = [part for part in walk(parsed.rule) if isinstance(part, Triple)]
        self._has_open_property = any(isinstance(triple.verb, str) and is_variable(triple.verb) for triple in triples)
        self._vocabulary = parsed.properties | parsed.classes
        # Nearly every load has types. If the rule names each class, then only those that have the class matter.
        if all(_names_its_class(triple) for triple in triples):
            self._vocabulary -= {TYPE}

    def bears_on(self, graph: LoadedGraph) -> bool:
        """Say whether a load could have a triple that the rule looks for."""
        return self._has_open_property or any(graph.mentions(iri) for iri in sorted(self._vocabulary))

    def gaps(
        self, in_force: Sequence[LoadedGraph], *, retracted: Sequence[LoadedGraph], has_erased: bool
    ) -> Iterator[str]:
        """Yield a clause for each reason to think that triples are missing."""
        for graph in retracted:
            if self.bears_on(graph) or any(self._has_as_spelt(graph, iri) for iri in self._vocabulary):
                yield f"{label_of(graph)} was retracted, and no version has replaced it"
        if has_erased:
            yield "a load that it may have read was erased, and nothing has been loaded under that name since"
        for graph in in_force:
            yield from self._lost_terms(graph)
        for graph in (*in_force, *retracted):
            for version in (graph, *graph.earlier_versions()):
                yield from self._stranded_terms(version, among=(*in_force, *retracted))

    def _lost_terms(self, graph: LoadedGraph) -> Iterator[str]:
        lacking = [iri for iri in sorted(self._vocabulary) if not graph.mentions(iri)]
        if not lacking:
            return
        for earlier in graph.earlier_versions():
            for iri in lacking:
                if earlier.mentions(iri) or self._has_as_spelt(earlier, iri):
                    name = self._spellings.get(iri, "rdf:type")
                    yield (
                        f"{label_of(earlier)} had {name}, and {label_of(graph)} does not. "
                        f"If that is meant, declare {name} in that load"
                    )

    def _stranded_terms(self, version: LoadedGraph, *, among: Sequence[LoadedGraph]) -> Iterator[str]:
        """Find a load that still has a term in the meaning which some version gave to its prefix."""
        for iri, spelling in self._spellings.items():
            other = self._as_meant_by(version, iri)
            for graph in among:
                if other and graph.mentions(other):
                    yield f"{spelling} is now {iri}, but {label_of(graph)} has it as {other}"

    def _has_as_spelt(self, graph: LoadedGraph, iri: str) -> bool:
        other = self._as_meant_by(graph, iri)
        return other is not None and graph.mentions(other)

    def _as_meant_by(self, graph: LoadedGraph, iri: str) -> str | None:
        """Give the other IRI that a term of the rule would be under a load's own prefixes, if it would be another."""
        prefix, _, local = self._spellings.get(iri, "<").partition(":")
        if prefix not in self._prefixes or prefix not in graph.prefixes:
            return None
        other = "<" + graph.prefixes[prefix] + local.replace("\\", "") + ">"
        return None if other == iri else other


def _names_its_class(triple: Triple) -> bool:
    """Say whether a pattern either has nothing to do with types, or asks for the members of one class."""
    if triple.verb == TYPE:
        return not is_variable(triple.object)
    return isinstance(triple.verb, str) or all(link.property != TYPE for link in links_of(triple.verb))
