"""The prefixes that a query may use without declaring them, and the hints for names that match nothing.

Ours always keep their meaning. A load or a joined file adds those on which all agree. A name that could mean two
things is refused, since the wrong guess would just give no rows.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from rightful.core.errors import BadInput, suggest_if_close
from rightful.core.paths import File
from rightful.core.records import Scalar
from rightful.core.vocabulary import KNOWN_PREFIXES, RDF
from rightful.graph import files
from rightful.graph.sparql import library
from rightful.graph.sparql.library import Query
from rightful.graph.sparql.parameters import Typed
from rightful.graph.sparql.prefixed_names import undeclared_names
from rightful.ledger.loads.knowledge import Knowledge, LoadedGraph
from rightful.ledger.rdf.loaded import usable_prefixes
from rightful.ledger.session import Session

MAX_JOINED_BYTES = 256 << 20
"""How much N-Triples one file may add to a query."""
_MAX_HINTS = 5
_SHARED_NAMESPACES = "http://www.w3.org/"
"""Our own records use these too, so a load need not."""
_KEYWORD_INSIDE = re.compile("service|from|graph", re.IGNORECASE)
"""The worker checks a query by misspelling these words, so a prefix that holds one must be declared in the text."""


class _Source(Protocol):
    """A graph that brings prefixes."""

    @property
    def prefixes(self) -> dict[str, str]: ...

    def mentions(self, iri: str) -> bool: ...


class JoinedFile:
    """A file that is read for one query. It shares no blank node with any other graph.

    Attributes:
        prefixes: The namespace of each prefix that it declares.
        ntriples: Its triples.
    """

    def __init__(self, path: Path) -> None:
        self.prefixes: dict[str, str] = {}
        self.ntriples = bytearray()
        for quad in files.read(path, self.prefixes):
            self.ntriples += f"{quad.triple} .\n".encode()
            if len(self.ntriples) > MAX_JOINED_BYTES:
                message = f"{path} is too large to join to one query. Put it in the store with `rightful load`."
                raise BadInput("too-large", message, file=str(path))

    def mentions(self, iri: str) -> bool:
        """Say whether any triple has an IRI, which is spelt as in N-Triples."""
        return iri.encode() in self.ntriples


class Names:
    """The prefixes of the store as it is now, and of some files that are joined to it.

    Attributes:
        joined: The files.
        prefixes: The namespace of each prefix that has just one meaning, or is ours.
    """

    def __init__(self, session: Session, with_files: File | Iterable[File] = ()) -> None:
        with session.journal().reading():
            self._loads = Knowledge(session.view()).in_force
        paths = [with_files] if isinstance(with_files, str | os.PathLike) else with_files
        joined_by_path = {Path(path): JoinedFile(Path(path)) for path in dict.fromkeys(paths)}
        self.joined = list(joined_by_path.values())

        self._sources: dict[str, _Source] = {f"the load {graph.record.name}": graph for graph in self._loads}
        self._sources |= {str(path): file for path, file in joined_by_path.items()}
        self._meanings: dict[str, dict[str, str]] = {}
        """For each prefix, its namespaces other than ours, each with the first source that gives it."""
        for title, source in self._sources.items():
            for prefix, namespace in usable_prefixes(source.prefixes).items():
                if KNOWN_PREFIXES.get(prefix) != namespace:
                    self._meanings.setdefault(prefix, {}).setdefault(namespace, title)
        agreed = {prefix: next(iter(found)) for prefix, found in self._meanings.items() if len(found) == 1}
        self.prefixes = agreed | KNOWN_PREFIXES

    def check(self, text: str) -> None:
        """Raise BadInput if a query uses a name that could mean two things."""
        contested = [prefix for prefix, found in self._meanings.items() if len(found) > 1 or prefix in KNOWN_PREFIXES]
        if any(f"{prefix}:" in text for prefix in contested):
            for name in undeclared_names(text):
                self._check_name(name)

    def _check_name(self, name: str) -> None:
        prefix, _, local = name.partition(":")
        meanings = self._meanings.get(prefix, {})
        if prefix in KNOWN_PREFIXES:
            used = {iri: title for iri, title in meanings.items() if self._is_mentioned(iri + local)}
            meanings = {KNOWN_PREFIXES[prefix]: "Rightful", **used}
        if len(meanings) > 1:
            listed = " and ".join(f"<{namespace}> in {title}" for namespace, title in meanings.items())
            fix = f"Say which in the query, as in PREFIX {prefix}: <{list(meanings)[-1]}>"
            raise BadInput("ambiguous-prefix", f"{name} is ambiguous: {prefix}: is {listed}. {fix}", prefix=prefix)

    def _is_mentioned(self, iri: str) -> bool:
        return any(source.mentions(f"<{iri}>") for source in self._sources.values())

    def declarations(self, text: str) -> str:
        """Write the declarations that must stand before a query's text. Nearly always there are none."""
        needed = [prefix for prefix in self.prefixes if _KEYWORD_INSIDE.search(prefix) and f"{prefix}:" in text]
        return "".join(f"PREFIX {prefix}: <{self.prefixes[prefix]}> " for prefix in needed)

    def expanded(self, query: Query, params: Mapping[str, Scalar]) -> dict[str, Scalar]:
        """Write out each parameter that is an IRI and has a prefix of the user's."""
        kinds = {parameter.name: parameter.kind for parameter in query.parameters}
        defaults = {parameter.name: Typed(parameter.default) for parameter in query.parameters if parameter.default}
        values: dict[str, Scalar] = dict(defaults)
        values |= {name.lstrip("$?"): value for name, value in params.items() if value is not None}
        written_out: dict[str, Scalar] = {}
        for name, value in values.items():
            kind = kinds.get(name)
            if not isinstance(value, str) or not (kind == "iri" or (kind is None and isinstance(value, Typed))):
                continue
            prefix, colon, local = value.partition(":")
            if colon and prefix in self._meanings and not re.search(r"\s|^//", local):
                self._check_name(value)
                written_out[name] = Typed(f"<{self.prefixes[prefix]}{local}>")
        return {name: value for name, value in params.items() if name.lstrip("$?") not in written_out} | written_out

    def unknown_terms(self, query: Query) -> list[str]:
        """Write a sentence for each name in a query that is in no triple, and that therefore matches nothing."""
        hints = library.unknown_terms(query)
        for name in undeclared_names(query.text):
            prefix, _, local = name.partition(":")
            namespace = self.prefixes.get(prefix)
            if namespace is None or prefix in KNOWN_PREFIXES or namespace.startswith(_SHARED_NAMESPACES):
                continue
            if namespace not in KNOWN_PREFIXES.values() and not self._is_mentioned(namespace + local):
                known = [f"{prefix}:{term}" for term in _terms_in(namespace, self._loads)]
                where = "No load in force and no joined file" if self.joined else "No load in force"
                hints.append(f"{where} has {name}.{suggest_if_close(name, known)}")
        return hints[:_MAX_HINTS]


def _terms_in(namespace: str, loads: Sequence[LoadedGraph]) -> set[str]:
    """Return the local names of the loads' properties in a namespace, and of the classes that they use first."""
    terms: set[str] = set()
    for graph in loads:
        terms |= graph.properties
        sample = next(graph.ntriples(), "").split("\n")
        terms |= {line.split(" ")[2] for line in sample if f" <{RDF}type> <" in line}
    return {term[len(namespace) + 1 : -1] for term in terms if term.startswith(f"<{namespace}")}
