"""pyshacl, with the few of its constraints mended that would pass bad data. Nothing of it is changed for other users.

It orders unlike terms, lets `$` match before a last line break, ignores most `sh:flags`, follows the inverse of a
sequence in the wrong order, and stops checking a recursive shape after a few levels.
"""

import logging
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, ClassVar, TypeAlias

import pyoxigraph as ox
import rdflib
from pyshacl.constraints.constraint_component import ConstraintComponent
from pyshacl.constraints.core.other_constraints import ClosedConstraintComponent
from pyshacl.constraints.core.shape_based_constraints import PropertyConstraintComponent
from pyshacl.constraints.core.value_constraints import DatatypeConstraintComponent
from pyshacl.pytypes import SHACLExecutor
from pyshacl.shape import Shape
from pyshacl.shapes_graph import ShapesGraph

from rightful.core.vocabulary import SH
from rightful.graph.rdflib_terms import from_rdflib
from rightful.graph.shacl.literals import is_ordered
from rightful.graph.shacl.patterns import patterns_of
from rightful.graph.shacl.recursion import Verdicts
from rightful.graph.shacl.shapes import Statement, Statements, Term, add_list, is_iri
from rightful.graph.shacl.structure import ORDERINGS, Cycle, cycles, in_use, values_of

Node: TypeAlias = Any
"""A term of rdflib."""
Outcome: TypeAlias = tuple[bool, list[Any]]
"""Whether the nodes conform, and pyshacl's results."""

_SIGNS = {
    "minExclusive": ">",
    "minInclusive": ">=",
    "maxExclusive": "<",
    "maxInclusive": "<=",
    "lessThan": "<",
    "lessThanOrEquals": "<=",
}
_MENDED = {
    rdflib.URIRef(SH + name)
    for name in (*_SIGNS, "pattern", "languageIn", "minLength", "datatype", "closed", "ignoredProperties")
}
# By itself this says nothing, and pyshacl would refuse it. It still counts beside a qualified shape.
_MENDED.add(rdflib.URIRef(SH + "qualifiedValueShapesDisjoint"))
_SILENT_LOG = logging.Logger(__name__, level=logging.CRITICAL)


class MendedShapes(ShapesGraph):
    """Some well-formed shapes, for validating one graph.

    With `prefer_python`, `re` matches every pattern that it can read, as in pyshacl itself.
    """

    def __init__(self, graph: rdflib.Graph, statements: Statements, *, prefer_python: bool) -> None:
        super().__init__(graph, logger=_SILENT_LOG)
        self.statements = statements
        self.prefer_python = prefer_python
        self.cycles = cycles(statements)
        self.verdicts: dict[Cycle, Verdicts] = {}
        for shape in list(self.shapes):
            mended = _MendedShape(self, shape.node, p=shape.is_property_shape, path=shape.path(), logger=_SILENT_LOG)
            self._node_shape_cache[shape.node] = mended

    def predicate_objects(self, s: Node) -> Iterator[tuple[Node, Node]]:
        """Yield what a shape says, less the parameters for which pyshacl must not choose its own constraint."""
        return (pair for pair in self.graph.predicate_objects(s) if pair[0] not in _MENDED)


class _MendedShape(Shape):
    """A shape that applies the mended constraints, as pyshacl does custom ones."""

    sg: MendedShapes

    @cached_property
    def _term(self) -> Term:
        return from_rdflib(self.node)

    @cached_property
    def _nodes_under_way(self) -> set[Node]:
        return set()

    def validate(
        self, executor: SHACLExecutor, target_graph: Any, focus: Node = None, _evaluation_path: list[Any] | None = None
    ) -> Outcome:
        """Validate the targets, or one node for another shape. pyshacl is never told how deep it is."""
        validate: Callable[[Node], Outcome] = partial(super().validate, executor, target_graph)
        cycle = self.sg.cycles.get(self._term)
        if cycle is None or not _evaluation_path:
            return validate(focus)
        if not isinstance(_evaluation_path[-1], PropertyConstraintComponent):
            return self._verdicts(cycle, executor, target_graph).conforms((self, focus)), []
        # Only sh:property passes results on, so it needs more than a verdict.
        if focus in self._nodes_under_way and self._holds_itself_as_property:
            return True, []
        self._nodes_under_way.add(focus)
        outcome = validate(focus)
        self._nodes_under_way.discard(focus)
        return outcome

    @cached_property
    def _holds_itself_as_property(self) -> bool:
        held = list(values_of(self.sg.statements, self._term, "property"))
        for shape in held:  # The list grows as it is read.
            held += [inner for inner in values_of(self.sg.statements, shape, "property") if inner not in held]
        return self._term in held

    def _verdicts(self, cycle: Cycle, executor: SHACLExecutor, graph: Any) -> Verdicts:
        def judge(question: tuple[Any, Node]) -> bool:
            shape, node = question
            conforms, _ = shape.validate(executor, graph, focus=node)
            return bool(conforms)

        if cycle not in self.sg.verdicts:
            self.sg.verdicts[cycle] = Verdicts(judge, negates=cycle.negates)
        return self.sg.verdicts[cycle]

    def find_custom_constraints(self) -> list[Any]:
        """List the constraints that pyshacl does not find by their parameters."""
        return self._constraints

    @cached_property
    def _constraints(self) -> list[Any]:
        shapes = self.sg.statements
        found: list[Any] = list(super().find_custom_constraints())  # type: ignore[no-untyped-call]
        if values_of(shapes, self._term, "datatype"):
            found.append(_Datatype(self))
        if values_of(shapes, self._term, "closed"):
            found.append(_Closed(self))
        for name, sign in _SIGNS.items():
            for other in values_of(shapes, self._term, name):
                if name in ORDERINGS:
                    found.append(_Ordering(self, name, sign=sign, predicate=rdflib.URIRef(other.value)))
                else:
                    found.append(_ValueTest(self, name, partial(_is_within, sign=sign, bound=other)))
        for pattern in patterns_of(shapes, self._term):
            matches = pattern.matcher(prefer_python=self.sg.prefer_python)
            found.append(_ValueTest(self, "pattern", partial(_has_text, test=matches)))
        for least in values_of(shapes, self._term, "minLength"):
            is_long = partial(_is_as_long, least=int(least.value))
            found.append(_ValueTest(self, "minLength", partial(_has_text, test=is_long)))
        for head in values_of(shapes, self._term, "languageIn"):
            ranges = [tag.value.lower() for tag in shapes.members(head)]
            found.append(_ValueTest(self, "languageIn", partial(_is_in_language, ranges=ranges)))
        return found


def _is_within(value: Node, *, sign: str, bound: Term) -> bool:
    return is_ordered(from_rdflib(value), sign, bound)


def _has_text(value: Node, *, test: Callable[[str], object]) -> bool:
    return not isinstance(value, rdflib.BNode) and bool(test(str(value)))


def _is_as_long(text: str, *, least: int) -> bool:
    return len(text) >= least


def _is_in_language(value: Node, *, ranges: list[str]) -> bool:
    language = getattr(value, "language", None)
    return bool(language) and any(tag == "*" or f"{language}-".lower().startswith(f"{tag}-") for tag in ranges)


class _Mend(ConstraintComponent):
    """A constraint that is its own validator, and has no message: those are worded elsewhere."""

    @classmethod
    def constraint_parameters(cls) -> list[rdflib.URIRef]:
        return []

    @classmethod
    def constraint_name(cls) -> str:
        return cls.__name__

    def make_validator_for_shape(self, shape: Shape) -> "_Mend":
        return self

    def make_generic_messages(self, datagraph: Any, focus_node: Node, value_node: Node) -> list[rdflib.Literal]:
        return []


class _Datatype(_Mend, DatatypeConstraintComponent):
    """Goes by the mark on an ill-formed literal alone. Python has no value for some good ones, as for the year -44."""

    def _assert_actual_datatype(self, value_node: Node, datatype_rule: Node) -> bool:
        return True


class _Closed(_Mend, ClosedConstraintComponent):
    """Makes no exception for the type rdfs:Resource."""

    ALWAYS_IGNORE: ClassVar[set[Any]] = set()  # type: ignore[misc]


class _ValueTest(_Mend):
    """A parameter that each value must satisfy by itself."""

    def __init__(self, shape: Shape, parameter: str, passes: Callable[[Node], bool]) -> None:
        super().__init__(shape)
        self.shacl_constraint_component = _component_of(parameter)
        self._passes = passes

    def evaluate(self, executor: SHACLExecutor, target_graph: Any, focus_value_nodes: Any, _: Any) -> Outcome:
        results = []
        for focus, values in focus_value_nodes.items():
            results += [self.make_v_result(target_graph, focus, value) for value in values if not self._passes(value)]
        return not results, results


class _Ordering(_Mend):
    """`sh:lessThan` or `sh:lessThanOrEquals`, with a result for each pair that is out of order or has none."""

    def __init__(self, shape: Shape, parameter: str, *, sign: str, predicate: rdflib.URIRef) -> None:
        super().__init__(shape)
        self.shacl_constraint_component = _component_of(parameter)
        self._sign = sign
        self._predicate = predicate

    def evaluate(self, executor: SHACLExecutor, target_graph: Any, focus_value_nodes: Any, _: Any) -> Outcome:
        results = []
        for focus, values in focus_value_nodes.items():
            for other in target_graph.objects(focus, self._predicate):
                unordered = [
                    value for value in values if not _is_within(value, sign=self._sign, bound=from_rdflib(other))
                ]
                results += [self.make_v_result(target_graph, focus, value) for value in unordered]
        return not results, results


def _component_of(parameter: str) -> rdflib.URIRef:
    return rdflib.URIRef(f"{SH}{parameter[0].upper()}{parameter[1:]}ConstraintComponent")


def with_plain_inverses(shapes: Statements) -> Statements:
    """Build the paths anew from blank nodes, so that only single properties are inverted: ^(a/b) becomes ^b/^a."""
    used = in_use(shapes)
    statements: list[Statement] = []
    for shape, predicate, value in shapes:
        path = value
        if predicate == SH + "path" and shape in used and not is_iri(value):
            path = _add_path(shapes, value, inverted=False, into=statements)
            if is_iri(path):  # A bare property would count for sh:closed.
                path = _add_operator("alternativePath", add_list([path, path], into=statements), into=statements)
        statements.append((shape, predicate, path))
    return Statements(statements)


def _add_path(shapes: Statements, path: Term, *, inverted: bool, into: list[Statement]) -> Term:
    """Add the statements of a path or of its inverse, and return its node."""
    if is_iri(path):
        return _add_operator("inversePath", path, into=into) if inverted else path
    add = partial(_add_path, shapes, inverted=inverted, into=into)
    if steps := shapes.members(path):
        return add_list([add(step) for step in (steps[::-1] if inverted else steps)], into=into)
    for inner in values_of(shapes, path, "inversePath"):
        return add(inner, inverted=not inverted)
    for head in values_of(shapes, path, "alternativePath"):
        choices = add_list([add(choice) for choice in shapes.members(head)], into=into)
        return _add_operator("alternativePath", choices, into=into)
    name = next(name for name in ("zeroOrMorePath", "oneOrMorePath", "zeroOrOnePath") if values_of(shapes, path, name))
    return _add_operator(name, add(values_of(shapes, path, name)[0]), into=into)


def _add_operator(name: str, operand: Term, *, into: list[Statement]) -> Term:
    node = ox.BlankNode()
    into.append((node, SH + name, operand))
    return node
