"""When two terms are the same, and when they only look alike.

Numbers and times are compared by value, so 40 is 40.0. Terms of unlike types, such as `"900"` and 900, are neither the
same nor different: to call them different would let a value past a list that forbids it.
"""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

import pyoxigraph as ox

from rightful.core.vocabulary import XSD
from rightful.graph.sparql.callbacks import first_value

NODE = "an IRI"
TEXT = "a text"
TAGGED = "a text with a language"
NUMBER = "a number"
TRUE = f'"true"^^<{XSD}boolean>'
FALSE = f'"false"^^<{XSD}boolean>'

_FLOATS = ("double", "float")
_FLOAT_SUFFIXES = tuple(f'"^^<{XSD}{name}>' for name in _FLOATS)
_INTEGERS = "integer long int short byte nonNegativeInteger positiveInteger nonPositiveInteger negativeInteger"
_UNSIGNED = "unsignedLong unsignedInt unsignedShort unsignedByte"
_NUMBERS = frozenset(["decimal", *_FLOATS, *_INTEGERS.split(), *_UNSIGNED.split()])
_TIMES = "dateTime dateTimeStamp date time gYear gYearMonth gMonth gMonthDay gDay"
_DURATIONS = "duration dayTimeDuration yearMonthDuration"
_FAMILIES = {"dateTimeStamp": "dateTime", "dayTimeDuration": "duration", "yearMonthDuration": "duration"}
_OTHER_VALUES = frozenset(f"an xsd:{name}" for name in f"boolean {_TIMES} {_DURATIONS}".split())
"""The types besides numbers in which one value has several spellings."""
_NUMERAL = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?\s*", re.ASCII)
_LEFT = ox.NamedNode("urn:x-rightful:left")
_RIGHT = ox.NamedNode("urn:x-rightful:right")


def is_literal(term: str) -> bool:
    """Tell a literal from an IRI or a blank node."""
    return term[0] == '"'


def parsed(term: str) -> Any:
    """Give a term as Oxigraph holds it."""
    if term[0] == '"' and term[-1] == '"' and "\\" not in term:
        return ox.Literal(term[1:-1])
    return next(ox.parse(f"<x:> <x:> {term} .", ox.RdfFormat.N_TRIPLES)).object


def spelt(term: Any) -> str:
    """Spell one of Oxigraph's terms."""
    if isinstance(term, ox.Triple):
        return f"<<( {term} )>>"
    return str(term)


def type_of(term: str) -> str:
    """Name a term's type, in words. Blank nodes count as IRIs, and all numbers are of one type."""
    if not is_literal(term):
        return NODE
    suffix = term.rpartition('"')[2]
    if not suffix:
        return TEXT
    if suffix[0] == "@":
        return TAGGED
    name = suffix.removeprefix(f"^^<{XSD}")[:-1]
    if name in _NUMBERS:
        return NUMBER
    if name[0] == "^":
        return f"a value of the type {suffix[2:]}"
    return f"an xsd:{_FAMILIES.get(name, name)}"


def is_not_finite(term: str) -> bool:
    """Say whether a term is an infinite number or NaN."""
    if not term.endswith(_FLOAT_SUFFIXES):
        return False
    try:
        return not math.isfinite(float(term[1 : term.rindex('"')]))
    except ValueError:
        return False


def same(left: str, right: str) -> bool | None:
    """Say whether two terms have one value. Give None if they cannot be compared."""
    if left == right:
        return True
    kind = type_of(left)
    if kind != type_of(right):
        return None
    if kind == NUMBER:
        return _same_number(left, right)
    if kind in _OTHER_VALUES:
        return _same_value(left, right)
    return False


def _same_number(left: str, right: str) -> bool | None:
    first, _, first_type = left[1:-1].rpartition('"')
    second, _, second_type = right[1:-1].rpartition('"')
    try:
        if first_type.endswith(_FLOATS) or second_type.endswith(_FLOATS):
            return float(first) == float(second)
        return Decimal(first) == Decimal(second)
    except (ValueError, ArithmeticError):
        return None


@lru_cache(maxsize=4096)
def _same_value(left: str, right: str) -> bool | None:
    """Have Oxigraph compare two times, durations or booleans. A time with a zone and one without may not compare."""
    functions = {_LEFT: lambda: parsed(left), _RIGHT: lambda: parsed(right)}
    answer = first_value(ox.Store(), f"SELECT ({_LEFT}() = {_RIGHT}() AS ?same) {{}}", custom_functions=functions)
    if answer is None:
        return None
    return str(answer) == TRUE


def look_alike(left: str, right: str) -> bool:
    """Say whether two terms that cannot be compared might be meant as the same, as `"acme"` and `ex:acme` might."""
    kinds = {type_of(left), type_of(right)}
    if len(kinds) == 1:
        return True
    # There is no telling in how many ways a time or a boolean may be written as something else.
    if kinds & _OTHER_VALUES and NODE not in kinds:
        return True
    if NODE in kinds:
        return local_name(text_of(left)) == local_name(text_of(right))
    first = text_of(left)
    second = text_of(right)
    if NUMBER in kinds and _NUMERAL.fullmatch(first) and _NUMERAL.fullmatch(second):
        return float(first) == float(second)
    return first == second


def text_of(term: str) -> str:
    """Give a literal's text, or an IRI without its brackets."""
    if is_literal(term):
        text: str = parsed(term).value
        return text
    return term.removeprefix("<").removesuffix(">")


def local_name(iri: str) -> str:
    """Give what follows the last slash, hash or colon."""
    return iri[max(map(iri.rfind, "/#:")) + 1 :]


def texts_like(term: str) -> list[str]:
    """List the plain texts that a term might have been written as."""
    text = text_of(term)
    texts = [text]
    if not is_literal(term):
        texts.append(local_name(text))
    elif type_of(term) == NUMBER and _NUMERAL.fullmatch(text):
        number = Decimal(text)
        texts += [f"{number:.{places}f}" for places in range(3) if Decimal(f"{number:.{places}f}") == number]
    return [str(ox.Literal(text)) for text in dict.fromkeys(texts)]


def numbers_like(term: str) -> Iterator[str]:
    """Yield the number that another literal might have been written as, if there is one."""
    text = text_of(term)
    if type_of(term) != NUMBER and _NUMERAL.fullmatch(text):
        yield f'"{float(text)}"^^<{XSD}double>'
