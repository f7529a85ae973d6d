"""Refusing ill-formed shapes, and spelling the others in one way.

An engine would skip an ill-formed constraint, or fail only when some node came to it. Shapes that no target leads to
are not looked at.
"""

import re
from collections.abc import Iterator, Mapping

import pyoxigraph as ox

from rightful.core.display import printable, short
from rightful.core.errors import BadInput
from rightful.core.vocabulary import RDF, SH, XSD
from rightful.graph.shacl.findings import text_of
from rightful.graph.shacl.literals import INTEGER_RANGES, is_well_formed
from rightful.graph.shacl.named_shapes import UNNAMED
from rightful.graph.shacl.patterns import patterns_of
from rightful.graph.shacl.shapes import FIRST, REST, TYPE, Statement, Statements, Term, is_iri
from rightful.graph.shacl.structure import (
    BOUNDS,
    COUNTS,
    HOLD_A_LIST,
    HOLD_A_SHAPE,
    NODE_KINDS,
    ORDERINGS,
    PATH_OPERATORS,
    SWITCHES,
    class_shapes,
    in_use,
    values_of,
)

_NIL = ox.NamedNode(RDF + "nil")
_AT_MOST_ONE = (*COUNTS, *SWITCHES, "path", "severity", "datatype", "nodeKind", "flags", "languageIn", "in")
_NEED_A_PATH = ("minCount", "maxCount", "uniqueLang", "qualifiedValueShape", *ORDERINGS)
_TAKE_AN_IRI = (*ORDERINGS, "equals", "disjoint", "targetSubjectsOf", "targetObjectsOf", "severity")
_TAKE_NO_LITERAL = (*HOLD_A_SHAPE, "targetClass", "sparql", "target")
_TAKE_A_LITERAL = (*BOUNDS, "pattern", "flags")
_TAKE_A_LIST = (*HOLD_A_LIST, "in", "languageIn", "ignoredProperties")
_CHECKED = {*_AT_MOST_ONE, *_TAKE_AN_IRI, *_TAKE_NO_LITERAL, *_TAKE_A_LITERAL, *_TAKE_A_LIST, "class", "targetNode"}
_COUNTS = {SH + name for name in COUNTS}
_SWITCHES = {SH + name for name in SWITCHES}


def normalized(shapes: Statements) -> Statements:
    """State each implicit target, and write counts and switches plainly. Engines differ on the other spellings."""
    statements: list[Statement] = []
    for shape, predicate, value in shapes:
        if predicate in _COUNTS and _is_count(value):
            statements.append((shape, predicate, ox.Literal(value.value, datatype=ox.NamedNode(XSD + "integer"))))
        elif predicate in _SWITCHES and _is_switch(value):
            # SHACL gives a meaning to `true` alone. Where 1 is plainly meant to ask for more, pyshacl takes that too.
            takes_one = predicate in (SH + "closed", SH + "qualifiedValueShapesDisjoint")
            if value.value == "true" or (takes_one and value.value == "1"):
                statements.append((shape, predicate, ox.Literal(True)))
        else:
            statements.append((shape, predicate, value))
    statements += [(shape, SH + "targetClass", shape) for shape in class_shapes(shapes)]
    return Statements(dict.fromkeys(statements))


def require_well_formed(shapes: Statements, called: str) -> None:
    """Raise BadInput for the first fault of a shape that is in use."""
    used = in_use(shapes)
    for shape in used:
        for fault in _faults(shapes, shape):
            raise BadInput("bad-shapes", printable(f"In {called}, {_called(shapes, shape, used)} {fault}."))


def _faults(shapes: Statements, shape: Term) -> Iterator[str]:
    """Yield what is wrong with a shape, each as the end of a sentence. Only the first is sure to be right."""
    for predicate, value in shapes.said_of(shape):
        name = predicate.removeprefix(SH)
        if name in _CHECKED and (wanted := _wanted(shapes, name, value)):
            yield f"has {_shown(value)} for sh:{name}, which takes {wanted}"
        if name in _AT_MOST_ONE and len(set(shapes.values(shape, predicate))) > 1:
            yield f"has several values of sh:{name}. Keep one"
    yield from _faults_of_kind(shapes, shape)
    for pattern in patterns_of(shapes, shape):
        try:
            pattern.matcher(prefer_python=False)
        except re.error as error:
            yield f"has the sh:pattern {pattern.text!r:.200}, which cannot be read: {error}"


def _faults_of_kind(shapes: Statements, shape: Term) -> Iterator[str]:
    """Yield the ways in which node shapes and property shapes are confused."""
    has_path = bool(values_of(shapes, shape, "path"))
    kinds = shapes.values(shape, TYPE)
    if has_path and ox.NamedNode(SH + "NodeShape") in kinds:
        yield "is an sh:NodeShape with an sh:path. Make it an sh:PropertyShape"
    if not has_path and ox.NamedNode(SH + "PropertyShape") in kinds:
        yield "is an sh:PropertyShape with no sh:path. Add one"
    for held in values_of(shapes, shape, "property"):
        if shapes.is_active(held) and not values_of(shapes, held, "path"):
            yield f"has {_shown(held)} for sh:property, and that has no sh:path. Add one, or give the file that has it"
    for held in values_of(shapes, shape, "node"):
        if values_of(shapes, held, "path"):
            yield f"has {_shown(held)} for sh:node, and that has an sh:path. Use sh:property"
    if not has_path:
        for name in _NEED_A_PATH:
            if values_of(shapes, shape, name):
                yield f"has sh:{name} and no sh:path. Add one"
    is_counted = bool(values_of(shapes, shape, "qualifiedMinCount", "qualifiedMaxCount"))
    if has_path and is_counted != bool(values_of(shapes, shape, "qualifiedValueShape")):
        yield "needs both sh:qualifiedValueShape and sh:qualifiedMinCount or sh:qualifiedMaxCount, or neither"


def _wanted(shapes: Statements, name: str, value: Term) -> str | None:
    """Say what a parameter takes, unless this value is such."""
    is_literal = isinstance(value, ox.Literal)
    if isinstance(value, ox.Triple):
        return "no triple term"
    if name == "targetNode" and isinstance(value, ox.BlankNode):
        return "an IRI or a literal"
    if name in COUNTS and not _is_count(value):
        return "a whole number from 0, without quotes"
    if name in SWITCHES and not _is_switch(value):
        return "true or false"
    if (name in _TAKE_AN_IRI and not is_iri(value)) or (name in _TAKE_NO_LITERAL and is_literal):
        return "an IRI"
    if name in _TAKE_A_LITERAL and not (is_literal and is_well_formed(value) is not False):
        return "a well-formed literal"
    if name == "nodeKind" and not (is_iri(value) and value.value.removeprefix(SH) in NODE_KINDS):
        return "one of " + ", ".join(f"sh:{kind}" for kind in NODE_KINDS)
    if name == "path" and not _is_path(shapes, value, around=()):
        return "an IRI, a list of two or more paths, or a node with one operator such as sh:inversePath"
    if name in _TAKE_A_LIST:
        return _wanted_list(shapes, name, value)
    return None


def _wanted_list(shapes: Statements, name: str, head: Term) -> str | None:
    if not _is_list(shapes, head):
        return "a list, written between round brackets"
    are_literals = [isinstance(member, ox.Literal) for member in shapes.members(head)]
    if name in HOLD_A_LIST and (not are_literals or any(are_literals)):
        return "a list of one or more shapes"
    if name == "languageIn" and not all(are_literals):
        return "a list of language tags in quotes"
    return None


def _is_count(value: Term) -> bool:
    if not isinstance(value, ox.Literal) or value.datatype.value not in INTEGER_RANGES:
        return False
    return bool(is_well_formed(value)) and not value.value.startswith("-")


def _is_switch(value: Term) -> bool:
    return isinstance(value, ox.Literal) and value.value in ("true", "false", "1", "0")


def _is_list(shapes: Statements, cell: Term) -> bool:
    seen = set()
    while cell != _NIL:
        rests = set(shapes.values(cell, REST))
        if cell in seen or len(set(shapes.values(cell, FIRST))) != 1 or len(rests) != 1:
            return False
        seen.add(cell)
        (cell,) = rests
    return True


def _is_path(shapes: Statements, path: Term, *, around: tuple[Term, ...]) -> bool:
    if is_iri(path):
        return bool(path != _NIL)
    if path in around:
        return False
    is_sequence = bool(shapes.values(path, FIRST))
    parts = [path] if is_sequence else values_of(shapes, path, *PATH_OPERATORS)
    if len(parts) != 1:
        return False
    if is_sequence or values_of(shapes, path, "alternativePath"):
        if not _is_list(shapes, parts[0]) or len(shapes.members(parts[0])) < 2:
            return False
        parts = shapes.members(parts[0])
    return all(_is_path(shapes, part, around=(*around, path)) for part in parts)


def _is_named(term: Term) -> bool:
    return is_iri(term) and not term.value.startswith(UNNAMED)


def _shown(term: Term) -> str:
    if _is_named(term):
        return short(term.value)
    if isinstance(term, ox.Literal):
        return f'"{term.value:.100}"'
    return "[ ... ]"


def _called(shapes: Statements, shape: Term, used: Mapping[Term, list[Term]]) -> str:
    """Name a shape so that its author can find it: by its IRI, or else by its path and the named shape around it."""
    if _is_named(shape):
        return _shown(shape)
    called = "a shape"
    for term in values_of(shapes, shape, "path", "targetClass")[:1]:
        if _is_named(term):
            called = f"the shape for {short(text_of(term))}"
    around = [shape]
    for inner in around:  # The list grows as it is read.
        if _is_named(inner):
            return f"{called} in {_shown(inner)}"
        around += [holder for holder, held in used.items() if inner in held and holder not in around]
    return called
