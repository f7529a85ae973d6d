"""Which shapes hold which: those that a validation can come to, and those that refer to themselves."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from rightful.core.vocabulary import OWL, RDFS, SH
from rightful.graph.shacl.named_shapes import TARGETS
from rightful.graph.shacl.shapes import TYPE, Statements, Term, hierarchy, is_iri

HOLD_A_SHAPE = ("node", "property", "not", "qualifiedValueShape")
HOLD_A_LIST = ("and", "or", "xone")
BOUNDS = ("minExclusive", "minInclusive", "maxExclusive", "maxInclusive")
ORDERINGS = ("lessThan", "lessThanOrEquals")
COUNTS = ("minCount", "maxCount", "minLength", "maxLength", "qualifiedMinCount", "qualifiedMaxCount")
SWITCHES = ("closed", "uniqueLang", "qualifiedValueShapesDisjoint", "deactivated")
PARAMETERS = (
    *(*HOLD_A_SHAPE, *HOLD_A_LIST, *BOUNDS, *ORDERINGS, *COUNTS, *SWITCHES),
    *("class", "datatype", "nodeKind", "pattern", "flags", "languageIn", "equals", "disjoint"),
    *("ignoredProperties", "hasValue", "in"),
)
"""What SHACL Core lets a shape say, beside its targets, its path, its messages and its severity."""
NODE_KINDS = ("IRI", "Literal", "BlankNode", "BlankNodeOrIRI", "BlankNodeOrLiteral", "IRIOrLiteral")
PATH_OPERATORS = ("inversePath", "alternativePath", "zeroOrMorePath", "oneOrMorePath", "zeroOrOnePath")


class Cycle(NamedTuple):
    """Shapes that each lead to all the others, and so to themselves.

    If it `negates`, a node can break one of them because another node conforms to one, as under `sh:not`.
    """

    shapes: frozenset[Term]
    negates: bool


def values_of(shapes: Statements, shape: Term, *names: str) -> list[Term]:
    """List a shape's values for some terms of the SHACL namespace, such as `minCount`."""
    return [value for name in names for value in shapes.values(shape, SH + name)]


def class_shapes(shapes: Statements) -> list[Term]:
    """List the shapes that are also classes, and so target their own instances."""
    below = hierarchy(shapes)
    metaclasses = {kind for top in (RDFS + "Class", OWL + "Class") for kind in below.get(top, [top])}
    shape_kinds = {kind for top in (SH + "NodeShape", SH + "PropertyShape") for kind in below.get(top, [top])}
    found = []
    for node, kind in shapes.pairs(TYPE):
        if is_iri(node) and is_iri(kind) and kind.value in metaclasses:
            is_declared = any(is_iri(other) and other.value in shape_kinds for other in shapes.values(node, TYPE))
            if is_declared or values_of(shapes, node, *PARAMETERS, "sparql", "expression"):
                found.append(node)
    return list(dict.fromkeys(found))


def held_shapes(shapes: Statements, shape: Term) -> list[Term]:
    """List the shapes that a shape applies to its values."""
    held = []
    for predicate, value in shapes.said_of(shape):
        name = predicate.removeprefix(SH)
        if name in HOLD_A_SHAPE:
            held.append(value)
        elif name in HOLD_A_LIST:
            held += shapes.members(value)
        elif name == "qualifiedValueShapesDisjoint":
            held += _sibling_shapes(shapes, shape)
    return held


def _sibling_shapes(shapes: Statements, shape: Term) -> list[Term]:
    """List the shapes to which a value must not conform, if it is to count for a disjoint qualified shape."""
    if not any(switch.value in ("true", "1") for switch in values_of(shapes, shape, "qualifiedValueShapesDisjoint")):
        return []
    siblings = []
    for parent, child in shapes.pairs(SH + "property"):
        if child == shape:
            for sibling in values_of(shapes, parent, "property"):
                siblings += values_of(shapes, sibling, "qualifiedValueShape")
    own = values_of(shapes, shape, "qualifiedValueShape")
    return [sibling for sibling in siblings if sibling not in own]


@lru_cache(maxsize=2)  # Each step of a validation asks again.
def in_use(shapes: Statements) -> Mapping[Term, list[Term]]:
    """Map each active shape that has a target, or that such a shape leads to, to the shapes that it holds."""
    waiting = [shape for shape, _ in shapes.pairs(*TARGETS)] + class_shapes(shapes)
    used: dict[Term, list[Term]] = {}
    for shape in waiting:  # The list grows as it is read.
        if shape not in used and shapes.is_active(shape):
            used[shape] = held_shapes(shapes, shape)
            waiting += used[shape]
    return used


def cycles(shapes: Statements) -> dict[Term, Cycle]:
    """Map each recursive shape that is in use to its cycle."""
    held = in_use(shapes)
    found: dict[Term, Cycle] = {}
    for group in innermost_first(held):
        if len(group) > 1 or group[0] in held.get(group[0], ()):
            negated = {inner for shape in group for inner in _negated_by(shapes, shape)}
            found |= dict.fromkeys(group, Cycle(frozenset(group), negates=not negated.isdisjoint(group)))
    return found


def _negated_by(shapes: Statements, shape: Term) -> list[Term]:
    negated = values_of(shapes, shape, "not") + _sibling_shapes(shapes, shape)
    for head in values_of(shapes, shape, "xone"):
        negated += shapes.members(head)
    if values_of(shapes, shape, "qualifiedMaxCount"):
        negated += values_of(shapes, shape, "qualifiedValueShape")
    return negated


def innermost_first(held: Mapping[Term, Iterable[Term]]) -> list[list[Term]]:
    """Group the nodes that lead to each other, and put each group after all that it leads to (Kosaraju's algorithm)."""
    holders: dict[Term, list[Term]] = {node: [] for node in held}
    for holder, nodes in held.items():
        for node in nodes:
            holders.setdefault(node, []).append(holder)
    seen: set[Term] = set()
    finished = [node for start in holders for node in _depth_first(holders, start, seen)]
    seen = set()
    groups = [_depth_first(held, start, seen) for start in reversed(finished)]
    return [group for group in groups if group]


def _depth_first(edges: Mapping[Term, Iterable[Term]], start: Term, seen: set[Term]) -> list[Term]:
    """List the unseen nodes that one leads to, each after its successors, and add them to `seen`."""
    finished = []
    stack = [(start, False)]
    while stack:
        node, is_finished = stack.pop()
        if is_finished:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack += [(successor, False) for successor in edges.get(node, ())]
    return finished
