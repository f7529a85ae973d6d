"""RDF for other tools. It is parsed and written as a stream and never stored, so every literal keeps its digits."""

import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput, one_of
from rightful.core.iris import Iri
from rightful.core.vocabulary import BASE, PREFIXES
from rightful.graph import turtle
from rightful.graph.shacl.shapes import (
    OWL,
    RDFS,
    TYPE,
    Statement,
    Statements,
    bundled,
    expand,
    hierarchy,
    our_hierarchy,
)

_PROV = PREFIXES["prov"]
_TITLE = "http://purl.org/dc/terms/title"
_SHAPE = re.compile(re.escape(BASE) + r"shapes/(\w+)#")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Export = tuple[Iterable[ox.Triple] | Iterable[ox.Quad], dict[str, str]]
"""Statements, and the prefixes to write them with."""


def ontology(module: str | None = None) -> Export:
    """The ontology under one header. A module comes with the declarations of all the terms that it mentions."""
    whole, prefixes = bundled(resources.ONTOLOGY)
    headers = [subject for subject, kind in whole.pairs(TYPE) if kind.value == OWL + "Ontology"]
    if module is None:
        # OWL allows a document one header, and an editor given several picks any.
        own = ox.NamedNode(BASE + "ontology")
        statements: list[Statement] = [(own, TYPE, ox.NamedNode(OWL + "Ontology"))]
        statements.append((own, _TITLE, ox.Literal("Rightful", language="en")))
        for version in {iri.value.rpartition("/")[2] for _, iri in whole.pairs(OWL + "versionIRI")}:
            statements.append((own, OWL + "versionIRI", ox.NamedNode(f"{own.value}/{version}")))
        statements += [statement for statement in whole if statement[0] not in headers]
        return _tidy(statements), prefixes
    one_of("module", module, tuple(sorted(path.stem for path in resources.ONTOLOGY.glob("*.ttl"))))
    own_statements = list(Statements.of(ox.parse(path=resources.ONTOLOGY / f"{module}.ttl")))
    return _tidy(_with_mentioned(own_statements, whole)), prefixes


def shapes(module: str | None = None) -> Export:
    """Our shapes, with the class hierarchy written into them, so that they need no ontology and no inference."""
    statements, prefixes = bundled(resources.SHAPES)
    whole = expand(statements, our_hierarchy())
    if module is None:
        return _tidy(whole), prefixes
    modules = {match[1] for subject, _, _ in whole if (match := _SHAPE.match(subject.value))}
    namespace = f"{BASE}shapes/{one_of('module', module, tuple(sorted(modules)))}#"
    return _tidy(_with_mentioned([each for each in whole if each[0].value.startswith(namespace)], whole)), prefixes


def _with_mentioned(statements: list[Statement], whole: Statements) -> list[Statement]:
    """The statements, and what the whole says about every term in them, and so on."""
    about: dict[object, list[Statement]] = {}
    for statement in whole:
        about.setdefault(statement[0], []).append(statement)
    for subject, _, _ in statements:
        about.pop(subject, None)
    found = list(statements)
    for _, name, value in found:
        found += about.pop(ox.NamedNode(name), []) + about.pop(value, [])
    return found


def _tidy(statements: Iterable[Statement]) -> Iterator[ox.Triple]:
    """Grouped by subject, with blank nodes numbered, so that the same model gives the same file."""
    place: dict[object, int] = {}
    blanks: dict[object, ox.BlankNode] = {}

    def numbered(term: Any) -> Any:
        return blanks.setdefault(term, ox.BlankNode(f"b{len(blanks)}")) if isinstance(term, ox.BlankNode) else term

    for subject, name, value in sorted(statements, key=lambda each: place.setdefault(each[0], len(place))):
        yield ox.Triple(numbered(subject), ox.NamedNode(name), numbered(value))


def _prov_terms(below: dict[str, list[str]]) -> dict[str, list[ox.NamedNode]]:
    """For each term of ours, the PROV-O terms above it."""
    above: dict[str, list[ox.NamedNode]] = {}
    for name, members in below.items():
        for member in members if name.startswith(_PROV) else ():
            above.setdefault(member, []).append(ox.NamedNode(name))
    return above


def plain_prov(statements: Iterable[ox.Quad]) -> Iterator[ox.Triple]:
    """What the statements say in PROV-O alone. Each record is labelled with its short id, which names its class."""
    classes = _prov_terms(our_hierarchy())
    properties = _prov_terms(hierarchy(bundled(resources.ONTOLOGY)[0], RDFS + "subPropertyOf"))
    label, subject, seen = ox.NamedNode(RDFS + "label"), None, set[ox.Triple]()
    for quad in statements:
        if quad.subject != subject:
            subject, seen = quad.subject, set()
            yield ox.Triple(subject, label, ox.Literal(Iri(turtle.value_of(subject)).short))
        name, value = quad.predicate.value, quad.object
        if name == TYPE and isinstance(value, ox.NamedNode):
            kinds = classes.get(value.value, [value] if value.value.startswith(_PROV) else [])
            found = [ox.Triple(quad.subject, quad.predicate, kind) for kind in kinds]
        elif name.startswith(_PROV):
            found = [quad.triple]
        else:
            found = [ox.Triple(quad.subject, term, value) for term in properties.get(name, ())]
        for triple in found:
            if triple not in seen:
                seen.add(triple)
                yield triple


def _fit_for_xml(statements: Iterable[ox.Triple | ox.Quad]) -> Iterator[Any]:
    for statement in statements:
        if isinstance(value := statement.object, ox.Literal) and _NOT_IN_XML.search(value.value):
            message = f"{statement.subject} holds a control character that RDF/XML would lose. Choose another format."
            raise BadInput("not-xml", message)
        yield statement


class _KeepingReturns:
    """Writes each carriage return as a reference, because an XML reader turns a bare one into a line feed."""

    def __init__(self, output: IO[bytes]) -> None:
        self._output = output
        self.flush = output.flush

    def write(self, data: bytes) -> int:
        self._output.write(data.replace(b"\r", b"&#13;"))
        return len(data)


def write(export: Export, output: IO[bytes], form: ox.RdfFormat) -> None:
    statements, prefixes = export
    target: Any = output
    if form == ox.RdfFormat.RDF_XML:
        statements, target = _fit_for_xml(statements), _KeepingReturns(output)
    ox.serialize(statements, target, form, prefixes=prefixes)
