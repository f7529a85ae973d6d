"""Comparing what the partial index answers with what the whole graph does."""

import pyoxigraph as ox

from rightful.core.vocabulary import KNOWN_PREFIXES
from rightful.graph import turtle
from rightful.graph.sparql import library
from rightful.journal.entries import Cut
from rightful.ledger.index.excerpts import places_of
from rightful.ledger.index.partial import PartialIndex
from rightful.ledger.index.reads import Read, declared_reads


def quiet(done, total):
    pass


def rows(store, text, terms):
    substitutions = {ox.Variable(name): turtle.term_of(term) for name, term in terms.items()}
    return [tuple(row) for row in store.query(text, prefixes=KNOWN_PREFIXES, substitutions=substitutions)]


def count(store, pattern):
    return len(rows(store, f"SELECT * {{ {pattern} }}", {}))


def whole_graph(ledger):
    store = ox.Store()
    store.load(ledger.export(format="ntriples"), ox.RdfFormat.N_TRIPLES)
    return store


class InMemory(PartialIndex):
    """Each question needs an index of its own, or another's reads would hide a gap in its header. This is quicker."""

    def _open(self):
        if self._store is None:
            self._store = ox.Store()
        return self._store

    def exists(self):
        return self._store is not None


def compare(ledger, whole, query, given, index=None):
    """Assert that a partial index gives the whole graph's rows, and return them. Give None if it does not answer."""
    values = {parameter.name: given[parameter.name] for parameter in query.parameters if parameter.name in given}
    text, terms = library.bind(query, values, str)
    index = index or InMemory(ledger.folder / "unused")
    store = index.current(ledger.session.journal(), declared_reads(text, terms), quiet)
    if store is None:
        return None
    found = rows(store, text, terms)
    assert found == rows(whole, text, terms), query.name
    return found


def can_ask(query, given):
    return all(parameter.name in given or parameter.default is not None for parameter in query.parameters)


def compare_library(ledger, given):
    """Compare every question whose parameters are given, and name those that have rows."""
    whole = whole_graph(ledger)
    found = {query.name: compare(ledger, whole, query, given) for query in library.library() if can_ask(query, given)}
    assert all(answer is not None for name, answer in found.items() if name != "why")
    return {name for name, answer in found.items() if answer != []}


def check_places(journal):
    """Assert that the journal's tables find every entry that has a class, wherever they are said to."""
    positions = {}
    for entry in journal.entries():
        for record_class in turtle.minted_classes(entry.body.turtle):
            positions.setdefault(record_class, set()).add(entry.position)
    for record_class, expected in positions.items():
        if places := places_of([Read(record_class)]):
            assert expected <= {entry.position for entry in journal.between(Cut(), journal.cut(), places)}, record_class
