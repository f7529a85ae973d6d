"""RDF for other tools: the ontology and the shapes, and the writing of any statements.

Statements are parsed and written as a stream and never put in an Oxigraph store, so every literal keeps its digits.
"""

import re
from collections.abc import Iterable, Iterator
from typing import IO, Any, TypeAlias

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput, one_of
from rightful.core.vocabulary import BASE, OWL
from rightful.graph import jsonld
from rightful.graph.shacl.shapes import (
    TYPE,
    Statement,
    Statements,
    Term,
    our_hierarchy,
    read_bundled,
    with_hierarchy,
)

_DCTERMS = "http://purl.org/dc/terms/"
_DESCRIPTION = (
    "What gave a software agent's action the right to happen: its evidence, its contract, its authority, the beliefs"
    " behind it and the decision on it. It extends PROV-O."
)
_ONTOLOGY = ox.NamedNode(OWL + "Ontology")
_VERSION_LINKS = (OWL + "versionIRI", OWL + "priorVersion")
_SHAPE_IRI = re.compile(re.escape(BASE) + r"shapes/(?P<module>\w+)#")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Export: TypeAlias = tuple[Iterable[ox.Triple] | Iterable[ox.Quad], dict[str, str]]
"""Statements, and the prefixes to write them with."""


def ontology(module: str | None = None) -> Export:
    """Return the whole ontology, or one module with the declarations of all the terms that it mentions."""
    whole, prefixes = read_bundled(resources.ONTOLOGY)
    if module is None:
        return _tidied(_under_one_header(whole)), prefixes
    modules = sorted(path.stem for path in resources.ONTOLOGY.glob("*.ttl"))
    one_of("module", module, tuple(modules))
    own = Statements.of(ox.parse(path=resources.ONTOLOGY / f"{module}.ttl"))
    return _tidied(_with_mentioned_terms(list(own), whole)), prefixes


def _under_one_header(whole: Statements) -> list[Statement]:
    """Put the modules under one header. OWL allows a document no more, and an editor given several picks any.

    Each module stays as a part of the whole, with its title, its description and its preferred prefix.
    """
    header = ox.NamedNode(BASE + "ontology")
    statements: list[Statement] = [
        (header, TYPE, _ONTOLOGY),
        (header, _DCTERMS + "title", ox.Literal("Rightful", language="en")),
        (header, _DCTERMS + "description", ox.Literal(_DESCRIPTION, language="en")),
    ]
    for predicate in _VERSION_LINKS:
        versions = {iri.value.rpartition("/")[2] for _, iri in whole.pairs(predicate)}
        statements += [(header, predicate, ox.NamedNode(f"{header.value}/{version}")) for version in versions]
    for subject, predicate, value in whole:
        if predicate == TYPE and value == _ONTOLOGY:
            statements.append((header, _DCTERMS + "hasPart", subject))
        elif predicate not in _VERSION_LINKS:
            statements.append((subject, predicate, value))
    return statements


def shapes(module: str | None = None) -> Export:
    """Return our shapes with the class hierarchy written into them, so that they need no ontology and no inference."""
    as_written, prefixes = read_bundled(resources.SHAPES)
    whole = with_hierarchy(as_written, our_hierarchy())
    if module is None:
        return _tidied(whole), prefixes
    modules: set[str] = set()
    for subject, _, _ in whole:
        if match := _SHAPE_IRI.match(subject.value):
            modules.add(match["module"])
    one_of("module", module, tuple(sorted(modules)))
    namespace = f"{BASE}shapes/{module}#"
    own = [(subject, predicate, value) for subject, predicate, value in whole if subject.value.startswith(namespace)]
    return _tidied(_with_mentioned_terms(own, whole)), prefixes


def _with_mentioned_terms(statements: list[Statement], whole: Statements) -> list[Statement]:
    """Add what the whole graph says about every term in these statements, and about the terms in that, and so on."""
    not_included = _by_subject(whole)
    for subject, _, _ in statements:
        not_included.pop(subject, None)
    included = list(statements)
    for _, predicate, value in included:  # The list grows as it is read.
        included += not_included.pop(ox.NamedNode(predicate), [])
        included += not_included.pop(value, [])
    return included


def _by_subject(statements: Iterable[Statement]) -> dict[Term, list[Statement]]:
    groups: dict[Term, list[Statement]] = {}
    for subject, predicate, value in statements:
        groups.setdefault(subject, []).append((subject, predicate, value))
    return groups


def _tidied(statements: Iterable[Statement]) -> Iterator[ox.Triple]:
    """Group statements by subject and number their blank nodes, so that the same model gives the same file."""
    numbered_nodes: dict[ox.BlankNode, ox.BlankNode] = {}

    def numbered(term: Term) -> Term:
        if not isinstance(term, ox.BlankNode):
            return term
        return numbered_nodes.setdefault(term, ox.BlankNode(f"b{len(numbered_nodes)}"))

    for group in _by_subject(statements).values():
        for subject, predicate, value in group:
            yield ox.Triple(numbered(subject), ox.NamedNode(predicate), numbered(value))


def write(export: Export, output: IO[bytes], form: ox.RdfFormat) -> None:
    """Write statements to a stream. Raise BadInput if the format would lose some of what they say."""
    statements, prefixes = export
    if form == ox.RdfFormat.JSON_LD:
        jsonld.write(statements, output, prefixes)
        return
    stream: Any = output
    if form == ox.RdfFormat.RDF_XML:
        statements = _checked_for_xml(statements)
        stream = _CarriageReturnEscaper(output)
    ox.serialize(statements, stream, form, prefixes=prefixes)


def _checked_for_xml(statements: Iterable[ox.Triple | ox.Quad]) -> Iterator[Any]:
    for statement in statements:
        value = statement.object
        if isinstance(value, ox.Literal) and _NOT_IN_XML.search(value.value):
            message = f"{statement.subject} holds a control character that RDF/XML would lose. Choose another format."
            raise BadInput("not-xml", message)
        yield statement


class _CarriageReturnEscaper:
    """Writes each carriage return as a reference, because an XML reader turns a bare one into a line feed."""

    def __init__(self, output: IO[bytes]) -> None:
        self._output = output

    def write(self, chunk: bytes) -> int:
        self._output.write(chunk.replace(b"\r", b"&#13;"))
        return len(chunk)

    def flush(self) -> None:
        self._output.flush()
