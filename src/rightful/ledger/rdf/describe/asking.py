"""Asking the index, and writing queries for users.

A query that is offered is one line of printable characters, so it is the same on a terminal as in Python.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from copy import copy

import pyoxigraph as ox

from rightful.core.progress import Progress
from rightful.core.records import Scalar
from rightful.core.resources import QUERIES
from rightful.core.vocabulary import KNOWN_PREFIXES
from rightful.graph.sparql import library, syntax
from rightful.graph.sparql.library import Query
from rightful.ledger.loads.knowledge import Knowledge, LoadedGraph
from rightful.ledger.rdf import query as rdf_query
from rightful.ledger.rdf.loaded import is_valid_iri, usable_prefixes
from rightful.ledger.rdf.query import Rows
from rightful.ledger.session import Session

_PLAIN_LOCAL_NAME = re.compile(r"\w[\w-]*", re.ASCII)


def literal(text: str) -> str:
    """Write a text in SPARQL."""
    return _escaped(str(ox.Literal(text)))


def _escaped(term: str) -> str:
    characters = []
    for character in term:
        if character.isprintable():
            characters.append(character)
        elif ord(character) > 0xFFFF:
            characters.append(f"\\U{ord(character):08X}")
        else:
            characters.append(f"\\u{ord(character):04X}")
    return "".join(characters)


def variable_for(name: str, taken: Collection[str]) -> str:
    """Make a variable that looks like a name, and is none of those that are taken."""
    variable = "?" + (re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "field")
    while variable in taken:
        variable += "_"
    return variable


class Asker:
    """Asks one store, and spells IRIs with its prefixes. Ours come first, and then the loads' by name."""

    def __init__(self, session: Session, *, timeout: float | None, progress: Progress | None) -> None:
        self.session = session
        self._timeout = timeout
        self._progress = progress
        with session.journal().reading():
            self.loads: list[LoadedGraph] = Knowledge(session.view()).in_force
        self._namespaces = _merged([KNOWN_PREFIXES, *(load.prefixes for load in self.loads)])
        """Each prefix with every namespace that it stands for. It is spelt only for the first."""

    def as_in(self, load: LoadedGraph) -> "Asker":
        """Return an asker for which one load's prefixes come first. It is not for queries that use our terms."""
        asker = copy(self)
        asker._namespaces = _merged([load.prefixes, KNOWN_PREFIXES, *(other.prefixes for other in self.loads)])
        return asker

    def spell(self, iri: str) -> str:
        """Write an IRI in SPARQL, as a prefixed name if it has a plain one."""
        for prefix, (namespace, *_) in self._namespaces.items():
            local = iri.removeprefix(namespace)
            if local != iri and _PLAIN_LOCAL_NAME.fullmatch(local):
                return f"{prefix}:{local}"
        return _escaped(f"<{iri}>")

    def meanings_of(self, name: str) -> list[str]:
        """List the IRIs for which a name may stand: by each meaning of its prefix, or else as it is."""
        prefix, colon, local = name.partition(":")
        candidates = [name.removeprefix("<").removesuffix(">")]
        if colon and prefix in self._namespaces:
            candidates = [namespace + local for namespace in self._namespaces[prefix]]
        return [iri for iri in candidates if is_valid_iri(iri)]

    def offer(self, question: str, text: str) -> Query:
        """Make a query. It declares the prefixes that could mean two things in this store."""
        declarations = ""
        for prefix, (namespace, *others) in self._namespaces.items():
            if others and any(name.startswith(f"{prefix}:") for name in syntax.prefixed_names(text)):
                declarations += f"PREFIX {prefix}: {_escaped(f'<{namespace}>')} "
        return Query(name="", question=question, parameters=(), text=declarations + text)

    def rows(self, text: str) -> Rows:
        """Run a SELECT."""
        return self._run(self.offer("", text), {})

    def bundled(self, name: str, **params: Scalar) -> Rows:
        """Run one of the queries in queries/describe."""
        return self._run(library.find(QUERIES / "describe" / f"{name}.rq"), params)

    def count(self, pattern: str) -> int:
        """Count the solutions of a pattern."""
        (row,) = self.rows(f"SELECT (COUNT(*) AS ?count) {{ {pattern} }}")
        return int(row["count"])

    def _run(self, query: Query, params: Mapping[str, Scalar]) -> Rows:
        rows = rdf_query.query(self.session, query, params, self._timeout, self._progress)
        assert isinstance(rows, Rows)
        return rows


def _merged(sources: Iterable[Mapping[str, str]]) -> dict[str, list[str]]:
    namespaces: dict[str, list[str]] = {}
    for prefixes in sources:
        for prefix, namespace in usable_prefixes(prefixes).items():
            if namespace not in namespaces.setdefault(prefix, []):
                namespaces[prefix].append(namespace)
    return namespaces
