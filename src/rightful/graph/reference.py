"""Handing graphs to rdflib, and validating them with pyshacl, which is the reference engine.

Both are given parsed graphs only, and queries that would make a request are refused, so neither ever fetches anything.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeAlias

import pyoxigraph as ox
import rdflib
from rdflib.namespace import SH as SHACL

from rightful.core.display import printable, short
from rightful.core.errors import BadInput
from rightful.core.vocabulary import SH
from rightful.graph.rdflib_terms import fill, from_rdflib, quietly
from rightful.graph.shacl.findings import Violation, gathered, text_of
from rightful.graph.shacl.named_shapes import PLACEHOLDER, NamedShapes
from rightful.graph.shacl.recursion import Undefined
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.shapes import TYPE

Fields: TypeAlias = defaultdict[rdflib.URIRef, list[Any]]
"""The properties of one of pyshacl's results."""


def to_rdflib(triples: Iterable[ox.Quad | ox.Triple]) -> rdflib.Graph:
    """Build one rdflib graph of all the triples, whose literals are exactly as given."""
    return fill(rdflib.Graph(), triples)


class _PresentLiteral(rdflib.Literal):
    """A literal that is always true. pyshacl takes 0, false and the empty text for no value, and so skips them."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return True


class Reference:
    """Some well-formed shapes, ready for pyshacl.

    With `prefer_python`, `re` matches every pattern that it can read. Otherwise it matches only those that the fast
    engine cannot, so that falling back on this engine never starts a match that may not end.
    """

    def __init__(self, named: NamedShapes, *, prefer_python: bool = False) -> None:
        from rightful.graph.shacl.mends import with_plain_inverses
        from rightful.graph.shacl.reference_queries import with_runnable_queries

        self._named = named
        self._prefer_python = prefer_python
        self._statements = with_runnable_queries(with_plain_inverses(named.shapes))
        self._shapes = to_rdflib(self._statements.triples())
        has_functions = any(kind == ox.NamedNode(SH + "SPARQLFunction") for _, kind in named.shapes.pairs(TYPE))
        self._advanced = has_functions or bool(named.shapes.pairs(SH + "target", SH + "expression"))
        # pyshacl fails to word a result that cites a blank node of which nothing is said, as in `sh:not []`.
        for node in set(self._shapes.objects()) - set(self._shapes.subjects()):
            if isinstance(node, rdflib.BNode):
                self._shapes.add((node, rdflib.RDF.type, rdflib.RDFS.Resource))
        # pyshacl overlooks a shape that is known to be one only by its sh:target.
        for shape in list(self._shapes.subjects(SHACL.target)):
            has_path = (shape, SHACL.path, None) in self._shapes
            kind = SHACL.PropertyShape if has_path else SHACL.NodeShape
            self._shapes.add((shape, rdflib.RDF.type, kind))

    def validate(self, quads: Iterable[ox.Quad]) -> ValidationReport:
        """Validate statements as one graph. Raise BadInput if pyshacl cannot use the shapes."""
        from rightful.graph.shacl.reference_queries import QueriedGraph, refuse_requests

        graph = fill(QueriedGraph(self._shapes), quads, _PresentLiteral)
        try:
            with quietly():
                refuse_requests(self._statements)
                return self._run(graph)
        except BadInput:
            raise
        except Undefined as error:
            raise _undefined(*error.args[0]) from None
        except RecursionError:
            message = (
                "These shapes nest too deep on this data. Let a shape refer to itself by sh:node, not sh:property."
            )
            raise BadInput("too-large", message) from None
        except Exception as error:  # pyshacl and rdflib raise plain Exception, too.
            raise BadInput("bad-shapes", f"pyshacl cannot use these shapes: {error}") from error

    def _run(self, graph: rdflib.Graph) -> ValidationReport:
        """Do what `pyshacl.validate` does, with the mended shapes. No rule is run, so the data is as it was given."""
        from pyshacl.functions import apply_functions, gather_functions, unapply_functions
        from pyshacl.graph_abstraction import DataGraph
        from pyshacl.pytypes import SHACLExecutor
        from pyshacl.target import apply_target_types, gather_target_types

        from rightful.graph.shacl.mends import MendedShapes

        shapes = MendedShapes(self._shapes, self._statements, prefer_python=self._prefer_python)
        executor = SHACLExecutor(advanced_mode=self._advanced)
        data = DataGraph.from_rdflib(graph)
        functions: Any = []
        if self._advanced:
            apply_target_types(gather_target_types(shapes))
            functions = gather_functions(executor, shapes)
        for shape in shapes.shapes:
            shape.set_advanced(self._advanced)

        targets: set[object] = set()
        violations: list[Violation] = []
        apply_functions(executor, functions, data)
        try:
            for shape in shapes.shapes:
                if not shape.deactivated and (nodes := shape.focus_nodes(data)):
                    targets |= nodes
                    _, results = shape.validate(executor, data, focus=nodes)
                    violations += [self._violation(_fields_of(node, triples)) for _, node, triples in results]
        finally:
            unapply_functions(functions, data)
        return ValidationReport.of(len(targets), gathered(violations))

    def _violation(self, fields: Fields) -> Violation:
        paths = [str(path) for path in fields[SHACL.resultPath] if isinstance(path, rdflib.URIRef)]
        values = [text_of(from_rdflib(value)) for value in fields[SHACL.value]]
        return self._named.violation(
            source=str(fields[SHACL.sourceShape][0]),
            component=str(fields[SHACL.sourceConstraintComponent][0]),
            focus=text_of(from_rdflib(fields[SHACL.focusNode][0])),
            path=next(iter(paths), None),
            value=next(iter(values), None),
            message=self._message(fields),
        )

    def _message(self, fields: Fields) -> str | None:
        """Choose the message that the shape's author wrote. pyshacl's own is taken only for a custom component."""
        constraints = fields[SHACL.sourceConstraint]
        component = fields[SHACL.sourceConstraintComponent][0]
        reported = sorted(str(message) for message in fields[SHACL.resultMessage])
        written = self._named.message(*[from_rdflib(node) for node in constraints + fields[SHACL.sourceShape]])
        if written and constraints:
            return _filled_in(written, reported)
        if not written and reported and not str(component).startswith(SH):
            return reported[0]
        return written


def _fields_of(result: object, triples: list[Any]) -> Fields:
    fields: Fields = defaultdict(list)
    for subject, predicate, value in triples:
        if subject == result:
            # pyshacl gives some values as a pair of their graph and themselves.
            fields[predicate].append(value[1] if isinstance(value, tuple) else value)
    return fields


def _undefined(shape: Any, node: object) -> BadInput:
    called = short(str(shape.node)) if isinstance(shape.node, rdflib.URIRef) else "a shape"
    message = (
        f"Whether {short(text_of(from_rdflib(node)))} conforms to {called} rests on itself, and those shapes refer to "
        "each other through sh:not, sh:xone or a qualified count, so there may be no answer. "
        "Break the circle in the data, or use sh:node or sh:or."
    )
    return BadInput("bad-shapes", printable(message))


def _filled_in(template: str, messages: list[str]) -> str:
    """Find the message that pyshacl made by filling in a template's placeholders, or else return the template."""
    fixed_parts = PLACEHOLDER.split(template)[::2]
    pattern = ".*".join(re.escape(part) for part in fixed_parts)
    for message in messages:
        if re.fullmatch(pattern, message, re.DOTALL):
            return message
    return template
