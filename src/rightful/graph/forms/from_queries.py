"""What the query of an `sh:sparql` constraint can observe of an entry's values.

A query that only joins, compares and chooses among values observes which of them are equal, their order if it has `<`
or the like, and how they stand to its constants. One that computes, or reads a property that it does not name, may
observe anything. An entry that such a query could match has no form.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pyoxigraph as ox

from rightful.core.iris import SCHEME
from rightful.graph.forms.from_shapes import aspects_of_constant
from rightful.graph.forms.observations import Aspect, Observation
from rightful.graph.forms.twins import TWINS_KEPT
from rightful.graph.sparql import syntax
from rightful.graph.sparql.syntax import Kind, Token

_WORDS = {
    *("A", "FILTER", "OPTIONAL", "UNION", "NOT", "EXISTS", "IN", "TRUE", "FALSE"),
    *("BOUND", "IF", "COALESCE", "DATATYPE", "ISNUMERIC", "ISIRI", "ISLITERAL"),
}
_ORDERINGS = {"<", "<=", ">", ">="}
_SYMBOLS = {*"{}().;,|!=", "!=", "&&", "||", *_ORDERINGS}
_PATH_OPERATORS = {"/", "*", "+"}
_TERMS = (Kind.VARIABLE, Kind.NAME, Kind.STRING, Kind.NUMBER)
_AS_CONDITION: list[tuple[Aspect, str]] = [("constant", ""), ("number", "0")]
"""Any value may serve as a condition, which is false for an empty string and for zero."""


def observations_of_query(
    pattern: str, prefixes: Mapping[str, str], *, targets: Sequence[str], triggers: Sequence[str]
) -> list[Observation]:
    """List what a query observes.

    Args:
        pattern: What stands between the braces of its WHERE.
        prefixes: The namespace of each prefix.
        targets: The classes for whose records it runs.
        triggers: If there are any, it runs only on a text that matches one of these regular expressions.
    """
    tokens = list(syntax.tokenize(pattern))
    names = {token.text: _iri_of(token.text, prefixes) for token in tokens if token.kind is Kind.NAME}
    query = Observation(tuple(targets), needs=tuple(names[name] for name in _required_properties(tokens)))

    aspects = [*_AS_CONDITION, *_aspects_of_constants(tokens)]
    if not _only_compares(tokens) or ("anything", "") in aspects or any(SCHEME in iri for iri in names.values()):
        return [query._replace(argument=trigger) for trigger in triggers] or [query]
    is_ordered = any(token.text in _ORDERINGS for token in tokens)
    aspects.append(("order" if is_ordered else "equality", ""))
    read = query._replace(properties=tuple(names.values()))
    found = [read._replace(aspect=aspect, argument=argument) for aspect, argument in dict.fromkeys(aspects)]

    # A query tells apart as many values of a property as it has objects for. A comma may add one to any property.
    uses = Counter(token.text for token in tokens)
    counted = tuple(iri for name, iri in names.items() if uses[name] + uses[","] > TWINS_KEPT)
    if uses["*"]:
        # A path of no steps may start at any node.
        found.append(query._replace(aspect="count"))
    elif counted:
        found.append(query._replace(aspect="count", properties=counted))
    return found


def _iri_of(name: str, prefixes: Mapping[str, str]) -> str:
    prefix, _, local = name.partition(":")
    return prefixes[prefix] + local


def _aspects_of_constants(tokens: list[Token]) -> Iterator[tuple[Aspect, str]]:
    for token in tokens:
        if token.kind is Kind.NUMBER and token.text.isdecimal():
            yield from aspects_of_constant(ox.Literal(int(token.text)))
        elif token.kind is Kind.STRING and _is_plain_string(token.text):
            yield "constant", token.text[1:-1]
        elif token.kind in (Kind.NUMBER, Kind.STRING):
            # This includes a number with a sign, which may be a subtraction.
            yield "anything", ""


def _is_plain_string(text: str) -> bool:
    return not any(character in text[1:-1] for character in "\"'\\")


def _only_compares(tokens: list[Token]) -> bool:
    """Say whether a pattern names each property that it reads, and makes no new value from those of the data."""
    edge = Token(Kind.SYMBOL, ".", start=0, space="")
    for before, token, after in zip([edge, *tokens], tokens, [*tokens[1:], edge], strict=False):
        if token.kind is Kind.WORD:
            asks_for_any_class = token.text == "a" and (before.text in ("!", "(") or after.kind is not Kind.NAME)
            is_known = token.keyword in _WORDS and not asks_for_any_class
        elif token.kind is Kind.SYMBOL:
            is_path = token.text in _PATH_OPERATORS and before.kind is Kind.NAME
            is_known = is_path or token.text in _SYMBOLS
        elif token.kind is Kind.NAME:
            # It could be a function, or a negated property, as in `!a` and `!(a|b)`.
            is_known = after.text != "(" and before.text not in ("!", "(") and "\\" not in token.text
        elif token.kind is Kind.VARIABLE:
            is_property = before.text == ";" or before.kind is Kind.VARIABLE
            is_known = not (is_property or (before.kind in _TERMS and after.kind in _TERMS))
        else:
            is_known = token.kind in _TERMS
        if not is_known:
            return False
    return True


def _required_properties(tokens: list[Token]) -> list[str]:
    """List properties without which the pattern matches nothing: those that stand alone, outside any inner group."""
    outer = [node.token for node in syntax.nest(tokens)]
    required = []
    for before, token, after in zip(outer, outer[1:], outer[2:], strict=False):
        follows_subject = before.kind is Kind.VARIABLE or before.text == ";"
        has_object = after.kind in (Kind.VARIABLE, Kind.STRING)
        if token.kind is Kind.NAME and follows_subject and has_object:
            required.append(token.text)
    return list(dict.fromkeys(required))
