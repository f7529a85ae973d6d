"""The loads that are in force: the latest of each name, unless that was retracted or erased.

A retraction never brings an earlier version back. All terms here are spelt as in N-Triples.
"""

from collections.abc import Collection, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.graph.sparql.lookups import terms
from rightful.journal.entries import ERASED
from rightful.ledger import records
from rightful.ledger.loads import lines
from rightful.ledger.loads.commands import GRAPHS, LOAD, latest_of, listed_subjects, subject_of
from rightful.ledger.loads.lines import Triple
from rightful.ledger.loads.trees import leaves_of, lines_starting
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.ledger.withdrawals import rest_on_subject, withdrawal_of


class _Outline(NamedTuple):
    """What a load's command says beyond its record."""

    prefixes: dict[str, str]
    properties: frozenset[str]
    with_iris: frozenset[str]
    with_literals: frozenset[str]
    by_subject: Iri
    by_object: Iri


class LoadedGraph:
    """The triples of one version of one name.

    Attributes:
        record: Its record, which is what a decision cites.
        prefixes: The namespace of each of its prefixes.
        properties: The properties that it uses.
        with_iris: Those of which some value is an IRI.
        with_literals: Those of which some value is a literal.
    """

    def __init__(self, view: View, iri: Iri[records.Load]) -> None:
        self._view = view
        self.record = view.record(iri)
        self._outline = view.cache.get((_Outline, iri), lambda _: _read_outline(view, iri))
        self.prefixes = self._outline.prefixes
        self.properties = self._outline.properties
        self.with_iris = self._outline.with_iris
        self.with_literals = self._outline.with_literals

    def about(self, subject: str, predicate: str | None = None) -> Iterator[Triple]:
        """Yield a subject's triples that have one property, or any."""
        if predicate is None or predicate in self.properties:
            start = lines.start_of(subject, predicate)
            yield from map(lines.read_by_subject, lines_starting(self._view, self._outline.by_subject, start))

    def pointing_to(self, term: str, predicate: str | None = None) -> Iterator[Triple]:
        """Yield the triples that have an object, in any spelling. For a literal, some others may come with them."""
        if predicate is None or predicate in self.properties:
            key = lines.key_of(term)
            for line in lines_starting(self._view, self._outline.by_object, lines.start_of(key, predicate)):
                yield lines.read_by_object(line, key)

    def resembling(self, term: str, predicate: str | None = None) -> Iterator[Triple | None]:
        """Yield the triples whose objects might be meant as a term, and None for each lookup. Others may come too."""
        others = terms.texts_like(term)
        for text in others:
            for mark in ("@", "^^"):
                yield None
                for line in lines_starting(self._view, self._outline.by_object, text + mark):
                    yield lines.read_by_object(line, key=line[: line.index(" ", len(text))])
        if terms.is_literal(term):
            others += terms.numbers_like(term)
            if predicate:
                # All times, booleans and floats share a key, so this finds every one that the property has.
                others.append(terms.TRUE)
        for other in others:
            if lines.key_of(other) != lines.key_of(term):
                yield None
                yield from self.pointing_to(other, predicate)

    def iris_starting(self, start: str) -> Iterator[str]:
        """Yield the objects and the subjects that start alike, in turn, once for each triple that has them."""
        trees = (
            lines_starting(self._view, root, start) for root in (self._outline.by_object, self._outline.by_subject)
        )
        for line in filter(None, chain.from_iterable(zip_longest(*trees))):
            yield line.partition(" ")[0]

    def earlier_versions(self) -> Iterator["LoadedGraph"]:
        """Yield the versions that it has replaced, latest first."""
        iri = self.record.replaces
        while iri:
            graph = LoadedGraph(self._view, iri)
            yield graph
            iri = graph.record.replaces

    def mentions(self, iri: str) -> bool:
        """Say whether any triple has an IRI, in any place."""
        return iri in self.properties or any(self.about(iri)) or any(self.pointing_to(iri))

    def ntriples(self) -> Iterator[str]:
        """Yield all its triples as N-Triples, some hundreds at a time. No other name has their blank nodes' labels."""
        for text in leaves_of(self._view, self._outline.by_subject):
            yield text.replace("\n", " .\n")


def _read_outline(view: View, iri: Iri[records.Load]) -> _Outline:
    command = view.command_of(iri)
    assert LOAD.matches(command), "only that command makes a load"
    content = command.content
    return _Outline(
        prefixes=content["prefixes"],
        properties=frozenset(content["properties"]),
        with_iris=frozenset(content["with_iris"]),
        with_literals=frozenset(content["with_literals"]),
        by_subject=Iri(content["by_subject"]),
        by_object=Iri(content["by_object"]),
    )


class Knowledge:
    """The graphs that users have loaded, or with the listing `SHAPES` their shapes.

    Given a transaction, making it reads every subject that could change them. So make it before the first record is
    minted, and the transaction commits only if no load, retraction or erasure has come between.

    Attributes:
        in_force: The graphs that stand, by name.
        retracted: The latest versions that were retracted, and that nothing has replaced yet.
        has_erased: Whether some name was erased, and has not been loaded since.
    """

    def __init__(self, source: Transaction | View, listing: str = GRAPHS) -> None:
        self.view = view_of(source)
        self.in_force: list[LoadedGraph] = []
        self.retracted: list[LoadedGraph] = []
        self.has_erased = any(map(self.view.erased, source.state(listing).values()))
        for subject in listed_subjects(source, listing):
            if subject.startswith(ERASED):
                # Only a replay meets a load whose erasure is still to come.
                self.has_erased = True
                continue
            iri = latest_of(source, subject)
            assert iri, "a subject is listed together with its first load"
            graphs = self.retracted if withdrawal_of(source, iri) else self.in_force
            graphs.append(LoadedGraph(self.view, iri))

    def namespaces(self) -> dict[str, list[str]]:
        """Give each prefix of the graphs in force with its namespaces, of which there are several if they disagree."""
        namespaces: dict[str, set[str]] = {}
        for graph in self.in_force:
            for prefix, namespace in graph.prefixes.items():
                namespaces.setdefault(prefix, set()).add(namespace)
        return {prefix: sorted(found) for prefix, found in sorted(namespaces.items())}

    def prefixes(self) -> dict[str, str]:
        """Give the namespace of each prefix on which the graphs in force agree."""
        return {prefix: found[0] for prefix, found in self.namespaces().items() if len(found) == 1}


def rest_on(transaction: Transaction, graphs: Collection[LoadedGraph]) -> list[Iri[records.Load]]:
    """Note that a subject may rest on some graphs, so that it sees their retraction. Return what to cite."""
    for graph in graphs:
        rest_on_subject(transaction, subject_of(graph.record.name), through=graph.record.iri)
    return [graph.record.iri for graph in graphs]
