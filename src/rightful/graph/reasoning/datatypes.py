"""Whether a literal is a value of its own datatype, and of each datatype that is a range of its property.

OWL compares values, not names: the integer 5 is a decimal, and the decimal 5.0 is an integer, but neither is a double.
Each literal is checked as it is read, so ranges cost no memory.
"""

from collections.abc import Iterable, Iterator

import pyoxigraph as ox

from rightful.core.vocabulary import RDF, XSD
from rightful.graph import turtle
from rightful.graph.reasoning.causes import classes_of_values, step_of, text_of
from rightful.graph.reasoning.inconsistencies import Cause, Inconsistency, ReasoningStep
from rightful.graph.reasoning.lexical_forms import is_lexical_form
from rightful.graph.reasoning.profiles import RANGE, is_datatype_range
from rightful.graph.shacl.shapes import Statement, Term

_DECIMAL = XSD + "decimal"
_STRING = XSD + "string"
_TAGGED_STRING = RDF + "langString"
_DERIVED_DATATYPES = {
    "decimal": "integer long int short byte unsignedLong unsignedInt unsignedShort unsignedByte"
    " positiveInteger nonNegativeInteger negativeInteger nonPositiveInteger",
    "string": "normalizedString token language Name NCName NMTOKEN",
    "dateTime": "dateTimeStamp",
    "duration": "dayTimeDuration yearMonthDuration",
}
_UNDIVIDED_DATATYPES = "boolean double float anyURI hexBinary base64Binary date time gYear gYearMonth"
_PRIMITIVE_OF = {
    _TAGGED_STRING: _TAGGED_STRING,
    RDF + "XMLLiteral": RDF + "XMLLiteral",
    **{XSD + name: XSD + name for name in (*_DERIVED_DATATYPES, *_UNDIVIDED_DATATYPES.split())},
    **{XSD + name: XSD + primitive for primitive, names in _DERIVED_DATATYPES.items() for name in names.split()},
}
"""For each datatype that is known, the widest one that holds its values. No two of those share a value."""


def is_ill_formed(term: object) -> bool:
    """Say whether a term is a literal that is no value of its own datatype."""
    return isinstance(term, ox.Literal) and not is_lexical_form(term.value, term.datatype.value)


def may_be_in(literal: ox.Literal, datatype: str) -> bool:
    """Say whether a well-formed literal may be a value of a datatype. It may, if either datatype is unknown."""
    own_datatype = literal.datatype.value
    if own_datatype == datatype or own_datatype not in _PRIMITIVE_OF:
        return True
    primitive = _PRIMITIVE_OF[own_datatype]
    if datatype == RDF + "PlainLiteral":
        return primitive in (_STRING, _TAGGED_STRING)
    if datatype == primitive or datatype not in _PRIMITIVE_OF:
        return True
    if _PRIMITIVE_OF[datatype] != primitive:
        return False
    if primitive == _DECIMAL:
        return _is_whole_number_of(literal.value, datatype)
    return is_lexical_form(literal.value, datatype)


def _is_whole_number_of(number: str, datatype: str) -> bool:
    whole_part, _, fraction = number.partition(".")
    if fraction.strip("0"):
        return False
    if not whole_part.strip("+-"):
        whole_part = "0"
    return is_lexical_form(whole_part, datatype)


class RangeCheck:
    """Collects the literals that are not in a datatype which some axioms give as a range of their property."""

    def __init__(self, axioms: list[Statement]) -> None:
        datatypes = {axiom[2].value for axiom in axioms if is_datatype_range(axiom)}
        self._ranges_of: dict[str, list[Cause]] = {}
        for property_iri, causes in classes_of_values(axioms).items():
            self._ranges_of[property_iri] = [cause for cause in causes if cause.type in datatypes]
        self._found: dict[tuple[Term, Term, ReasoningStep], Inconsistency] = {}

    def check(self, statement: Statement) -> None:
        """Note a statement if its literal is out of range. What follows from one that was noted is not noted again."""
        subject, predicate, value = statement
        if not isinstance(value, ox.Literal):
            return
        for cause in self._ranges_of.get(predicate, ()):
            if not may_be_in(value, cause.type):
                range_axiom = next(step for step in reversed(cause.steps) if step.predicate == RANGE)
                inconsistency = _out_of_range(statement, cause, range_of=range_axiom.subject)
                self._found.setdefault((subject, value, range_axiom), inconsistency)

    def passing(self, statements: Iterable[Statement]) -> Iterator[Statement]:
        """Yield the statements, and check each on its way."""
        for statement in statements:
            self.check(statement)
            yield statement

    def inconsistencies(self) -> list[Inconsistency]:
        """List what was noted, in the order of its messages."""
        return sorted(self._found.values(), key=lambda inconsistency: inconsistency.message)


def _out_of_range(statement: Statement, cause: Cause, *, range_of: str) -> Inconsistency:
    subject, predicate, value = statement
    message = (
        f"{text_of(subject)} has the {turtle.prefixed(predicate)} {ox.Literal(value.value)},"
        f" of the datatype {turtle.prefixed(value.datatype.value)}. That is not a value of"
        f" {turtle.prefixed(cause.type)}, which is the range of {turtle.prefixed(range_of)}."
    )
    return Inconsistency(message, causes=(Cause(cause.type, steps=(step_of(statement), *cause.steps)),))
