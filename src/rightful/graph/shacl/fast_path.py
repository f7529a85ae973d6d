"""What the fast engine can be trusted with. Whatever it lacks, or might judge differently, is left to pyshacl.

Most of that shows in the shapes. The rest is a few rare literals, so one more shape watches for them in the data.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

import pyoxigraph as ox

from rightful.core.vocabulary import OWL, RDF, RDFS, SH, XSD
from rightful.graph.shacl.engines import Check, EngineResult, compile_for_pyshacl, has_fast_engine, violation_of
from rightful.graph.shacl.findings import Violation, gathered
from rightful.graph.shacl.literals import FLOATS, INTEGER_RANGES, LEXICAL_FORMS, NUMBERS, is_well_formed
from rightful.graph.shacl.named_shapes import TARGETS, NamedShapes
from rightful.graph.shacl.patterns import patterns_of
from rightful.graph.shacl.shapes import FIRST, REST, Statement, Statements, Term, add_list, is_iri
from rightful.graph.shacl.structure import BOUNDS, ORDERINGS, PARAMETERS, PATH_OPERATORS, cycles, in_use, values_of
from rightful.graph.turtle import term_of

_READ_BY_THE_ENGINE = {FIRST, REST, *TARGETS, *(SH + name for name in (*PARAMETERS, *PATH_OPERATORS, "path"))}
_ORDERED = NUMBERS | {XSD + name for name in ("dateTime", "date", "time", "boolean", "string")}
"""The datatypes that the engine compares. It also checks the spelling of these, and of no others."""
_LIMITED = {XSD + name for name in ("decimal", "double", "float", "dateTime", "date", "time", "duration")}
"""The datatypes in which it refuses a number of many digits, or takes a time after 24:00:00 or a NaN with a sign."""
_MAY_BE_BEYOND_LIMITS = "[0-9]{19}|[0-9]{12}[-YMDH]|(^|T)24:|[+-]NaN"
_KNOWN_TO_PYSHACL = {
    RDF + "XMLLiteral",
    RDF + "HTML",
    RDF + "JSON",
    OWL + "rational",
    RDFS + "Literal",
    RDFS + "Datatype",
}
_COMMONLY_COMPARED = ("integer", "dateTime", "double", "decimal", "date", "int", "nonNegativeInteger", "long", "float")
_MAY_BE_MISREAD = (*BOUNDS, "pattern", "qualifiedValueShape", "closed", "class", "datatype")
_WRAPPERS = ("xone", "and", "node", "or")
_WATCH = ox.NamedNode("urn:x-rightful:watch")
_WATCH_COMPARED = ox.NamedNode("urn:x-rightful:watch-compared")


class Misjudged(Exception):
    """The data holds a literal on which the fast engine cannot be trusted."""


def takes(shapes: Statements) -> bool:
    """Say whether the fast engine is there, and can check all that some well-formed shapes say in SHACL Core."""
    if not has_fast_engine() or cycles(shapes):
        return False
    suspects = {shape for shape, _ in shapes.pairs(*(SH + name for name in _MAY_BE_MISREAD))}
    return all(_takes_shape(shapes, shape) for shape in suspects & in_use(shapes).keys())


def _takes_shape(shapes: Statements, shape: Term) -> bool:
    if any(len(values_of(shapes, shape, name)) > 1 for name in (*BOUNDS, "pattern", "qualifiedValueShape")):
        return False
    if values_of(shapes, shape, "closed") and values_of(shapes, shape, "path"):
        return False  # The engine would close the focus node, not its values.
    if not all(is_iri(value) for value in values_of(shapes, shape, "class", "datatype")):
        return False
    if any(_is_misjudged(bound, is_compared=True) for bound in values_of(shapes, shape, *BOUNDS)):
        return False
    for datatype in values_of(shapes, shape, "datatype"):
        if datatype.value in _KNOWN_TO_PYSHACL or (_is_unchecked(datatype) and not _free_wrapper(shapes, shape)):
            return False
    return all(pattern.suits_fast_engine() for pattern in patterns_of(shapes, shape))


class FastShapes:
    """Shapes that the fast engine `takes`, as it is to be given them.

    It does not check the spelling of most datatypes. So `sh:datatype xsd:gYear` is given as a nested shape with a
    pattern too, under a parameter such as `sh:xone` that the shape does not use, and its results are renamed.

    Attributes:
        statements: What the engine is given. It has no term beyond SHACL Core, which the engine might act on.
    """

    def __init__(self, named: NamedShapes) -> None:
        self._named = named
        self._wrapped: set[tuple[str, str]] = set()
        """Each shape whose datatype is nested, with the component that reports it."""
        self.statements: list[Statement] = list(_watching(named.shapes))
        for shape, predicate, value in named.shapes:
            if predicate == SH + "datatype" and _is_unchecked(value):
                self._wrap(shape, value)
            elif predicate in _READ_BY_THE_ENGINE:
                self.statements.append((shape, predicate, value))

    def _wrap(self, shape: Term, datatype: ox.NamedNode) -> None:
        wrapper = _free_wrapper(self._named.shapes, shape)
        if wrapper is None:  # Then the shape is not in use, or the engine would not have been chosen.
            return
        nested = ox.BlankNode()
        self.statements.append((nested, SH + "datatype", datatype))
        self.statements.append((nested, SH + "pattern", ox.Literal(f"^({LEXICAL_FORMS[datatype.value]})$")))
        if wrapper == "node":
            self.statements.append((shape, SH + wrapper, nested))
        else:
            self.statements.append((shape, SH + wrapper, add_list([nested], into=self.statements)))
        self._wrapped.add((str(shape), f"{SH}{wrapper.capitalize()}ConstraintComponent"))

    def findings(self, results: Iterable[EngineResult]) -> list[Violation]:
        """Turn the engine's results into findings. Raise Misjudged if they cannot be trusted."""
        findings = []
        for result in results:
            if result.source_shape in (str(_WATCH), str(_WATCH_COMPARED)):
                is_compared = result.source_shape == str(_WATCH_COMPARED)
                is_literal = result.focus_node.startswith('"')
                if is_literal and _is_misjudged(term_of(result.focus_node, lenient=True), is_compared=is_compared):
                    raise Misjudged
            elif (result.source_shape, result.component_iri) in self._wrapped:
                findings.append(violation_of(self._named, result, component=SH + "DatatypeConstraintComponent"))
            else:
                findings.append(violation_of(self._named, result))
        return findings


def compile_checked(shapes: Statements) -> Check:
    """Prepare anybody's well-formed shapes once, to check SHACL Core on many documents by whichever engine is right."""
    named = NamedShapes(shapes)
    if not takes(shapes):
        return compile_for_pyshacl(named)
    import shacl

    fast = FastShapes(named)
    try:
        compiled = shacl.Shapes.from_text(Statements(fast.statements).ntriples(), "ntriples")
    except ValueError:
        return compile_for_pyshacl(named)

    def check(document: str) -> list[Violation]:
        try:
            return list(gathered(fast.findings(compiled.validate_turtle(document).results)))
        except (Misjudged, ValueError):
            return compile_for_pyshacl(named)(document)

    return check


def _is_unchecked(datatype: Term) -> bool:
    return is_iri(datatype) and datatype.value in LEXICAL_FORMS and datatype.value not in _ORDERED


def _free_wrapper(shapes: Statements, shape: Term) -> str | None:
    return next((name for name in _WRAPPERS if not values_of(shapes, shape, name)), None)


def _is_misjudged(literal: ox.Literal, *, is_compared: bool) -> bool:
    """Say whether the engine might be wrong about a literal's spelling or, if it `is_compared`, about its order."""
    datatype = literal.datatype.value
    if datatype in INTEGER_RANGES:
        return is_compared and (not is_well_formed(literal) or abs(Decimal(literal.value)) >= 2**63)
    if datatype in FLOATS:
        return literal.value in ("+NaN", "-NaN")
    if datatype in _LIMITED and re.search(_MAY_BE_BEYOND_LIMITS, literal.value):
        return True
    return is_compared and datatype not in _ORDERED


def _watching(shapes: Statements) -> Iterator[Statement]:
    """Describe two shapes that report any value which may be misjudged, and few others."""
    used = in_use(shapes)
    limited = [shape for shape, kind in shapes.pairs(SH + "datatype") if shape in used and kind.value in _LIMITED]
    comparing = [shape for shape, _ in shapes.pairs(*(SH + name for name in (*BOUNDS, *ORDERINGS))) if shape in used]
    for watch, watched in ((_WATCH, limited), (_WATCH_COMPARED, comparing)):
        beyond_limits = ox.BlankNode()
        yield watch, SH + "not", beyond_limits
        yield beyond_limits, SH + "pattern", ox.Literal(_MAY_BE_BEYOND_LIMITS)
        for predicate, target in dict.fromkeys(_sources_of_values(shapes, watched, used)):
            yield watch, predicate, target

    statements: list[Statement] = []
    for name in _COMMONLY_COMPARED:
        statements.append((ox.BlankNode(), SH + "datatype", ox.NamedNode(XSD + name)))
    choices = add_list([choice for choice, _, _ in statements], into=statements)
    yield _WATCH_COMPARED, SH + "or", choices
    yield from statements


def _sources_of_values(
    shapes: Statements, watched: list[Term], used: Mapping[Term, list[Term]]
) -> Iterator[tuple[str, Term]]:
    """Yield targets, each after its predicate, that cover every literal which some shapes may have to judge."""
    holders: dict[Term, list[Term]] = {}
    for holder, held in used.items():
        for shape in held:
            holders.setdefault(shape, []).append(holder)
    waiting = list(watched)
    seen = set(waiting)
    for shape in waiting:  # The list grows as it is read.
        paths = values_of(shapes, shape, "path")
        parts = paths + values_of(shapes, shape, *ORDERINGS)
        for part in parts:  # So does this one.
            if is_iri(part):
                yield SH + "targetObjectsOf", part
            else:
                parts += shapes.members(part) or values_of(shapes, part, *PATH_OPERATORS)
        if not any(is_iri(path) for path in paths):  # The values may be the focus nodes themselves.
            for predicate in (SH + "targetNode", SH + "targetObjectsOf"):
                yield from ((predicate, target) for target in shapes.values(shape, predicate))
            waiting += [holder for holder in holders.get(shape, ()) if holder not in seen]
            seen.update(holders.get(shape, ()))
