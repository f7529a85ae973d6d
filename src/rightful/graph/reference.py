"""Handing graphs to rdflib, and validating them with pyshacl, which is the reference engine.

Both are given parsed graphs only, and queries that would make a request are refused, so neither ever fetches anything.
"""

import re
from collections.abc import Iterable
from typing import Any

import pyoxigraph as ox
import rdflib
from rdflib.namespace import SH as SHACL

from rightful.core.errors import BadInput
from rightful.core.vocabulary import PREFIXES, SH, XSD
from rightful.graph.shacl.findings import Lexical, Violation
from rightful.graph.shacl.named_shapes import PLACEHOLDER, NamedShapes
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.shapes import Term

_INTEGER_TYPES = (
    *("integer", "long", "int", "short", "byte"),
    *("unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte"),
    *("positiveInteger", "negativeInteger", "nonPositiveInteger", "nonNegativeInteger"),
)
_DECIMAL = r"[+-]?(\d+\.?\d*|\.\d+)"
_FLOAT = rf"{_DECIMAL}([eE][+-]?\d+)?|[+-]?INF|NaN"
_DAY = r"-?\d{4,}-\d\d-\d\d"
_CLOCK = r"\d\d:\d\d:\d\d(\.\d+)?"
_ZONE = r"(Z|[+-]\d\d:\d\d)?"
_SPELLINGS = {
    **dict.fromkeys(_INTEGER_TYPES, r"[+-]?\d+"),
    "decimal": _DECIMAL,
    "double": _FLOAT,
    "float": _FLOAT,
    "dateTime": f"{_DAY}T{_CLOCK}{_ZONE}",
    "date": _DAY + _ZONE,
    "time": _CLOCK + _ZONE,
}
# How XML Schema lets each datatype be written. rdflib accepts whatever Python's own parsers do, such as 1_000.
_LEXICAL_FORMS = {XSD + name: re.compile(pattern, re.ASCII) for name, pattern in _SPELLINGS.items()}
_NOT_IN_A_NAMESPACE = re.compile(r"[\s<>{}\\]")


def to_rdflib(triples: Iterable[ox.Quad | ox.Triple]) -> rdflib.Graph:
    """Build one rdflib graph of all the triples, whose literals are exactly as given."""
    graph = rdflib.Graph()
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace)
    graph.addN((_node(triple.subject), _node(triple.predicate), _node(triple.object), graph) for triple in triples)
    return graph


def _node(term: Term) -> Any:
    if isinstance(term, ox.NamedNode):
        return rdflib.URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return rdflib.BNode(term.value)
    if isinstance(term, ox.Literal):
        return _literal(term)
    raise BadInput("triple-term", f"rdflib cannot hold the triple term {term}.")


def _literal(term: ox.Literal) -> rdflib.Literal:
    datatype = term.datatype.value
    if term.language or datatype == XSD + "string":
        return rdflib.Literal(term.value, lang=term.language)
    if datatype in _LEXICAL_FORMS and not _LEXICAL_FORMS[datatype].fullmatch(term.value):
        # rdflib has no public way to mark a literal as ill-formed.
        literal = rdflib.Literal(term.value)
        literal._datatype = rdflib.URIRef(datatype)
        literal._value = None
        literal._ill_typed = True
        return literal
    return rdflib.Literal(term.value, datatype=datatype, normalize=False)


def _text_of(node: object) -> str:
    """Give an rdflib node as a finding does."""
    if isinstance(node, rdflib.Literal):
        datatype = None if node.datatype is None else ox.NamedNode(str(node.datatype))
        return Lexical.of(ox.Literal(str(node), datatype=datatype, language=node.language))
    if isinstance(node, rdflib.BNode):
        return f"_:{node}"
    return str(node)


def _shape_term(node: object) -> Term:
    if isinstance(node, rdflib.BNode):
        return ox.BlankNode(str(node))
    return ox.NamedNode(str(node))


def _makes_request(tree: object) -> bool:
    """Say whether a query, or a part of one, has SERVICE or FROM as rdflib parses it."""
    if isinstance(tree, dict):
        if getattr(tree, "name", None) in ("ServiceGraphPattern", "DatasetClause"):
            return True
        return any(_makes_request(part) for part in tree.values())
    if isinstance(tree, Iterable) and not isinstance(tree, str):
        return any(_makes_request(part) for part in tree)
    return False


class Reference:
    """Some shapes, ready for pyshacl."""

    def __init__(self, named: NamedShapes) -> None:
        self._named = named
        self._shapes = to_rdflib(named.shapes.triples())
        self._advanced = bool(named.shapes.pairs(SH + "target", SH + "expression"))
        # pyshacl overlooks a shape that is known to be one only by its sh:target.
        for shape in list(self._shapes.subjects(SHACL.target)):
            has_path = (shape, SHACL.path, None) in self._shapes
            kind = SHACL.PropertyShape if has_path else SHACL.NodeShape
            self._shapes.add((shape, rdflib.RDF.type, kind))
        # Rules would add to the data, and only what is asserted is validated.
        self._shapes.remove((None, SHACL.rule, None))

    def validate(self, quads: Iterable[ox.Quad]) -> ValidationReport:
        """Validate statements as one graph. Raise BadInput if pyshacl cannot use the shapes."""
        import pyshacl

        graph = to_rdflib(quads)
        try:
            self._refuse_requests()
            _, report, _ = pyshacl.validate(graph, shacl_graph=self._shapes, inference="none", advanced=self._advanced)
            if not isinstance(report, rdflib.Graph):
                raise report  # pyshacl returns some errors in place of the report.
            targets = self._count_targets(graph)
        except BadInput:
            raise
        except Exception as error:  # pyshacl and rdflib raise plain Exception, too.
            raise BadInput("bad-shapes", f"pyshacl cannot use these shapes: {error}") from error
        violations = [self._violation(report, result) for result in report.objects(None, SHACL.result)]
        return ValidationReport.of(targets, violations)

    def _refuse_requests(self) -> None:
        """Check the queries with rdflib's own parser, since its reading is the one that will run."""
        from rdflib.plugins.sparql.parser import parseQuery

        shapes = self._named.shapes
        for _, query in shapes.pairs(SH + "select", SH + "ask", SH + "construct"):
            if _makes_request(parseQuery(query.value)):
                raise BadInput("no-network", "A query in these shapes uses SERVICE or FROM. Nothing is ever fetched.")
        # pyshacl pastes these into the text of the queries.
        for _, pasted in shapes.pairs(SH + "prefix", SH + "namespace"):
            if _NOT_IN_A_NAMESPACE.search(pasted.value):
                raise BadInput("bad-shapes", f"{pasted.value!r} in these shapes is not a prefix or a namespace.")

    def _count_targets(self, graph: rdflib.Graph) -> int:
        from pyshacl.shapes_graph import ShapesGraph

        untyped_shapes_graph: Any = ShapesGraph
        targets: set[object] = set()
        for shape in untyped_shapes_graph(self._shapes).shapes:
            shape.set_advanced(self._advanced)
            if not shape.deactivated:
                targets |= shape.focus_nodes(graph)
        return len(targets)

    def _violation(self, report: rdflib.Graph, result: rdflib.term.Node) -> Violation:
        path = report.value(result, SHACL.resultPath)
        value = report.value(result, SHACL.value)
        return self._named.violation(
            source=str(report.value(result, SHACL.sourceShape)),
            component=str(report.value(result, SHACL.sourceConstraintComponent)),
            focus=_text_of(report.value(result, SHACL.focusNode)),
            path=str(path) if isinstance(path, rdflib.URIRef) else None,
            value=None if value is None else _text_of(value),
            message=self._message(report, result),
        )

    def _message(self, report: rdflib.Graph, result: rdflib.term.Node) -> str | None:
        """Choose the message that the shape's author wrote. pyshacl's own is taken only for a custom component."""
        shape = report.value(result, SHACL.sourceShape)
        constraint = report.value(result, SHACL.sourceConstraint)
        component = report.value(result, SHACL.sourceConstraintComponent)
        reported = sorted(str(message) for message in report.objects(result, SHACL.resultMessage))
        written = self._named.message(*[_shape_term(node) for node in (constraint, shape) if node])
        if written and constraint:
            return _filled_in(written, reported)
        if not written and reported and not str(component).startswith(SH):
            return reported[0]
        return written


def _filled_in(template: str, messages: list[str]) -> str:
    """Find the message that pyshacl made by filling in a template's placeholders, or else return the template."""
    fixed_parts = PLACEHOLDER.split(template)[::2]
    pattern = ".*".join(re.escape(part) for part in fixed_parts)
    for message in messages:
        if re.fullmatch(pattern, message, re.DOTALL):
            return message
    return template
