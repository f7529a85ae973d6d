"""Finds a query, in the bundled library, in a file or as text, and reads its header.

The header is the comments at the top of a query: the question that it answers, and a line for each parameter.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput, suggest
from rightful.core.records import Scalar
from rightful.core.text_files import read_text
from rightful.core.vocabulary import BASE, PREFIXES
from rightful.graph.sparql import syntax
from rightful.graph.sparql.parameters import QueryParameter, bind_parameters, read_declaration

MAX_LENGTH = 8 << 20

_MAX_UNKNOWN_TERMS = 5
# SPARQL with no brace and no line break starts like this. Updates are included, to be refused as such.
_ONE_LINE_OF_SPARQL = re.compile(r"\s*(DESCRIBE|SELECT|PREFIX|LOAD|DROP|CLEAR)\s", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Query:
    """A query, and what its header says.

    Attributes:
        name: Its file's name without the suffix, or empty if it was given as text.
        question: The first line of its header that declares no parameter, or empty.
        parameters: The parameters that its header declares.
        text: The SPARQL, with the header.
    """

    name: str
    question: str
    parameters: tuple[QueryParameter, ...]
    text: str = field(repr=False)


def parse(name: str, text: str) -> Query:
    """Read a text as a query. Use this, and not `find`, for a stranger's text, which must never name a file.

    Raises:
        BadInput: The text is empty or too long, or its header declares an unknown kind of parameter.
    """
    if len(text) > MAX_LENGTH:
        raise BadInput("too-large", f"The query is longer than the limit of {MAX_LENGTH:,} characters.")
    if not text.strip():
        raise BadInput("bad-query", "The query is empty.")
    prose = []
    parameters = []
    for line in text.strip().splitlines():
        if not line.strip().startswith("#"):
            break
        comment = line.strip().lstrip("# ")
        parameter = read_declaration(comment)
        if parameter:
            parameters.append(parameter)
        else:
            prose.append(comment)
    question = prose[0] if prose else ""
    return Query(name=name, question=question, parameters=tuple(parameters), text=text)


def library() -> list[Query]:
    """Return the bundled queries, in the order of their names."""
    return sorted(_bundled_queries(resources.QUERIES).values(), key=lambda query: query.name)


def is_bundled(query: Query) -> bool:
    """Say whether a query is one of the library, unchanged."""
    return _bundled_queries(resources.QUERIES).get(query.name) == query


def find(source: str | os.PathLike[str] | Query) -> Query:
    """Return the query that a text of SPARQL, a name in the library or a path stands for, tried in that order.

    Raises:
        BadInput: It is none of these, or the query cannot be read.
    """
    if isinstance(source, Query):
        return source
    if not isinstance(source, str):
        return _read_file(Path(source))
    if "{" in source or "\n" in source or _ONE_LINE_OF_SPARQL.match(source):
        return parse("", source)
    bundled = _bundled_queries(resources.QUERIES)
    if source in bundled:
        return bundled[source]
    if os.path.lexists(source):
        return _read_file(Path(source))
    if source.endswith((".rq", ".sparql")):
        hint = suggest(Path(source).stem, bundled, least_likeness=0.8)
        raise BadInput("unknown-query", f"There is no file {source}.{hint}")
    message = f"{source!r} is not a query in the library, a file or SPARQL.{suggest(source, bundled)}"
    raise BadInput("unknown-query", message)


def bind(query: Query, given: Mapping[str, Scalar], resolve: Callable[[str], str]) -> tuple[str, dict[str, str]]:
    """Return the text to run, and each parameter's term in N-Triples syntax. `resolve` turns a short id into an IRI.

    Raises:
        BadInput: A parameter is unknown, missing, of the wrong kind, or hidden by a sub-select.
    """
    return bind_parameters(query.text, parameters=query.parameters, given=given, resolve=resolve)


def unknown_terms(query: Query) -> list[str]:
    """Write a sentence for each name in our namespaces that the ontology lacks, and that therefore matches nothing."""
    known = _ontology_terms()
    # A namespace in which the ontology has no term, such as `field:`, is open to any name.
    closed_prefixes = {term.partition(":")[0] for term in known}
    unknown = set()
    for name in syntax.prefixed_names(query.text):
        prefix = name.partition(":")[0]
        if prefix in closed_prefixes and name not in known:
            unknown.add(name)
    return [f"The ontology has no {term}.{suggest(term, known)}" for term in sorted(unknown)[:_MAX_UNKNOWN_TERMS]]


def _ontology_terms() -> set[str]:
    """Return the prefixed name of each term that the ontology describes in our own namespaces."""
    iris = set()
    for path in resources.ONTOLOGY.glob("*.ttl"):
        iris |= {quad.subject.value for quad in ox.parse(path=path) if isinstance(quad.subject, ox.NamedNode)}
    terms = set()
    for prefix, namespace in PREFIXES.items():
        if namespace.startswith(BASE):
            terms |= {f"{prefix}:{iri.removeprefix(namespace)}" for iri in iris if iri.startswith(namespace)}
    return terms


@cache
def _bundled_queries(folder: Path) -> dict[str, Query]:
    return {path.stem: _read_file(path) for path in (folder / "library").glob("*.rq")}


def _read_file(path: Path) -> Query:
    return parse(path.stem, read_text(path, MAX_LENGTH))
