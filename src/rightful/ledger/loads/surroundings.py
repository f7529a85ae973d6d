"""The graph in which records are judged: every entry with its derived statements, the loads, and the ontology.

A record's IRI locates its entry, and a load is a sorted tree. So a look-up costs the same however large those are.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import TypeAlias

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS
from rightful.core.vocabulary import BASE, PREFIXES
from rightful.graph import turtle
from rightful.graph.shacl.paths import SUPERCLASSES, Triple, Walk
from rightful.graph.shacl.shapes import read_bundled
from rightful.journal.entries import Entry
from rightful.ledger.checked_entries import checked_entry
from rightful.ledger.derived import Derivation
from rightful.ledger.loads.knowledge import Knowledge, LoadedGraph
from rightful.ledger.loads.lines import read_by_subject
from rightful.ledger.view import View

BySubject: TypeAlias = dict[str, list[Triple]]

OF_RECORDS = (f"<{BASE}", f"<{PREFIXES['prov']}", f"<{SCHEME}")
"""What records, and their classes and properties, start with."""
IN_AN_ENTRY = re.compile(f"<{SCHEME}([0-9a-f]{{{TRANSACTION_DIGITS}}})/[^>]*>")
"""A record, or a node that is derived from one. It captures the transaction's digest."""


def by_subject(ntriples: str) -> BySubject:
    """Read N-Triples as Oxigraph writes them."""
    triples: BySubject = {}
    for line in ntriples.split(" .\n")[:-1]:
        triple = read_by_subject(line)
        triples.setdefault(triple[0], []).append(triple)
    return triples


def as_ntriples(triples: Iterable[Triple]) -> str:
    """Write triples as N-Triples."""
    return "".join([f"{subject} {predicate} {term} .\n" for subject, predicate, term in triples])


@cache
def our_ontology() -> BySubject:
    """Read the ontology."""
    statements, _ = read_bundled(resources.ONTOLOGY)
    return by_subject(statements.ntriples())


class Surroundings:
    """The graph as one view sees it. It keeps each entry that it has read, so make a new one for each batch.

    Going backwards, it reads the loads alone.
    """

    def __init__(self, view: View, *, with_loads: bool = True) -> None:
        assert view.journal
        self._journal = view.journal
        self._view = view
        self._with_loads = with_loads
        self._at_hand: dict[str, Entry] = {}
        self._statements: dict[str, BySubject] = {}
        self._derived: dict[str, str] = {}
        self._shared: BySubject = {}
        """The derived nodes that belong to no one entry, such as agents. Each entry that names one describes it."""

    @cached_property
    def _graphs(self) -> list[LoadedGraph]:
        return Knowledge(self._view).in_force if self._with_loads else []

    def add(self, entry: Entry) -> None:
        """Take in an entry, which need not be in the journal yet."""
        self._at_hand[entry.header.transaction] = entry

    def statements_of(self, transaction: str) -> BySubject:
        """Return all that an entry states, and that follows from it."""
        if transaction not in self._statements:
            entry = self._at_hand.get(transaction) or self._stored(transaction)
            text = ""
            if entry:
                text = entry.body.turtle + self.derived_from(entry)
            quads = ox.parse(turtle.document([(transaction, text)]), ox.RdfFormat.TURTLE)
            ntriples = ox.serialize(quads, format=ox.RdfFormat.N_TRIPLES) or b""
            statements = by_subject(ntriples.decode())
            self._statements[transaction] = statements
            self._shared |= {node: statements[node] for node in statements if not IN_AN_ENTRY.fullmatch(node)}
        return self._statements[transaction]

    def derived_from(self, entry: Entry) -> str:
        """Return, as Turtle, what follows from an entry."""
        transaction = entry.header.transaction
        if transaction not in self._derived:
            self._derived[transaction] = Derivation(self._journal).turtle_of(entry)
        return self._derived[transaction]

    def _stored(self, transaction: str) -> Entry | None:
        # A load may point to a record that this store never had.
        if not self._journal.transactions_starting(transaction, limit=1):
            return None
        return checked_entry(self._journal, transaction)

    def about(self, subject: str, predicate: str | None) -> Iterator[Triple]:
        """Yield a subject's triples that have one property, or any."""
        if subject.startswith('"'):
            return
        if record := IN_AN_ENTRY.fullmatch(subject):
            triples = self.statements_of(record[1]).get(subject, [])
        else:
            triples = our_ontology().get(subject, []) + self._shared.get(subject, [])
            for graph in self._graphs:
                yield from graph.about(subject, predicate)
        for triple in triples:
            if predicate in (None, triple[1]):
                yield triple

    def pointing_to(self, term: str, predicate: str | None) -> Iterator[Triple]:
        """Yield the loads' triples that have an object. For a literal, some others may come with them."""
        for graph in self._graphs:
            yield from graph.pointing_to(term, predicate)

    def superclasses(self, class_term: str) -> list[str]:
        """List a class and all those above it."""
        return self._view.cache.get(
            (self.loads_in_force, class_term), lambda _: Walk(self).follow(SUPERCLASSES, [class_term])
        )

    @cached_property
    def loads_in_force(self) -> frozenset[str]:
        """The IRIs of the loads that it reads."""
        return frozenset(graph.record.iri for graph in self._graphs)
