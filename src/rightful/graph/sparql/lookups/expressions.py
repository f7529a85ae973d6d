"""Writes an expression for Oxigraph, and has it worked out.

Inside a pattern, expressions are strict. `=`, `!=` and `IN` err between unlike types, where SPARQL holds that
`"900" != 900`, and a condition must be a boolean, where SPARQL takes the text `"false"` for true.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import pyoxigraph as ox

from rightful.core.vocabulary import XSD
from rightful.graph.sparql.callbacks import first_value
from rightful.graph.sparql.lookups import terms
from rightful.graph.sparql.lookups.patterns import Expression

_VALUE = ox.NamedNode("urn:x-rightful:value")
_AMONG = ox.NamedNode("urn:x-rightful:among")
_CONDITION = ox.NamedNode("urn:x-rightful:condition")
FINITE = ox.NamedNode("urn:x-rightful:finite")
_NOT_FINITE = "meets a number that is not finite, as from a division by zero"
COMPARISONS = ("=", "!=", "IN", "<", ">", "<=", ">=")


class Piece(NamedTuple):
    """A word, a term or a symbol of an expression, or else `(` and what stands before its `)`."""

    code: str
    inside: Sequence["Piece"] = ()


def plain(pieces: Sequence[Piece]) -> str:
    """Write an expression with the meaning that SPARQL gives it."""
    return _joined(f"({plain(piece.inside)})" if piece.code == "(" else piece.code for piece in pieces)


def strict(pieces: Sequence[Piece]) -> str:
    """Write an expression so that its comparisons and its conditions are strict."""
    for operator in ("||", "&&"):
        operands = _split(pieces, operator)
        if len(operands) > 1:
            return f" {operator} ".join(strict_condition(operand) for operand in operands)
    codes = [piece.code for piece in pieces]
    comparisons = [position for position, code in enumerate(codes) if code in COMPARISONS]
    if len(comparisons) > 1:
        raise ValueError("one comparison follows another. Join them with && or ||.")
    if comparisons and codes[comparisons[0]] in ("=", "!=", "IN"):
        position = comparisons[0]
        return _strict_equality(pieces[:position], operator=codes[position], right=pieces[position + 1 :])
    if codes[:1] == ["!"] and not comparisons:
        return f"!{strict_condition(pieces[1:])}"
    return _with_strict_arguments(pieces)


def strict_condition(pieces: Sequence[Piece]) -> str:
    """Write an expression that errs unless it gives true or false."""
    if not pieces:
        raise ValueError("a condition is missing.")
    return f"{_CONDITION}({strict(pieces)})"


def _strict_equality(left: Sequence[Piece], *, operator: str, right: Sequence[Piece]) -> str:
    is_negated = operator == "!="
    candidates = [right]
    if operator == "IN":
        if len(right) != 1 or right[0].code != "(":
            raise ValueError("IN takes a list in parentheses.")
        candidates = _split(right[0].inside, ",") if right[0].inside else []
        if left and left[-1].code == "NOT":
            is_negated = True
            left = left[:-1]
    call = f"{_AMONG}({', '.join(strict(operand) for operand in (left, *candidates))})"
    return f"!{call}" if is_negated else call


def _with_strict_arguments(pieces: Sequence[Piece]) -> str:
    words: list[str] = []
    for piece in pieces:
        if piece.code != "(":
            words.append(piece.code)
            continue
        first, *others = _split(piece.inside, ",")
        write_first = strict_condition if words[-1:] == ["IF"] else strict
        words.append(f"({', '.join([write_first(first), *map(strict, others)])})")
    return _joined(words)


def _joined(words: Iterable[str]) -> str:
    """Put spaces between words, but not before a parenthesis: Oxigraph refuses `CONCAT (`."""
    return "".join(word if word[0] == "(" else f" {word}" for word in words).lstrip()


def _split(pieces: Sequence[Piece], separator: str) -> list[Sequence[Piece]]:
    """Split at a symbol. Empty parts are kept, for Oxigraph to refuse."""
    parts: list[list[Piece]] = [[]]
    for piece in pieces:
        if piece.code == separator:
            parts.append([])
        else:
            parts[-1].append(piece)
    return [*parts]


class Outcome(NamedTuple):
    """An expression's value, or else None and what went wrong."""

    term: str | None
    problem: str = ""


def work_out(expression: Expression, values: Mapping[str, str]) -> Outcome:
    """Work out an expression. A variable that has no value is left unbound.

    Raises:
        SyntaxError: The expression is not SPARQL.
        RuntimeError: It calls a function that Oxigraph lacks.
    """
    variables = (*expression.variables, *(variable for variable, _ in expression.tests))
    given = [values.get(variable) for variable in variables]
    if any(term and terms.is_not_finite(term) for term in given):
        return Outcome(None, _NOT_FINITE)
    functions = Functions(given)
    term = first_value(ox.Store(), _query(expression.code, variables), custom_functions=functions.table())
    if term is not None:
        return Outcome(terms.spelt(term))
    unbound = [variable for variable in expression.variables if variable not in values]
    if functions.problem:
        return Outcome(None, functions.problem)
    if unbound:
        return Outcome(None, f"reads {unbound[0]}, which has no value")
    return Outcome(None, "errs, since a value is of the wrong type or form")


@lru_cache(maxsize=4096)
def _query(code: str, variables: tuple[str, ...]) -> str:
    # Values arrive by a function. Oxigraph would take a substituted variable for unbound when it plans the query.
    bindings = " ".join(f"BIND({_VALUE}({position}) AS {variable})" for position, variable in enumerate(variables))
    result = "?_" + "_" * max(map(len, variables), default=0)
    return f"SELECT {result} {{ {bindings} BIND({code} AS {result}) }}"


class _FiniteTerms(dict[Any, Any]):
    """Maps each number that is not finite to None, and any other term to itself."""

    # This returns its argument. Unlike a lambda it runs no Python code, in which Oxigraph would swallow an interrupt.
    __missing__ = staticmethod(partial(dict[None, Any]().get, None))


# Oxigraph hands a function its numbers in these spellings alone.
only_finite = _FiniteTerms.fromkeys(
    ox.Literal(spelling, datatype=ox.NamedNode(XSD + datatype))
    for spelling in ("INF", "-INF", "NaN")
    for datatype in ("double", "float")
).__getitem__
"""The function `FINITE`: it returns a term, or None for a number that is not finite."""


class Functions:
    """The functions that one evaluation calls. To Oxigraph, a result of None is an error."""

    def __init__(self, values: Sequence[str | None] = ()) -> None:
        self._values = values
        self.problem = ""

    def table(self) -> dict[ox.NamedNode, Any]:
        """Return the custom functions to give Oxigraph."""
        return {_VALUE: self._value, _AMONG: self._among, _CONDITION: self._condition, FINITE: self._finite}

    def _finite(self, value: Any) -> Any:
        if only_finite(value) is None:
            self.problem = _NOT_FINITE
            return None
        return value

    def _value(self, position: ox.Literal) -> Any:
        term = self._values[int(position.value)]
        return term and terms.parsed(term)

    def _among(self, sought: Any, *candidates: Any) -> ox.Literal | None:
        term = terms.spelt(sought)
        verdicts = {other: terms.same(term, other) for other in map(terms.spelt, candidates)}
        if any(verdicts.values()):
            return ox.Literal(True)
        for other, verdict in verdicts.items():
            if verdict is None:
                self.problem = f"cannot compare {terms.type_of(term)} with {terms.type_of(other)}"
                return None
        return ox.Literal(False)

    def _condition(self, value: Any) -> Any:
        term = terms.spelt(value)
        if term in (terms.TRUE, terms.FALSE):
            return value
        self.problem = f"has {terms.type_of(term)} where it needs true or false"
        return None
