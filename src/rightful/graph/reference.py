"""pyshacl, the reference engine, and rdflib. They are handed parsed graphs only, and so never fetch anything."""

import re
from collections.abc import Iterable
from typing import Any

import pyoxigraph as ox
import rdflib
from rdflib.namespace import SH as TERMS

from rightful.core.errors import BadInput
from rightful.core.vocabulary import PREFIXES, XSD
from rightful.graph.shacl.engines import PLACEHOLDER, Named
from rightful.graph.shacl.shapes import SH
from rightful.graph.shacl.violations import Lexical, Report, Violation

_DECIMAL = r"[+-]?(\d+\.?\d*|\.\d+)"
_DAY, _CLOCK, _ZONE = r"-?\d{4,}-\d\d-\d\d", r"\d\d:\d\d:\d\d(\.\d+)?", r"(Z|[+-]\d\d:\d\d)?"
# rdflib accepts whatever Python's own parsers do, such as 1_000.
_LEXICAL = {
    XSD + name: re.compile(pattern, re.ASCII)
    for names, pattern in {
        "integer long int short byte unsignedLong unsignedInt unsignedShort unsignedByte "
        "positiveInteger negativeInteger nonPositiveInteger nonNegativeInteger": r"[+-]?\d+",
        "decimal": _DECIMAL,
        "double float": rf"{_DECIMAL}([eE][+-]?\d+)?|[+-]?INF|NaN",
        "dateTime": f"{_DAY}T{_CLOCK}{_ZONE}",
        "date": _DAY + _ZONE,
        "time": _CLOCK + _ZONE,
    }.items()
    for name in names.split()
}


def _node(term: Any) -> Any:
    if isinstance(term, ox.NamedNode):
        return rdflib.URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return rdflib.BNode(term.value)
    if not isinstance(term, ox.Literal):
        raise BadInput("triple-term", f"rdflib cannot hold the triple term {term}.")
    datatype = term.datatype.value
    if term.language or datatype == XSD + "string":
        return rdflib.Literal(term.value, lang=term.language)
    if datatype in _LEXICAL and not _LEXICAL[datatype].fullmatch(term.value):
        literal = rdflib.Literal(term.value)
        literal._datatype, literal._value, literal._ill_typed = rdflib.URIRef(datatype), None, True
        return literal
    return rdflib.Literal(term.value, datatype=datatype, normalize=False)


def to_rdflib(triples: Iterable[ox.Quad | ox.Triple]) -> rdflib.Graph:
    """One graph of all the triples, whose literals are exactly as given."""
    graph = rdflib.Graph()
    for prefix, iri in PREFIXES.items():
        graph.bind(prefix, iri)
    graph.addN((_node(t.subject), _node(t.predicate), _node(t.object), graph) for t in triples)
    return graph


def _fetches(tree: Any) -> bool:
    if isinstance(tree, dict):
        name = getattr(tree, "name", None)
        return name in ("ServiceGraphPattern", "DatasetClause") or any(map(_fetches, tree.values()))
    return isinstance(tree, Iterable) and not isinstance(tree, str) and any(map(_fetches, tree))


def _text(node: Any) -> str:
    if isinstance(node, rdflib.Literal):
        datatype = None if node.datatype is None else ox.NamedNode(str(node.datatype))
        return Lexical.of(ox.Literal(str(node), datatype=datatype, language=node.language))
    return f"_:{node}" if isinstance(node, rdflib.BNode) else str(node)


class Reference:
    """Some shapes, ready for pyshacl."""

    def __init__(self, named: Named) -> None:
        self._named = named
        self._shapes = to_rdflib(named.shapes.triples())
        self._advanced = bool(named.shapes.pairs(SH + "target", SH + "expression"))
        # pyshacl overlooks a shape that is known to be one only by its sh:target.
        for shape in list(self._shapes.subjects(TERMS.target)):
            kind = TERMS.PropertyShape if (shape, TERMS.path, None) in self._shapes else TERMS.NodeShape
            self._shapes.add((shape, rdflib.RDF.type, kind))
        # Rules would add to the data, and only what is asserted is validated.
        self._shapes.remove((None, TERMS.rule, None))

    def _refuse_requests(self) -> None:
        from rdflib.plugins.sparql.parser import parseQuery

        pairs = self._named.shapes.pairs
        for _, query in pairs(SH + "select", SH + "ask", SH + "construct"):
            if _fetches(parseQuery(query.value)):
                raise BadInput("no-network", "A query in these shapes uses SERVICE or FROM. Nothing is ever fetched.")
        # pyshacl pastes these into the text of the queries.
        for _, part in pairs(SH + "prefix", SH + "namespace"):
            if re.search(r"[\s<>{}\\]", part.value):
                raise BadInput("bad-shapes", f"{part.value!r} in these shapes is not a prefix or a namespace.")

    def validate(self, triples: Iterable[ox.Quad]) -> Report:
        import pyshacl

        data = to_rdflib(triples)
        try:
            self._refuse_requests()
            _, report, _ = pyshacl.validate(data, shacl_graph=self._shapes, inference="none", advanced=self._advanced)
            if not isinstance(report, rdflib.Graph):
                raise report
            targets = self._count_targets(data)
        except BadInput:
            raise
        except Exception as error:  # pyshacl and rdflib raise plain Exception, too.
            raise BadInput("bad-shapes", f"pyshacl cannot use these shapes: {error}") from error
        return Report.of(targets, (self._violation(report, result) for result in report.objects(None, TERMS.result)))

    def _count_targets(self, data: rdflib.Graph) -> int:
        from pyshacl.shapes_graph import ShapesGraph

        nodes: set[object] = set()
        library: Any = ShapesGraph
        for shape in library(self._shapes).shapes:
            shape.set_advanced(self._advanced)
            nodes |= set() if shape.deactivated else shape.focus_nodes(data)
        return len(nodes)

    def _violation(self, report: rdflib.Graph, result: Any) -> Violation:
        names = ("sourceShape", "sourceConstraint", "sourceConstraintComponent", "focusNode", "resultPath", "value")
        source, constraint, component, focus, path, value = (report.value(result, TERMS[name]) for name in names)
        owners = [
            ox.BlankNode(str(node)) if isinstance(node, rdflib.BNode) else ox.NamedNode(str(node))
            for node in (constraint, source)
            if node
        ]
        given = sorted(map(str, report.objects(result, TERMS.resultMessage)))
        message = self._named.message(*owners)
        if message and constraint:
            filled = ".*".join(map(re.escape, PLACEHOLDER.split(message)[::2]))
            message = next((text for text in given if re.fullmatch(filled, text, re.DOTALL)), message)
        elif not message and given and not str(component).startswith(SH):
            message = given[0]
        return self._named.violation(
            str(source),
            str(component),
            _text(focus),
            str(path) if isinstance(path, rdflib.URIRef) else None,
            None if value is None else _text(value),
            message,
        )
